"""Grading against a gold that is a count, a measure or a duration."""

import re
from itertools import pairwise

from lifecycle.english.dates import find_dates
from lifecycle.english.numbers import Quantity, find_quantities, in_digits
from lifecycle.english.words import affirmed, quoted, terms
from workbench.grading.rules.when import without
from workbench.grading.verdict import Grade, Verdict

_ASKS_AMOUNT = re.compile(
    r"\bhow (?:many|much|long|often|old|far)\b|\bwhat (?:age|time|percent)", re.IGNORECASE
)
_NONE = re.compile(r"\b(?:none|never|no(?= \w)|not (?:\w+ )?any)\b", re.IGNORECASE)
_BOUND = re.compile(r"\b(?:(?:more|less|fewer) than|over|under|up to) \W?$")
_LIST_LINK = re.compile(r"\W*(?:(?:or|to|and|maybe|perhaps|possibly)\b\W*){0,3}")
_MOST_NUMBERS = 10  # a gold with more is not an amount


def grade_amount(question: str, gold: str, answer: str) -> Grade | None:
    gold = in_digits(gold)
    wanted = find_quantities(gold)
    explained = terms(question).keys() | terms(" ".join(gold[q.start : q.end] for q in wanted))
    other_words = terms(gold).keys() - explained
    if not 0 < len(wanted) <= _MOST_NUMBERS:
        return None
    if not _ASKS_AMOUNT.search(question) and (other_words or any(q.unit and not q.seconds for q in wanted)):
        return None

    zero = any(quantity.value == 0 for quantity in wanted)
    answer = in_digits(affirmed(_NONE.sub("0", answer) if zero else answer))
    if all(quantity.value < 1800 for quantity in wanted):  # else the amount itself may look like a year
        answer = without(answer, find_dates(answer, 2000))
    repeated = {(q.value, q.unit) for q in find_quantities(in_digits(question))}
    repeated.add((1, "of"))  # "one of her friends" counts nothing
    given = find_quantities(answer)
    right = {q for q in given if any(q.equals(each) for each in wanted)}
    given = [q for q in given if q in right or (q.value, q.unit) not in repeated]
    missing = [q for q in wanted if not any(q.equals(each) for each in right)]
    if missing:
        return Grade(Verdict.WRONG, f"The answer lacks the gold's {_shown(missing, gold)}.")

    rivals = {q for q in given if q not in right and any(_comparable(q, each) for each in right)}
    for left, following in pairwise(given):
        linked = _LIST_LINK.fullmatch(answer, left.end, following.start)
        if linked and {left, following} & rivals and {left, following} & right and ":" not in linked[0]:
            return Grade(Verdict.WRONG, "The answer offers several numbers instead of one.")
    if _swaps_units(wanted, given):
        return Grade(Verdict.WRONG, "The answer has the gold's numbers, but attached to the wrong things.")
    concludes = given[-1] in right and re.search(r"=|\b(?:total|so|now|altogether|making)\b", answer)
    if given[0] in rivals and not concludes:
        return Grade(
            Verdict.PARTIAL, f"The answer has the gold's number, but leads with {_shown(given[:1], answer)}."
        )
    if all(_bounded(q, answer) for q in right) and not any(_bounded(q, gold) for q in wanted):
        return Grade(Verdict.PARTIAL, "The answer gives the gold's number only as a bound.")
    return Grade(Verdict.CORRECT, f"The answer has the gold's {_shown(wanted, gold)}.")


def _comparable(one: Quantity, other: Quantity) -> bool:
    return one.unit == other.unit or not (one.unit and other.unit) or bool(one.seconds and other.seconds)


def _swaps_units(wanted: list[Quantity], given: list[Quantity]) -> bool:
    """Whether the answer counts one of the gold's things, and never with the gold's number."""
    counts = ([q for q in given if q.unit == each.unit] for each in wanted)
    return any(
        each.unit and same and not any(q.equals(each) for q in same)
        for each, same in zip(wanted, counts, strict=True)
    )


def _bounded(quantity: Quantity, text: str) -> bool:
    return bool(_BOUND.search(text, max(0, quantity.start - 15), quantity.start))


def _shown(quantities: list[Quantity], text: str) -> str:
    return quoted([text[quantity.start : quantity.end] for quantity in quantities])
