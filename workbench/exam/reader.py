"""The reader: one prompt for every strategy. It is given a Query, and so can't see the answer key."""

from collections.abc import Mapping

from pydantic import Field

from lifecycle.settings import Settings
from strategies.base import Query, Recall
from workbench.models.caller import Caller
from workbench.prompts import render
from workbench.prompts.memories import list_memories, today


class Exam(Settings):
    source: str | None = Field(None, description="`hard`, or a file of questions. Unset: the dataset's own.")
    hard_questions: int = Field(76, ge=1, description="How many questions `hard` makes.")
    errata: str | None = Field(
        None, description="A file of corrections, for a second score beside the first."
    )
    answer_tokens: int = Field(200, ge=8, description="The cap on an answer.")
    grade_tokens: int = Field(300, ge=16, description="The cap on a grader's reply.")
    pass_temperature: float = Field(
        0.7, ge=0, le=2, description="For grading passes after the first, which at 0 would only repeat it."
    )


def answer(
    reader: Caller, query: Query, recall: Recall, exam: Exam, *, metadata: bool, options: Mapping[str, str]
) -> str:
    memories = list_memories(recall.shown, query.time, metadata=metadata) or "(none)"
    prompt = render(
        "reader",
        memories="\n".join([memories, *recall.remarks]),
        today=today(query.time),
        asker=f"{query.asker} is asking.\n" if query.asker else "",
        question="\n".join([query.text, *(f"{letter}. {text}" for letter, text in options.items())]),
    )
    return reader.text(prompt, exam.answer_tokens)
