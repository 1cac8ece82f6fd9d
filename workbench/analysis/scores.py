"""Scores. Only `correct` counts, and what has no verdict is shown beside a score, never inside it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import mean, stdev
from typing import Any

from lifecycle.wilson import wilson_interval
from workbench.datasets.dataset import ADVERSARIAL
from workbench.journal.journal import Journal

_COUNTS = """
    SELECT category, count(*) AS count, CASE
        WHEN status IS NULL THEN 'pending' WHEN status = 'error' THEN 'errors'
        ELSE coalesce(verdict, 'ungraded') END AS state
    FROM questions
    LEFT JOIN answers ON answers.question_id = id
    LEFT JOIN grades ON grades.question_id = id AND grader = ? AND pass = 1
    GROUP BY category, state ORDER BY category = ?, category
"""
_PASSES = """
    SELECT avg(verdict = 'correct') FROM grades WHERE grader = ?1 AND question_id IN (
        SELECT question_id FROM grades WHERE grader = ?1 GROUP BY question_id HAVING count(verdict) = ?2
    ) GROUP BY pass ORDER BY pass
"""


@dataclass(frozen=True, slots=True)
class Score:
    correct: int = 0
    partial: int = 0
    wrong: int = 0
    ungraded: int = 0  # answered, but without a verdict
    errors: int = 0  # the reader gave no answer
    pending: int = 0  # not asked yet

    @property
    def graded(self) -> int:
        return self.correct + self.partial + self.wrong

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.graded if self.graded else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return wilson_interval(self.correct, self.graded) if self.graded else None

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"accuracy": self.accuracy, "interval": self.interval}


@dataclass(frozen=True, slots=True)
class Scorecard:
    """One grader's scores."""

    categories: dict[str, Score]
    passes: tuple[float, ...] = ()  # the accuracy of each of several, on the answers that all graded

    @property
    def total(self) -> Score:
        return _sum(self.categories.values())

    @property
    def without_adversarial(self) -> Score:
        return _sum(score for category, score in self.categories.items() if category != ADVERSARIAL)

    @property
    def spread(self) -> tuple[float, float] | None:
        """The mean and the sample standard deviation over passes."""
        return (mean(self.passes), stdev(self.passes)) if self.passes else None

    def to_json(self) -> dict[str, Any]:
        return self.total.to_json() | {
            "passes": self.spread
            and {"accuracies": self.passes, "mean": self.spread[0], "sd": self.spread[1]},
            "without_adversarial": self.without_adversarial.to_json(),
            "categories": {category: score.to_json() for category, score in self.categories.items()},
        }


def scorecard(journal: Journal, grader: str) -> Scorecard:
    counts: dict[str, dict[str, int]] = {}
    for row in journal.rows(_COUNTS, grader, ADVERSARIAL):
        counts.setdefault(row["category"], {})[row["state"]] = row["count"]
    planned = journal.get("grading_passes", {}).get(grader, 1)
    passes = journal.column(_PASSES, grader, planned) if planned > 1 else ()
    return Scorecard({category: Score(**states) for category, states in counts.items()}, tuple(passes))


def _sum(scores: Iterable[Score]) -> Score:
    return Score(**sum((Counter(asdict(score)) for score in scores), Counter()))
