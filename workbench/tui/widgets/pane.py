"""A framed text that scrolls, and a key that can be clicked."""

import io
from typing import ClassVar

from rich.console import Console, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from workbench.tui.drawing.text import KEY, line, muted, themed
from workbench.tui.keys import key


class Pane(VerticalScroll):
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
        self._body = Static(themed(self._shown))
        self.border_title = line(title)

    def compose(self) -> ComposeResult:
        yield self._body

    def show(self, content: RenderableType, title: Text | str | None = None) -> None:
        self._shown = content
        self._body.update(themed(content))
        if title is not None:
            self.border_title = line(title) if isinstance(title, str) else title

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
