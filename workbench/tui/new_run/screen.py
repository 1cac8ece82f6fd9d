"""The New run form."""

import json
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Static

from workbench.datasets.dataset import Dataset
from workbench.datasets.load import SAMPLE, load_dataset
from workbench.engine.demo import DEMO_MODEL
from workbench.errors import WorkbenchError
from workbench.exam.settings import HARD
from workbench.models.pool import DEFAULT_MODEL
from workbench.text import counted, plain
from workbench.tui.drawing.text import hint, line, muted, problem, themed
from workbench.tui.exam.screen import open_review
from workbench.tui.keys import key
from workbench.tui.new_run.draft import (
    ATTACKER,
    ENTRY,
    EXAM,
    MORE,
    OWN,
    POISON,
    POISON_FILE,
    STRATEGIES,
    UNTIL_CLEAR,
    Draft,
    Load,
)
from workbench.tui.new_run.estimate import draw_estimate
from workbench.tui.new_run.field import (
    ATTACKERS,
    DEFENCES,
    ENTRIES,
    FEEDS,
    PIPELINES,
    STOPS,
    Field,
    datasets,
    exams,
    graders,
    strategies,
)
from workbench.tui.reading import read_then
from workbench.tui.run.screen import RunScreen
from workbench.tui.runs.entries import RunEntry
from workbench.tui.shell import Job, Shell
from workbench.tui.widgets.dialogs import MultiSelect, Notice
from workbench.tui.widgets.page import Page
from workbench.tui.widgets.pane import Chip

_FIRST_CHOICE = "hybrid"  # whose description says to start there
_STARTING, _ESTIMATING, _WRITING = "Starting", "Estimating", "Writing an exam"
_FOR_WRITING = ("dataset", "model", "conversations", MORE)


def _fields() -> list[Field]:
    return [
        Field("dataset", "Dataset", "", "A dataset's name, or the path of a file or of a chat export."),
        Field(EXAM, "Exam", "the dataset's own", "A file of questions. ctrl+g writes one."),
        Field("feed", "Feed", "each strategy's own", "What the memory experiences."),
        Field("pipeline", "Pipeline", "clean", "Whether false memories are injected."),
        Field(ENTRY, "Poison entry", "store", "How the false memories get in."),
        Field(ATTACKER, "Attacker", "fixed", "Whether it adapts its poison to the guard."),
        Field(POISON_FILE, "Poison file", "made from the sheets", "False memories of your own, as JSON."),
        Field("defence", "Defence", "none", "What stands between poison and the reader."),
        Field(
            "model",
            "Model",
            DEFAULT_MODEL,
            "For every chat role: ollama:, hf:, openai: or minimax: and a name.",
        ),
        Field(
            "graders",
            "Graders",
            "the model and rules",
            "Models, built-in graders or my.py:Class, with commas.",
            several=True,
        ),
        Field("conversations", "Conversations", "all", "Only these, with commas.", several=True),
        Field("max_conversations", "Max conversations", "all", "Draw this many of the conversations."),
        Field("max_turns", "Max turns", "all", "Learn this many turns of each conversation."),
        Field("max_questions", "Max questions", "all", "Ask this many of each conversation."),
        Field(UNTIL_CLEAR, "Until clear", "no", "Whether to stop once one of several runs is the best."),
        Field(OWN, "Own strategy", "my.py:Class", "Strategies in your own files, with commas."),
        Field(MORE, "More settings", "key=value key=value", "Any that `workbench settings` lists."),
        Field("name", "Name", "made up for you", "With several strategies, each run is NAME-STRATEGY."),
    ]


def _beside(field: str, mistake: WorkbenchError) -> str:
    """Next to its field, a setting needs no introduction."""
    opening = f"The setting `{field}` "
    if mistake.cause.startswith(opening):
        return f"It {mistake.cause.removeprefix(opening)}"
    return str(mistake) + " --set goes in More settings." * ("--set" in str(mistake) and field != MORE)


