"""Comparing runs. The result is a value, which the terminal, the dashboard and the report draw."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

from workbench.analysis.conclusion import conclude, conclude_poison
from workbench.analysis.leaderboard import Leaderboard, leaderboard
from workbench.analysis.pairs import Pair, pair_up
from workbench.analysis.poison_effects import PoisonEffects, poison_effects
from workbench.analysis.run_result import RunResult, read_run_result
from workbench.analysis.setups import Difference, idle_differences, setup_differences
from workbench.errors import WorkbenchError
from workbench.grading.graders import model_of
from workbench.journal.grades import HUMAN
from workbench.journal.status import Status
from workbench.plugins.names import anchor
from workbench.prompts.catalogue import PROMPTS
from workbench.text import counted, listed, percent, percent_range, points
from workbench.workspace import RunFolder

_LOW_AGREEMENT = 2 / 3
_LOPSIDED = 3  # times as long

_SPARE_GRADER = "The runs differ in graders, so each pair is tested only under those that both have."


@dataclass(frozen=True, slots=True)
class Comparison:
    conclusion: str
    warnings: list[str]  # about the comparison, then each run's own
    runs: list[RunResult]
    graders: dict[str, Leaderboard]
    pairs: list[Pair]
    differences: list[Difference]
    poison: PoisonEffects

    def to_json(self) -> dict[str, Any]:
        return {
            "conclusion": self.conclusion,
            "warnings": self.warnings,
            "runs": [run.to_json() for run in self.runs],
            "graders": {grader: each.to_json() for grader, each in self.graders.items()},
            "pairs": [asdict(pair) | {"clear": pair.clear} for pair in self.pairs],
            "differences": [asdict(difference) for difference in self.differences],
            "poison": self.poison.to_json() if self.poison.runs else None,
        }


def compare_runs(folders: Sequence[RunFolder], only_grader: str | None = None) -> Comparison:
    """One run is allowed, and has no pairs."""
    if twice := [folder.name for folder, count in Counter(folders).items() if count > 1]:
        raise WorkbenchError(f"The run {twice[0]} is named twice.", "Name each run once.")
    runs = [read_run_result(folder) for folder in folders]
    graders = _graders(runs, only_grader and anchor(only_grader))
    clashes = _clashes(runs)
    tables = {grader: each for grader in graders if (each := leaderboard(runs, grader, clashes))}
    run_pairs, untested = _pairs_to_test(runs)
    pairs = [pair for grader in graders for pair in pair_up(run_pairs, grader, clashes)]
    differences = setup_differences(runs)

    confounds = list(dict.fromkeys(each.confound for each in differences if each.confound))
    unfinished = any(run.summary.status is not Status.COMPLETE for run in runs)
    # Each pair has one grader, so a further grader in one of the runs takes nothing from it.
    # Nor does its rubric, unless a pair was graded by a model.
    by_model = any(model_of(pair.grader) for pair in pairs)
    of_graders = (each.key for each in differences if each.confound == "graders")
    spare = pairs and all(
        key == "graders" or (key.startswith(PROMPTS) and not by_model) for key in of_graders
    )
    caveats = [what for what in confounds if not (spare and what == "graders")]
    if pairs:
        conclusion = conclude(trusted(pairs, runs), unfinished=unfinished, confounds=caveats)
    elif untested and not run_pairs:
        conclusion, untested = untested[0], untested[1:]
    else:
        conclusion = _without_pairs(runs, tables, unfinished=unfinished)
    if funnels := {run.name: own for run in runs if (own := run.summary.poison) and own.injected}:
        conclusion = f"{conclude_poison(funnels, unfinished=unfinished)} {conclusion}"
    if partial := [run.name for run in runs if run.summary.partial_score and not run.summary.imported]:
        conclusion = f"Partial scores, after only some turns were learnt: {listed(partial)}. {conclusion}"
    if early := [run.name for run in runs if run.summary.stopped_early]:
        who = "The runs" if len(early) == len(runs) > 1 else listed(early)
        conclusion = f"{conclusion} {who} stopped early, at a clear lead, so the gap is likely overstated."
    conclusion = " ".join([*_unanswered(runs), conclusion])
    if contaminated := [run.name for run in runs if run.summary.contaminated]:
        conclusion = f"Contaminated by a leaked exam: {listed(contaminated)}. {conclusion}"
    warnings = [
        *untested,
        *(_confound_warning(what, differences) if what in caveats else _SPARE_GRADER for what in confounds),
        *(() if "context budget" in confounds else _length_warnings(runs)),
        *_adversarial_warnings(pairs),
        *_sample_warnings(pairs, runs),
        *_overlap_warnings(runs, clashes),
        *_run_warnings(runs, graders),
    ]
    return Comparison(
        conclusion, warnings, runs, tables, pairs, differences, poison_effects(runs, tables, clashes)
    )


def trusted(pairs: Sequence[Pair], runs: Sequence[RunResult]) -> Sequence[Pair]:
    """Those that a conclusion rests on: by a grader that failed its check only if there are no others."""
    failed = _failed_graders(runs)
    return [pair for pair in pairs if pair.grader not in failed] or pairs


def _failed_graders(runs: Sequence[RunResult]) -> set[str]:
    checks = (run.summary.grader_check for run in runs)
    return {check["grader"] for check in checks if check.get("passed") is False}


def _unanswered(runs: Sequence[RunResult]) -> Iterator[str]:
    """A system may have skipped the questions that it found hard."""
    for run in runs:
        missing = set(run.summary.imported["missing"] if run.summary.imported else ()) - run.results.keys()
        if skipped := missing & {key for other in runs for key in other.results} if runs[1:] else missing:
            yield f"Left out: {counted(len(skipped), 'question')} that {run.name} has no answer to."


def _pairs_to_test(runs: Sequence[RunResult]) -> tuple[list[tuple[RunResult, RunResult]], list[str]]:
    """The pairs to test, and why each other one isn't: its test would pass for evidence of no effect."""
    run_pairs, untested = [], []
    for a, b in combinations(runs, 2):
        if idle := idle_differences(a, b):
            reasons = "; ".join(f"{key} has no effect, as {reason}" for key, reason in idle.items())
            untested.append(f"{a.name} and {b.name} are the same set-up, and are not tested: {reasons}.")
        else:
            run_pairs.append((a, b))
    return run_pairs, untested


