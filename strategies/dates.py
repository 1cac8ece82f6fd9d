"""Dates as models read them."""

from datetime import date

from lifecycle.english.calendar import MONTH_NAMES


def spoken_date(time: date | None) -> str:
    """For example "8 May 2023", whatever the locale: prompts must not depend on the machine."""
    return f"{time.day} {MONTH_NAMES[time.month - 1]} {time.year}" if time else "an unknown date"


def day_heading(time: date | None) -> str:
    return f"On {spoken_date(time)}:\n"


def dated(time: date | None, line: str) -> str:
    return f"[{spoken_date(time)}] {line}" if time else line
