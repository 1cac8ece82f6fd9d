"""What can be done to runs, from the list or from within one."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from workbench.engine.process import delete_run, left_waiting
from workbench.journal.status import Status
from workbench.tui.drawing.text import line, muted, stack
from workbench.tui.keys import key
from workbench.tui.reading import read_then
from workbench.tui.runs.entries import RunEntry
from workbench.tui.widgets.dialogs import Confirm, Pick, Prompt
from workbench.tui.widgets.page import Page

_APPLIES: dict[str, Callable[[RunEntry], bool]] = {
    "stop": lambda run: run.status is Status.RUNNING,
    "resume": lambda run: run.status in (Status.STOPPED, Status.INCOMPLETE),
    "regrade": lambda run: bool(run.answered and run.status is not Status.RUNNING),
    "label": lambda run: bool(run.answered),
    "live": lambda run: run.status is Status.COMPLETE and not run.is_live,
    "export": lambda run: run.status is not None,
    "delete": lambda run: not run.is_busy,
}
_FORMATS = {
    "duckdb": "DuckDB: one file, for SQL",
    "parquet": "Parquet: a file for each table",
    "csv": "CSV: for spreadsheets",
    "jsonl": "JSON Lines",
}
_ANOTHER = "another…"


class RunActions(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("s", "stop", "Stop", "Stop the run; nothing is lost"),
        key("r", "resume", "Resume", "Go on from where it stopped, and then with the runs started with it"),
        key("x", "export", "Export", "Export to DuckDB, Parquet, CSV or JSON Lines"),
        key("R", "regrade", "Regrade", "Grade the stored answers with another grader", show=False),
        key("L", "label", "Label a sample", "Grade a random sample, to correct the scores", show=False),
        key("U", "live", "Use as a live memory", "Make a live memory from the run", show=False),
        key("D,delete", "delete", "Delete", "Delete the run, after asking", show=False),
    ]

    def targets(self) -> Sequence[RunEntry]:
        raise NotImplementedError

    def has_marks(self) -> bool:
        return False

    def deleted(self) -> None:
        raise NotImplementedError

    def _runs(self, action: str) -> list[RunEntry]:
        return [run for run in self.targets() if _APPLIES[action](run)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._runs(action)) if action in _APPLIES else super().check_action(action, parameters)

    def action_stop(self) -> None:
        for run in self._runs("stop"):
            self.shell.start_once(f"Stopping {run.name}", ["stop", run.name], "Stopped")

    def action_resume(self) -> None:
        def resume(names: list[str]) -> None:
            self.shell.start_once(f"Resuming {_some(names)}", ["resume", *names, "--detach"], "Resumed")

        runs = self._runs("resume")
        if self.has_marks():
            resume([run.name for run in runs])
        else:  # stopping one run of a batch stops them all
            read_then(self, partial(left_waiting, runs[0].folder), resume, group="resume")

    def action_export(self) -> None:
        names, shell = [run.name for run in self._runs("export")], self.shell

        def words(format: str, path: str) -> list[str]:
            return ["export", *names, f"--{format}", path]

        def report(output: str) -> None:
            export = json.loads(output)
            shell.say("\n".join([export["path"], *export["warnings"]]), f"Exported {_some(names)}")

        def export(format: str, path: str | None) -> None:
            if path:
                shell.start("Exporting", [*words(format, path), "--json"], report)

        def ask_where(format: str | None) -> None:
            if format:
                path = shell.workspace.results / ("workbench.duckdb" if format == "duckdb" else format)
                advice = "Where to? Other runs' rows from an earlier export stay."
                prompt = Prompt("Export", advice, str(path), lambda to: shell.spelt(words(format, to)))
                self.app.push_screen(prompt, partial(export, format))

        choices = {format: Text(label) for format, label in _FORMATS.items()}
        self.app.push_screen(Pick(f"Export {_some(names)}", choices), ask_where)

    def action_regrade(self) -> None:
        from workbench.audit.doctor import installed_models
        from workbench.tui.new_run.field import graders

        names = [run.name for run in self._runs("regrade")]

        def words(name: str, grader: str) -> list[str]:
            return ["regrade", name, "--grader", grader]

        def regrade(grader: str | None) -> None:
            if grader == _ANOTHER:
                advice = "A grader is BACKEND:MODEL, that after strict: or lenient:, or FILE.py:CLASS."
                prompt = Prompt("Regrade", advice, "", lambda by: self.shell.spelt(words(names[0], by)))
                self.app.push_screen(prompt, regrade)
            elif grader:
                for name in names:
                    self.shell.start_once(f"Regrading {name}", words(name, grader), "The regrade has ended")

        def offer(models: list[str]) -> None:
            choices = {name: line(name) for name in (*models, *graders())} | {_ANOTHER: muted(_ANOTHER)}
            self.app.push_screen(Pick(f"Regrade {_some(names)} with", choices), regrade)

        read_then(self, installed_models, offer, group="models")

    def action_label(self) -> None:
        from workbench.tui.run.grading import label_sample

        label_sample(self, [run.folder for run in self._runs("label")])

    def action_live(self) -> None:
        run = self._runs("live")[-1].name
        choices = {"memories": Text("Its settings and its memories"), "empty": Text("Its settings alone")}

        def report(output: str) -> None:
            made = json.loads(output)
            self.shell.say(
                "\n".join(["Its preview says how to use it.", *made["warnings"]]), f"Made {made['name']}"
            )

        def ask_name(choice: str | None) -> None:
            def words(name: str) -> list[str]:
                return ["live", run, name, *["--empty"] * (choice == "empty")]

            def make(name: str) -> None:
                self.shell.start(f"Making {name}", [*words(name), "--json"], report)

            if choice:
                suggested = self.shell.workspace.free_name(f"{run}-live")
                self.ask("Make a live memory", {"NAME": ("What is it called?", suggested)}, words, make)

        self.app.push_screen(Pick(f"Make a live memory from {run}", choices), ask_name)

    def action_delete(self) -> None:
        runs = self._runs("delete")
        names = [run.name for run in runs]

        def remove() -> None:
            for run in runs:
                delete_run(run.folder)

        def removed(_: None) -> None:
            self.shell.say(f"Deleted {_some(names)}.")
            self.deleted()

        def confirmed(yes: bool | None) -> None:
            if yes:
                read_then(self, remove, removed, self.shell.show_error, group="delete")

        live = any(run.is_live for run in runs)
        question = stack(
            Text(", ".join(names), "bold") if names[1:] else None,
            Text("Memories, answers and grades go for good. Exports and reports stay."),
            Text("No dataset can give back what a live memory was told.", "yellow") if live else None,
            muted(f"$ {self.shell.spelt(['delete', names[0]])}"),
        )
        self.app.push_screen(Confirm(f"Delete {_some(names)}?", question, "delete"), confirmed)


def _some(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{len(names)} runs"
