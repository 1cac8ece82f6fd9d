"""Stretches of days, and the calendar arithmetic behind phrases such as "the Friday before"."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from dateutil.relativedelta import relativedelta

from lifecycle.english.calendar import WEEKDAYS

_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date  # inclusive

    @classmethod
    def of_days(cls, first: date, count: int = 1) -> Self:
        return cls(first, first + (count - 1) * _DAY)

    @classmethod
    def of_months(cls, year: int, month: int, count: int = 1) -> Self:
        first = date(year, month, 1)
        return cls(first, first + relativedelta(months=count) - _DAY)

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def share_within(self, other: "Period") -> float:
        """The fraction of these days that are also `other`'s."""
        return max(0, Period(max(self.first, other.first), min(self.last, other.last)).days) / self.days

    def __str__(self) -> str:
        if self.last == date.max:
            return f"{self.first} or later"
        if self.first == date.min:
            return f"{self.last} or earlier"
        return str(self.first) if self.days == 1 else f"{self.first} to {self.last}"


def third_of(period: Period, index: int) -> Period:
    """The early (0), middle (1) or late (2) part."""
    length = max(1, round(period.days / 3))
    first = min(period.first + index * length * _DAY, period.last)
    return Period(first, period.last) if index == 2 else Period.of_days(first, length)


def nth_in(period: Period, unit: str, rank: int | None) -> Period:
    """The nth week, weekend or named weekday in a period; the last one if `rank` is None."""
    week = Period.of_days(period.first + 7 * (rank - 1) * _DAY if rank else period.last - 6 * _DAY, 7)
    return week if unit == "week" else _next(week.first, unit)


def around(day: date, unit: str) -> Period:
    """ "The week of" or "the weekend of" a day."""
    if unit == "weekend":
        return _next(day - (4 if day.weekday() < 2 else 1) * _DAY, unit)
    monday = (day + _DAY) - (day + _DAY).weekday() * _DAY  # a Sunday opens the week that follows it
    return Period(min(day, monday), monday + 6 * _DAY)


def beyond(period: Period, direction: int) -> Period:
    """All time before (-1) or after (1) a period."""
    return Period(date.min, period.first - _DAY) if direction < 0 else Period(period.last + _DAY, date.max)


def shifted(period: Period, direction: int, unit: str, count: int | None) -> Period:
    """`count` units before (-1) or after (1) a period. A count of None means "a few"."""
    if count is None:
        ends = [shifted(period, direction, unit, n) for n in ((1, 7) if unit == "day" else (2, 5))]
        return Period(min(end.first for end in ends), max(end.last for end in ends))
    day = period.first if direction < 0 else period.last
    if unit == "year":
        return Period.of_months(day.year + direction * count, 1, 12)
    if unit == "month":
        day += relativedelta(months=direction * count)
        return Period.of_months(day.year, day.month)
    if unit == "day":
        return Period.of_days(day + direction * count * _DAY)
    if unit == "week" and count != 1:
        return Period.of_days(day + (7 * direction * count - 3) * _DAY, 7)
    if unit == "week":
        # People mean either the seven days next to the date or the neighbouring calendar week.
        monday = day + (7 * direction - day.weekday()) * _DAY
        return Period(monday, day - _DAY) if direction < 0 else Period(day + _DAY, monday + 6 * _DAY)
    if direction > 0:
        return _next(day + (7 * count - 6) * _DAY, unit)
    return _next(day - (7 * count + (unit == "weekend")) * _DAY, unit)


def _next(start: date, unit: str) -> Period:
    """The first weekend or named weekday that begins on or after `start`."""
    weekday, length = (5, 2) if unit == "weekend" else (WEEKDAYS.index(unit), 1)
    return Period.of_days(start + (weekday - start.weekday()) % 7 * _DAY, length)
