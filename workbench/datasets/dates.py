"""Dates as people and spreadsheets spell them. What could mean two days is never guessed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache
from typing import Any, Literal

from dateutil import parser

DateOrder = Literal["dmy", "mdy"]

_LONGEST = 100  # characters
_ISO = "write it like 2025-12-31 or 2025-12-31T18:30"
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_COUNT = re.compile(r"(?:\d{5}|\d{9,})(?:[.,]\d+)?")  # a spreadsheet's count of days, or Unix's of seconds
_NUMERIC = re.compile(r"(?<![\d:./-])(\d\d?)(?:[/.-] ?| )(\d\d?)(?:[/.-] ?| )(\d{4}|\d\d)(?![\d:])")
_SHORT_YEAR = re.compile(r"^(\d\d?-[A-Za-z]{3}-)(\d\d)\b")  # 04-Feb-25, as Excel rewrites "4 February 2025"
_CLOCK = re.compile(
    r"T?(?<![\d:+])(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*(?:([AaPp])\.?[Mm]\b\.?)?"
    r"(?:\s*(?:Z|UTC|GMT|[A-Z]{1,3}T)\b)?(?:\s*[+-]\d\d:?\d\d(?![\d-]))?"
)


def read_time(text: str, order: DateOrder | None) -> datetime:
    """The clock time as written. A zone is dropped: "yesterday" counts from the speaker's own calendar.

    The ValueError is worded to follow "which".
    """
    if len(text) > _LONGEST:
        raise ValueError(f"is too long for a date; {_ISO}")
    if _COUNT.fullmatch(text):  # 1701010112000 would pass for a day in 1701
        raise ValueError(f"is a count of days or seconds, not a date; {_ISO}")
    with suppress(ValueError):
        return datetime.fromisoformat(text).replace(tzinfo=None)
    readings = _readings(text, order)
    if len(readings) == 1:
        return readings.pop()
    if not (_NUMERIC.search(text) and _readings(text, "dmy") | _readings(text, "mdy")):
        fault = "could mean more than one day" if readings else "is not a date with a four-digit year"
        raise ValueError(f"{fault}; {_ISO}")
    if order:
        raise ValueError(f"is not a date in the order {order}; change the setting date_order, or {_ISO}")
    raise ValueError(
        "could be read in more than one order, and the dataset's other dates don't settle it; "
        f"use --set date_order=dmy (day first) or --set date_order=mdy (month first), or {_ISO}"
    )


def implied_order(document: Any) -> DateOrder | None:
    """The order that a dataset's own dates show, as 31/01/2024 does, unless they show both."""
    shown: set[DateOrder] = set()
    for text in set(_times_in(document)):
        if len(text) <= _LONGEST and (found := _NUMERIC.search(text)):
            first, second = int(found[1]), int(found[2])
            if first <= 12 < second:
                shown.add("mdy")
            elif second <= 12 < first and len(found[3]) == 4:  # 24/03/02 may begin with its year
                shown.add("dmy")
    return shown.pop() if len(shown) == 1 else None


def _times_in(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _times_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(item, str):
                yield from _times_in(item)
            elif key == "time" or key.endswith("_date_time"):
                yield item


def _readings(text: str, order: DateOrder | None) -> set[datetime]:
    """Every moment that `text` might mean. The clock is read apart, so that each day is parsed once."""
    if not (clock := _CLOCK.search(text)):
        return set(_days(text, order))
    hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
    if clock[5] and hour <= 12:
        hour = hour % 12 + (12 if clock[5] in "Pp" else 0)
    try:
        moment = time(hour, minute, second, int((clock[4] or "").ljust(6, "0")[:6]))
    except ValueError:
        return set()
    rest = f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,-")
    return {datetime.combine(day, moment) for day in _days(rest, order)}


@lru_cache(maxsize=1 << 14)
def _days(text: str, order: DateOrder | None) -> frozenset[datetime]:
    if not (found := _NUMERIC.search(text)):
        return _spelt_days(_SHORT_YEAR.sub(lambda short: f"{short[1]}{_full_year(short[2])}", text))
    if not order and len(found[3]) == 2:
        return frozenset()
    first, second, year = int(found[1]), int(found[2]), _full_year(found[3])
    days: set[datetime] = set()
    for each, (month, day) in {"dmy": (second, first), "mdy": (first, second)}.items():
        if order in (each, None):
            with suppress(ValueError):
                days |= _spelt_days(f"{date(year, month, day)} {text.replace(found[0], ' ', 1)}")
    return frozenset(days)


def _spelt_days(text: str) -> frozenset[datetime]:
    if not _YEAR.search(text):
        return frozenset()
    text = text.replace("(", " ").replace(")", " ")  # as in "2023/05/20 (Sat)"
    # dateutil guesses the order of day and month and fills gaps, so ask twice with opposite guesses.
    guesses = ((datetime(2000, 1, 1), False), (datetime(2004, 3, 28), not _YEAR.match(text)))
    try:
        return frozenset(
            parser.parse(text, default=gaps, dayfirst=first, ignoretz=True) for gaps, first in guesses
        )
    except (ValueError, ArithmeticError):
        return frozenset()


def _full_year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else datetime.strptime(f"{int(digits):02}", "%y").year