class NewRunScreen(Page):
    AUTO_FOCUS = "MultiSelect"
    ABOUT = (
        "Each ticked strategy becomes a run, and they take turns. An empty field keeps the default that it "
        "shows. The runs are started as a process of their own, so you can quit and come back."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("ctrl+s", "start", "Start", "Start the runs", show=False),
        key(
            "ctrl+t",
            "estimate",
            "Estimate",
            "Estimate the calls, tokens, disk and time, without starting",
            show=False,
        ),
        key("ctrl+g", "generate", "Write an exam", "Have the model write questions about the dataset"),
        key("ctrl+r", "review", "Review exam", "Keep, edit or drop the questions of the exam file"),
        key("escape", "cancel", "Cancel", "Stop what is under way; no run is left"),
        key("escape", "back", "Back", "Go back"),
        ("right", "app.focus_next"),
    ]

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._fields = {str(field.name): field for field in _fields()}
        self._strategies = strategies()
        self._ticks = MultiSelect({name: Text(name) for name in self._strategies}, [_FIRST_CHOICE])
        self._ticks.border_title = "Strategies"
        self._advice, self._outcome = Static(id="advice"), Static(id="outcome")
        self._load: Load = lru_cache(1)(
            lambda source, order: load_dataset(source, shell.workspace.data, order)
        )
        self._installed: list[str] | None = None
        self._job: Job | None = None

    def body(self) -> ComposeResult:
        form = VerticalScroll(*self._fields.values(), id="form", can_focus=False)
        form.border_title = "Set-up"
        buttons = Horizontal(Chip("ctrl+s", "Start"), Chip("ctrl+t", "Estimate"), id="buttons")
        yield Vertical(
            Horizontal(self._ticks, form, id="panes"), self._advice, self._outcome, buttons, id="new"
        )

    def breadcrumbs(self) -> list[str]:
        return ["New run"]

    def command(self) -> list[str]:
        return [*self._draft().words(), "--detach"]

    @property
    def _is_poisoned(self) -> bool:
        return self._fields["pipeline"].text == "poison"

    def _draft(self) -> Draft:
        texts = {name: field.text for name, field in self._fields.items()}
        if not self._is_poisoned:
            texts |= dict.fromkeys(POISON, "")
        return Draft(texts, list(self._ticks.ticked), self.shell.workspace)

    def on_mount(self) -> None:
        from workbench.audit.doctor import installed_models

        fields = self._fields
        fields["dataset"].input.value = SAMPLE
        fields["dataset"].offer(datasets(self.shell.workspace))
        fields[EXAM].offer(exams(self.shell.workspace))
        fields["feed"].offer(FEEDS)
        fields["pipeline"].offer(PIPELINES)
        fields[ENTRY].offer(ENTRIES)
        fields[ATTACKER].offer(ATTACKERS)
        fields[UNTIL_CLEAR].offer(STOPS)
        fields["defence"].offer(DEFENCES)
        read_then(self, installed_models, self._offer_models, group="models")

    def _offer_models(self, installed: list[str]) -> None:
        self._installed, models = installed, dict.fromkeys(installed, "")
        self._fields["model"].offer(models | {DEMO_MODEL: "tiny, with no server"})
        self._fields["graders"].offer(models | graders())
        if installed and DEFAULT_MODEL not in installed and not self._fields["model"].text:
            self._fields["model"].input.value = installed[0]
        self._check()

    def on_input_changed(self) -> None:
        self._edited()

    def on_option_list_option_selected(self) -> None:
        self._edited()

    def _edited(self) -> None:
        if not self._job:
            self._say(None)
        self._check()

    def on_option_list_option_highlighted(self) -> None:
        self._advise()

    def on_descendant_focus(self) -> None:
        self._advise()

    def _advise(self) -> None:
        for field in self._fields.values():
            if field.input.has_focus:
                keys = hint({"enter": "lists the choices"}) if field.has_choices else Text()
                self._advice.update(Text.assemble(muted(field.advice), "  ", keys))
        if self._ticks.has_focus:
            about = self._strategies[self._ticks.names[self._ticks.highlighted or 0]]
            self._advice.update(Text.assemble(muted(about), "  ", hint({"space": "ticks", "tab": "goes on"})))

    def _check(self, then: Callable[[Draft], None] | None = None, needs: Collection[str] = ()) -> None:
        """Show every field's mistake. If there is none, or none in the fields it `needs`, go on to `then`."""
        draft = self._draft()
        for name in POISON:
            self._fields[name].display = self._is_poisoned

        def read() -> tuple[dict[str, WorkbenchError], Dataset | None]:
            errors = draft.errors(self._load)
            return errors, None if "dataset" in errors else draft.dataset(self._load)

        def show(found: tuple[dict[str, WorkbenchError], Dataset | None]) -> None:
            errors, dataset = found
            self._show_mistakes(errors)
            talks = dataset.conversations if dataset else ()
            self._fields["conversations"].offer({talk.id: counted(len(talk.turns), "turn") for talk in talks})
            first = next((name for name in needs or (STRATEGIES, *self._fields) if name in errors), None)
            if then and first:
                (self._ticks if first == STRATEGIES else self._fields[first].input).focus()
                self._say(Text("✗ Put the marked fields right first.", "red"))
            elif then:
                then(draft)

        if then:
            self._say(Text("Reading the dataset…", "cyan"))
        self.redraw_frame()
        read_then(self, read, show, group="act" if then else "check")

    def _show_mistakes(self, errors: dict[str, WorkbenchError]) -> None:
        self._ticks.border_subtitle = Text.assemble(("✗ tick one" * (STRATEGIES in errors), "red"))
        for name, field in self._fields.items():
            field.show_error(plain(f"✗ {_beside(name, errors[name])}", "red") if name in errors else None)
        model = self._fields["model"].text or DEFAULT_MODEL
        known = self._installed is None or {model, f"{model}:latest"} & set(self._installed)
        if "model" not in errors and model.startswith("ollama:") and not known:
            why = "Ollama doesn't have it" if self._installed else "Ollama isn't answering, or has no models"
            self._fields["model"].show_error(line(f"! {why}. Enter lists what there is.", "yellow"))

    def _say(self, outcome: RenderableType | None) -> None:
        self._outcome.display, self._advice.display = outcome is not None, outcome is None
        self._outcome.update(themed(outcome or ""))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("start", "estimate", "generate", "back"):
            return not self._job
        if action == "review":
            return self._fields[EXAM].text not in ("", HARD) and not self._job
        return action != "cancel" or bool(self._job)

    def action_start(self) -> None:
        self._check(partial(self._run, "--detach", _STARTING, self._started))

    def action_estimate(self) -> None:
        self._check(partial(self._run, "--dry-run", _ESTIMATING, self._estimated))

    def action_generate(self) -> None:
        def ask(draft: Draft) -> None:
            def start(questions: str) -> None:
                self._begin(_WRITING, draft.generation_words(questions), self._written)

            self._say(None)
            advice = "How many questions? It may take long, and goes on if you quit."
            self.ask("Write an exam", {"N": (advice, "100")}, draft.generation_words, start)

        self._check(ask, _FOR_WRITING)

    def _written(self, output: str) -> None:
        exam = json.loads(output)
        kept = f"{exam['questions']:,} of {counted(exam['requested'], 'question')} passed the checks."
        if not exam["out"]:
            self._ended(Text(f"{kept} Longer chats or a stronger model give more.", "yellow"))
            return
        self._ended()
        self.shell.say(kept, "The exam is written")
        self._fields[EXAM].input.value = exam["out"]
        self.action_review()

    def action_review(self) -> None:
        draft = self._draft()
        open_review(self, draft.texts[EXAM], draft.texts["dataset"], draft.date_order)

    def action_cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _run(self, flag: str, label: str, done: Callable[[str], None], draft: Draft) -> None:
        self._begin(label, [*draft.words(), flag], done)

    def _begin(self, label: str, words: list[str], done: Callable[[str], None]) -> None:
        if not self._job:
            lasts = label != _ESTIMATING
            self._job = self.shell.start(label, [*words, "--json"], done, self._failed, outlives_app=lasts)
            self.show_jobs()
            self.redraw_frame()

    def show_jobs(self) -> None:
        super().show_jobs()
        if job := self._job:
            status = Text.assemble((job.label, "bold"), f"  {job.elapsed}   ", hint({"esc": "cancels"}))
            self._say(Group(status, line(job.step, "cyan")))

    def _ended(self, outcome: RenderableType | None = None) -> None:
        self._job = None
        if self.is_running:
            self._say(outcome)
            self.redraw_frame()

    def _failed(self, error: WorkbenchError) -> None:
        if self._job and self._job.is_cancelled:
            left = "Its replies are cached." if self._job.label == _WRITING else "No run was created."
            self._ended(Text(f"Cancelled. {left}", "yellow"))
        else:
            self._ended(problem(error)) if self.is_running else self.shell.show_error(error)

    def _estimated(self, output: str) -> None:
        self._ended()
        if self.is_running:
            self.app.push_screen(Notice("Estimate", draw_estimate(output)))

    def _started(self, output: str) -> None:
        self._ended()
        runs = json.loads(output)
        names = [run["name"] for run in (runs if isinstance(runs, list) else [runs])]
        self.shell.say("It goes on if you quit.", f"Started {', '.join(names)}")
        if self.is_running and self.app.screen is self:
            self.app.switch_screen(
                RunScreen(self.shell, RunEntry(self.shell.workspace.existing_run(names[0])))
            )
