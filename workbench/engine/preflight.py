"""Before a run starts or resumes: is everything still what the journal says it was?"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.datasets.load import SAMPLE, load_dataset
from workbench.engine.models import ChatModels, identify
from workbench.engine.overrides import OPERATIONAL, differences, flatten, make_settings
from workbench.engine.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.exam.graders import grader_named
from workbench.files import file_sha256
from workbench.journal.journal import Journal
from workbench.prompts import fingerprint
from workbench.workspace import Workspace


def prompt_versions(settings: RunSettings, *, writes_sheets: bool) -> dict[str, str]:
    """A fingerprint of each prompt and each grader that the run uses."""
    templates = ["sheet"] if writes_sheets else []
    templates += settings.feed_class.prompts if settings.strategy_class.learns else []
    versions = {template: fingerprint(template) for template in templates}
    if not settings.learn_only:
        versions["reader"] = fingerprint("reader")
        versions |= {f"grader {name}": grader_named(name).version for name in settings.graders}
    return versions


def confirm_unchanged(
    journal: Journal, workspace: Workspace, chats: ChatModels, overrides: Mapping[str, Any]
) -> RunSettings:
    """The run's settings, or an error that lists what has changed."""
    stored = make_settings(journal.get("settings"))
    settings = make_settings(flatten(journal.get("settings")) | dict(overrides))
    writes_sheets = bool(journal.get("model_sheets"))
    changed = differences(stored.model_dump(mode="json"), settings.model_dump(mode="json"))
    changes = [f"the setting {key} ({a} → {b})" for key, (a, b) in changed.items() if key not in OPERATIONAL]

    dataset = journal.get("dataset")
    if (now := _dataset_hash(dataset["source"])) not in (None, dataset["sha256"]):
        changes.append(
            f"the dataset {dataset['source']} (SHA-256 {dataset['sha256'][:12]} → {str(now)[:12]})"
        )
    recorded = journal.get("prompts")
    for name, version in prompt_versions(stored, writes_sheets=writes_sheets).items():
        if recorded.get(name) != version:
            changes.append(f"the prompt or rules of the {name} ({recorded.get(name)} → {version})")
    _refuse(changes)  # before any model is loaded, which is slow

    before = journal.get("models")
    for name, identity in identify(
        settings, workspace, chats, settings.chat_models(writes_sheets=writes_sheets)
    ).items():
        if (was := before[name]["digest"]) != identity["digest"]:
            changes.append(f"the digest of the model {name} ({was} → {identity['digest']})")
    _refuse(changes)
    return settings


def _dataset_hash(source: str) -> str | None:
    """None if the file is gone, which is no obstacle: the journal holds a copy of what the run uses."""
    if source == SAMPLE:
        return load_dataset(SAMPLE, Path()).sha256
    return file_sha256(Path(source)) if Path(source).is_file() else None


def _refuse(changes: list[str]) -> None:
    if changes:
        raise WorkbenchError(
            f"The run can't go on, because this has changed: {'; '.join(changes)}.",
            "Undo the change, or start a new run: one run never mixes two set-ups.",
        )
