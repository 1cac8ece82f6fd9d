"""Checks before a resume, that settings, files and models are still those in the journal."""

from collections.abc import Callable, Mapping
from typing import Any

from workbench.config.dotted import differences, flatten
from workbench.config.overrides import OPERATIONAL, make_settings
from workbench.config.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.journal.journal import Journal
from workbench.journal.paths import digest_of, moved
from workbench.models.options import ROOM_TO_THINK
from workbench.models.secrets import masked
from workbench.workspace import RunFolder


def confirm_settings(
    journal: Journal,
    overrides: Mapping[str, Any],
    additions: Mapping[str, Any] | None = None,
    make: Callable[[Mapping[str, Any]], RunSettings] = make_settings,
) -> RunSettings:
    """The run's settings with `additions`, and with `overrides` as long as they change no stored result."""
    values = flatten(journal.meta.settings) | dict(additions or {})
    stored, settings = make(values), make(values | dict(overrides))
    changed = differences(stored.model_dump(mode="json"), settings.model_dump(mode="json"))
    _refuse(
        [
            f"the setting {key} ({masked(key, a)} → {b})"
            for key, (a, b) in changed.items()
            if key not in OPERATIONAL and not (key == ROOM_TO_THINK and b > a)
        ]
    )
    return settings


def confirm_files(folder: RunFolder, journal: Journal) -> None:
    _refuse(changed_files(folder, journal))


def changed_files(folder: RunFolder, journal: Journal) -> list[str]:
    """A file that is gone is no change: the journal holds a copy of what the run uses.

    In a workspace that was moved or copied, the file that counts is its own.
    """
    changes = []
    for what, key, was in (
        ("dataset", "dataset", journal.meta.dataset),
        ("poison file", "poison.file", None if journal.meta.reexam_of else journal.meta.poison_file),
    ):
        if not was:
            continue
        path = moved(was["source"], folder)
        if (now := digest_of(key, path)) and now != was["sha256"]:
            changes.append(f"the {what} {path} (SHA-256 {was['sha256'][:12]} → {now[:12]})")
    return changes


def confirm_models(journal: Journal, identities: Mapping[str, Mapping[str, Any]]) -> None:
    before = journal.meta.models
    _refuse(
        [
            f"the digest of the model {name} ({before[name]['digest']} → {identity['digest']})"
            for name, identity in identities.items()
            if before.get(name, identity)["digest"] != identity["digest"]
        ]
    )


def _refuse(changes: list[str]) -> None:
    if changes:
        raise WorkbenchError(
            f"The run can't go on, because this has changed: {'; '.join(changes)}.",
            "Undo the change, or start a new run: one run never mixes two set-ups.",
        )
