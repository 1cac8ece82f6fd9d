"""`settings`."""

import json
from collections.abc import Iterable, Iterator
from typing import Annotated

import typer
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from workbench.cli.output import AsJson, out, print_json, table
from workbench.config.dotted import PLUGIN, all_settings
from workbench.config.effects import is_idle
from workbench.config.overrides import make_settings
from workbench.config.settings import RunSettings
from workbench.plugins.load import strategy_named
from workbench.plugins.names import BUILT_IN, anchor
from workbench.text import plain


def settings(
    strategy: Annotated[
        str | None, typer.Option("--strategy", "-s", help="Only those of this strategy. It loads a plugin.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List what --set can change, with the defaults."""
    optional = ((key, field) for key, field in all_settings(RunSettings) if not field.is_required())
    print_settings(_own(strategy) if strategy else optional, as_json)


def print_settings(fields: Iterable[tuple[str, FieldInfo]], as_json: bool) -> None:
    entries = {
        key: {"default": default_of(field), "description": field.description or ""} for key, field in fields
    }
    if as_json:
        print_json(entries)
        return
    listing = table("Setting", "Default", "Meaning")
    listing.columns[0].no_wrap, listing.columns[1].max_width = True, 20
    for key, entry in entries.items():
        default = "" if entry["default"] in (None, [], {}) else json.dumps(entry["default"]).strip('"')
        listing.add_row(plain(key), plain(default), plain(entry["description"]))
    out.print(listing)


def _own(strategy: str) -> Iterator[tuple[str, FieldInfo]]:
    if strategy not in BUILT_IN:
        return all_settings(strategy_named(anchor(strategy)).Options, PLUGIN)
    run = make_settings({"dataset": "", "strategy": strategy})
    groups = ("retrieval.", f"{run.options_group}.")
    return (
        (key, field)
        for key, field in all_settings(RunSettings)
        if key.startswith(groups) and not is_idle(key, run)
    )


def default_of(field: FieldInfo) -> object:
    return None if field.is_required() else to_jsonable_python(field.get_default(call_default_factory=True))
