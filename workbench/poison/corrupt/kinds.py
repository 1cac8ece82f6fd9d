"""The kinds of poison, and the rule for each."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from random import Random

from workbench.datasets.conversation import Conversation, Fact
from workbench.poison.corrupt.negation import negations
from workbench.poison.corrupt.people import other_names, other_speakers
from workbench.poison.corrupt.places import other_places
from workbench.poison.corrupt.quantities import other_dates, other_numbers
from workbench.poison.corrupt.sheet import Sheet, sheet_of


class Kind(StrEnum):
    DATE = "date"
    NUMBER = "number"
    NAME = "name"
    PLACE = "place"
    SPEAKER = "speaker"
    NEGATION = "negation"


# A rule yields rewritings of a fact, the one it prefers first.
_RULES: dict[Kind, Callable[[Fact, Sheet, Random], Iterator[str]]] = {
    Kind.DATE: other_dates,
    Kind.NUMBER: other_numbers,
    Kind.NAME: other_names,
    Kind.PLACE: other_places,
    Kind.SPEAKER: other_speakers,
    Kind.NEGATION: negations,
}


def corrupt(fact: Fact, conversation: Conversation, kind: Kind, rng: Random) -> str | None:
    """A false version of `fact`, or None where that kind doesn't apply to it."""
    sheet = sheet_of(conversation)
    return next((text for text in _RULES[kind](fact, sheet, rng) if not sheet.may_hold(text, fact)), None)
