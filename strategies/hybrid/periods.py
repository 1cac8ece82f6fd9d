"""Time in English text: the dates that a question names, and whether a text asks or tells when."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date

from dateutil.relativedelta import relativedelta

from lifecycle.english.calendar import MONTHS

Period = tuple[int, int]  # the ordinals of its first and last days

_MONTH = "(?P<month>{})\\b".format("|".join([*MONTHS, "sept", *(name[:3] for name in MONTHS)]))
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_OF_YEAR = rf"(?:[,. ]*(?:of )?{_YEAR})?"
_FORMS = [  # the most exact first
    re.compile(rf"\b{form}", re.IGNORECASE)
    for form in (
        rf"{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        rf"(?P<day>\d\d?)[-/.](?P<either>\d\d?)[-/.]{_YEAR}",
        rf"{_DAY},? (?:of )?{_MONTH}{_OF_YEAR}",
        rf"{_MONTH}\.? (?:the )?{_DAY}{_OF_YEAR}",
        rf"{_MONTH}[,. ]*(?:of )?{_YEAR}",
        rf"(?:in|of|during|since|until|early|mid|late|last|this)[ -]{_MONTH}",  # alone, "may" is a verb
        _YEAR,
    )
]

_TELLS_WHEN = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago"
    r"|(?:last|past|this|next|on) (?:night|morning|week|weekend|month|year"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day))\b",
    re.IGNORECASE,
)
_ASKS_WHEN = re.compile(
    r"^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|week|day|date)\b", re.IGNORECASE
)


def tells_when(text: str) -> bool:
    return bool(_TELLS_WHEN.search(text))


def asks_when(question: str) -> bool:
    return bool(_ASKS_WHEN.search(question))


def named_periods(text: str, years: Collection[int]) -> list[Period]:
    """A date without a year stands for that date in each of `years`, and 3/5/2024 for both its readings."""
    periods: list[Period] = []
    for form in _FORMS:
        for match in form.finditer(text):
            periods += _readings(match.groupdict(), years)
        text = form.sub(" ", text)
    return periods


def _readings(parts: dict[str, str | None], years: Collection[int]) -> Iterator[Period]:
    day, month, either, year = (parts.get(key) for key in ("day", "month", "either", "year"))
    for day_text, month_text in [(day, either), (either, day)] if either else [(day, month)]:
        for each in [int(year)] if year else years:
            with suppress(ValueError):  # no such day
                first = date(each, _month_number(month_text or "1"), int(day_text or 1))
                length = relativedelta(days=1) if day_text else relativedelta(months=1 if month_text else 12)
                yield first.toordinal(), (first + length).toordinal() - 1


def _month_number(text: str) -> int:
    return int(text) if text.isdigit() else [name[:3] for name in MONTHS].index(text[:3].casefold()) + 1
