"""How long work tells of itself."""

from collections.abc import Callable, Mapping
from typing import Any

Report = Callable[[int, Mapping[str, Any]], None]  # a finished step's number, and what it measured
Progress = Callable[[str, int, int, Mapping[str, Any]], None]  # a task, how much is done, of what, and news
