"""What rules can take over from the benchmarks' rubrics, and where they have to stand back."""

import re
from dataclasses import replace

from lifecycle.english.numbers import find_quantities, in_digits
from lifecycle.english.words import terms
from workbench.datasets.rubrics import LONGMEMEVAL, SOCIALMEMBENCH
from workbench.grading.rubrics import PREFERENCE, TEMPORAL
from workbench.grading.rules.grader import grade_by_rules
from workbench.grading.verdict import Grade, Submission, Verdict
from workbench.text import counted

BENCHMARK_RULES_VERSION = "1"  # runs record it, so raise it with any change that can alter a verdict
NEEDS_A_MODEL = "The gold is a rubric or a paragraph, which only a model can grade against."

_LONGEST_ANSWER = 20  # words; a gold of SocialMemBench with more is an account, not an answer
_CONTRAST = re.compile(r"You (?:only )?(?:mentioned|told me about) [^.]{1,200} but not ([^.,]+)\.?")
_ASKS_SPAN = re.compile(r"\bhow many (day|week|month)s\b", re.IGNORECASE)


def grade_by_benchmark_rules(submission: Submission) -> Grade | None:
    """None where the gold is beyond rules. Marking only the refusals there would give a score of misses."""
    if _describes_an_answer(submission) and submission.answer.strip() != submission.gold:
        return None
    if _says_what_was_not_told(submission):
        return Grade(Verdict.CORRECT, "The question has no answer, and the reply says what was never told.")
    grade = grade_by_rules(submission)
    if grade.verdict is not Verdict.CORRECT:
        for gold in _off_by_one(submission):
            if grade_by_rules(replace(submission, gold=gold)).verdict is Verdict.CORRECT:
                return Grade(
                    Verdict.CORRECT, f"The answer has {gold}, and LongMemEval allows one too many or few."
                )
    return grade


def left_to_a_model(grader: str, answers: int) -> str:
    return (
        f"{grader} left {counted(answers, 'answer')} ungraded, since only a model can grade against a "
        "gold that is a rubric or a paragraph. Its score covers the other questions only."
    )


def _describes_an_answer(submission: Submission) -> bool:
    if submission.gold is None:
        return False
    if submission.rubric == SOCIALMEMBENCH:
        return len(submission.gold.split()) > _LONGEST_ANSWER
    return (submission.rubric, submission.category) == (LONGMEMEVAL, PREFERENCE)


def _says_what_was_not_told(submission: Submission) -> bool:
    """As LongMemEval words its own abstentions: "You mentioned a bike, but not a car."."""
    if submission.rubric != LONGMEMEVAL or submission.gold is not None:
        return False
    contrast = _CONTRAST.fullmatch(submission.answer.strip())
    return bool(
        contrast and (untold := terms(contrast[1]).keys()) and untold <= terms(submission.question).keys()
    )


def _off_by_one(submission: Submission) -> list[str]:
    """The neighbours of a gold whose first sentence is a count of days, weeks or months."""
    if (submission.rubric, submission.category) != (LONGMEMEVAL, TEMPORAL) or not submission.gold:
        return []
    counts = find_quantities(in_digits(submission.gold.partition(". ")[0]))
    asked = _ASKS_SPAN.search(submission.question)
    if len(counts) != 1 or not (asked or "how long" in submission.question.lower()):
        return []
    value, unit = counts[0].value, counts[0].unit or (asked[1].lower() if asked else "")
    return [f"{value + step:g} {unit}s" for step in (-1, 1) if unit in ("day", "week", "month")]
