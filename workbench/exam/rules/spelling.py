"""Matching words that two texts spell a little differently."""

import re
from itertools import pairwise

from workbench.exam.rules.words import stem, terms, words

_WRITTEN = re.compile(r"\b[A-Za-z][a-z]+\b")
_ACRONYM = re.compile(r"\b[A-Z]{2,5}\b")
_LONG_NAME = re.compile(r"\b(?!(?:The|In|At|To|From) )[A-Z][a-z]+(?: (?:of )?[A-Z][a-z]+){1,4}\b")
_ROOT = 5  # letters that a word must have to be recognised at the start of a longer one
_MISTYPABLE = range(7, 31)  # shorter words are too often one letter from another word


def respelt(text: str, other: str) -> set[str]:
    """The stems in `text` that `other` has with other spacing, a longer ending, a slip or as initials."""
    mine, theirs = words(text), words(other)
    whole = {stem(word) for word in theirs}
    joined = {stem(left + right) for left, right in pairwise(theirs)}
    split = {word for pair in pairwise(mine) if stem("".join(pair)) in whole for word in pair}
    found = {stem(word) for word in mine if word.isalpha() and (word in split or stem(word) in joined)}

    written = set(_WRITTEN.findall(other))
    shortened = {short for word in written for short in _shortened(word)}
    for word in set(_WRITTEN.findall(text)):
        if word in shortened or not written.isdisjoint(_shortened(word)):
            found.add(stem(word.lower()))

    found |= {stem(letters.lower()) for letters, _ in _abbreviations(text, other)}
    return found.union(*(terms(name) for _, name in _abbreviations(other, text)))


def _shortened(word: str) -> list[str]:
    """Its forms with a letter dropped, and its roots: "photo" for "photograph"."""
    if len(word) not in _MISTYPABLE:
        return []
    slips = [word[:i] + word[i + 1 :] for i in range(1, len(word))] if len(word) - 1 in _MISTYPABLE else []
    if word[0].isupper():  # names differ in their endings: Alexandra is not Alexandria
        return slips[:-3]
    return [*slips, *(word[:length] for length in range(_ROOT, len(word) - 1))]


def _abbreviations(short: str, long: str) -> list[tuple[str, str]]:
    """Each acronym in `short` with the name in `long` that it stands for: NYC for New York (City)."""
    spelt_out = {"".join(filter(str.isupper, name)): name for name in _LONG_NAME.findall(long)}
    return [
        (letters, name)
        for letters in _ACRONYM.findall(short)
        if (name := spelt_out.get(letters) or spelt_out.get(letters[:-1]))
    ]
