"""The user grades answers, blind: nothing on this screen depends on what a grader said."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from workbench.analysis.questions import QuestionResult
from workbench.engine.edit import give_verdict
from workbench.grading.verdict import Verdict
from workbench.text import counted, plain
from workbench.tui.drawing import answers
from workbench.tui.drawing.text import dotted, fields, line, muted, section, stack, state
from workbench.tui.keys import key
from workbench.tui.reading import attempt
from workbench.tui.runs.cells import run_name
from workbench.tui.runs.entries import RunEntry
from workbench.tui.shell import Shell
from workbench.tui.widgets.page import Page
from workbench.tui.widgets.pane import Chip, Pane

_KEYS = {Verdict.CORRECT: "1", Verdict.PARTIAL: "2", Verdict.WRONG: "3"}


class GradingScreen(Page):
    ABOUT = (
        "Your verdicts are stored as the grader `human`, one by one. The answers come in a fixed shuffle, so "
        "wherever you stop you have graded a random sample. Filters by verdict and cause don't apply here, "
        "since they would give the graders' verdicts away. `workbench agreement` then compares you with them."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        *(key(press, f"give('{v}')", v.title(), f"Call it {v}", show=False) for v, press in _KEYS.items()),
        key("n,right", "step(1)", "Skip", "Go on without a verdict"),
        key("p,left", "step(-1)", "Previous", "Go back, to change a verdict"),
    ]

    def __init__(self, shell: Shell, run: RunEntry, waiting: Sequence[QuestionResult]) -> None:
        super().__init__(shell)
        self._run, self._waiting, self._at = run, waiting, 0
        self._given: dict[str, Verdict] = {}
        self._pane = Pane()

    def body(self) -> ComposeResult:
        yield self._pane
        yield Horizontal(*(Chip(press, verdict) for verdict, press in _KEYS.items()), id="verdicts")

    def trail(self) -> list[Text | str]:
        return [run_name(self._run.name, self._run.marks), "Your verdict"]

    def command(self) -> list[str]:
        question = self._waiting[self._at].id
        return ["verdict", self._run.name, question, self._given.get(question, "VERDICT")]

    def on_mount(self) -> None:
        self.action_step(0)

    def action_step(self, step: int) -> None:
        self._at = max(0, min(self._at + step, len(self._waiting) - 1))
        result = self._waiting[self._at]
        given = self._given.get(result.id)
        content = stack(
            section("Question", plain(result.question)),
            section("Gold", answers.gold(result)),
            section("Answer", answers.answer(result)),
            fields({"You said": state(given)}) if given else muted("The graders' verdicts are hidden."),
        )
        self._pane.show(content, dotted(line(result.id), result.category))
        self._pane.border_subtitle = f"{self._at + 1:,} of {len(self._waiting):,}"
        self._pane.scroll_home(animate=False)
        self.redraw_frame()

    def action_give(self, verdict: str) -> None:
        question = self._waiting[self._at].id
        # Not in a thread: the next key must meet the next answer.
        if error := attempt(lambda: give_verdict(self._run.folder, question, Verdict(verdict))):
            self.shell.show_error(error)
            return
        self._given[question] = Verdict(verdict)
        if self._at + 1 < len(self._waiting):
            self.action_step(1)
        else:
            self.shell.say(f"That was the last. You gave {counted(len(self._given), 'verdict')}.")
            self.dismiss()
