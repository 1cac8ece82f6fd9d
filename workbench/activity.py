"""What a command is busy with before there is a journal to show it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_listeners: list[Callable[[str], None]] = []


def begin(step: str) -> None:
    for listener in _listeners:
        listener(f"{step}…")


def is_shown() -> bool:
    return bool(_listeners)


@contextmanager
def shown_by(listener: Callable[[str], None]) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
