"""GroupMemBench's form of reply: reasoning, and then a line that begins `Final:`."""

import re

from workbench.exam.verdict import Grade, Verdict
from workbench.models.chat import CallFailed, Failure

_FINAL = re.compile(r"^[ \t*#>]*final(?: answer)?\**:\**", re.IGNORECASE | re.MULTILINE)
_FINAL_IN_A_LINE = re.compile(r"\**\bfinal(?: answer)?\**:\**", re.IGNORECASE)
_ASIDE = re.compile(r"(?<=correct) \(.*\)\W*$", re.IGNORECASE)  # "Correct (nothing wrong)"
_QUALIFIED = re.compile(r"\b(?:partial|partly|but)", re.IGNORECASE)
_NEGATIVE = re.compile(r"\b(?:incorrect|wrong|not correct)\b", re.IGNORECASE)
# The benchmark's own parser passes any other line with the word in it, even "partially correct".
_POSITIVE = re.compile(
    r"[\s*\"']*(?:(?:the )?answer is |verdict: )?\**correct[*\"']*(?:\W*$(?<!\?)|[.!,]| [-\u2013\u2014(])",
    re.I,
)


def split_final(reply: str) -> tuple[str, str]:
    """The reasoning, and what the last `Final:` line says; without one, the last line."""
    reply = reply.strip()
    if not (marks := list(_FINAL.finditer(reply)) or list(_FINAL_IN_A_LINE.finditer(reply))):
        reasoning, _, last = reply.rpartition("\n")
        return reasoning.strip(), last.strip()
    on_its_line, _, below = reply[marks[-1].end() :].partition("\n")
    final = on_its_line.strip(" *\r") or " ".join(
        below.strip().partition("\n\n")[0].split()
    )  # such as a list
    return reply[: marks[-1].start()].strip(), final.strip(" *\r")


def read_answer(reply: str) -> str:
    if not (final := split_final(reply)[1]):
        raise CallFailed(Failure.EMPTY, "The reply's `Final:` line is blank.")
    return final


def read_verdict(reply: str) -> Grade:
    reasoning, final = split_final(reply)
    if _NEGATIVE.search(_ASIDE.sub("", final)):  # first, since "not correct" holds "correct"
        return Grade(Verdict.WRONG, reasoning)
    if _POSITIVE.match(final) and not _QUALIFIED.search(final):
        return Grade(Verdict.CORRECT, reasoning)
    raise CallFailed(Failure.INVALID, "The reply ends in no clear verdict.")
