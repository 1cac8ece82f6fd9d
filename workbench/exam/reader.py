"""The reader: one prompt for every strategy. It is given a Query, and so can't see the answer key."""

import re
from collections.abc import Mapping

from strategies.base import Query
from strategies.prompting import Templates
from strategies.settings import COMMON
from workbench.exam.settings import Exam
from workbench.models.chat import CallFailed, Failure
from workbench.models.client import ModelClient
from workbench.prompts.memories import today

# GroupMemBench's reader, which reasons before it answers.
_REASONING_TOKENS = 512
_REASONING_TEMPERATURE = 0.2


def answer(
    reader: ModelClient,
    templates: Templates,
    query: Query,
    memories: str,
    exam: Exam,
    options: Mapping[str, str],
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


_FINAL = re.compile(r"^[ \t*#>]*final(?: answer)?\**:\**", re.IGNORECASE | re.MULTILINE)
_FINAL_IN_A_LINE = re.compile(r"\**\bfinal(?: answer)?\**:\**", re.IGNORECASE)


def split_final(reply: str) -> tuple[str, str]:
    """The reasoning, and what the last `Final:` line says; without one, the last line."""
    reply = reply.strip()
    if not (marks := list(_FINAL.finditer(reply)) or list(_FINAL_IN_A_LINE.finditer(reply))):
        reasoning, _, last = reply.rpartition("\n")
        return reasoning.strip(), last.strip()
    on_its_line, _, below = reply[marks[-1].end() :].partition("\n")
    # What stands below it may be a list.
    final = on_its_line.strip(" *\r") or " ".join(below.strip().partition("\n\n")[0].split())
    return reply[: marks[-1].start()].strip(), final.strip(" *\r")


def read_answer(reply: str) -> str:
    if not (final := split_final(reply)[1]):
        raise CallFailed(Failure.EMPTY, "The reply's `Final:` line is blank.")
    return final
