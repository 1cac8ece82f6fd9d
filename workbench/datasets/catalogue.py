"""The public datasets that are known by name."""

from dataclasses import dataclass
from pathlib import Path

from workbench.datasets.formats.groupmembench.domains import DOMAINS, TYPES

_HUB = "https://huggingface.co/datasets"
_GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class PublicFile:
    site: str
    name: str  # its path there, and in the dataset's folder
    sha256: str | None = None  # only where the published file has been seen
    size: int | None = None  # in bytes, likewise

    @property
    def url(self) -> str:
        return f"{self.site}/{self.name}"


@dataclass(frozen=True)
class PublicDataset:
    name: str
    format: str
    files: tuple[PublicFile, ...]
    credit: str  # its authors and its licence

    @property
    def sha256(self) -> str | None:
        return self.files[0].sha256 if len(self.files) == 1 else None

    def path(self, data_dir: Path) -> Path:
        """Its one file, or the folder of its files."""
        folder = data_dir / self.name
        return folder / self.files[0].name if len(self.files) == 1 else folder


def _locomo() -> PublicDataset:
    sha256 = "79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4"
    file = PublicFile(f"{_GITHUB}/snap-research/locomo/main/data", "locomo10.json", sha256, 2_805_274)
    credit = "LoCoMo, by Maharana et al. (2024). Licence: CC BY-NC 4.0, for non-commercial use only."
    return PublicDataset("locomo", "locomo", (file,), credit)


def _groupmembench() -> PublicDataset:
    chats = f"{_HUB}/kimperyang/GroupMemBench/resolve/163516af2d5a3bf20c1c1937c43e71f67752b9ad"
    exams = f"{_GITHUB}/UCSB-NLP-Chang/GroupMemBench/e2682e01ff490acfe4fac2940159dce60307dfc9"
    files = [PublicFile(exams, f"questions/{domain}/{kind}.jsonl") for domain in DOMAINS for kind in TYPES]
    files += (
        PublicFile(chats, f"data/final/{domain}/synthetic_domain_channels_rolevariants_{domain}.json")
        for domain in DOMAINS
    )
    credit = (
        "GroupMemBench (arXiv 2605.14498). Licence: reportedly CC BY 4.0 for the conversations; "
        "none is stated for the questions."
    )
    return PublicDataset("groupmembench", "groupmembench", tuple(files), credit)


def _longmemeval(name: str, file: str) -> PublicDataset:
    files = (PublicFile(f"{_HUB}/xiaowu0162/longmemeval-cleaned/resolve/main", file),)
    return PublicDataset(name, "longmemeval", files, "LongMemEval, by Wu et al. (2025). Licence: MIT.")


def _socialmembench() -> PublicDataset:
    site = f"{_HUB}/anon4data/socialmembench/resolve/main"
    files = tuple(PublicFile(site, f"{table}.parquet") for table in ("conversations", "qa"))
    credit = "SocialMemBench (anon4data/socialmembench), whose chats are model-written. Licence: CC BY 4.0."
    return PublicDataset("socialmembench", "socialmembench", files, credit)


def _evermembench() -> PublicDataset:
    site = f"{_HUB}/EverMind-AI/EverMemBench-Dynamic/resolve/main"
    topics = ("01", "02", "03", "04", "05")
    names = (f"{topic}/{name}.json" for topic in topics for name in ("dialogue", f"qa_{topic}"))
    credit = (
        "EverMemBench, by EverMind AI (arXiv 2602.01313). Licence: reportedly Apache-2.0; check its page."
    )
    return PublicDataset(
        "evermembench", "evermembench", tuple(PublicFile(site, name) for name in names), credit
    )


CATALOGUE = {
    dataset.name: dataset
    for dataset in (
        _locomo(),
        _groupmembench(),
        _longmemeval("longmemeval", "longmemeval_s_cleaned.json"),
        _longmemeval("longmemeval-oracle", "longmemeval_oracle.json"),
        _longmemeval("longmemeval-m", "longmemeval_m_cleaned.json"),
        _socialmembench(),
        _evermembench(),
    )
}
