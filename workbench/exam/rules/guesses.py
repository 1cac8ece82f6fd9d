"""Telling an answer from a spread of guesses that happens to include it."""

import re
from collections.abc import Set

from workbench.exam.rules.english import AUXILIARIES, FUNCTION_WORDS
from workbench.exam.rules.refusals import substance
from workbench.exam.rules.words import terms, words

_SENTENCE_BREAK = re.compile(r"[.!?](?!\S)")
_SEPARATOR = re.compile(r"(\b(?:or|maybe|perhaps|possibly)\b|/(?!\d))|[,;\n&]|\band\b", re.IGNORECASE)
_OR = re.compile(r"\bor\b|/", re.IGNORECASE)
_SHORT = 2  # content words in a bare list item


def guessing(gold: str, answer: str, found: Set[str], known: Set[str], spare_items: int) -> str | None:
    """Why the answer is a guess, if so. `found` holds the gold's terms in it, `known` all expected terms."""
    if not _OR.search(gold) and any(_hedges(part, found, known) for part in _SENTENCE_BREAK.split(answer)):
        return "The answer offers the gold as one of several alternatives."
    extras = sum(_is_extra_item(piece, known) for piece in _SEPARATOR.split(answer)[::2])
    if extras > spare_items:
        return f"The answer lists {extras} other things beside the gold."
    novel = len(terms(answer).keys() - known)
    is_prose = 5 * sum(word in FUNCTION_WORDS for word in words(answer)) >= novel or "," in answer
    if novel > (30 + 6 * len(found) if is_prose else 3 + 3 * len(found)):
        return f"The answer buries the gold among {novel} other words."
    return None


def _is_extra_item(piece: str, known: Set[str]) -> bool:
    said = substance(piece).keys()
    return 0 < len(said) <= _SHORT and said.isdisjoint(known) and AUXILIARIES.isdisjoint(words(piece))


def _hedges(sentence: str, found: Set[str], known: Set[str]) -> bool:
    """Whether most of what matched stands on one side of an "or", and something else on the other."""
    parts = _SEPARATOR.split(sentence)
    pieces = [
        (list(terms(text)), bool(link)) for text, link in zip(parts[::2], [None, *parts[1::2]], strict=True)
    ]
    options: list[list[str]] = []
    for said, after_or in pieces:
        if after_or and said:
            options.append(said[: _SHORT + 1])
            matched = {key for option in options for key in option if key in found}
            rival = any(found.isdisjoint(option) and set(option) - known for option in options)
            if rival and 2 * len(matched) > len(found):
                return True
            options = options[-2:]
        elif said:
            # A long piece opens a new list, to which only its last words belong.
            options = [said[-_SHORT:]] if len(said) > _SHORT + 1 else [*options[-5:], said]
    return False
