"""A table of plain text, which knows nothing of the medium that will show it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # this many columns hold words, and the rest numbers
    totals: int = 0  # this many rows at the end sum up the others
    note: str = ""
    detail: bool = False  # too long for a first look

    def is_total(self, position: int) -> bool:
        return position >= len(self.rows) - self.totals
