"""`prompts`."""

import sys
from typing import Annotated

import typer

from workbench.cli.output import AsJson, Home, out, print_json, table
from workbench.engine.versions import stored_templates
from workbench.journal.journal import read_journal
from workbench.prompts.catalogue import DEFAULTS, placeholders, require_known, required
from workbench.text import plain, printable
from workbench.workspace import Workspace


def prompts(
    name: Annotated[str | None, typer.Argument(help="Print this prompt, ready to edit.")] = None,
    run: Annotated[str | None, typer.Option(metavar="RUN", help="Print the text that this run has.")] = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """List the prompts, or print one. --set prompts.NAME=FILE replaces one."""
    templates = DEFAULTS
    if run:
        with read_journal(Workspace.locate(home).existing_run(run).journal) as journal:
            templates = stored_templates(journal)
    if name:
        require_known(name)
        if as_json:
            print_json(_describe(name) | {"text": templates[name]})
        else:  # not through Rich, which would wrap its lines
            sys.stdout.write(printable(templates[name]))
    elif as_json:
        print_json(list(map(_describe, DEFAULTS)))
    else:
        listing = table("Prompt", "Required placeholders", "Optional")
        listing.columns[0].no_wrap = True
        for each in DEFAULTS:
            optional = [field for field in placeholders(each) if field not in required(each)]
            listing.add_row(plain(each), plain(", ".join(required(each))), plain(", ".join(optional)))
        out.print(listing)


def _describe(name: str) -> dict[str, object]:
    return {"name": name, "placeholders": placeholders(name), "required": required(name)}
