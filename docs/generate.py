"""Write commands.md and settings.md from the code. Run it with `make docs`."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from typer.main import get_command

from workbench.cli.app import GROUPS, app
from workbench.cli.settings import default_of
from workbench.config.dotted import all_settings
from workbench.config.settings import RunSettings
from workbench.training.settings import TrainingSettings

NOTICE = "<!-- Generated from the code by `make docs`. Don't edit. -->"


def pages() -> dict[str, str]:
    blocks = {"commands.md": _commands(), "settings.md": _settings()}
    return {name: "\n\n".join([NOTICE, *parts]) + "\n" for name, parts in blocks.items()}


def _commands() -> Iterator[str]:
    yield "# Commands"
    yield "`workbench COMMAND --help` prints the same. [Runs](runs.md) lists the exit statuses."
    root: Any = get_command(app)
    context = root.context_class(root, info_name="workbench")
    yield from _usage(root, context)
    for title, names in GROUPS.items():
        yield f"## {title}"
        for name in names:
            yield from _command(root.get_command(context, name), context)


def _command(command: Any, parent: Any) -> Iterator[str]:
    context = command.context_class(command, info_name=command.name, parent=parent)
    yield f"### {context.command_path.removeprefix('workbench ')}"
    yield from _usage(command, context)
    for subcommand in getattr(command, "commands", {}).values():
        yield from _command(subcommand, context)


def _usage(command: Any, context: Any) -> Iterator[str]:
    yield f"    {' '.join([context.command_path, *command.collect_usage_pieces(context)])}"
    yield command.help
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    if rows := [(f"`{name}`", meaning) for name, meaning in records]:
        yield _table(("Parameter", "Meaning"), rows)


def _settings() -> Iterator[str]:
    yield "# Settings"
    yield (
        "Change one with `--set KEY=VALUE`, in an [experiment](experiments.md), or from [Python](api.md). "
        "`null` unsets it. `workbench settings` prints this list, and `-s STRATEGY` a plugin's own."
    )
    for group, rows in groupby(sorted(_rows(RunSettings), key=_group), _group):
        yield f"## {group or 'General'}"
        yield _table(("Setting", "Default", "Meaning"), rows)
    yield "## Training"
    yield "These are for [`workbench writer train`](training.md)."
    yield _table(("Setting", "Default", "Meaning"), _rows(TrainingSettings))


def _rows(settings: type[BaseModel]) -> Iterator[tuple[str, ...]]:
    for key, field in all_settings(settings):
        default = default_of(field)
        shown = "" if default in (None, [], {}) else "`" + json.dumps(default).strip('"') + "`"
        yield f"`{key}`", "required" if field.is_required() else shown, field.description or ""


def _group(row: tuple[str, ...]) -> str:
    return row[0].strip("`").partition(".")[0] if "." in row[0] else ""


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells))


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text)
