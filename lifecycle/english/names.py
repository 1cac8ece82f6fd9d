"""The words and names in a text."""

import re

_SENTENCE_OPENERS = frozenset(("a", "an", "the", "in", "on", "at", "he", "she", "they", "it", "i"))


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def names(text: str) -> set[str]:
    """The capitalised words, in lower case. One that only opens a sentence may be among them."""
    return {word.casefold() for word in re.findall(r"\w+", text) if word[0].isupper()} - _SENTENCE_OPENERS
