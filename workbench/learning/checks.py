"""Checks on what a model says of a text: its citations and its verdicts, against the words themselves."""

import re
from collections.abc import Sequence
from typing import Annotated, Final, Literal

from pydantic import Field

from lifecycle.english.calendar import MONTHS
from lifecycle.english.names import names, words
from lifecycle.english.vocabulary import CARDINALS

Verdict = Literal["agrees", "contradicts", "unrelated"]  # of one statement on another
# A model that first names the difference gives a better verdict.
Difference = Annotated[str, Field(json_schema_extra={"maxLength": 80})]
AGREES: Final = "agrees"
CONTRADICTS: Final = "contradicts"
RETOLD = 0.5  # the closeness from which two texts are on one subject
SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nobody|nothing|without|cannot)\b|n['\u2019]t\b", re.IGNORECASE
)
_OPENER = re.compile(r"(?:^|(?<=[.!?] ))\w+")  # its capital says nothing
_NUMBER = re.compile("|".join([r"\d\w*", *CARDINALS[2:13]]))
_DATE = re.compile(
    rf"\b(?:\d\d?\w* (?:of )?)?(?:{'|'.join(MONTHS)})\b(?: \d\d?(?:st|nd|rd|th)?\b)?(?:,? \d{{4}})?",
    re.IGNORECASE,
)
_SMALL_WORD = re.compile(
    r"\D\D?|the|and|but|for|with|from|that|this|about|has|had|have|was|were|are|been|his|her|she|him|they|their"
    r"|you|your|also|said|remember|recall"
)


def stems(text: str, name: str) -> set[str]:
    """Rough stems of the words that carry meaning, other than the person's name."""
    return {word[:4] for word in set(words(text)) - set(words(name)) if not _SMALL_WORD.fullmatch(word)}


def undated(text: str) -> str:
    """Two texts that share only a date are about different things."""
    return _DATE.sub(" ", text)


def closeness(a: str, b: str, name: str) -> float:
    """The share of the shorter text that the other has too, dates aside."""
    ours, theirs = stems(undated(a), name), stems(undated(b), name)
    return len(ours & theirs) / max(1, min(len(ours), len(theirs)))


def traced(text: str, cited: int, lines: Sequence[str], name: str) -> int:
    """The line that `text` comes from: the one cited, however freely, unless it plainly retells another."""
    shares = [closeness(text, line, name) for line in lines]
    return shares.index(max(shares)) if max(shares) >= RETOLD > shares[cited] else cited


def specifics(text: str) -> set[str]:
    """Its names, numbers and parts of dates."""
    return names(_OPENER.sub("", text)) | {word for word in words(text) if _NUMBER.fullmatch(word)}


def holds(verdict: str, claim: str, truth: str, name: str) -> bool:
    """Whether the words allow a model's verdict on a claim. They can overrule it, but never supply it."""
    if not closeness(claim, truth, name):
        return False
    negated = bool(_NEGATION.search(claim)) != bool(_NEGATION.search(truth))
    if verdict == CONTRADICTS:
        return negated or bool(stems(claim, name) - stems(truth, name))
    swapped = all(specifics(a) - set(words(f"{name} {b}")) for a, b in ((claim, truth), (truth, claim)))
    return verdict == AGREES and not (negated or swapped)
