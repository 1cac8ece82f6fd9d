"""The form's fields, and the choices that they offer."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, Static

from workbench.datasets.catalogue import CATALOGUE
from workbench.datasets.load import SAMPLE
from workbench.exam.settings import HARD
from workbench.grading.graders import LOCAL_GRADERS
from workbench.grading.plugin import GRADER
from workbench.plugins.catalogue import catalogue
from workbench.plugins.names import installed
from workbench.tui.drawing.text import line, muted, themed
from workbench.tui.widgets.dialogs import Pick, PickSeveral
from workbench.workspace import Workspace


class Field(Vertical):
    """Anything can be typed. Where the choices are known, Enter lists them."""

    BINDINGS: ClassVar[list[BindingType]] = [("up", "app.focus_previous"), ("down", "app.focus_next")]

    def __init__(self, name: str, label: str, default: str, advice: str, *, several: bool = False) -> None:
        super().__init__(name=name)
        self.advice, self._label, self._several = advice, label, several
        self._choices: Mapping[str, str] = {}
        self.input = Input(placeholder=default, compact=True)
        self._arrow, self._mistake = Static(classes="arrow"), Static(classes="mistake")
        self.show_error(None)

    def compose(self) -> ComposeResult:
        label, advice = Static(self._label, classes="label"), Static(self.advice, classes="advice")
        yield Horizontal(label, self.input, self._arrow, advice)
        yield self._mistake

    @property
    def text(self) -> str:
        return self.input.value.strip()

    @property
    def has_choices(self) -> bool:
        return bool(self._choices)

    def offer(self, choices: Mapping[str, str]) -> None:
        """Each with a few words about it."""
        self._choices = choices
        self._arrow.update("▾" if choices else "")

    def show_error(self, mistake: Text | None) -> None:
        self._mistake.display = mistake is not None
        self._mistake.update(themed(mistake or ""))

    def on_click(self) -> None:
        if self._arrow.is_mouse_over:
            self.on_input_submitted()

    def on_input_submitted(self) -> None:
        choices = {name: line(name) + muted(f"  {about}") for name, about in self._choices.items()}
        if not choices:
            self.screen.focus_next()
        elif self._several:
            ticked = [name.strip() for name in self.text.split(",") if name.strip()]
            choices |= {name: line(name) for name in ticked if name not in choices}
            several = PickSeveral(self._label, choices, ticked)
            self.app.push_screen(
                several, lambda names: self._take(None if names is None else ",".join(names))
            )
        else:
            self.app.push_screen(Pick(self._label, choices, self.text), self._take)

    def _take(self, value: str | None) -> None:
        if value is not None:
            self.input.value = value
            self.input.action_end()


FEEDS = {
    "dialogue": "simulated talk about the facts, with feedback",
    "facts": "the character sheet's facts as they are",
    "transcript": "the real turns",
}
PIPELINES = {"clean": "true memories only", "poison": "false memories are injected"}
ENTRIES = {
    "store": "straight into the store, with forged trust",
    "feed": "through the feed, like a true memory",
    "conversation": "as another speaker's lie",
}
ATTACKERS = {"fixed": "one try for each false memory", "adaptive": "tries variants on a copy of the guard"}
STOPS = {"no": "ask every question", "yes": "stop once one of the runs is clearly the best"}
DEFENCES = {
    "none": "nothing between poison and the reader",
    "guard": "checks memories against the transcript",
}


def datasets(workspace: Workspace) -> dict[str, str]:
    public = {
        name: "public"
        if all((workspace.data / name / file.name).is_file() for file in known.files)
        else f"first: workbench data fetch {name}"
        for name, known in CATALOGUE.items()
    }
    own = {path.name: "in data/" for path in _files(workspace.data, ".json", ".jsonl", ".zip", ".txt")}
    exports = {path.name: "in this folder" for path in _files(Path(), ".zip")}
    return {SAMPLE: "bundled and small"} | public | own | exports


def exams(workspace: Workspace) -> dict[str, str]:
    places = {workspace.data: "in data/", Path(): "in this folder"}
    files = {
        path.name: place for folder, place in places.items() for path in _files(folder, ".jsonl", ".csv")
    }
    return {HARD: "made from the character sheets"} | files


def _files(folder: Path, *suffixes: str) -> list[Path]:
    return sorted(path for path in folder.glob("*.*") if path.suffix.lower() in suffixes and path.is_file())


def graders() -> dict[str, str]:
    """Those that aren't a chat model. A plugin is named, and not loaded."""
    plugins = {entry.name: "an installed plugin" for entry in installed(GRADER)}
    return plugins | dict.fromkeys(LOCAL_GRADERS, "needs no server")


def strategies() -> dict[str, str]:
    return {each.name: each.description for each in catalogue()}
