"""The public datasets that are known by name."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath


@dataclass(frozen=True)
class PublicDataset:
    name: str
    url: str
    sha256: str
    size: int  # in bytes
    credit: str  # its authors and its licence

    def path(self, data_dir: Path) -> Path:
        return data_dir / self.name / PurePosixPath(self.url).name


CATALOGUE = {
    dataset.name: dataset
    for dataset in (
        PublicDataset(
            name="locomo",
            url="https://raw.githubusercontent.com/snap-research/locomo/main/data/locomo10.json",
            sha256="79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4",
            size=2_805_274,
            credit="LoCoMo, by Maharana et al. (2024). Licence: CC BY-NC 4.0, for non-commercial use only.",
        ),
    )
}
