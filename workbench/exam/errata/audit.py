"""The entries of the LoCoMo audit (dial481/locomo-audit), whose corrected answers are often commentary."""

import re
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from workbench.datasets.dataset import Question
from workbench.datasets.formats.fields import Answer, Text
from workbench.exam.errata.correction import Change, Correction, false_premise
from workbench.exam.rules.words import words

AUDIT_ID = re.compile(r"locomo_(\d{1,9})_qa(\d{1,9})")
_ASIDE = re.compile(r" ?\(([^()]*)\)")
_CITES = re.compile(r"\bD\d+:\d+")
_FAULTS_THE_QUESTION = re.compile(r"\b(?:but|question)\b")
_COMMENTARY = re.compile(
    r"(?i:\b(?:transcript|evidence|question|golden|cannot|unclear|uncertain|unknown|unspecified|either"
    r"|at least|not|though)\b)|[a-z)]{2}\. [A-Z]|;"
)


class AuditEntry(BaseModel):
    question_id: Text
    question: Text
    error_type: Text
    correct_answer: Answer | None = None
    reasoning: str | None = None

    def find(self, exam: Mapping[str, Question], conversations: Sequence[str]) -> Question | None:
        """By position and wording, so that a file with some of the conversations works too."""
        if not (place := AUDIT_ID.fullmatch(self.question_id)):
            return None
        number = int(place[1])
        ids = (f"{name}/q{int(place[2])}" for name in [*conversations[number : number + 1], *conversations])
        return next(
            (exam[id] for id in ids if id in exam and words(exam[id].text) == words(self.question)), None
        )

    def correction(self, question: Question) -> Correction:
        if self.error_type == "WRONG_CITATION":
            return Correction(question.id, Change.CITATION, self.reasoning)
        text = self.correct_answer or ""
        denied = re.findall(r"\bnot (?:by )?([A-Z][a-z]+)", text)
        if self.error_type == "ATTRIBUTION_ERROR" and any(name in question.text for name in denied):
            return false_premise(question, self.reasoning)
        bare = _ASIDE.sub("", text).strip()
        if (
            not bare
            or _COMMENTARY.search(bare)
            or any(map(_FAULTS_THE_QUESTION.search, _ASIDE.findall(text)))
        ):
            return Correction(question.id, Change.EXCLUDED, self.reasoning)
        gold = _ASIDE.sub(
            lambda aside: "" if _CITES.search(aside[1]) or _COMMENTARY.search(aside[1]) else aside[0], text
        )
        return Correction(question.id, Change.ANSWER, self.reasoning, gold=gold.strip())
