"""What all commands share: data goes to stdout, the rest to stderr, and other people's text stays text."""

import json
import sys
from contextlib import AbstractContextManager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from workbench.text import plain

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

Home = Annotated[
    Path | None,
    typer.Option(help="The folder with data/, runs/ and results/. Default: WORKBENCH_HOME, else here."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def say(text: str, style: str = "", console: Console = out) -> None:
    """Print a line that the terminal wraps, so that a command or path in it can be copied whole."""
    console.print(plain(text, style), soft_wrap=True)


def tell(news: str) -> None:
    say(news, "dim", err)


def warn(text: str) -> None:
    say(f"Warning: {text}", "yellow", err)


def table(*headers: str, numeric: range | None = None) -> Table:
    """An empty table. `numeric` holds the positions of the columns to align right."""
    result = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for position, header in enumerate(headers):
        right = numeric is not None and position in numeric
        result.add_column(plain(header), justify="right" if right else "left", overflow="fold")
    return result


def keeping_stdout() -> AbstractContextManager[object]:
    """What a plugin prints inside this block goes to stderr, since it is no part of the result."""
    return redirect_stdout(sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str, allow_nan=False))
