"""A model as grader: the same prompt whichever model it is, and a verdict parsed exactly or not at all."""

import json
import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from strategies.prompting import ReplyShape, Templates
from workbench.benchmarks.base import FINAL_LINE, Rubric
from workbench.exam.reader import split_final
from workbench.grading.verdict import Grade, Submission, Verdict
from workbench.models.chat import CallFailed, Failure
from workbench.models.client import ModelClient

_UNQUOTED = BeforeValidator(lambda value: float(value) if isinstance(value, str) else value)
_ANY_CASE = BeforeValidator(lambda value: str(value).strip().lower())


class _Reasoned(ReplyShape):
    reasoning: str = Field(json_schema_extra={"maxLength": 200})


class Judgement(_Reasoned):
    verdict: Annotated[Literal["correct", "partial", "wrong"], _ANY_CASE]

    def grade(self) -> Grade:
        return Grade(Verdict(self.verdict), self.reasoning)


class BinaryJudgement(Judgement):
    verdict: Annotated[Literal["correct", "wrong"], _ANY_CASE]


class Scoring(_Reasoned):
    score: Annotated[float, Field(ge=0, le=1, strict=True), _UNQUOTED]

    def grade(self) -> Grade:
        """The rubric gives 0.7 for naming the wrong person too, and at most 0.3 for a wrong fact."""
        verdict = (
            Verdict.CORRECT if self.score >= 0.8 else Verdict.PARTIAL if self.score > 0.3 else Verdict.WRONG
        )
        return Grade(verdict, self.reasoning, self.score)


_SHAPES: dict[str, type[Judgement | Scoring]] = {
    "grader": Judgement,
    "lenient": BinaryJudgement,
    "grader_binary": BinaryJudgement,
    "grader_score": Scoring,
}
GRADER_PROMPTS = (*_SHAPES, FINAL_LINE)


def grade_by_model(
    judge: ModelClient, templates: Templates, submission: Submission, rubric: Rubric, max_tokens: int
) -> Grade:
    prompt = templates.render(
        rubric.prompt,
        rule=rubric.rule_for(submission.gold, submission.category),
        question=submission.question,
        reference=_reference(submission),
        answer=_quoted(submission.answer),
    )
    if rubric.prompt == FINAL_LINE:
        return judge.parsed(prompt, read_verdict, max_tokens)
    judgement: Judgement | Scoring = judge.structured(prompt, _SHAPES[rubric.prompt], max_tokens)
    return judgement.grade()


def _reference(submission: Submission) -> str:
    if submission.gold is not None:
        return _quoted(submission.gold)
    why = f" The key explains: {_quoted(submission.explanation)}" if submission.explanation else ""
    trap = f" Falling for the premise, as in {_quoted(submission.trap)}, is wrong." if submission.trap else ""
    return f"There is no answer. It is correct to reject the question's premise or to not know.{trap}{why}"


def _quoted(text: str) -> str:
    """On one line and in quotes, so that an answer can't pass for the next part of the prompt."""
    return json.dumps(text, ensure_ascii=False)


_ASIDE = re.compile(r"(?<=correct) \(.*\)\W*$", re.IGNORECASE)  # "Correct (nothing wrong)"

_QUALIFIED = re.compile(r"\b(?:partial|partly|but)", re.IGNORECASE)

_NEGATIVE = re.compile(r"\b(?:incorrect|wrong|not correct)\b", re.IGNORECASE)

# The benchmark's own parser passes any other line with the word in it, even "partially correct".
_POSITIVE = re.compile(
    r"[\s*\"']*(?:(?:the )?answer is |verdict: )?\**correct[*\"']*(?:\W*$(?<!\?)|[.!,]| [-\u2013\u2014(])",
    re.I,
)


def read_verdict(reply: str) -> Grade:
    reasoning, final = split_final(reply)
    if _NEGATIVE.search(_ASIDE.sub("", final)):  # first, since "not correct" holds "correct"
        return Grade(Verdict.WRONG, reasoning)
    if _POSITIVE.match(final) and not _QUALIFIED.search(final):
        return Grade(Verdict.CORRECT, reasoning)
    raise CallFailed(Failure.INVALID, "The reply ends in no clear verdict.")
