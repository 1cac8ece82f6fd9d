"""`workbench data`: see what a dataset holds, convert it, and download the public ones."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from workbench.cli.options import given
from workbench.cli.output import AsJson, Home, err, out, print_json, say, table, warn
from workbench.cli.reading import DATASET_HELP, Order, OrderAssignments, read_dataset
from workbench.datasets import convert as converting
from workbench.datasets.catalogue import CATALOGUE
from workbench.datasets.load import dataset_digest
from workbench.datasets.summary import summarise
from workbench.errors import WorkbenchError
from workbench.text import counted, plain
from workbench.workspace import Workspace

_WARNINGS_SHOWN = 20
_CONVERSATIONS_SHOWN = 50
_SPEAKERS_SHOWN = 12

_Source = Annotated[str, typer.Argument(metavar="DATASET", help=DATASET_HELP)]

app = typer.Typer(help="Inspect, convert and download datasets.", no_args_is_help=True)


@app.command()
def inspect(
    dataset: _Source,
    date_order: Order = None,
    assignments: OrderAssignments = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Count what a dataset holds, and list its faults."""
    summary = summarise(read_dataset(dataset, home, date_order, given({}, assignments)))
    if as_json:
        print_json(summary)
    else:
        _show(summary)


@app.command()
def convert(
    source: _Source,
    target: Annotated[Path, typer.Argument(metavar="OUT", help="A new .json file, or a new folder for CSV.")],
    date_order: Order = None,
    assignments: OrderAssignments = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Save a dataset in the native format. Nothing is overwritten."""
    dataset = read_dataset(source, home, date_order, given({}, assignments))
    warnings = [*converting.convert(dataset, target), *dataset.warnings]
    summary = summarise(dataset) | {"path": target.resolve(), "warnings": warnings}
    if as_json:
        print_json(summary)
    else:
        say(f"Saved {target}: {_counts(summary)}.")
        _show_warnings(warnings)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of: {', '.join(CATALOGUE)}.")],
    mirror: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="URL_OR_FILE", help="Take this copy: the file, or the folder of the files."
        ),
    ] = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Download a public dataset into data/, and check its SHA-256 if one is known."""
    from workbench.datasets import fetch as fetching  # httpx is slow to import

    if name not in CATALOGUE:
        raise WorkbenchError(
            f"There is no dataset called {name!r} to fetch.", f"Choose one of: {', '.join(CATALOGUE)}."
        )
    dataset, data_dir = CATALOGUE[name], Workspace.locate(home).data
    say(dataset.credit, console=err)
    hashes = fetching.fetched_hashes(dataset, data_dir)
    needed = hashes is None
    if hashes is None:
        with Progress(BarColumn(), DownloadColumn(), TimeRemainingColumn(), console=err) as progress:
            size = sum(file.size or 0 for file in dataset.files) or None
            advance = partial(progress.advance, progress.add_task(name, total=size))
            hashes, displaced = fetching.fetch(dataset, data_dir, mirror, advance)
        for aside in displaced:
            warn(f"A different file was in its place, and is now {aside}.")
    path = dataset.path(data_dir)
    if not dataset.hashes:
        warn(
            f"No published hash is known for {name}, so it is only checked to load. "
            f"{data_dir / name / fetching.RECEIPT} records what was fetched."
        )
    if as_json:
        print_json(
            {
                "name": name,
                "path": path,
                "sha256": dataset_digest(str(path.absolute())),
                "verified": bool(dataset.hashes),
                "files": hashes,
                "credit": dataset.credit,
                "downloaded": needed,
            }
        )
    else:
        note = "SHA-256 checked" if dataset.hashes else counted(len(hashes), "file")
        say(f"{'Saved' if needed else 'Already fetched:'} {path} ({note}).")


def _show(summary: dict[str, Any]) -> None:
    say(f"{summary['source']} ({summary['format']} format)", "bold")
    if summary["credit"]:
        say(summary["credit"])
    say(_counts(summary))
    _show_conversations(summary["by_conversation"])
    if summary["categories"]:
        _show_categories(summary["categories"], summary["category_ids"])
    _show_warnings(summary["warnings"])


def _counts(summary: dict[str, Any]) -> str:
    nouns = ("conversation", "turn", "fact", "question")
    return ", ".join(counted(summary[f"{noun}s"], noun) for noun in nouns)


def _show_warnings(warnings: list[str]) -> None:
    if warnings:
        err.print()
        for warning in warnings[:_WARNINGS_SHOWN]:
            warn(warning)
        if len(warnings) > _WARNINGS_SHOWN:
            say(f"{counted(len(warnings), 'warning')} in all; --json lists them.", "yellow", err)


def _show_conversations(rows: list[dict[str, Any]]) -> None:
    counts = ("sessions", "turns", "facts", "questions")
    result = table("Conversation", "Speakers", *map(str.capitalize, counts), numeric=range(2, 6))
    for row in rows[:_CONVERSATIONS_SHOWN]:
        names, others = row["speakers"][:_SPEAKERS_SHOWN], row["speakers"][_SPEAKERS_SHOWN:]
        speakers = ", ".join(names) + (f" and {len(others):,} more" if others else "")
        result.add_row(plain(row["id"]), plain(speakers), *(f"{row[key]:,}" for key in counts))
    out.print("", result)
    if len(rows) > _CONVERSATIONS_SHOWN:
        say(f"{counted(len(rows), 'conversation')} in all; --json lists them.")


def _show_categories(categories: dict[str, int], ids: dict[str, int]) -> None:
    headers = ("Id", "Category") if ids else ("Category",)
    result = table(*headers, "Questions", numeric=range(len(headers), len(headers) + 1))
    for name, count in categories.items():
        labels = (ids[name], name) if ids else (name,)
        result.add_row(*map(plain, labels), f"{count:,}")
    out.print("", result)
