"""Carrying a run as far as it will go. Starting and resuming are the same thing."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from workbench.engine.encoders import Encoders
from workbench.engine.examine import examine
from workbench.engine.grade import grade
from workbench.engine.learn import learn
from workbench.engine.models import ChatModels
from workbench.engine.outages import GaveUp
from workbench.engine.preflight import confirm_unchanged
from workbench.engine.run import Run
from workbench.errors import WorkbenchError
from workbench.journal.journal import write_journal
from workbench.journal.status import Status, owning, set_status
from workbench.text import counted
from workbench.workspace import RunFolder

log = logging.getLogger(__name__)


def execute(folder: RunFolder, chats: ChatModels, overrides: Mapping[str, Any] | None = None) -> Status:
    with owning(folder), write_journal(folder.journal) as journal, _logging_to(folder):
        if journal.get("status") == Status.COMPLETE and not overrides:
            return Status.COMPLETE
        journal.set(pid=os.getpid())
        settings = confirm_unchanged(journal, folder.workspace, chats, overrides or {})
        run = Run(folder, journal, settings, chats, Encoders(settings, folder.workspace))
        with closing(run.encoders), _keeping_status(run):
            try:
                examine(run, learn(run))
            except GaveUp as reason:
                run.problems.insert(0, str(reason))
            for grader in run.settings.graders:
                grade(run, grader)
        return Status(journal.get("status"))


@contextmanager
def _keeping_status(run: Run) -> Iterator[None]:
    journal = run.journal
    try:
        set_status(journal, Status.RUNNING)
        log.info("Started.")
        yield
    except KeyboardInterrupt:
        set_status(journal, Status.STOPPED, "It was interrupted.")
        raise
    except Exception as error:
        log.exception("Stopped by an error.")
        set_status(journal, Status.STOPPED, str(error) if isinstance(error, WorkbenchError) else repr(error))
        raise
    else:
        if run.problems:
            first, *others = run.problems
            more = f" ({counted(len(others), 'more problem')} in {run.folder.log.name})" if others else ""
            set_status(journal, Status.INCOMPLETE, first + more)
        else:
            set_status(journal, Status.COMPLETE)
    finally:
        journal.set(inputs_cut=journal.get("inputs_cut", 0) + run.encoders.inputs_cut)
        log.info("Ended: %s.", journal.get("status"))


@contextmanager
def _logging_to(folder: RunFolder) -> Iterator[None]:
    root = logging.getLogger("workbench")
    with closing(logging.FileHandler(folder.log, encoding="utf-8", errors="replace")) as handler:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        root.setLevel(logging.INFO)
        root.addHandler(handler)
        try:
            yield
        finally:
            root.removeHandler(handler)
