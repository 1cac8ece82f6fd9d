"""Scores. Only `correct` counts, and what has no verdict is shown beside a score, never inside it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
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

    @property
    def total(self) -> Score:
        return _sum(self.categories.values())

    @property
    def without_adversarial(self) -> Score:
        return _sum(score for category, score in self.categories.items() if category != ADVERSARIAL)

    def to_json(self) -> dict[str, Any]:
        return self.total.to_json() | {
            "without_adversarial": self.without_adversarial.to_json(),
            "categories": {category: score.to_json() for category, score in self.categories.items()},
        }


def scorecard(journal: Journal, grader: str) -> Scorecard:
    counts: dict[str, dict[str, int]] = {}
    for row in journal.rows(_COUNTS, grader, ADVERSARIAL):
        counts.setdefault(row["category"], {})[row["state"]] = row["count"]
    return Scorecard({category: Score(**states) for category, states in counts.items()})


def _sum(scores: Iterable[Score]) -> Score:
    return Score(**sum((Counter(asdict(score)) for score in scores), Counter()))
