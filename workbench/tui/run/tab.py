"""What the run's screen expects of a tab."""

from typing import Any, Protocol

from textual.message import Message

from workbench.journal.journal import Journal
from workbench.tui.runs.entries import RunEntry


class RunTab(Protocol):
    about: str
    breaker: float  # seconds between two readings of a run that keeps changing

    def read(self, journal: Journal, run: RunEntry) -> Any:
        """In a thread."""

    def show(self, read: Any, /) -> None: ...

    def command(self) -> list[str]: ...


class Outdated(Message):
    """The tab wants to read again now."""
