"""What can be wrong with an item, and the faults of LoCoMo that are corrected without being asked."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from workbench.datasets.dataset import ADVERSARIAL, Question


class KeyChange(StrEnum):
    ANSWER = "answer"  # it has another gold
    PREMISE = "premise"  # the right reply rejects the question
    EXCLUDED = "excluded"  # no reply can be graded fairly
    CITATION = "citation"  # only its evidence is at fault, so its verdicts stand


REGRADED = (KeyChange.ANSWER, KeyChange.PREMISE)


@dataclass(frozen=True, slots=True)
class Correction:
    question_id: str
    change: KeyChange
    reason: str | None
    gold: str | None = None
    trap: str | None = None
    category: str | None = None  # if it was filed under the wrong one


def false_premise(question: Question, reason: str | None, category: str | None = None) -> Correction:
    """It counts as adversarial, since a reader that knows nothing gets it right too."""
    trap = question.gold or question.trap
    return Correction(question.id, KeyChange.PREMISE, reason, trap=trap, category=category or ADVERSARIAL)


_BEYOND = "The answer needs knowledge that the transcript lacks."
_MISFILED = "It is filed as adversarial, but its premise is true and its trap is the answer."
# With each question's opening, since another dataset may use the same ids.
_KNOWN = {
    "What underlying condition might Joanna": Correction("conv-42/q12", KeyChange.EXCLUDED, _BEYOND),
    "What other exercises can help John": Correction("conv-43/q53", KeyChange.EXCLUDED, _BEYOND),
    "Which US state do Audrey and Andrew": Correction("conv-44/q43", KeyChange.EXCLUDED, _BEYOND),
    "What did Gina receive from a dance": Correction(
        "conv-30/q95", KeyChange.ANSWER, _MISFILED, gold="a trophy", category="single-hop"
    ),
}


def corrections_for(questions: Iterable[Question], errata: Iterable[Correction]) -> list[Correction]:
    """Those that concern `questions`. An erratum overrides a known fault, unless it only mends a citation."""
    texts = {question.id: question.text for question in questions}
    found = {
        c.question_id: c for start, c in _KNOWN.items() if texts.get(c.question_id, "").startswith(start)
    }
    for erratum in errata:
        if erratum.change is not KeyChange.CITATION or erratum.question_id not in found:
            found[erratum.question_id] = erratum
    return [found[id] for id in texts if id in found]
