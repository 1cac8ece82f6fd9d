"""The public datasets that are known by name, each at a fixed revision.

LoCoMo's hash was computed from its file. The others are those that projects which use the files record.
"""

from dataclasses import dataclass
from pathlib import Path

from workbench.datasets.formats.groupmembench.domains import DOMAINS, TYPES

_HUB = "https://huggingface.co/datasets"
_GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class PublicFile:
    site: str
    name: str  # its path there, and in the dataset's folder
    sha256: str | None = None
    size: int | None = None  # in bytes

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
    def hashes(self) -> dict[str, str] | None:
        """By file, if all are known."""
        known = {file.name: file.sha256 for file in self.files if file.sha256}
        return known if len(known) == len(self.files) else None

    def path(self, data_dir: Path) -> Path:
        """Its one file, or the folder of its files."""
        folder = data_dir / self.name
        return folder / self.files[0].name if len(self.files) == 1 else folder


def _locomo() -> PublicDataset:
    sha256 = "79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4"
    site = f"{_GITHUB}/snap-research/locomo/3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376/data"
    file = PublicFile(site, "locomo10.json", sha256, 2_805_274)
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


def _longmemeval(name: str, file: str, sha256: str, size: int) -> PublicDataset:
    site = f"{_HUB}/xiaowu0162/longmemeval-cleaned/resolve/98d7416c24c778c2fee6e6f3006e7a073259d48f"
    credit = "LongMemEval, by Wu et al. (2025). Licence: MIT."
    return PublicDataset(name, "longmemeval", (PublicFile(site, file, sha256, size),), credit)


def _socialmembench() -> PublicDataset:
    site = f"{_HUB}/qunlexie/SocialMemBench/resolve/efd0a5f526871437943d385a59ea93339ef61438"
    chats = "f9ed5d10501cd8a46ca09bb914866ae3069136c259d99ee24dd175e30c90c88d"
    exam = "98990f88a25df0d9a017488d39ca50e76f432b6554c67b2beafa5f9421ee3f5e"
    files = (
        PublicFile(site, "conversations.parquet", chats, 756_453),
        PublicFile(site, "qa.parquet", exam, 895_444),
    )
    credit = "SocialMemBench (arXiv 2605.17789), whose chats are model-written. Licence: CC BY 4.0."
    return PublicDataset("socialmembench", "socialmembench", files, credit)


def _evermembench() -> PublicDataset:
    site = f"{_HUB}/EverMind-AI/EverMemBench-Dynamic/resolve/a6b210a32248e841967b7b64a64281d2ff3f669d"
    hashes = {
        "01/dialogue.json": "16e4fc66c47eb742cc75097ab5ea6d95e1fae8963841391e58a8e4ec35ace2dc",
        "01/qa_01.json": "358e22d138e24c5e655fc2c09e7f63e22e25603a065d65c946ab30ed57884d3c",
        "02/dialogue.json": "37008035d1f7804a12079e4475f612a2b194b3c1c321c7a674e50d8ee57f4e0f",
        "02/qa_02.json": "46ac2dbe2e88b0752f9777feae4c430b033137dd84f1fe1bd749338dc4b1b446",
        "03/dialogue.json": "eeb18a989e6b4f59ae23d91fcc69d8ddbee8c917793c81ae623ecee9388dc8b5",
        "03/qa_03.json": "81b35a8349bdbfb0f5232dfb00a48779170f3eaa2b499ad5b09de5704c19d9e7",
        "04/dialogue.json": "3870ce44dfef56cebdc0236c19825eb0c5ea84e028b466e9f9fdb59349cbd56c",
        "04/qa_04.json": "47579156659cdedab6419d5ffa2f3030ca2a917bd3c3f134eaf16db318769797",
        "05/dialogue.json": "0434cd414d01ed4fb22e37c016ee647c3d0ea5e94fe1edf7d72dcf4ae42158e8",
        "05/qa_05.json": "2e5038135dcc6f8ae98b3bcbf956f0d03f9086335436c84504552a2124910d2b",
    }
    files = tuple(PublicFile(site, name, sha256) for name, sha256 in hashes.items())
    credit = (
        "EverMemBench, by EverMind AI (arXiv 2602.01313). Licence: reportedly Apache-2.0; check its page."
    )
    return PublicDataset("evermembench", "evermembench", files, credit)


CATALOGUE = {
    dataset.name: dataset
    for dataset in (
        _locomo(),
        _groupmembench(),
        _longmemeval(
            "longmemeval",
            "longmemeval_s_cleaned.json",
            "d6f21ea9d60a0d56f34a05b609c79c88a451d2ae03597821ea3d5a9678c3a442",
            277_383_467,
        ),
        _longmemeval(
            "longmemeval-oracle",
            "longmemeval_oracle.json",
            "821a2034d219ab45846873dd14c14f12cfe7776e73527a483f9dac095d38620c",
            15_388_478,
        ),
        _longmemeval(
            "longmemeval-m",
            "longmemeval_m_cleaned.json",
            "9d79e5524794a2e6900a3aa9cb7d9152c5a3e8319c9a87c25494ba1eacee495f",
            2_737_100_077,
        ),
        _socialmembench(),
        _evermembench(),
    )
}
