"""The forms of gold that are plain enough to restate or falsify by rule."""

import re
from dataclasses import dataclass
from datetime import date
from random import Random
from typing import Literal

from dateutil.relativedelta import relativedelta

from lifecycle.english.calendar import MONTH_NAMES
from lifecycle.english.dates import find_dates, first_year
from lifecycle.english.numbers import in_digits
from lifecycle.english.periods import Period
from lifecycle.english.vocabulary import CARDINALS

NUMBER_WORDS = CARDINALS[:11]
_COUNT = re.compile(rf"(\d{{1,3}}|{'|'.join(NUMBER_WORDS)})( [a-z]+)?", re.IGNORECASE)
_NEAR_MISSES = {"day": (15, 45), "month": (2, 5), "year": (1, 3)}  # beyond any reading of "the week before"


@dataclass(frozen=True, slots=True)
class When:
    period: Period

    @classmethod
    def of(cls, gold: str) -> "When | None":
        """If the gold is one bounded date with a year, and nothing else."""
        text = re.sub(r"^(?:(?:in|on|the) )+", "", in_digits(gold))
        year = first_year(text)
        found = find_dates(text, year) if year else []
        whole = len(found) == 1 and (found[0].start, found[0].end) == (0, len(text))
        return cls(found[0].period) if whole and found[0].period.days <= 366 else None

    @property
    def unit(self) -> Literal["day", "month", "year"]:
        return "day" if self.period.days < 28 else "month" if self.period.days < 365 else "year"

    def restated(self, random: Random) -> str | None:
        """A single day or a calendar month in another format. Other spans have no one right restatement."""
        day = self.period.first
        if self.period.days == 1:
            return random.choice(
                [day.isoformat(), f"{_month(day)} {day.day}, {day.year}", self._written(day)]
            )
        is_month = self.period == Period.of_months(day.year, day.month)
        return f"In {_month(day)} of {day.year}" if is_month else None

    def near_misses(self, random: Random) -> list[str]:
        """Three other dates, as precise as the gold and clear of it on either side."""
        least, most = _NEAR_MISSES[self.unit]
        step = {
            "day": relativedelta(days=1),
            "month": relativedelta(months=1),
            "year": relativedelta(years=1),
        }
        gaps = [sign * gap for gap in range(least, most + 1) for sign in (-1, 1)]
        return [
            self._written((self.period.first if gap < 0 else self.period.last) + step[self.unit] * gap)
            for gap in random.sample(gaps, 3)
        ]

    def _written(self, day: date) -> str:
        parts = [str(day.day), _month(day), str(day.year)]
        return " ".join(parts[("day", "month", "year").index(self.unit) :])


@dataclass(frozen=True, slots=True)
class Count:
    number: int
    noun: str  # with its leading space, or empty
    in_words: bool

    @classmethod
    def of(cls, question: str, gold: str) -> "Count | None":
        match = _COUNT.fullmatch(gold)
        if not match or not re.search(r"\bhow (?:many|long|old)\b", question, re.IGNORECASE):
            return None
        return cls(int(in_digits(match[1])), match[2] or "", not match[1].isdigit())

    def restated(self, random: Random) -> str | None:
        if self.in_words:
            return f"{self.number}{self.noun}"
        return f"{NUMBER_WORDS[self.number].title()}{self.noun}" if self.number < len(NUMBER_WORDS) else None

    def near_misses(self, random: Random) -> list[str]:
        others = [n for n in range(max(2, self.number - 3), self.number + 5) if n != self.number]
        return [f"{n}{self.noun}" for n in random.sample(others, 3)]


def list_items(gold: str) -> list[str]:
    """The items of a plain list. Two would be too few to tell from a place: "Oslo, Norway"."""
    items = [item.strip() for item in re.split(r", and |,| and ", gold)]
    plain = all(0 < len(item.split()) <= 2 for item in items) and not re.search(r"[\d;:()]|\bor\b", gold)
    return items if plain and gold.count(",") >= 2 and gold.count(" and ") <= gold.count(", and ") else []


def _month(day: date) -> str:
    return MONTH_NAMES[day.month - 1]
