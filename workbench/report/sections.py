"""The order of topics in `compare` and `report`. A new topic is one entry here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from workbench.analysis.comparison import Comparison
from workbench.report import tables
from workbench.report.table import Table


@dataclass(frozen=True, slots=True)
class Section:
    heading: str
    tables: Callable[[Comparison], Iterable[Table]]


SECTIONS = (
    Section("Accuracy", tables.accuracy),
    Section("Differences", tables.differences),
    Section("Misses", tables.misses),
    Section("Flips", tables.flips),
    Section("Graders", tables.agreement),
    Section("Cost", tables.cost),
    Section("Set-up", tables.setup),
)


def all_tables(comparison: Comparison) -> Iterator[Table]:
    for section in SECTIONS:
        yield from section.tables(comparison)
