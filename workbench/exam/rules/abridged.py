"""Whether an answer that lacks some of the gold's words gives its point. Omissions pass; changes don't."""

import re
from collections.abc import Set

from workbench.exam.rules.words import names, terms, words

ITEM_BREAK = re.compile(r"[,;\n]|\band\b|&")
_ASKS_IMPRESSION = re.compile(
    r"^why\b|\b(?:feel|felt|describe|think|say|(?:like|love|enjoy) about|find \w+ing"
    r"|reaction|attitude|opinion|impression)\b",
    re.IGNORECASE,
)
_INDEFINITE = re.compile(
    r"(?:some(?:thing|one|where)?|various|several|a (?:few|couple|variety|mix|kind|type|sort))\b", re.I
)
_ELABORATION = re.compile(r" (with|for|of|to|in|at|from|by|about|on|that|which|who|where|because|so) ")
_SENTENCE = 6  # words in a gold that nobody would repeat exactly


def asks_impression(question: str) -> bool:
    """A feeling, opinion or reason has no countable items: "calm and relaxed" says one thing twice."""
    return bool(_ASKS_IMPRESSION.search(question))


def gives_the_point(
    question: str, gold: str, answer: str, found: Set[str], missing: Set[str], novel: int
) -> bool:
    """`found` and `missing` divide the gold's key words, and `novel` counts the answer's own."""
    if _INDEFINITE.match(answer):
        return False
    share = len(found) / (len(found) + len(missing))
    if share >= 2 / 3:
        return True
    if novel > len(found) + 1:
        return False

    def has(part: str) -> bool:
        return not found.isdisjoint(terms(part)) and missing.isdisjoint(terms(part))

    parts = [part for part in ITEM_BREAK.split(gold) if terms(part).keys() & (found | missing)]
    if asks_impression(question) and 2 * sum(map(has, parts)) >= len(parts):
        return True
    if novel >= max(2, len(found)) and names(gold) & missing:  # "a novel by some famous author"
        return False
    link = _ELABORATION.search(gold)
    if link and len(parts) == 1 and has(gold[: link.start()]):
        # "A shed" passes for "a shed with a stove", and "a shed with a sink" does not.
        if link[1] not in words(answer):
            return True
        if novel and found.isdisjoint(terms(gold[link.end() :])):
            return False
    # The less of the gold it covers, the less else it may say.
    if len(words(gold)) < _SENTENCE:
        return share >= 0.5 and (len(found) > 1 or not novel)
    return share >= 0.4 or (share >= 0.25 and novel <= max(1, len(found) - 1))
