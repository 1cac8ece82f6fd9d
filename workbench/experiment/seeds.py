"""Runs that differ only in their seed, as a mean and a spread."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import mean, stdev

from workbench.analysis.summary import Summary
from workbench.config.effects import is_sampled
from workbench.experiment.cells import Cell
from workbench.experiment.naming import name_for
from workbench.journal.status import Status


@dataclass(frozen=True, slots=True)
class Spread:
    name: str
    grader: str
    accuracies: dict[int, float]  # by seed, of the runs that are complete
    planned: int
    sampled: bool  # if not, the runs are repeats of one, and say nothing about chance
    mean: float
    sd: float | None  # the sample standard deviation, where there is one to be had


def families(cells: Sequence[Cell]) -> list[list[Cell]]:
    """The cells, with those together that differ only in seed."""
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.identity(but="seed"), []).append(cell)
    return list(groups.values())


def spreads(experiment: str, cells: Sequence[Cell], summaries: Mapping[Cell, Summary]) -> Iterator[Spread]:
    for family in (family for family in families(cells) if len(family) > 1):
        first = family[0]
        done = [c for c in family if c in summaries and summaries[c].status is Status.COMPLETE]
        for grader in (g for g in summaries[done[0]].graders if g in first.settings.graders) if done else ():
            scores = {c.settings.seed: summaries[c].graders[grader].total.accuracy for c in done}
            if known := {seed: score for seed, score in scores.items() if score is not None}:
                sampled = is_sampled(first.settings)
                sd = stdev(known.values()) if sampled and len(known) > 1 else None
                name = _without_seed(first, experiment)
                yield Spread(name, grader, known, len(family), sampled, mean(known.values()), sd)


def _without_seed(cell: Cell, experiment: str) -> str:
    marks = {key: value for key, value in cell.marks.items() if key != "seed"}
    stem = _without_seed(cell.source, experiment) if cell.source else experiment
    return name_for(replace(cell, marks=marks), stem)
