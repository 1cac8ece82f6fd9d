"""Carrying a run as far as it will go. Starting and resuming are the same thing."""

from collections.abc import Mapping
from typing import Any

from workbench.engine.examine import examine
from workbench.engine.grade import confirm_graders, grade
from workbench.engine.learn import learn
from workbench.engine.models import ChatModels
from workbench.engine.needs import recorded_needs
from workbench.engine.outages import GaveUp
from workbench.engine.preflight import confirm_dataset, confirm_settings
from workbench.engine.sitting import sitting, taking_over
from workbench.engine.versions import adopt_versions, confirm_versions
from workbench.journal.journal import read_journal
from workbench.journal.status import Status
from workbench.workspace import RunFolder


def execute(folder: RunFolder, chats: ChatModels, overrides: Mapping[str, Any] | None = None) -> Status:
    # Opening it for writing migrates it, and a refused run must stay fit for the release that made it.
    with read_journal(folder.journal) as journal:
        settings = confirm_settings(journal, overrides or {})
        if journal.get("status") != Status.COMPLETE:
            confirm_dataset(journal)
            confirm_versions(folder, journal, settings)
            confirm_graders(folder, journal, settings, settings.graders)
    with taking_over(folder) as journal:
        if journal.get("status") != Status.COMPLETE:
            settings = confirm_settings(journal, overrides or {})  # a regrade may just have added a grader
            adopt_versions(journal, settings)
            with sitting(folder, journal, settings, chats, recorded_needs(journal, settings)) as run:
                try:
                    examine(run, list(run.stores()) if journal.get("reexam_of") else learn(run))
                except GaveUp as reason:
                    run.problems.insert(0, str(reason))
                grade(run, settings.graders)
        return Status(journal.get("status"))