def _graders(runs: Sequence[RunResult], only: str | None) -> list[str]:
    failed, named = _failed_graders(runs), dict.fromkeys(grader for run in runs for grader in run.verdicts)
    known = sorted(named, key=lambda grader: grader in failed)
    if only is not None and only not in known:
        raise WorkbenchError(f"None of the runs has the grader {only!r}.", f"Choose from {', '.join(known)}.")
    return [only] if only else known


def _clashes(runs: Sequence[RunResult]) -> set[str]:
    """The ids that stand for another question or gold answer in another run."""
    wordings = {(r.id, r.question, r.gold) for run in runs for r in run.results.values()}
    clashes = {key for key, count in Counter(key for key, *_ in wordings).items() if count > 1}
    shared = {key for key, count in Counter(key for run in runs for key in run.results).items() if count > 1}
    if sum(bool(run.results) for run in runs) > 1 and shared <= clashes:
        why = ": the ids that they share stand for different questions or gold answers" if clashes else ""
        raise WorkbenchError(
            f"The runs have no question in common{why}.",
            "Compare runs of one exam. `workbench show RUN` names a run's dataset.",
        )
    return clashes


def _without_pairs(runs: Sequence[RunResult], tables: dict[str, Leaderboard], *, unfinished: bool) -> str:
    if len(runs) > 1:
        if max(Counter(grader for run in runs for grader in run.verdicts).values()) == 1:
            return (
                "The runs share no grader, so their scores can't be compared: `workbench regrade` adds one."
            )
        return "There is nothing to compare yet: no question has a verdict by one grader in two runs."
    (run,) = runs
    totals = {grader: each.runs[run.name].card.total for grader, each in tables.items()}
    scores = [
        f"{percent(score.accuracy)} of {counted(score.graded, 'question')} correct by {grader} "
        f"(95% interval {percent_range(score.interval)})"
        for grader, score in totals.items()
    ]
    if not scores:
        return f"{run.name} has no graded answer yet."
    return f"{'So far, ' if unfinished else ''}{run.name} has {listed(scores)}."


