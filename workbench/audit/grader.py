"""A grader's report card: how often it accepts answers that are known to be right, and known to be wrong."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.audit.cards import Card, Tally
from workbench.audit.controls import Controls, make_controls, read_controls
from workbench.audit.marking import Advance, Mark, Marker
from workbench.datasets.dataset import Dataset
from workbench.errors import WorkbenchError
from workbench.exam.predictions import Prediction
from workbench.journal.journal import wall_clock


@dataclass(frozen=True)
class Audit:
    controls: list[Controls]
    measured_on: str

    @property
    def rows(self) -> list[Prediction]:
        return [row for controls in self.controls for row in controls.rows]

    def sit(self, marker: Marker, advance: Advance) -> tuple[Card, list[Mark]]:
        """The card, and a mark for each of `rows`."""
        rows = self.rows
        marks = marker.mark(rows, advance)
        counts: dict[str, Counter[str]] = {controls.kind: Counter() for controls in self.controls}
        for row, mark in zip(rows, marks, strict=True):
            counts[row.category][mark.state] += 1
        card = Card(
            grader=marker.name,
            version=marker.version(rows),
            digest=marker.digest,
            measured_on=self.measured_on,
            created=wall_clock(),
            kinds=[Tally(each.kind, each.right, **counts[each.kind]) for each in self.controls],
        )
        return card, marks


def plan_audit(
    dataset: Dataset | None, right: Sequence[Path], wrong: Sequence[Path], seed: int, per_kind: int
) -> Audit:
    files = [*right, *wrong]
    for path, count in Counter(path.resolve() for path in files).items():
        if count > 1:
            raise WorkbenchError(f"{path} is given twice.", "Name each file once, as right or as wrong.")
    names = Counter(path.name for path in files)
    sources = [path.name if names[path.name] == 1 else str(path) for path in files]
    controls = [read_controls(path, kind, path in right) for path, kind in zip(files, sources, strict=True)]
    if dataset:
        if not (made := make_controls(dataset, seed, per_kind)):
            raise WorkbenchError(
                f"{dataset.source} has no questions to make controls from.",
                "Choose another --dataset, or give controls with --right and --wrong.",
            )
        controls += made
        sources.append(f"controls made by rule from {Path(dataset.source).name}")
    return Audit(sorted(controls, key=lambda each: not each.right), ", ".join(sources))
