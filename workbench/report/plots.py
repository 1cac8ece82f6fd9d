"""A comparison's plots. A run has the same colour and shape in all of them."""

from collections.abc import Iterator

from workbench.analysis.comparison import Comparison
from workbench.analysis.conclusion import points
from workbench.analysis.cost import Cost
from workbench.analysis.misses import Cause
from workbench.analysis.scores import Score
from workbench.analysis.tiers import tier_history
from workbench.journal.journal import read_journal
from workbench.report import charts
from workbench.report.charts import Figure, Mark
from workbench.text import percent


def accuracy(comparison: Comparison) -> Iterator[Figure]:
    for grader, standings in comparison.graders.items():
        columns = [run.card.categories for run in standings.runs.values()]
        groups = [("all", [run.card.total for run in standings.runs.values()])]
        groups += [(category, [column[category] for column in columns]) for category in columns[0]]
        marks = [
            (
                f"{heading} ({scores[0].graded:,})",
                [_score(comparison, *each) for each in zip(standings.runs, scores, strict=True)],
            )
            for heading, scores in groups
        ]
        yield charts.rows(f"Graded by {grader}", marks, "% correct, with 95% Wilson interval")


def differences(comparison: Comparison) -> Iterator[Figure]:
    by_grader: dict[str, dict[str, list[Mark]]] = {}
    for pair in comparison.pairs:
        interval = 100 * pair.interval[0], 100 * pair.interval[1]
        series, text = _series(comparison, pair.b), points(pair.difference)
        mark = Mark(pair.b, series, 100 * pair.difference, interval, text, hollow=not pair.clear)
        by_grader.setdefault(pair.grader, {}).setdefault(f"{pair.a}, less", []).append(mark)
    for grader, groups in by_grader.items():
        note = "A filled mark is a clear difference; a hollow one could be chance."
        yield charts.rows(f"Graded by {grader}", list(groups.items()), "points, with 95% interval", note)


def misses(comparison: Comparison) -> Iterator[Figure]:
    for grader, standings in comparison.graders.items():
        groups = [
            (
                str(cause),
                [
                    Mark(name, _series(comparison, name), run.misses[cause], text=f"{run.misses[cause]:,}")
                    for name, run in standings.runs.items()
                ],
            )
            for cause in Cause
            if any(run.misses[cause] for run in standings.runs.values())
        ]
        if groups:
            yield charts.rows(f"Graded by {grader}", groups, "answers that were partial or wrong")


def tokens(comparison: Comparison) -> Iterator[Figure]:
    measures: dict[str, dict[str, float | None]] = {
        "context tokens a question": {run.name: run.cost.context_tokens for run in comparison.runs},
        "tokens to learn and answer": {run.name: _all_tokens(run.cost) for run in comparison.runs},
    }
    for measure, spent in measures.items():
        for grader, standings in comparison.graders.items():
            marks = [
                (count, _score(comparison, name, run.card.total))
                for name, run in standings.runs.items()
                if (count := spent[name]) is not None
            ]
            absent = ", ".join(name for name in standings.runs if spent[name] is None)
            if marks:
                note = absent and f"Not shown, for want of a full count of their own: {absent}."
                yield charts.scatter(f"% correct, graded by {grader}", marks, measure, note)


def tiers(comparison: Comparison) -> Iterator[Figure]:
    for run in comparison.runs:
        with read_journal(run.folder.journal) as journal:
            history = {str(tier): counts for tier, counts in tier_history(journal).items()}
        if any(history.values()):
            yield charts.lines(f"Memories of {run.name}", history, "turns of the feed, in each conversation")


def _series(comparison: Comparison, name: str) -> int:
    return [run.name for run in comparison.runs].index(name)


def _score(comparison: Comparison, name: str, score: Score) -> Mark:
    low, high = score.interval or (0, 0)
    value = 100 * score.correct / score.graded
    return Mark(name, _series(comparison, name), value, (100 * low, 100 * high), percent(score.accuracy))


def _all_tokens(cost: Cost) -> int | None:
    stages = cost.stages["learning"], cost.stages["answering"]
    if cost.learnt_in or any(stage.uncounted for stage in stages):
        return None
    return sum(stage.prompt_tokens + stage.reply_tokens for stage in stages) or None
