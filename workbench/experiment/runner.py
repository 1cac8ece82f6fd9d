"""Running an experiment's runs in turn. One that fails doesn't stop the next."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from workbench.config.dotted import flatten
from workbench.config.overrides import OPERATIONAL
from workbench.engine.context import locked_journal
from workbench.engine.create import create_runs
from workbench.engine.reexam import create_reexam
from workbench.engine.runner import execute
from workbench.engine.until_clear import enrol
from workbench.errors import WorkbenchError
from workbench.experiment.cells import Cell
from workbench.experiment.plan import Plan
from workbench.experiment.record import ensure_folder, write_record
from workbench.journal.journal import read_journal
from workbench.journal.status import Status, set_status
from workbench.models.pool import ChatModels
from workbench.workspace import RunFolder

log = logging.getLogger(__name__)
_LONGEST_PAUSE = 15
_FILES = ("strategy", "dataset", "exam.source", "exam.errata")  # which may have moved since the source ran


def missing_models(plan: Plan) -> dict[str, WorkbenchError]:
    """Ask after the models of the work that is left. If no run could start, that is an error."""
    missing: dict[str, WorkbenchError] = {}
    left = [
        cell
        for cell, name in plan.names.items()
        if not (name in plan.damaged or _is_complete(plan.run(cell)))
    ]
    with ChatModels() as chats:
        for spec, options in {
            spec: c.settings.chat for c in left for spec in c.requirements.chat_models
        }.items():
            try:
                chats.identify(spec, options)
            except WorkbenchError as error:
                missing[spec] = error
    if all(
        missing.keys() & c.requirements.chat_models and not plan.run(c).journal.exists() for c in plan.names
    ):
        raise next(iter(missing.values()))
    return missing


def _is_complete(run: RunFolder) -> bool:
    if not run.journal.is_file():
        return False
    with read_journal(run.journal) as journal:
        return bool(journal.meta.status == Status.COMPLETE)


def save_plan(plan: Plan) -> None:
    """For another process to take up."""
    ensure_folder(plan.folder, plan.record)
    with locked_journal(plan.folder) as journal:
        write_record(journal, plan.record)


@contextmanager
def locked_experiment(plan: Plan) -> Iterator[None]:
    """Be the only process that works on this experiment."""
    ensure_folder(plan.folder, plan.record)
    with locked_journal(plan.folder) as journal:
        write_record(journal, plan.record)
        set_status(journal, Status.RUNNING)
        try:
            yield
        finally:
            set_status(journal, Status.STOPPED)


@dataclass
class ExperimentRunner:
    plan: Plan
    missing: Mapping[str, WorkbenchError]  # the models that weren't there to begin with
    tell: Callable[[str], None] = lambda _: None
    watching: Callable[[RunFolder], AbstractContextManager[object]] = nullcontext
    _lost: set[str] = field(default_factory=set)

    def run_all(self) -> dict[str, str]:
        """Why each run that could not start, or was stopped, failed."""
        failures = {}
        for number, cell in enumerate(self.plan.in_order(), 1):
            run = self.plan.run(cell)
            if run.name in self.plan.damaged or _is_complete(run):
                continue
            self.tell(f"Run {number} of {len(self.plan.names)}: {run.name}")
            try:
                self._run_cell(cell, run)
            except Exception as error:
                expected = isinstance(error, WorkbenchError)
                log.error("%s failed: %s", run.name, error, exc_info=not expected)
                failures[run.name] = str(error) if expected else f"{error!r}. See {self.plan.folder.log}."
                self.tell(f"{run.name} failed: {failures[run.name]}")
        return failures

    def _run_cell(self, cell: Cell, run: RunFolder) -> None:
        """A run is created only when its turn comes, since checking a model loads it."""
        with ChatModels() as chats:
            self._await_models(cell, chats)
            values = flatten(cell.settings.model_dump())
            if not run.journal.exists():
                self._create(cell, run, {key: values[key] for key in (*_FILES, "until_clear")}, chats)
            enrol(self.plan.taking_turns_with(cell))
            with self.watching(run):
                execute(run, chats, {key: values[key] for key in (*OPERATIONAL, "strategy")})

    def _create(self, cell: Cell, run: RunFolder, own: dict[str, Any], chats: ChatModels) -> None:
        if source := cell.source or self.plan.lender(cell):
            changes = cell.marks if cell.source else cell.recall_apart_from(source)
            create_reexam(run.workspace.existing_run(self.plan.names[source]), run.name, own | changes, chats)
        else:
            create_runs(run.workspace, {run.name: cell.settings}, chats)

    def _await_models(self, cell: Cell, chats: ChatModels) -> None:
        """A server that restarts between two runs would otherwise fail all the rest within a second."""
        options = cell.settings.chat
        for spec in cell.requirements.chat_models:
            deadline, waited = time.monotonic() + 60 * options.outage_minutes, False
            while True:
                try:
                    chats.identify(spec, options)
                    break
                except WorkbenchError as error:
                    if spec in (*self.missing, *self._lost) or time.monotonic() >= deadline:
                        self._lost.add(spec)
                        raise
                    if not waited:
                        self.tell(f"Waiting up to {options.outage_minutes:g} min for {spec}. {error.cause}")
                    waited = True
                    time.sleep(min(_LONGEST_PAUSE, max(options.retry_seconds, 0.05)))
