"""The reader: one prompt for every strategy. It is given a Query, and so can't see the answer key."""

from collections.abc import Mapping

from strategies.base import Query
from strategies.prompting import Templates
from strategies.settings import COMMON
from workbench.exam.final import read_answer
from workbench.exam.settings import Exam
from workbench.models.caller import Caller
from workbench.prompts.memories import today

# GroupMemBench's reader, which reasons before it answers.
_REASONING_TOKENS = 512
_REASONING_TEMPERATURE = 0.2


def answer(
    reader: Caller, templates: Templates, query: Query, memories: str, exam: Exam, options: Mapping[str, str]
) -> str:
    """`memories` is the text of its context."""
    fields = {
        "memories": memories,
        "asker": f"{query.asker} is asking.\n" if query.asker else "",
        "question": "\n".join([query.text, *(f"{letter}. {text}" for letter, text in options.items())]),
    }
    if exam.protocol == COMMON:
        prompt = templates.render("reader_choice" if options else "reader", today=today(query.time), **fields)
        return reader.text(prompt, exam.answer_tokens)
    letter = ", which is one option's letter" if options else ""
    prompt = templates.render("reader_passages", letter=letter, **fields)
    return reader.parsed(
        prompt, read_answer, max(exam.answer_tokens, _REASONING_TOKENS), _REASONING_TEMPERATURE
    )
