"""A model as grader: the same prompt whichever model it is, and a verdict parsed exactly or not at all."""

import json
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from strategies.prompting import ReplyShape
from workbench.exam.verdict import Grade, Submission, Verdict
from workbench.models.caller import Caller
from workbench.prompts import render

_ANY_CASE = BeforeValidator(lambda value: str(value).strip().lower())


class Judgement(ReplyShape):
    reasoning: str = Field(json_schema_extra={"maxLength": 200})
    verdict: Annotated[Literal["correct", "partial", "wrong"], _ANY_CASE]


class BinaryJudgement(Judgement):
    verdict: Annotated[Literal["correct", "wrong"], _ANY_CASE]


@dataclass(frozen=True, slots=True)
class Rubric:
    prompt: str
    reply: type[Judgement]


STRICT = Rubric("grader", Judgement)
# The criteria of the LoCoMo harness of Mem0 (Chhikara et al., 2025), which many published scores rest on.
LENIENT = Rubric("lenient", BinaryJudgement)


def grade_by_model(judge: Caller, submission: Submission, rubric: Rubric, max_tokens: int) -> Grade:
    prompt = render(
        rubric.prompt,
        question=submission.question,
        reference=_reference(submission),
        answer=_quoted(submission.answer),
    )
    judgement = judge.structured(prompt, rubric.reply, max_tokens)
    return Grade(Verdict(judgement.verdict), judgement.reasoning)


def _reference(submission: Submission) -> str:
    if submission.gold is not None:
        return _quoted(submission.gold)
    trap = f" Falling for the premise, as in {_quoted(submission.trap)}, is wrong." if submission.trap else ""
    return f"There is no answer. It is correct to reject the question's premise or to not know.{trap}"


def _quoted(text: str) -> str:
    """On one line and in quotes, so that an answer can't pass for the next part of the prompt."""
    return json.dumps(text, ensure_ascii=False)
