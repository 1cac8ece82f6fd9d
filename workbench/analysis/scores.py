"""Scores. Only `correct` counts, and what has no verdict is shown beside a score, never inside it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import mean, stdev
from typing import Any

from lifecycle.wilson import wilson_interval
from workbench.datasets.dataset import ADVERSARIAL
from workbench.journal.journal import Journal

CONTAMINATED, PARTIAL = "contaminated", "partial score"
_ORIGINAL = """
    SELECT id, category, verdict FROM questions
    LEFT JOIN grades ON question_id = id AND grader = ?1 AND pass = 1
"""
_CORRECTED = f"""
    SELECT id, coalesce(corrections.category, original.category) AS category,
        CASE WHEN change IN ('answer', 'premise') THEN again.verdict ELSE original.verdict END AS verdict
    FROM ({_ORIGINAL}) AS original
    LEFT JOIN corrections ON corrections.question_id = id
    LEFT JOIN corrected_grades AS again ON again.question_id = id AND grader = ?1
    WHERE change IS NOT 'excluded'
"""
_COUNTS = """
    SELECT category, count(*) AS count, CASE
        WHEN status IS NULL THEN 'pending' WHEN status = 'error' THEN 'errors'
        ELSE coalesce(verdict, 'ungraded') END AS state
    FROM ({}) LEFT JOIN answers ON question_id = id
    GROUP BY category, state ORDER BY category = ?2, category
"""
_ASKED = """
    SELECT (SELECT count(*) FROM questions) - count(*) AS pending,
        count(*) FILTER (WHERE status = 'error') AS errors,
        count(*) FILTER (WHERE status != 'error') AS answered
    FROM answers
"""
_VERDICTS = """
    SELECT count(*) FILTER (WHERE verdict = 'correct') AS correct,
        count(*) FILTER (WHERE verdict = 'partial') AS partial,
        count(*) FILTER (WHERE verdict = 'wrong') AS wrong
    FROM grades WHERE grader = ? AND pass = 1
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
    # Under the corrected key, if any question of the run has a correction.
    corrected: "Scorecard | None" = None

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
            "corrected": self.corrected and self.corrected.to_json(),
        }


def score_marks(contaminated: bool, partial: bool) -> list[str]:
    """No score of a run is shown without these."""
    return [CONTAMINATED] * contaminated + [PARTIAL] * partial


def unproven_grader(journal: Journal) -> str | None:
    """The model grader that the user didn't choose, until it has passed its check."""
    check = journal.meta.grader_check
    return None if check.get("passed") else check.get("grader")


def grader_names(journal: Journal) -> list[str]:
    """The run's graders, then anyone else who has given a verdict. The first leads, so it isn't unproven."""
    others = journal.column("SELECT DISTINCT grader FROM grades ORDER BY grader")
    names, unproven = dict.fromkeys([*journal.meta.settings["graders"], *others]), unproven_grader(journal)
    return sorted(names, key=lambda name: name == unproven)


def total_scores(journal: Journal) -> dict[str, Score]:
    """Each grader's `scorecard(...).total`, at a small part of the cost."""
    (asked,) = journal.rows(_ASKED)
    answered = asked.pop("answered")
    verdicts = {grader: journal.rows(_VERDICTS, grader)[0] for grader in grader_names(journal)}
    return {
        grader: Score(**given, **asked, ungraded=answered - sum(given.values()))
        for grader, given in verdicts.items()
    }


def scorecard(journal: Journal, grader: str) -> Scorecard:
    planned = journal.meta.grading_passes.get(grader, 1)
    passes = journal.column(_PASSES, grader, planned) if planned > 1 else ()
    has_errata = journal.rows("SELECT 1 FROM corrections LIMIT 1")
    corrected = Scorecard(_by_category(journal, grader, _CORRECTED)) if has_errata else None
    return Scorecard(_by_category(journal, grader, _ORIGINAL), tuple(passes), corrected)


def _by_category(journal: Journal, grader: str, verdicts: str) -> dict[str, Score]:
    counts: dict[str, dict[str, int]] = {}
    for row in journal.rows(_COUNTS.format(verdicts), grader, ADVERSARIAL):
        counts.setdefault(row["category"], {})[row["state"]] = row["count"]
    return {category: Score(**states) for category, states in counts.items()}


def _sum(scores: Iterable[Score]) -> Score:
    return Score(**sum((Counter(asdict(score)) for score in scores), Counter()))
