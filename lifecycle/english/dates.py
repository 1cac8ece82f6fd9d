"""Finding the dates in a text, absolute or relative, each as the days that it covers."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches

from lifecycle.english.calendar import WEEKDAYS
from lifecycle.english.periods import Period, around, beyond, nth_in, shifted, third_of

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_LONG_MONTHS = ("january", "february", "august", "september", "october", "november", "december")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # northern, by first month
_THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?! (?:have|be|not|also|well)\b)|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_YEAR = r"(?:1[89]|2[01])\d\d(?!\d)"
_DAY = r"\d\d?(?:st|nd|rd|th)?(?![\d:])"
_DAYS = rf"{_DAY}(?:(?: ?- ?| to | and | or ){_DAY})?"
_OF_YEAR = rf"(?:[,. ]{{0,3}}(?:of |in )?({_YEAR}))?"
_DATE = re.compile(
    rf"\b(?:(?P<iso>{_YEAR}[-/]\d\d?(?:[-/]\d\d?)?(?!\d))|(?P<slashed>\d\d?[-/.]\d\d?[-/.]{_YEAR})"
    rf"|(?P<named>(?:{_DAYS}(?: of |[ ,-]{{0,2}}){_MONTH}|{_MONTH}(?:\.? ?(?:the )?{_DAYS})?){_OF_YEAR})"
    rf"|(?P<season>{'|'.join(_SEASONS)})\b{_OF_YEAR}|{_YEAR})"
)

# The phrases that can stand before a date. Each is looked for in a short window, to keep the search linear.
_WINDOW = 60
_UNIT = rf"(?P<unit>weekend|week|{'|'.join(WEEKDAYS)}|day|night|evening|month|year)s?"
_WEEKDAY = rf"(?:(?:{'|'.join(WEEKDAYS)}),? )?(?:the )?"
_QUALIFIER = re.compile(
    rf"\b(?:(?P<third>{'|'.join(_THIRDS)})(?: of| in)?"
    rf"|(?:(?P<rank>[1-5])(?:st|nd|rd|th)|last|final) (?P<nth>weekend|week|{'|'.join(WEEKDAYS)}) (?:of|in)"
    r"|(?P<around>weekend|week) (?:of|starting|beginning)"
    rf"|(?:(?P<count>\d{{1,3}}) |(?P<few>few|several|couple|some) (?:of )?)?{_UNIT}(?: ago)?,? \(?"
    r"(?:(?:just|right) )?(?P<side>before|prior to|preceding|leading up to|after|following|relative to|as of)"
    r"|(?P<near>(?:just|shortly|right|soon) )?(?P<open>before|prior to|after)"
    rf")[ -]{_WEEKDAY}$"
)
_BESIDE_A_NUMBER = re.compile(r"(?:(?<=\d)|(?<=\d ))[a-z]{5,10}\b|\b[a-z]{5,10}(?=,? \d)")
_RANGE = re.compile(r" ?- ?| (?:to|until|through) (?:the )?")


@dataclass(frozen=True, slots=True)
class Mention:
    period: Period
    start: int
    end: int


def with_months_mended(text: str) -> str:
    """ "21 janury" becomes "21 january". Only a long word beside a number is taken for a mistyped month."""
    return _BESIDE_A_NUMBER.sub(
        lambda word: next(iter(get_close_matches(word[0], _LONG_MONTHS, n=1, cutoff=0.87)), word[0]), text
    )


def first_year(text: str) -> int | None:
    match = re.search(rf"(?<!\d){_YEAR}", text)
    return int(match[0]) if match else None


def find_dates(text: str, default_year: int) -> list[Mention]:
    """The dates in text that has been through `in_digits`. Impossible ones, like 31 June, are left out."""
    found: list[Mention] = []
    for match in _DATE.finditer(text):
        with suppress(ValueError, OverflowError):
            floor = found[-1].end if found else 0
            mention = _qualified(Mention(_period(match, default_year), *match.span()), text, floor)
            if found and _form_a_range(found[-1], mention, text):
                opening = found.pop()
                mention = Mention(
                    Period(opening.period.first, mention.period.last), opening.start, mention.end
                )
            found.append(mention)
    return found


def _period(match: re.Match[str], default_year: int) -> Period:
    year = first_year(match[0]) or default_year
    small = [int(number) for number in re.findall(r"\d+", match[0]) if len(number) <= 2]
    if match["season"]:
        return Period.of_months(year, _SEASONS[match["season"]], 3)
    if match["iso"]:
        month, *days = small
    elif match["slashed"]:  # month first, unless that is impossible or dots mark the European order
        month, *days = small[::-1] if small[0] > 12 or "." in match[0] else small
    elif match["named"]:
        month, days = next(n for n, name in enumerate(_MONTHS, 1) if name in match[0]), small
    else:
        return Period.of_months(year, 1, 12)
    if not days:
        return Period.of_months(year, month)
    return Period(date(year, month, min(days)), date(year, month, max(days)))


def _qualified(mention: Mention, text: str, floor: int) -> Mention:
    """Applies up to two phrases, from the date outwards: "the Friday before / the last week of / May"."""
    for _ in range(2):
        phrase = _QUALIFIER.search(text, max(floor, mention.start - _WINDOW), mention.start)
        if not phrase:
            break
        mention = Mention(_apply(phrase, mention.period), phrase.start(), mention.end)
    return mention


def _apply(phrase: re.Match[str], period: Period) -> Period:
    if phrase["third"]:
        is_season = 31 < period.days < 365  # whose edges are too loose to divide
        return period if is_season else third_of(period, _THIRDS[phrase["third"]])
    if phrase["nth"] and (phrase["rank"] or period.days > 7):
        return nth_in(period, phrase["nth"], int(phrase["rank"]) if phrase["rank"] else None)
    if phrase["nth"]:  # "last week of 9 June" counts from that day
        return shifted(period, -1, phrase["nth"], 1)
    if phrase["around"]:
        return around(period.first, phrase["around"]) if period.days == 1 else period
    direction = 1 if (phrase["side"] or phrase["open"]) in ("after", "following") else -1
    if phrase["open"]:
        return shifted(period, direction, "day", None) if phrase["near"] else beyond(period, direction)
    unit = "day" if phrase["unit"] in ("night", "evening") else phrase["unit"]
    return shifted(period, direction, unit, None if phrase["few"] else int(phrase["count"] or 1))


def _form_a_range(opening: Mention, closing: Mention, text: str) -> bool:
    link = text[opening.end : closing.start]
    between = link == " and " and "between" in text[max(0, opening.start - 12) : opening.start]
    return (between or bool(_RANGE.fullmatch(link))) and opening.period.first <= closing.period.last
