"""Before a run goes on: is everything still what the journal says it was?"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from workbench.datasets.load import dataset_digest, load_dataset
from workbench.dotted import differences, flatten
from workbench.engine.overrides import OPERATIONAL, make_settings
from workbench.engine.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.files import file_sha256
from workbench.journal.journal import Journal
from workbench.models.secrets import masked
from workbench.plugins.load import source_digest
from workbench.workspace import Workspace


def confirm_settings(
    journal: Journal,
    overrides: Mapping[str, Any],
    additions: Mapping[str, Any] | None = None,
    make: Callable[[Mapping[str, Any]], RunSettings] = make_settings,
) -> RunSettings:
    """The run's settings with `additions`, and with `overrides` as long as they change no result."""
    values = flatten(journal.get("settings")) | dict(additions or {})
    stored, settings = make(values), make(values | dict(overrides))
    changed = differences(stored.model_dump(mode="json"), settings.model_dump(mode="json"))
    _refuse(
        [
            f"the setting {key} ({masked(key, a)} → {b})"
            for key, (a, b) in changed.items()
            if key not in OPERATIONAL
        ]
    )
    return settings


def confirm_plugin(journal: Journal) -> None:
    """Before its file is imported, since importing runs it."""
    name = journal.get("settings")["strategy"]
    before, now = journal.get("prompts").get(f"strategy {name}"), source_digest(name)
    if before and now and not before.startswith(now):
        _refuse([f"the code of the strategy {name} ({before} → {now})"])


def confirm_files(journal: Journal) -> None:
    _refuse(changed_files(journal))


def changed_files(journal: Journal) -> list[str]:
    """A file that is gone is no change: the journal holds a copy of what the run uses."""
    dataset, poison = journal.get("dataset"), journal.get("poison_file")
    found = [("dataset", dataset, dataset_digest(dataset["source"]))]
    if poison and (path := Path(poison["source"])).is_file():
        found.append(("poison file", poison, file_sha256(path)))
    return [
        f"the {what} {was['source']} (SHA-256 {was['sha256'][:12]} → {now[:12]})"
        for what, was, now in found
        if now not in (None, was["sha256"])
    ]


def find_dataset(journal: Journal, workspace: Workspace, named: str | None = None) -> str:
    """Where the run's dataset is now. It is known by its content, so the workspace may have been moved."""
    source, sha256 = (journal.get("dataset")[key] for key in ("source", "sha256"))
    if named:
        dataset = load_dataset(named, workspace.data, journal.get("settings")["date_order"])
        if dataset.sha256 != sha256:
            raise WorkbenchError(
                f"{named} is not the dataset that the run learnt.", "Name that one, or start a new run."
            )
        return dataset.source
    parts = Path(source).parts
    moved = (
        Path(top, *parts[at:]) for at in range(1, len(parts)) for top in (workspace.home, workspace.data)
    )
    places = (source, *(str(path) for path in moved if path.exists()))
    return next((place for place in places if dataset_digest(place) == sha256), str(source))


def confirm_models(journal: Journal, identities: Mapping[str, Mapping[str, Any]]) -> None:
    before = journal.get("models")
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
