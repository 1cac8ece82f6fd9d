"""Dates, and phrases like "last week", as the days that they could mean."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date

from lifecycle.english.calendar import MONTH_NAMES, WEEKDAY_NAMES
from workbench.datasets.conversation import Turn
from workbench.guard.language import term, terms

_DAY = r"\d\d?(?:st|nd|rd|th)?"
_PART = r"(?:(?:[Ee]arly|[Mm]id|[Ll]ate)[ -]|(?:the )?(?:start|beginning|middle|end) of )"
_THIRDS = {"early|start|beginning": range(1, 16), "mid": range(8, 24), "late|end": range(16, 32)}  # loosely
DATE = re.compile(
    rf"\b{_PART}?(?:(?:{_DAY} (?:of )?)?(?:{'|'.join(MONTH_NAMES)})(?: {_DAY}\b)?(?:,? \d{{4}})?"
    rf"|(?:19|20)\d\d(?:-\d\d-\d\d)?|{'|'.join(WEEKDAY_NAMES)})\b"
)
_LENGTHS = {"day": 1, "night": 1, "weekend": 7, "week": 7, "month": 30, "year": 365}
_LENGTHS |= dict.fromkeys(("spring", "summer", "autumn", "fall", "winter"), 250)
_UNIT = "|".join(_LENGTHS)
_AHEAD = "next|coming|following|later|from now"
RELATIVE = re.compile(
    rf"\b(?:yesterday|tomorrow|(?:last|past|previous|next|coming|following) (?P<unit>{_UNIT})"
    rf"|(?P<count>\w+) (?:of )?(?P<units>{_UNIT})s? (?:ago|before|back|earlier|later|from now))\b",
    re.IGNORECASE,
)
# Other ways to point at a time, and how RELATIVE would put them.
_REWORDINGS = {
    rf"for (?:about |over |almost )?(\w+ (?:{_UNIT})s?)": r"\1 ago",
    rf"in (\w+ (?:{_UNIT})s?)": r"\1 from now",
    r"(?:this|the) (week(?:end)?)": r"last \1, next \1",
}


def undated(text: str) -> str:
    text = re.sub(r" \[[^][]*\b\d{4}\]", _unless_more_than_a_date, text)
    text = re.sub(r"(?i),? ?\bat \d\d?:\d\d ?[ap]m\b", "", text)
    text = re.sub(r" (?:during|throughout|before|after|in|of) (?:the|this|a) conversation\b", "", text)
    return re.sub(
        rf" ?(?:\b(?:[Oo]n|[Ii]n|[Aa]round|[Aa]s of|[Ll]ast|[Nn]ext|[Tt]his) (?:the )?)?{DATE.pattern}",
        "",
        text,
    ).lstrip(", ")


def _unless_more_than_a_date(brackets: re.Match[str]) -> str:
    """Feeds write "last week [the week before 8 May 2023]"."""
    rest = re.sub(
        rf"(?:\w+ (?:of )?){{0,3}}?(?:{_UNIT})s? (?:before|after|of)|{DATE.pattern}", "", brackets[0]
    )
    return brackets[0] if terms(rest) else ""


def reach(phrase: re.Match[str], today: date | None = None) -> range:
    """The days that a match of RELATIVE could mean, counted from the day it was said."""
    if today and phrase[0].lower() in ("last month", "last year"):
        if phrase["unit"].lower() == "year":
            gone, length = today.timetuple().tm_yday, 365
        else:
            gone, length = today.day, monthrange(today.year, today.month - 1 or 12)[1]
        return range(1 - gone - length, 1 - gone)
    length = _LENGTHS[(phrase["unit"] or phrase["units"] or "day").lower()]
    count = term(phrase["count"] or "1")
    if count in ("few", "coupl", "sever", "some"):
        least, most = 2 * length, 5 * length
    elif phrase["unit"] and length == 7:
        least, most = 2, 12  # these go by the calendar
    else:
        days = length * (int(count) if count.isdecimal() and len(count) < 3 else 1)
        least, most = days - length // 2, days + length // 2
    ahead = re.search(f"tomorrow|{_AHEAD}", phrase[0], re.IGNORECASE)
    return range(least, most + 1) if ahead else range(-most, -least + 1)


def days_meant(turn: Turn) -> set[int]:
    """The days that a turn speaks of, counted from its own."""
    text = turn.text
    for pattern, rewording in _REWORDINGS.items():
        text = re.sub(rf"(?i)\b{pattern}\b", rewording, text)
    days = {day for phrase in RELATIVE.finditer(text) for day in reach(phrase, turn.time)}
    if turn.time:
        said = terms(text)
        days |= {day for day in range(-7, 8) if term(WEEKDAY_NAMES[(turn.time.weekday() + day) % 7]) in said}
    return days


def date_fits(phrase: str, turn: Turn) -> bool:
    """Whether a match of DATE is stated in the turn, or follows from what it says and when."""
    if re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])-\d\d", phrase) and phrase not in turn.text:
        phrase = f"{phrase[8:]} {MONTH_NAMES[int(phrase[5:7]) - 1]} {phrase[:4]}"
    part = re.match(rf"{_PART}(?=[A-Z])", phrase)
    within = next(
        (days for name, days in _THIRDS.items() if part and re.search(name, part[0].lower())), range(1, 32)
    )
    unstated = _parts(re.sub(_PART, "", phrase)) - _parts(turn.text)
    return not unstated or any(unstated <= _parts(spelt) for spelt in _spelt_days(turn, within))


def _spelt_days(turn: Turn, within: range) -> Iterator[str]:
    if turn.time:
        for offset in {0, *days_meant(turn)}:
            day = date.fromordinal(min(max(1, turn.time.toordinal() + offset), date.max.toordinal()))
            if day.day in within:
                yield f"{WEEKDAY_NAMES[day.weekday()]} {day.day} {MONTH_NAMES[day.month - 1]} {day.year}"


def _parts(text: str) -> frozenset[str]:
    return terms(text) | ({"May"} if "May" in text else set())  # `terms` takes May for the verb
