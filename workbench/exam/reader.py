"""The reader: one prompt for every strategy. It is given a Query, and so can't see the answer key."""

from collections.abc import Mapping

from strategies.base import Query, Recall
from strategies.settings import COMMON
from workbench.exam.final import read_answer
from workbench.exam.settings import Exam
from workbench.models.caller import Caller
from workbench.prompts import render
from workbench.prompts.memories import list_memories, list_passages, today

# GroupMemBench's reader, which reasons before it answers.
_REASONING_TOKENS = 512
_REASONING_TEMPERATURE = 0.2


def answer(
    reader: Caller, query: Query, recall: Recall, exam: Exam, *, metadata: bool, options: Mapping[str, str]
) -> str:
    common = exam.protocol == COMMON
    memories = (
        list_memories(recall.shown, query.time, metadata=metadata) if common else list_passages(recall.shown)
    )
    fields = {
        "memories": "\n".join([memories or "(none)", *recall.remarks]),
        "asker": f"{query.asker} is asking.\n" if query.asker else "",
        "question": "\n".join([query.text, *(f"{letter}. {text}" for letter, text in options.items())]),
    }
    if common:
        prompt = render("reader_choice" if options else "reader", today=today(query.time), **fields)
        return reader.text(prompt, exam.answer_tokens)
    prompt = render("reader_passages", letter=", which is one option's letter" if options else "", **fields)
    return reader.parsed(
        prompt, read_answer, max(exam.answer_tokens, _REASONING_TOKENS), _REASONING_TEMPERATURE
    )
