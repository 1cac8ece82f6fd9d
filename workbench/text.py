"""Small helpers for text that people read."""

import re
from collections.abc import Callable, Sequence

from rich.text import Text

CHARACTERS_PER_TOKEN = 4  # an estimate that is the same whichever model reads
NO_GOLD = "None: the right reply is to decline."
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with control codes spelt out, so that a model or a dataset can't steer a terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def plain(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style=style)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return (
        f"{hours} h {minutes:02} min"
        if hours
        else f"{minutes} min {seconds:02} s"
        if minutes
        else f"{seconds} s"
    )


def percent(rate: float | None) -> str:
    return "n/a" if rate is None else f"{rate:.1%}"


def percent_range(interval: tuple[float, float] | None) -> str:
    return "n/a" if interval is None else f"{100 * interval[0]:.1f}-{interval[1]:.1%}"


def listed(names: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if names[1:] else names[0]


def some_of(names: Sequence[str], conjunction: str = "and", most: int = 5) -> str:
    return listed([*names[:most], f"{len(names) - most:,} more"] if names[most:] else names, conjunction)


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}" if difference else "0.0"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def mentions(words: str) -> Callable[..., bool]:
    """A test of whether some texts hold all of `words` between them, in any case and order."""
    wanted = words.casefold().split()
    if not wanted:
        return lambda *texts: True

    def test(*texts: str | None) -> bool:
        joined = " ".join(filter(None, texts)).casefold()
        return all(map(joined.__contains__, wanted))

    return test
