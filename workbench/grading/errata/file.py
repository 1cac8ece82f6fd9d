"""Reading an errata file: a user's own list by question id, or the LoCoMo audit's (dial481/locomo-audit)."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, RootModel, ValidationError, model_validator

from lifecycle.english.words import words
from workbench.datasets.dataset import Question
from workbench.datasets.formats.fields import Answer, Text
from workbench.errors import WorkbenchError
from workbench.files import describe_invalid, excerpt, read_json
from workbench.grading.errata.correction import Correction, KeyChange, false_premise
from workbench.grading.options import option_meant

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
            return Correction(question.id, KeyChange.CITATION, self.reasoning)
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
            return Correction(question.id, KeyChange.EXCLUDED, self.reasoning)
        gold = _ASIDE.sub(
            lambda aside: "" if _CITES.search(aside[1]) or _COMMENTARY.search(aside[1]) else aside[0], text
        )
        return Correction(question.id, KeyChange.ANSWER, self.reasoning, gold=gold.strip())


_SHAPE = 'Errata look like [{"id": "conv-26/q5", "answer": "20 May 2023"}]; docs/exams.md has the rest.'


class _OwnEntry(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a mistyped key must not pass for no correction

    id: Text = Field(validation_alias=AliasChoices("id", "question_id"))
    answer: Answer | None = Field(None, validation_alias=AliasChoices("answer", "correct_answer"))
    answerable: bool | None = None
    exclude: bool | None = None
    category: Text | None = None
    reason: str | None = None

    @model_validator(mode="after")
    def _makes_one_change(self) -> Self:
        if [self.answer is not None, self.answerable is False, bool(self.exclude)].count(True) != 1:
            raise ValueError('needs exactly one of `answer`, `"answerable": false` and `"exclude": true`')
        return self

    def correction(self, question: Question) -> Correction:
        if self.answerable is False:
            return false_premise(question, self.reason, self.category)
        change = KeyChange.EXCLUDED if self.exclude else KeyChange.ANSWER
        return Correction(question.id, change, self.reason, self.answer, category=self.category)


def read_errata(path: Path, exam: Sequence[Question]) -> list[Correction]:
    """`exam` is the whole exam, whichever of its questions are asked."""
    questions, value = {question.id: question for question in exam}, read_json(path)
    try:
        found = _audited(path, value, questions) if _is_audit(value) else _own(path, value, questions)
    except ValidationError as error:
        raise WorkbenchError(f"{path}: {describe_invalid(error)}", _SHAPE) from error
    if not found:
        raise WorkbenchError(
            f"{path} corrects no question of this exam.", "Check that it was written for it."
        )
    seen: set[str] = set()
    for id in (correction.question_id for correction in found):
        if id in seen:
            raise WorkbenchError(f"{path} corrects {id} twice.", "Keep one of the two entries.")
        seen.add(id)
    return found


def _is_audit(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and bool(AUDIT_ID.fullmatch(str(first.get("question_id")).strip()))


def _audited(path: Path, value: Any, exam: dict[str, Question]) -> list[Correction]:
    conversations = list(dict.fromkeys(question.conversation for question in exam.values()))
    found, owners, strays = [], set(), []
    for entry in RootModel[list[AuditEntry]].model_validate(value).root:
        if question := entry.find(exam, conversations):
            found.append(entry.correction(question))
            owners.add(entry.question_id.partition("_qa")[0])
        else:
            strays.append(entry)
    # A conversation that the dataset lacks is no fault. A question that one of its own lacks is.
    for entry in strays:
        if entry.question_id.partition("_qa")[0] in owners or not AUDIT_ID.fullmatch(entry.question_id):
            raise WorkbenchError(
                f"{path}: {entry.question_id} is {excerpt(entry.question)}, and the exam has no such item.",
                "Correct that entry, or use the dataset that the errata were written for.",
            )
    return found


def _own(path: Path, value: Any, exam: dict[str, Question]) -> list[Correction]:
    entries = RootModel[list[_OwnEntry]].model_validate(value).root
    if stray := next((entry for entry in entries if entry.id not in exam), None):
        raise WorkbenchError(
            f"{path}: the exam has no question {excerpt(stray.id)}.",
            f"Give whole ids, such as {excerpt(next(iter(exam), ''))}; `workbench questions RUN` lists them.",
        )
    for entry in entries:
        options = exam[entry.id].options
        if options and entry.answer is not None and not option_meant(entry.answer, options):
            raise WorkbenchError(
                f"{path}: {excerpt(entry.answer)} is not one of the options of {entry.id}.",
                f"Give one of the letters {', '.join(options)}, or exclude the question.",
            )
    return [entry.correction(exam[entry.id]) for entry in entries]
