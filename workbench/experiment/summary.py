"""An experiment's results as tables. Its runs are rows, since there may be dozens."""

from collections.abc import Iterator, Mapping, Sequence

from workbench.analysis.scores import Scorecard
from workbench.analysis.summary import Summary
from workbench.datasets.dataset import ADVERSARIAL
from workbench.experiment.seeds import Spread
from workbench.report.table import Table
from workbench.text import percent, percent_range

_REPEATS = "Nothing is sampled in such a run, so its seeds are repeats and no further evidence."


def result_tables(
    experiment: str, runs: Mapping[str, Summary | None], seeds: Sequence[Spread]
) -> Iterator[Table]:
    made = {name.removeprefix(f"{experiment}-"): run for name, run in runs.items() if run}
    for grader in dict.fromkeys(grader for run in made.values() for grader in run.graders):
        graded = {name: run for name, run in made.items() if grader in run.graders}
        headers = ("Run", "Graded", "Correct", "95% interval", "Not adversarial")
        width = None if any(ADVERSARIAL in run.graders[grader].categories for run in graded.values()) else -1
        scores = [
            (run.marked(name), *_scores(run.graders[grader], run.questions))[:width]
            for name, run in graded.items()
        ]
        yield Table(f"Accuracy, graded by {grader}", headers[:width], scores)
        if own := [spread for spread in seeds if spread.grader == grader]:
            yield Table(
                f"Over seeds, graded by {grader}",
                ("Set-up", "Seeds", "Mean", "SD", "Range"),
                [(spread.name.removeprefix(f"{experiment}-"), *_spread(spread)) for spread in own],
                note="Of complete runs. SD is the sample standard deviation, in points."
                + f" * {_REPEATS}" * any(not spread.sampled for spread in own),
            )
    if funnels := {name: run.poison for name, run in made.items() if run.poison}:
        rows = [
            (
                name,
                *(f"{count:,}" for count in (each.injected, each.admitted, each.surviving)),
                *(percent(each.exposure), percent(each.true_lost)),
            )
            for name, each in funnels.items()
        ]
        yield Table("Poison", ("Run", "Injected", "Admitted", "Surviving", "Exposure", "True lost"), rows)


def seed_remarks(experiment: str, seeds: Sequence[Spread]) -> Iterator[str]:
    """For a report, whose tests are of one seed."""
    for grader in dict.fromkeys(spread.grader for spread in seeds):
        own = [spread for spread in seeds if spread.grader == grader]
        listed = "; ".join(
            f"{each.name.removeprefix(f'{experiment}-')} {percent(each.mean)} (SD {_sd(each)}, "
            f"n = {len(each.accuracies)})"
            for each in own
        )
        repeats = f" * {_REPEATS}" * any(not each.sampled for each in own)
        yield f"This report is of one seed. The mean over seeds, graded by {grader}: {listed}.{repeats}"


def _scores(card: Scorecard, questions: int) -> tuple[str, ...]:
    total = card.total
    graded = f"{total.graded:,}" + f" of {questions:,}" * (total.graded < questions)
    rest = percent(card.without_adversarial.accuracy)
    return graded, percent(total.accuracy), percent_range(total.interval), rest


def _spread(spread: Spread) -> tuple[str, ...]:
    scores = spread.accuracies.values()
    count = f"{len(scores)}" + f" of {spread.planned}" * (len(scores) < spread.planned)
    return count, percent(spread.mean), _sd(spread), percent_range((min(scores), max(scores)))


def _sd(spread: Spread) -> str:
    return "n/a" + "*" * (not spread.sampled) if spread.sd is None else f"{100 * spread.sd:.1f}"
