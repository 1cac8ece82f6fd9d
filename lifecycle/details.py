"""The details that embeddings blur: near neighbours can differ in the one word that matters."""

import re
from collections.abc import Hashable

from lifecycle.calendar import MONTHS, WEEKDAYS
from lifecycle.memory import Note

_RELATIVE = "yesterday|today|tonight|tomorrow|ago|last|next|recently"
_PERIODS = "spring|summer|autumn|fall|winter|(?:minute|hour|day|week|weekend|month|year|decade)s?"
_NUMBERS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|"
    "(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|"
    "hundred|thousand|million|dozen|half|once|twice|first|second|third|(?:four|fif|six|seven|eigh|nin|ten)th"
)
_DATE_OR_NUMBER = re.compile(
    rf"\d\w*|{'|'.join(MONTHS)}|{'|'.join(WEEKDAYS)}|{_RELATIVE}|{_PERIODS}|{_NUMBERS}"
)
_NEGATION = re.compile(r"\b(?:no|not|never|none|nobody|nothing|neither|nor|without|cannot)\b|n['\u2019]t\b")
_MOVES_WITH_TIME = re.compile(rf"\b(?:{_RELATIVE}|this (?:{_PERIODS}))\b")
_SENTENCE_OPENERS = frozenset(("a", "an", "the", "in", "on", "at", "he", "she", "they", "it", "i"))


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def names(text: str) -> set[str]:
    """The capitalised words, in lower case. One that only opens a sentence may be among them."""
    return {word.casefold() for word in re.findall(r"\w+", text) if word[0].isupper()} - _SENTENCE_OPENERS


def details(note: Note) -> Hashable:
    """Equal for two notes that agree in every date, number and negation."""
    text = note.text.casefold()
    tokens = words(text)
    return (
        tuple(word for word in tokens if word.isdigit()),
        frozenset(word for word in tokens if _DATE_OR_NUMBER.fullmatch(word)),
        len(_NEGATION.findall(text)),
        # "Yesterday" is another date on another day.
        note.time.date() if note.time and _MOVES_WITH_TIME.search(text) else None,
    )


def same_names(a: Note, b: Note) -> bool:
    """In order, since "Ana paid Bo" is not "Bo paid Ana"."""
    named = (names(a.text) | names(b.text)).difference(MONTHS)
    first, second = (list(dict.fromkeys(word for word in words(n.text) if word in named)) for n in (a, b))
    return first == second


def are_rivals(a: Note, b: Note) -> bool:
    """Whether each has a word that the other lacks, as "by the lake" and "by the park" have."""
    ours, theirs = ({word[:4] for word in words(note.text) if len(word) > 2} for note in (a, b))
    return bool(ours - theirs and theirs - ours)
