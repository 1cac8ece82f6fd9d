"""Which events may share a question, and drawing groups of them."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import combinations
from random import Random
from typing import TypeVar

from workbench.exam.hard.events import Dated
from workbench.exam.rules.periods import Period
from workbench.exam.rules.words import terms

_T = TypeVar("_T")
_APART = timedelta(days=7)  # between events to be ordered, beyond what their wording leaves open
_DAYS_A_MONTH = 30.44


def groups(
    items: Sequence[_T], size: int, rng: Random, go_together: Callable[[_T, _T], bool]
) -> Iterator[list[_T]]:
    """Groups that share no item, so that one forgotten fact fails one question of a kind."""
    left = shuffled(items, rng)
    while left:
        first = left.pop()
        fitting = [item for item in left if go_together(first, item)]
        for others in combinations(fitting[:30], size - 1):
            if all(go_together(a, b) for a, b in combinations(others, 2)):
                left = [item for item in left if item not in others]
                yield shuffled([first, *others], rng)
                break


def shuffled(items: Sequence[_T], rng: Random) -> list[_T]:
    return rng.sample(items, len(items))


def distinct(a: Dated, b: Dated) -> bool:
    return len(a.keys & b.keys) < 2 and not set(a.fact.sources) & set(b.fact.sources)


def unlike(a: Dated, b: Dated) -> bool:
    """Options that share no word can't be confused by a grader."""
    return terms(a.doing).keys().isdisjoint(terms(b.doing))


def apart(a: Dated, b: Dated) -> bool:
    return distinct(a, b) and clear_of(a.period, b.period)


def clear_of(a: Period, b: Period) -> bool:
    return max(a.first - b.last, b.first - a.last) >= _APART


def rough(a: Dated, b: Dated) -> bool:
    """Two events with exact days are asked about to the day, and only so."""
    return a.period.days > 1 or b.period.days > 1


def days_between(a: Dated, b: Dated) -> int:
    return abs(a.period.first - b.period.first).days


def months_between(a: Dated, b: Dated) -> int:
    one, two = a.period.first, b.period.first
    return abs(12 * (one.year - two.year) + one.month - two.month)


def plain_months(a: Dated, b: Dated) -> int:
    """0 unless counting calendar months and rounding the days agree, whichever days the events fell on."""
    gaps = (a.period.first - b.period.last, a.period.last - b.period.first)
    rounded = {round(abs(each.days) / _DAYS_A_MONTH) for each in gaps}
    return months_between(a, b) if rough(a, b) and rounded == {months_between(a, b)} else 0
