"""A row of a list in full, with the way on to its neighbours."""

from collections.abc import Callable
from typing import ClassVar, Generic, TypeVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from workbench.tui.drawing.text import problem
from workbench.tui.keys import key
from workbench.tui.reading import read_then
from workbench.tui.shell import Shell
from workbench.tui.widgets.page import Page
from workbench.tui.widgets.pane import Pane
from workbench.tui.widgets.rows import Rows

T = TypeVar("T")


class SteppingPage(Page, Generic[T]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("n,right", "step(1)", "Next", "Open the next one in the list; also →"),
        key("p,left", "step(-1)", "Previous", "Open the one before; also ←"),
    ]

    def __init__(self, shell: Shell, rows: Rows[T]) -> None:
        super().__init__(shell)
        self._rows, self._pane = rows, Pane()
        self._items, self._at = rows.items, rows.cursor  # a running run may change the list meanwhile

    @property
    def item(self) -> T:
        return self._items[self._at]

    def reader(self, item: T) -> Callable[[], tuple[Text, RenderableType]]:
        """What gives the title and the content. It is called in a thread."""
        raise NotImplementedError

    def body(self) -> ComposeResult:
        yield self._pane

    def on_mount(self) -> None:
        self.action_step(0)

    def action_step(self, step: int) -> None:
        def show(read: tuple[Text, RenderableType]) -> None:
            self._pane.show(read[1], read[0])
            self._pane.border_subtitle = f"{self._at + 1:,} of {len(self._items):,}"
            self._pane.scroll_home(animate=False)

        self._at = max(0, min(self._at + step, len(self._items) - 1))
        self._rows.move_to(self._at)
        self.redraw_frame()
        read_then(self, self.reader(self.item), show, lambda error: self._pane.show(problem(error)))
