"""Values that formats have in common. Each complaint is worded to follow the name of a place in a file."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from dateutil import parser
from pydantic import PlainValidator

from workbench.files import excerpt

_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_UNIX_TIME = re.compile(r"[\d.]{9,}")


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(f"should be text, not {excerpt(value)}")
    if not (text := unicodedata.normalize("NFC", str(value)).replace("\0", "").strip()):
        raise ValueError("is blank")
    return text


def _answer(value: Any) -> str:
    return ("Yes" if value else "No") if isinstance(value, bool) else _text(value)


def _time(value: Any) -> datetime:
    """The clock time as written. A zone is dropped: "yesterday" counts from the speaker's own calendar."""
    text = _text(value)
    readings = _readings(text)
    if len(readings) == 1:
        return readings.pop()
    fault = "could mean more than one day" if readings else "is not a date with a four-digit year"
    raise ValueError(f"is {excerpt(value)}, which {fault}; write it like 2025-12-31 or 2025-12-31T18:30")


def _readings(text: str) -> set[datetime]:
    """Every moment that `text` might mean."""
    if not _UNIX_TIME.fullmatch(text):  # 1701010112000 would pass for a day in 1701
        with suppress(ValueError):
            return {datetime.fromisoformat(text).replace(tzinfo=None)}
    if not _YEAR.search(text):
        return set()
    # dateutil guesses the order of day and month and fills gaps, so ask twice with opposite guesses.
    year_first = bool(_YEAR.match(text))
    guesses = ((datetime(2000, 1, 1), False), (datetime(2004, 3, 28), not year_first))
    try:
        return {parser.parse(text, default=gaps, dayfirst=first, ignoretz=True) for gaps, first in guesses}
    except (ValueError, OverflowError):
        return set()


Text = Annotated[str, PlainValidator(_text)]
Answer = Annotated[str, PlainValidator(_answer)]
Time = Annotated[datetime, PlainValidator(_time)]
