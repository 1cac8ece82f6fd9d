"""A framed text that scrolls, and a key that can be clicked."""

import io
from typing import ClassVar

from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import Static

from workbench.tui.drawing.text import KEY, line, muted
from workbench.tui.keys import key


class Pane(ScrollView, can_focus=True):
    """It lays its content out once for each width, so that scrolling costs next to nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("k", "scroll_up", show=False),
        Binding("j", "scroll_down", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G", "scroll_end", show=False),
        key("y", "copy", "Copy", "Copy the text of this pane", show=False),
    ]

    def __init__(self, title: str = "", *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._shown: RenderableType = muted("Reading…")
        self._laid_out: dict[int, list[list[Segment]]] = {}  # by width
        self.border_title = line(title)

    def show(self, content: RenderableType, title: Text | str | None = None) -> None:
        self._shown, self._laid_out = content, {}
        if title is not None:
            self.border_title = line(title) if isinstance(title, str) else title
        self._measure()

    def on_resize(self) -> None:
        self._measure()

    def _measure(self) -> None:
        if width := self.scrollable_content_region.width:
            self.virtual_size = Size(0, len(self._lines(width)))
        self.refresh(layout=self.styles.is_auto_height)

    def _lines(self, width: int) -> list[list[Segment]]:
        if width not in self._laid_out:
            options = self.app.console_options.update(width=max(width - 1, 1), height=None, highlight=False)
            self._laid_out = {width: self.app.console.render_lines(self._shown, options, pad=False)}
        return self._laid_out[width]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width - self.styles.scrollbar_size_vertical))

    def render_line(self, y: int) -> Strip:
        width, style = self.scrollable_content_region.width, self.rich_style
        lines, place = self._lines(width), self.scroll_offset.y + y
        return (
            Strip(lines[place] if place < len(lines) else [])
            .apply_style(style)
            .adjust_cell_length(width, style)
        )

    @property
    def text(self) -> str:
        Console(file=(page := io.StringIO()), width=100, color_system=None).print(self._shown)
        return "\n".join(row.rstrip() for row in page.getvalue().splitlines())

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.text)
        self.notify("Copied.", timeout=2)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("scroll_left", "scroll_right")  # those arrows belong to the screen


class Chip(Static):
    """A key and its label. A click does what the key does."""

    ALLOW_SELECT = False

    def __init__(self, press: str, label: str, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._press = press
        self.say(label)

    def say(self, label: str, *, on: bool = False) -> None:
        text = line(label, "bold underline" if on else "")
        text.truncate(24, overflow="ellipsis")
        self.update(Text.assemble((self._press, KEY), " ", text))
        self.set_class(on, "-on")

    def on_click(self) -> None:
        self.app.simulate_key(self._press)
