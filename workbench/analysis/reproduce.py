"""The commands that make a run again."""

import json
import shlex
from collections.abc import Mapping
from typing import Any

from workbench.analysis.summary import summarise_each
from workbench.config.dotted import flatten
from workbench.config.overrides import OPERATIONAL, default_settings
from workbench.journal.journal import Journal, read_journal
from workbench.journal.paths import is_path, moved, moved_plugin
from workbench.models.secrets import masked
from workbench.prompts.catalogue import DEFAULTS, PROMPTS
from workbench.workspace import RunFolder

_FLAGS = {"strategy": "-s", "feed": "--feed", "model": "--model"}


def repeat_commands(folder: RunFolder) -> list[str]:
    """They name each setting that isn't today's default. A reexam's begin with its source's."""
    with read_journal(folder.journal) as journal:
        settings, source = _settings(folder, journal), journal.meta.reexam_of
        passes, created = journal.meta.grading_passes, journal.meta.created
        imported, stopped_early = journal.meta.imported, journal.meta.stopped_early
        used, templates = journal.meta.prompts, journal.meta.templates
    name = _again(folder.name)
    older = [key for key in used if templates.get(key) != DEFAULTS.get(key) and PROMPTS + key not in settings]
    notes = [
        f"# These prompts have had other defaults since {folder.name} was made: {', '.join(older)}."
    ] * bool(older)
    notes += (
        f"# If its file has changed, `workbench prompts {own} --run {folder.name}` prints the {own} prompt."
        for own in (key.removeprefix(PROMPTS) for key in settings if key.startswith(PROMPTS))
    )
    notes += [f"# {folder.name} stopped early. This asks its questions and all the rest."] * stopped_early
    if imported:
        start = ["import", *(moved(file["source"], folder) for file in imported["files"])]
        start += [f"--column={role}={column}" for role, column in imported["columns"].items()]
        start += ["--missing-as-wrong"] * imported["missing_are_wrong"]
        start += ["--dataset", settings.pop("dataset")]
        unknown = {key: settings[key] for key in ("strategy", "feed", "model", "embedder", "reranker")}
        commands = [_command(start, name, settings, default_settings(settings["model"]) | unknown)]
    elif source is None:
        implied = default_settings(settings["model"]) | {"model": None}  # which is always named
        commands = [_command(["run", settings.pop("dataset")], name, settings, implied)]
    elif before := _source_settings(origin := RunFolder(folder.path.with_name(source)), created):
        # Prompts are named again, since a file may be edited.
        prompts = [key for key in before if key.startswith(PROMPTS)]
        settings, before = dict.fromkeys(prompts) | settings, before | dict.fromkeys(prompts, "")
        commands = [*repeat_commands(origin), _command(["reexam", _again(source)], name, settings, before)]
    else:
        return [
            f"# This run examines the memories of {source}, which is no longer in the workspace, or damaged."
        ]
    return (
        notes
        + commands
        + [
            shlex.join(["workbench", "regrade", name, "--grader", grader, "--passes", str(count)])
            for grader, count in passes.items()
            if count > 1
        ]
    )


def _again(name: str) -> str:
    return f"{name[:100]}-again"


def _settings(folder: RunFolder, journal: Journal) -> dict[str, Any]:
    """For this run alone, and with the paths of a workspace that has moved."""
    settings = flatten(masked("", journal.meta.settings))
    settings["until_clear"] = False
    paths = {key: moved(value, folder) for key, value in settings.items() if is_path(key, value)}
    return settings | paths | {"strategy": moved_plugin(settings["strategy"], folder)}


def _source_settings(source: RunFolder, reexamined: str) -> dict[str, Any] | None:
    summaries, _ = summarise_each([source])
    if source not in summaries or summaries[source].created >= reexamined:  # a later run took its name
        return None
    with read_journal(source.journal) as journal:
        return _settings(source, journal)


def _command(start: list[str], name: str, settings: Mapping[str, Any], implied: Mapping[str, Any]) -> str:
    words = ["workbench", *start, "--name", name]
    for key, value in settings.items():
        if key in OPERATIONAL or value == implied.get(key):
            continue
        if key == "graders":
            words += [word for grader in value for word in ("--grader", grader)]
        elif key in _FLAGS:
            words += [_FLAGS[key], value]
        else:
            words += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    return shlex.join(words)
