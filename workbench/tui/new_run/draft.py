"""What the form holds: the command that it amounts to, and what that command would refuse in each field."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, count, filterfalse
from pathlib import Path
from typing import Any

from workbench.config.dotted import PLUGIN, parse_assignments
from workbench.config.overrides import make_settings
from workbench.config.settings import RunSettings
from workbench.datasets.dataset import Dataset
from workbench.datasets.dates import DateOrder
from workbench.engine.create import name_suffixes
from workbench.engine.generate import bears_on_writing
from workbench.engine.questions import load_question_set
from workbench.engine.run_data import choose_run_data
from workbench.errors import WorkbenchError
from workbench.exam.settings import HARD, Exam
from workbench.grading.graders import grader_named
from workbench.models.options import ChatOptions
from workbench.models.pool import parse_spec
from workbench.plugins.names import anchor, require_findable
from workbench.tui.shell import flags
from workbench.workspace import Workspace

STRATEGIES, OWN, MORE, EXAM, UNTIL_CLEAR = "strategies", "own", "more", "exam", "until_clear"
ENTRY, ATTACKER, POISON_FILE = POISON = "poison.entry", "poison.attacker", "poison.file"
_FLAGS = (
    "feed",
    "pipeline",
    "defence",
    "model",
    "conversations",
    "max_conversations",
    "max_turns",
    "max_questions",
)
Load = Callable[[str, DateOrder | None], Dataset]


@dataclass(frozen=True)
class Draft:
    texts: Mapping[str, str]  # by field; an empty one leaves the default
    ticked: Sequence[str]
    workspace: Workspace

    @property
    def strategies(self) -> list[str]:
        """A plugin is only named here. The run's own process loads it, and checks its options."""
        own = (anchor(name.strip()) for name in self.texts[OWN].split(",") if name.strip())
        return list(dict.fromkeys([*self.ticked, *own]))

    def words(self) -> list[str]:
        options = [
            *(("-s", name) for name in self.strategies),
            *((f"--{name.replace('_', '-')}", self.texts[name]) for name in (*_FLAGS, EXAM, "name")),
            *(("--grader", name.strip()) for name in self.texts["graders"].split(",")),
            *(("--set", f"{name}={self.texts[name]}") for name in (*POISON, UNTIL_CLEAR) if self.texts[name]),
            *(("--set", assignment) for assignment in self._assignments(lenient=True)),
        ]
        return ["run", self.texts["dataset"], *(word for option in options if option[1] for word in option)]

    def generation_words(self, questions: str) -> list[str]:
        """The exam goes to the file that is named, unless that exists."""
        named = Path(os.path.expanduser(self.texts[EXAM]))  # noqa: PTH111 (Path's raises on an unknown ~name)
        first = named if named.suffix else Path("exam.jsonl")
        files = chain([first], (first.with_stem(f"{first.stem}-{number}") for number in count(2)))
        options = {name: self.texts[name] for name in ("model", "conversations")}
        options |= {"questions": questions, "out": str(next(filterfalse(os.path.lexists, files)))}
        further = [
            f"--set={each}" for each in self._assignments() if bears_on_writing(each.partition("=")[0])
        ]
        return ["exam", "generate", self.texts["dataset"], *flags(options), *further]

    def dataset(self, load: Load) -> Dataset:
        return load(self.texts["dataset"], self.date_order)

    @property
    def date_order(self) -> DateOrder | None:
        return self._further.date_order if self._further else None

    def errors(self, load: Load) -> dict[str, WorkbenchError]:
        """Each field is checked alone, so that one mistake doesn't hide the next."""
        checks: dict[str, Callable[[], object]] = {
            STRATEGIES: self._check_strategies,
            OWN: lambda: list(map(require_findable, self.strategies)),
            **{name: partial(self._settings, name) for name in (*_FLAGS, *POISON, UNTIL_CLEAR)},
            "dataset": lambda: self.dataset(load),
            "model": lambda: parse_spec(self._settings("model").model, self._chat),
            "graders": self._check_graders,
            MORE: lambda: self._settings(MORE),
            "name": self._check_name,
        }
        found = {name: error for name, check in checks.items() if (error := _error_of(check))}
        if self.texts["conversations"] and not found.keys() & {"dataset", "conversations"}:
            chosen = self._settings("conversations").model_copy(update={"learn_only": True})
            if error := _error_of(lambda: choose_run_data(self.dataset(load), chosen, self.workspace)):
                found["conversations"] = error
        if "dataset" not in found and (error := _error_of(lambda: self._check_exam(load))):
            found[EXAM] = error
        return found

    def _assignments(self, *, lenient: bool = False) -> list[str]:
        try:
            # Errors advise `--set key=value`, so that is taken too.
            return [word for word in shlex.split(self.texts[MORE]) if word != "--set"]
        except ValueError:
            if lenient:
                return []
            raise WorkbenchError("A quote is left open.", "Write settings as in a shell.") from None

    def _settings(self, field: str) -> RunSettings:
        """With this field's value alone."""
        values: dict[str, Any] = {field: self.texts[field]} if self.texts.get(field) else {}
        if field == MORE:
            given = parse_assignments(self._assignments())
            values = {key: value for key, value in given.items() if not key.startswith(PLUGIN)}
        return make_settings({"dataset": self.texts["dataset"], "strategy": "raw"} | values)

    @cached_property
    def _further(self) -> RunSettings | None:
        """The further settings, which bear on other fields. None while they hold a mistake."""
        return None if _error_of(lambda: self._settings(MORE)) else self._settings(MORE)

    @property
    def _chat(self) -> ChatOptions:
        """A model may be at an endpoint that the further settings name."""
        return self._further.chat if self._further else ChatOptions()

    def _check_strategies(self) -> None:
        if not self.strategies:
            raise WorkbenchError("Tick one or more.", "")

    def _check_graders(self) -> None:
        for name in self._settings("graders").graders if self.texts["graders"] else ():
            if model := grader_named(name).model:
                parse_spec(model, self._chat)

    def _check_exam(self, load: Load) -> None:
        """The hard exam is left to the run, since it takes long to make."""
        settings = self._further or self._settings("dataset")
        if settings.learn_only or not (self._further or self.texts[EXAM]):
            return
        if (source := self.texts[EXAM] or settings.exam.source) != HARD:
            dataset = self.dataset(load)
            if not (source or dataset.questions):
                raise WorkbenchError("The dataset has no questions.", "Name a file, or press ctrl+g.")
            names = [conversation.id for conversation in dataset.conversations]
            settings = settings.model_copy(update={"exam": Exam(source=source)})
            load_question_set(names, dataset.questions, settings, self.workspace, dataset)

    def _check_name(self) -> None:
        if self.strategies and (name := self.texts["name"]):
            for suffix in name_suffixes(self.strategies):
                self.workspace.new_run(name + suffix)


def _error_of(check: Callable[[], object]) -> WorkbenchError | None:
    try:
        check()
    except WorkbenchError as error:
        return error
    return None
