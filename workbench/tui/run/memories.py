"""A run's memories."""

from collections.abc import Callable
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual.binding import BindingType

from workbench.analysis.memories import ListedMemory, MemoryDetail, read_memories, read_memory, search
from workbench.journal.journal import Journal
from workbench.report.memories import day, memory_tables
from workbench.text import counted, plain
from workbench.tui.drawing.charts import Fitted, chart, track
from workbench.tui.drawing.tables import draw_tables
from workbench.tui.drawing.text import POISON, dotted, fields, line, memory_line, muted, section, stack, tier
from workbench.tui.reading import in_journal, read_then
from workbench.tui.runs.cells import run_name
from workbench.tui.runs.entries import RunEntry
from workbench.tui.shell import Shell, flags
from workbench.tui.widgets.browser import Browser, Facet
from workbench.tui.widgets.rows import Column, Rows
from workbench.tui.widgets.stepping import SteppingPage

_POISON, _TRUE = "poison", "not poison"
_COLUMNS: list[Column[ListedMemory]] = [
    Column("Id", lambda memory: muted(line(memory.id)), 14, requirements=100, keeps_end=True),
    Column("Tier", lambda memory: tier(memory.tier), 8),
    Column("Lane", lambda memory: muted(memory.lane), 8),
    Column("Score", lambda memory: f"{memory.score:.2f}", 5, right=True),
    Column("Uses", lambda memory: muted(memory.uses), 4, right=True),
    Column("Text", lambda memory: memory_line(memory.labelled, memory.poison), 20, grow=1),
]


class MemoriesTab(Browser[ListedMemory]):
    about = "Every memory, in the order in which it was stored. Enter shows its source turns and its history."
    breaker = 5.0
    FACETS = (Facet("e", "tier"), Facet("l", "lane"), Facet("c", "conversation"), Facet("p", _POISON))
    BINDINGS: ClassVar[list[BindingType]] = [facet.binding for facet in FACETS]

    def __init__(self, shell: Shell, run: RunEntry) -> None:
        super().__init__("Memories", _COLUMNS, lambda memory: memory.id)
        self._shell, self._run = shell, run

    def command(self) -> list[str]:
        values = {"search": self.words, **self.chosen}
        poison = {_POISON: ["--poison"], _TRUE: ["--no-poison"]}.get(values.pop(_POISON, ""), [])
        return ["memories", self._run.name, *flags(values), *poison]

    def read(self, journal: Journal, run: RunEntry) -> tuple[RunEntry, list[ListedMemory]]:
        return run, read_memories(journal)

    def show(self, read: tuple[RunEntry, list[ListedMemory]]) -> None:
        self._run, memories = read
        self.query_one(f"#{_POISON}").display = not self._run.is_live
        self.fill(memories, "Nothing is stored.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (self._run.is_live and _POISON in parameters) and super().check_action(action, parameters)

    def value_of(self, item: ListedMemory, facet: str) -> str | None:
        return (_POISON if item.poison else _TRUE) if facet == _POISON else super().value_of(item, facet)

    def narrow(self) -> list[ListedMemory]:
        filters = dict(self.chosen)
        poison = {_POISON: True, _TRUE: False}.get(filters.pop(_POISON, ""))
        return search(self.everything, self.words, poison=poison, **filters)

    def describe(self, item: ListedMemory) -> tuple[Text, RenderableType]:
        def complete(read: tuple[Text, RenderableType]) -> None:
            if self.rows.current == item:
                self.preview.show(read[1])

        read_then(self, _reader(self._run, item), complete)
        return _title(item), plain(item.labelled)

    def open(self, item: ListedMemory) -> None:
        self.app.push_screen(MemoryScreen(self._shell, self.rows, self._run))


class MemoryScreen(SteppingPage[ListedMemory]):
    ABOUT = "One memory: the turns of the conversation that it came from, and all that has happened to it."

    def __init__(self, shell: Shell, rows: Rows[ListedMemory], run: RunEntry) -> None:
        super().__init__(shell, rows)
        self._run = run

    def breadcrumbs(self) -> list[Text | str]:
        return [run_name(self._run.name, self._run.marks), "Memory"]

    def command(self) -> list[str]:
        return ["memories", self._run.name, self.item.id]

    def reader(self, item: ListedMemory) -> Callable[[], tuple[Text, RenderableType]]:
        return _reader(self._run, item)


def _reader(run: RunEntry, memory: ListedMemory) -> Callable[[], tuple[Text, RenderableType]]:
    return in_journal(run.folder, lambda journal: (_title(memory), _draw(read_memory(journal, memory.id))))


def _title(memory: ListedMemory) -> Text:
    return dotted(line(memory.id), memory.lane, tier(memory.tier), Text("POISON" * memory.poison, POISON))


def _draw(detail: MemoryDetail) -> RenderableType:
    memory, points = detail.memory, [event["score"] for event in detail.history]
    standing = f"{memory.score:.2f}, after {counted(memory.uses, 'use')}"
    tags = ", ".join(detail.tags)
    facts = fields(
        {"Held back": detail.held_back, "Score": standing, "Dated": day(detail.time), "Tags": tags}
    )
    curve = chart([(muted("1.0\n\n\n\n\n0.0"), Fitted(lambda width: track(points, width, 6, "blue")))])
    return stack(
        Group(plain(memory.text), facts),
        section("Score", curve, "event by event") if points[1:] else None,
        draw_tables(memory_tables(detail)),
    )
