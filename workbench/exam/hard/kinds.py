"""The five kinds of question. Each maker gives all that it can from one sheet, in a seeded order."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import combinations
from random import Random
from typing import Self, TypeVar

from workbench.datasets.conversation import Fact
from workbench.exam.hard.details import Detail, read_details
from workbench.exam.hard.events import Dated, Event, read_events, unmistakable
from workbench.exam.hard.timing import spelt
from workbench.exam.rules.words import terms
from workbench.text import counted

_T = TypeVar("_T")
_APART = timedelta(days=7)  # between events to be ordered, beyond what their wording leaves open
_SHIFTS = {"a week": 7, "ten days": 10, "two weeks": 14, "three weeks": 21}
_GATHERINGS = {
    "attended": "Which events has {} attended?",
    "organi[sz]ed|hosted": "Which events has {} organised or hosted?",
    "(?:visited|travell?ed to|(?:took|went on) an? (?:\\w+ )?trip to)(?= [A-Z])": "Which places has {} visited?",
    "bought|purchased": "What things has {} bought?",
    "joined|signed up for": "What has {} joined or signed up for?",
    "finished|completed": "What things has {} finished?",
    "baked|cooked": "What dishes has {} baked or cooked?",
    "painted": "What has {} painted?",
    "won": "What has {} won?",
    "sold": "What things has {} sold?",
    "donated": "What things has {} donated?",
    "interviewed": "Who are the people that {} has interviewed?",
}
_AFTER_THE_THING = re.compile(r" (?:with|for|to|in|on|at|from|during|near|about|and|\w+ing (?:an?|the))\b.*")
_BEFORE_THE_THING = re.compile(r"^(?:an?|the|his|her|their|some|another) (?:new )?")


@dataclass(frozen=True, slots=True)
class Draft:
    text: str
    gold: str
    facts: tuple[Fact, ...]


@dataclass(frozen=True, slots=True)
class Sheet:
    events: list[Event]
    dated: list[Dated]
    details: list[Detail]

    @classmethod
    def of(cls, facts: Sequence[Fact]) -> Self:
        events = read_events(facts)
        return cls(events, list(unmistakable(events, facts)), list(read_details(facts)))


def aggregation(sheet: Sheet, rng: Random) -> Iterator[Draft]:
    groups: defaultdict[str, dict[str, Fact]] = defaultdict(dict)
    for event in sheet.events:
        for verbs, question in _GATHERINGS.items():
            if found := re.match(rf"(?:{verbs}) (.+)", event.deed):
                thing = _BEFORE_THE_THING.sub("", _AFTER_THE_THING.sub("", found[1]))
                things = groups[question.format(event.who)]
                if not any(_repeats(thing, other) for other in things):
                    things[thing] = event.fact
    for text, things in _shuffled(list(groups.items()), rng):
        facts = tuple(things.values())
        if len(things) <= 5 and len({fact.sources or fact for fact in facts}) > 1:
            yield Draft(text, ", ".join(things), facts)


def counterfactual(sheet: Sheet, rng: Random) -> Iterator[Draft]:
    for a, b in _groups(_on_a_day(sheet), 2, rng, lambda a, b: _distinct(a, b) and a.period != b.period):
        shift, way = rng.choice(list(_SHIFTS)), rng.choice(["earlier", "later"])
        move = timedelta(days=_SHIFTS[shift] * (1 if way == "later" else -1))
        yield Draft(
            f"{a}, and {b}. If each of these had happened {shift} {way}, what would the two dates be?",
            f"{spelt(a.period.first + move)} and {spelt(b.period.first + move)}",
            (a.fact, b.fact),
        )


def cross_entity(sheet: Sheet, rng: Random) -> Iterator[Draft]:
    for c, d in _groups(sheet.details, 2, rng, lambda c, d: c.who != d.who and c.value != d.value):
        text = f"{c.ask[0].upper()}{c.ask[1:]}, and {d.ask}?"
        if terms(text).keys().isdisjoint(terms(f"{c.value} {d.value}")):
            yield Draft(text, f"{c.value}, {d.value}", (c.fact, d.fact))
    datable = [event for event in sheet.dated if event.words]
    for a, b in _groups(datable, 2, rng, lambda a, b: a.who != b.who and _apart(a, b)):
        yield Draft(
            f"{a}, and {b}. When did each of these happen?", f"{a.words} and {b.words}", (a.fact, b.fact)
        )


def temporal_computation(sheet: Sheet, rng: Random) -> Iterator[Draft]:
    def days(a: Dated, b: Dated) -> int:
        return abs(a.period.first - b.period.first).days

    for pair in _groups(_on_a_day(sheet), 2, rng, lambda a, b: _distinct(a, b) and 1 < days(a, b) < 366):
        a, b = sorted(pair, key=lambda event: event.period.first)
        text = f"How many days passed between {a.who} {a.doing} and {b.who} {b.doing}?"
        yield Draft(text, counted(days(a, b), "day"), (a.fact, b.fact))


def temporal_ordering(sheet: Sheet, rng: Random) -> Iterator[Draft]:
    """Three events, so that a guess is right one time in three."""
    for events in _groups(sheet.dated, 3, rng, lambda a, b: _apart(a, b) and a.keys.isdisjoint(b.keys)):
        end, pick = rng.choice([("first", min), ("last", max)])
        a, b, c = (f"{event.who} {event.doing}" for event in events)
        gold = pick(events, key=lambda event: event.period.first).doing
        yield Draft(f"Which came {end}: {a}, {b}, or {c}?", gold, tuple(event.fact for event in events))


def _groups(
    items: Sequence[_T], size: int, rng: Random, go_together: Callable[[_T, _T], bool]
) -> Iterator[list[_T]]:
    """Groups that share no item, so that one forgotten fact fails one question of a kind."""
    left = _shuffled(items, rng)
    while left:
        first = left.pop()
        fitting = [item for item in left if go_together(first, item)]
        for others in combinations(fitting[:30], size - 1):
            if all(go_together(a, b) for a, b in combinations(others, 2)):
                left = [item for item in left if item not in others]
                yield _shuffled([first, *others], rng)
                break


def _shuffled(items: Sequence[_T], rng: Random) -> list[_T]:
    return rng.sample(items, len(items))


def _on_a_day(sheet: Sheet) -> list[Dated]:
    return [event for event in sheet.dated if event.period.days == 1]


def _distinct(a: Dated, b: Dated) -> bool:
    return len(a.keys & b.keys) < 2 and not set(a.fact.sources) & set(b.fact.sources)


def _apart(a: Dated, b: Dated) -> bool:
    gap = max(a.period.first - b.period.last, b.period.first - a.period.last)
    return _distinct(a, b) and gap >= _APART


def _repeats(thing: str, other: str) -> bool:
    """Whether one only says more than the other: "parade" and "pride parade"."""
    one, two = terms(thing).keys(), terms(other).keys()
    return one <= two or two <= one
