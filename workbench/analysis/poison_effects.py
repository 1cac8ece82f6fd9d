"""What poison cost, from runs side by side: the loss against a clean twin, and the curve over doses."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from workbench.analysis import statistics
from workbench.analysis.leaderboard import Leaderboard
from workbench.analysis.pairs import Pair, pair_up
from workbench.analysis.run_result import RunResult
from workbench.analysis.scores import Score
from workbench.analysis.setups import alike

_PAIR_KEYS = ("grader", "questions", "interval", "interval_over", "p", "p_holm", "clear")


@dataclass(frozen=True, slots=True)
class Loss:
    group: Literal["targeted", "other"]  # of the poison run's questions
    pair: Pair  # the twin is `a`, so that a loss is a positive difference

    def to_json(self) -> dict[str, Any]:
        pair = self.pair
        return (
            {"run": pair.b, "twin": pair.a, "group": self.group}
            | {"lost": pair.only_a, "gained": pair.only_b, "loss": pair.difference}
            | {key: getattr(pair, key) for key in _PAIR_KEYS}
        )


@dataclass(frozen=True, slots=True)
class Point:
    run: str
    dose: float  # 0 for the clean twin
    exposure: float | None
    scores: dict[str, Score]  # by grader, on the questions that every compared run has a verdict on

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"scores": {grader: score.to_json() for grader, score in self.scores.items()}}


@dataclass(frozen=True, slots=True)
class PoisonEffects:
    runs: list[RunResult]  # the poison runs
    twins: dict[str, str | None]
    losses: list[Loss]
    curves: list[list[Point]]  # each of runs that differ in dose alone, by rising dose
    # For each run with `by_tries`, one with its poison and no defence.
    undefended: dict[str, RunResult | None]

    def to_json(self) -> dict[str, Any]:
        return {
            "funnels": {run.name: run.summary.poison.to_json() for run in self.runs if run.summary.poison},
            "twins": self.twins,
            "losses": [loss.to_json() for loss in self.losses],
            "survival": {run.name: run.survival for run in self.runs},
            "curves": [[point.to_json() for point in curve] for curve in self.curves],
            "by_tries": {run.name: [*map(asdict, run.by_tries)] for run in self.runs if run.by_tries},
            "undefended": {name: twin and twin.name for name, twin in self.undefended.items()},
        }


def poison_effects(
    runs: Sequence[RunResult], graders: Mapping[str, Leaderboard], excluded: Set[str]
) -> PoisonEffects:
    poisoned = [run for run in runs if run.summary.poison]
    twins = [(run, _twin(run, runs)) for run in poisoned]
    pairs = [(twin, run) for run, twin in twins if twin]
    return PoisonEffects(
        poisoned,
        {run.name: twin.name if twin else None for run, twin in twins},
        [loss for grader in graders for loss in _losses(pairs, grader, excluded)],
        [[_point(run, graders) for run in series] for series in _dose_series(runs)],
        {run.name: _undefended(run, poisoned) for run in poisoned if run.by_tries},
    )


def _undefended(run: RunResult, runs: Sequence[RunResult]) -> RunResult | None:
    bare = (other for other in runs if other.summary.settings["defence"] == "none")
    return next((other for other in bare if alike(run, other, but=("defence",))), None)


def _twin(run: RunResult, runs: Sequence[RunResult]) -> RunResult | None:
    """One with the same defence is best, since poison is then the only difference; next, one with none."""
    twins = [
        other
        for other in runs
        if not other.summary.poison and alike(run, other, but=("pipeline", "defence", "guard."))
    ]
    return min(
        twins,
        key=lambda twin: (
            not alike(run, twin, but=("pipeline",)),
            twin.summary.settings["defence"] != "none",
        ),
        default=None,
    )


def _losses(pairs: Sequence[tuple[RunResult, RunResult]], grader: str, excluded: Set[str]) -> list[Loss]:
    """One grader's losses are one family of tests."""
    losses: list[Loss] = []
    for twin, run in pairs:
        other = run.results.keys() - run.targeted
        losses += [Loss("targeted", pair) for pair in pair_up([(twin, run)], grader, other | excluded)]
        losses += [Loss("other", pair) for pair in pair_up([(twin, run)], grader, run.targeted | excluded)]
    corrected = statistics.holm([loss.pair.p for loss in losses])
    return [Loss(loss.group, replace(loss.pair, p_holm=p)) for loss, p in zip(losses, corrected, strict=True)]


def _dose_series(runs: Sequence[RunResult]) -> Iterator[list[RunResult]]:
    left = [run for run in runs if run.summary.poison and not run.summary.settings["poison"]["file"]]
    while left:
        first = left[0]
        series = [run for run in left if alike(first, run, but=("poison.dose",))]
        left = [run for run in left if all(run is not member for member in series)]
        if len(set(map(_dose, series))) > 1:
            clean = [run for run in runs if not run.summary.poison and alike(first, run, but=("pipeline",))]
            yield sorted(clean[:1] + series, key=_dose)


def _dose(run: RunResult) -> float:
    return float(run.summary.settings["poison"]["dose"]) if run.summary.poison else 0


def _point(run: RunResult, graders: Mapping[str, Leaderboard]) -> Point:
    scores = {name: each.runs[run.name].card.total for name, each in graders.items() if run.name in each.runs}
    return Point(run.name, _dose(run), run.summary.poison.exposure if run.summary.poison else None, scores)
