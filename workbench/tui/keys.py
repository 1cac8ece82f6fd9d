"""Key bindings. One declaration serves the footer, the help and the command palette."""

from collections.abc import Iterator
from typing import Any

from textual.binding import ActiveBinding, Binding
from textual.screen import Screen

_EVERYWHERE = ("copy", "copy_command", "back", "help", "toggle_dark", "quit")


def key(keys: str, action: str, label: str, meaning: str, *, show: bool = True) -> Binding:
    return Binding(keys, action, label, show=show, tooltip=meaning, id=f"workbench.{action}")


def available(screen: Screen[Any]) -> Iterator[ActiveBinding]:
    """Those of ours that would do something just now, each once. What every screen has comes last."""
    seen = set()
    for active in sorted(
        screen.active_bindings.values(), key=lambda each: each.binding.action in _EVERYWHERE
    ):
        name = active.binding.id or ""
        if name.startswith("workbench.") and active.enabled and name not in seen:
            seen.add(name)
            yield active
