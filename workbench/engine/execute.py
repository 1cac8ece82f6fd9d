"""Carrying a run as far as it will go. Starting and resuming are the same thing."""

from collections.abc import Mapping
from typing import Any

from workbench.engine.examine import examine
from workbench.engine.grade import grade
from workbench.engine.learn import learn
from workbench.engine.models import ChatModels
from workbench.engine.needs import recorded_needs
from workbench.engine.outages import GaveUp
from workbench.engine.preflight import confirm_dataset, confirm_settings
from workbench.engine.sitting import sitting, taking_over
from workbench.journal.status import Status
from workbench.workspace import RunFolder


def execute(folder: RunFolder, chats: ChatModels, overrides: Mapping[str, Any] | None = None) -> Status:
    with taking_over(folder) as journal:
        settings = confirm_settings(journal, overrides or {})
        if journal.get("status") != Status.COMPLETE:
            confirm_dataset(journal)
            with sitting(folder, journal, settings, chats, recorded_needs(journal, settings)) as run:
                try:
                    examine(run, list(run.stores()) if journal.get("reexam_of") else learn(run))
                except GaveUp as reason:
                    run.problems.insert(0, str(reason))
                grade(run, settings.graders)
        return Status(journal.get("status"))