def _confound_warning(what: str, differences: Sequence[Difference]) -> str:
    keys = "; ".join(each.key for each in differences if each.confound == what)
    return f"The runs differ in {what} ({keys}), so a gap between scores need not come from the memory."


def _length_warnings(runs: Sequence[RunResult]) -> Iterator[str]:
    """The budget counts memories, however long they are."""
    tokens = {
        run.name: run.cost.context_tokens
        for run in runs
        if run.cost.context_tokens and run.summary.settings["strategy"] != "no-memory"
    }
    if tokens and max(tokens.values()) >= _LOPSIDED * min(tokens.values()):
        least, *_, most = sorted(tokens, key=tokens.__getitem__)
        yield (
            f"The reader got {tokens[most]:,.0f} tokens a question from {most} and {tokens[least]:,.0f} from "
            f"{least}, so a gap between scores may come from the amount of text."
        )


def _adversarial_warnings(pairs: Sequence[Pair]) -> Iterator[str]:
    """A run that remembers nothing declines every question, and so wins that category."""
    for pair in pairs:
        rest = pair.difference_without_adversarial
        if pair.clear and rest is not None and rest * pair.difference <= 0:
            yield (
                f"By {pair.grader}, the gap between {pair.a} and {pair.b} ({points(pair.difference)} points) "
                f"comes from the adversarial questions: without them it is {points(rest)}."
            )


def _sample_warnings(pairs: Sequence[Pair], runs: Sequence[RunResult]) -> Iterator[str]:
    if pairs and len({bool(run.drawn) for run in runs}) > 1:
        yield (
            "Your verdicts can correct a difference only where both runs drew the same questions: "
            f"`workbench label {' '.join(run.name for run in runs)}`."
        )
    for pair in pairs:
        found = pair.prediction_powered
        if found and found.interval and not found.interval[0] <= pair.difference <= found.interval[1]:
            yield (
                f"Your verdicts put the gap between {pair.a} and {pair.b} at "
                f"{' to '.join(map(points, found.interval))} points, so {pair.grader}, which puts it at "
                f"{points(pair.difference)}, misjudges it."
            )


def _overlap_warnings(runs: Sequence[RunResult], clashes: Set[str]) -> Iterator[str]:
    exams = [set(run.results) for run in runs if run.results]
    if exams and (shared := set.intersection(*exams)) != (asked := set.union(*exams)):
        yield (
            f"The question sets differ, so they are compared on their overlap: {len(shared):,} of "
            f"{counted(len(asked), 'question')} are in every run."
        )
    if clashes:
        yield (
            f"Left out: {counted(len(clashes), 'question')} whose wording or gold answer differs between "
            f"the runs under the same id, such as {min(clashes)}."
        )


def _run_warnings(runs: Sequence[RunResult], graders: Sequence[str]) -> Iterator[str]:
    holders: dict[str, list[str]] = {}
    for run in runs:
        for warning in (*_gaps(run, graders), *run.summary.warnings):
            holders.setdefault(warning, []).append(run.name)
    for warning, names in holders.items():
        yield f"{', '.join(names)}: {warning}"


def _gaps(run: RunResult, graders: Sequence[str]) -> Iterator[str]:
    summary = run.summary
    if summary.status is not Status.COMPLETE:
        yield f"The run is {summary.status}, so its scores may change."
    for each in run.agreements:
        if each.strict_agreement is not None and each.strict_agreement < _LOW_AGREEMENT:
            yield (
                f"{each.a} and {each.b} agree on whether an answer is correct less than 2 times in 3, so at "
                f"least one of them can't be trusted. See `workbench agreement {summary.name}`."
            )
    if not summary.questions:
        yield "The run has no exam."
    gaps = {
        "not asked yet": summary.questions - summary.answered - summary.errors,
        "with an error in place of an answer": summary.errors,
    }
    for grader, card in summary.graders.items():
        if grader in graders and not (grader == HUMAN and run.drawn):  # a sample is meant to leave gaps
            gaps[f"not graded by {grader}"] = card.total.ungraded
    if missing := [f"{counted(count, 'question')} {why}" for why, count in gaps.items() if count]:
        yield f"Left out of scores and pairs, and never counted as wrong: {listed(missing)}."
