"""Matching words that two texts spell a little differently."""

import re
from itertools import pairwise

from workbench.exam.rules.words import stem, words

_LOWER_CASE = re.compile(r"\b[a-z]+\b")
_ROOT = 5  # letters that a word must have to be recognised at the start of a longer one
_MISTYPABLE = range(7, 31)  # shorter words are too often one letter from another word


def respelt(text: str, other: str) -> set[str]:
    """The stems in `text` that `other` has with other spacing, a longer ending or a slip of one letter."""
    mine, theirs = words(text), words(other)
    whole = {stem(word) for word in theirs}
    joined = {stem(left + right) for left, right in pairwise(theirs)}
    split = {word for pair in pairwise(mine) if stem("".join(pair)) in whole for word in pair}
    found = {stem(word) for word in mine if word.isalpha() and (word in split or stem(word) in joined)}

    # Capitalised words must be exact: India is not Indiana.
    common = set(_LOWER_CASE.findall(other))
    shortened = {short for word in common for short in _shortened(word)}
    for word in set(_LOWER_CASE.findall(text)):
        if word in shortened or not common.isdisjoint(_shortened(word)):
            found.add(stem(word))
    return found


def _shortened(word: str) -> list[str]:
    """Its roots ("photo" for "photograph") and its forms with a letter dropped."""
    if len(word) not in _MISTYPABLE:
        return []
    slips = [word[:i] + word[i + 1 :] for i in range(1, len(word))] if len(word) - 1 in _MISTYPABLE else []
    return [*slips, *(word[:length] for length in range(_ROOT, len(word) - 1))]
