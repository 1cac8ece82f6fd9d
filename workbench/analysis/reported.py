"""The figures that a benchmark reports beside accuracy. As ever, what has no verdict is in none of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from workbench.datasets.rubrics import LONGMEMEVAL, SOCIALMEMBENCH
from workbench.journal.journal import Journal, Row

LABELS = {"mean_of_types": "mean of types", "abstention": "abstention", "mean_q": "MeanQ", "mean_n": "MeanN"}
_GRADED = """
    SELECT id, rubric, conversation, category, gold, verdict = 'correct' AS correct, score
    FROM questions JOIN grades ON question_id = id
    WHERE rubric IN (?, ?) AND grader = ? AND pass = 1 AND verdict IS NOT NULL
"""
Figures = dict[str, float | None]  # by the keys of LABELS


def read_reported(journal: Journal, grader: str) -> Figures:
    rows = journal.rows(_GRADED, LONGMEMEVAL, SOCIALMEMBENCH, grader)
    figures: Figures = {}
    if own := [row for row in rows if row["rubric"] == LONGMEMEVAL]:
        declined = [row["correct"] for row in own if row["gold"] is None]
        types = journal.column("SELECT DISTINCT category FROM questions WHERE rubric = ?", LONGMEMEVAL)
        means = _means((row["category"], row["correct"]) for row in own)
        # Without one of the exam's types it would be another mean under the same name.
        figures["mean_of_types"] = fmean(means) if len(means) == len(types) else None
        figures["abstention"] = fmean(declined) if declined else None
    if any(row["score"] is not None for row in rows):
        scores = [(row["conversation"], _score(row)) for row in rows if row["rubric"] == SOCIALMEMBENCH]
        figures |= {"mean_q": fmean(score for _, score in scores), "mean_n": fmean(_means(scores))}
    return figures


def _score(row: Row) -> float:
    """Multiple choice is all or nothing."""
    return float(row["correct"] if row["score"] is None else row["score"])


def _means(members: Iterable[tuple[str, float]]) -> Sequence[float]:
    groups = defaultdict(list)
    for group, value in members:
        groups[group].append(value)
    return [fmean(values) for values in groups.values()]
