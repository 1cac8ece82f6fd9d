"""A table of any length. It draws only the rows in view, and drops columns as it gets narrower."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from workbench.tui.drawing.text import MUTED, line, muted

T = TypeVar("T")
_GAP, _HEADER = 2, -1


@dataclass(frozen=True)
class Column(Generic[T]):
    title: str
    cell: Callable[[T], Text | str | None]
    width: int
    grow: int = 0  # its share of the spare width
    right: bool = False
    requirements: int = 0  # the narrowest table that has it
    keeps_end: bool = False  # a long cell loses its middle: names of runs often differ only at the end


class Rows(ScrollView, Generic[T], can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home,g", "first", show=False),
        Binding("end,G", "last", show=False),
    ]

    class Moved(Message):
        """Another row is under the cursor, or the same one has changed."""

    class Opened(Message):
        pass

    def __init__(self, columns: Sequence[Column[T]], identity: Callable[[T], Hashable]) -> None:
        super().__init__()
        self._columns, self._identity = columns, identity
        self.items: Sequence[T] = ()
        self.cursor = 0
        self.empty = "Reading…"
        self._drawn = lru_cache(512)(self._draw)

    @property
    def current(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[T], *, from_top: bool = False) -> None:
        """The cursor stays with its item, and the view where it was."""
        before, self.items = self.current, items
        self.virtual_size = Size(0, len(items) + 1)
        self._drawn.cache_clear()
        self.refresh()
        place = 0
        if before is not None and not from_top:
            wanted = self._identity(before)
            place = next((n for n, item in enumerate(items) if self._identity(item) == wanted), self.cursor)
        self.move_to(place, reveal=from_top or place != self.cursor)

    def move_to(self, place: int, *, reveal: bool = True) -> None:
        before, self.cursor = self.cursor, max(0, min(place, len(self.items) - 1))
        if reveal:
            top = min(self.cursor, max(self.scroll_offset.y, self.cursor - self.size.height + 2))
            self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self.refresh_line(before + 1)
        self.refresh_line(self.cursor + 1)
        self.post_message(self.Moved())

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_page(self, step: int) -> None:
        self.move_to(self.cursor + step * (self.size.height - 1))

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(len(self.items))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y and (place := self.scroll_offset.y + offset.y - 1) < len(self.items):
            self.move_to(place)
            if event.chain == 2:
                self.post_message(self.Opened())

    def render_line(self, y: int) -> Strip:
        width, style = self.scrollable_content_region.width, self.rich_style
        place = self.scroll_offset.y + y - 1 if y else _HEADER
        if place >= len(self.items):
            drawn = Strip(
                muted(f"  {self.empty}" if y == 2 and not self.items else "").render(self.app.console)
            )
        else:
            drawn = self._drawn(place, place == self.cursor, width)
            if place == self.cursor:
                style += self.get_component_rich_style("rows--cursor")
        return drawn.apply_style(style).adjust_cell_length(width, style)

    def _draw(self, place: int, is_current: bool, width: int) -> Strip:
        def content(column: Column[T]) -> Text | str | None:
            return Text(column.title, MUTED) if place == _HEADER else column.cell(self.items[place])

        text = Text.assemble(("▌" if is_current else " ", "blue"), self._line(content, width - 2))
        return Strip(text.render(self.app.console)).adjust_cell_length(width)

    def _line(self, content: Callable[[Column[T]], Text | str | None], width: int) -> Text:
        cells = []
        for column, room in self._layout(width):
            cell = content(column)
            cell = cell.copy() if isinstance(cell, Text) else line(cell)
            if column.keeps_end and len(cell) > room:
                cell = cell[: room // 3] + "…" + cell[len(cell) - (room - room // 3 - 1) :]
            cell.truncate(room, overflow="ellipsis")
            cell.align("right" if column.right else "left", room)
            cells.append(cell)
        return Text(" " * _GAP).join(cells)

    def _layout(self, width: int) -> Iterable[tuple[Column[T], int]]:
        columns = [column for column in self._columns if column.requirements <= width]
        spare = max(0, width - sum(column.width + _GAP for column in columns) + _GAP)
        shares = sum(column.grow for column in columns) or 1
        return [(column, column.width + spare * column.grow // shares) for column in columns]
