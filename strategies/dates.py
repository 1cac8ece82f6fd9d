"""Dates as models read them."""

from datetime import datetime

from lifecycle.details import MONTHS


def spoken_date(time: datetime | None) -> str:
    """For example "8 May 2023", whatever the locale: prompts must not depend on the machine."""
    return f"{time.day} {MONTHS[time.month - 1].title()} {time.year}" if time else "an unknown date"
