"""`workbench data`: see what a dataset holds, and download the public ones."""

from collections import Counter
from functools import partial
from typing import Annotated, Any

import typer
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from workbench.cli.output import AsJson, Home, err, out, plain, print_json, say, table, warn
from workbench.datasets.catalogue import CATALOGUE
from workbench.datasets.dataset import Dataset
from workbench.datasets.formats import FORMATS
from workbench.datasets.load import load_dataset
from workbench.errors import WorkbenchError
from workbench.text import counted
from workbench.workspace import Workspace

_WARNINGS_SHOWN = 20

app = typer.Typer(help="Inspect and download datasets.", no_args_is_help=True)


@app.command()
def inspect(
    dataset: Annotated[str, typer.Argument(help="sample, a fetched dataset such as locomo, or a file.")],
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Count what a dataset holds, and list its faults."""
    summary = _summarise(load_dataset(dataset, Workspace.locate(home).data))
    if as_json:
        print_json(summary)
    else:
        _show(summary)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help=f"One of: {', '.join(CATALOGUE)}.")],
    mirror: Annotated[
        str | None,
        typer.Option("--from", metavar="URL_OR_FILE", help="Take this copy. Its hash is checked too."),
    ] = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Download a public dataset into data/, and check its SHA-256."""
    from workbench.datasets import fetch as fetching  # httpx is slow to import

    if name not in CATALOGUE:
        raise WorkbenchError(
            f"There is no dataset called {name!r} to fetch.", f"Choose one of: {', '.join(CATALOGUE)}."
        )
    dataset, data_dir = CATALOGUE[name], Workspace.locate(home).data
    say(dataset.credit, console=err)
    needed = not fetching.is_fetched(dataset, data_dir)
    if needed:
        with Progress(BarColumn(), DownloadColumn(), TimeRemainingColumn(), console=err) as progress:
            advance = partial(progress.advance, progress.add_task(name, total=dataset.size))
            displaced = fetching.fetch(dataset, data_dir, mirror or dataset.url, advance)
        if displaced:
            warn(f"A different file was in its place, and is now {displaced}.")
    path = dataset.path(data_dir)
    if as_json:
        print_json(
            {
                "name": name,
                "path": path,
                "sha256": dataset.sha256,
                "credit": dataset.credit,
                "downloaded": needed,
            }
        )
    else:
        say(f"{'Saved' if needed else 'Already fetched:'} {path} (SHA-256 checked).")


def _summarise(dataset: Dataset) -> dict[str, Any]:
    categories = Counter(question.category for question in dataset.questions)
    exams = Counter(question.conversation for question in dataset.questions)
    ids = FORMATS[dataset.format].category_ids
    return {
        "source": dataset.source,
        "format": dataset.format,
        "sha256": dataset.sha256,
        "credit": dataset.credit,
        "conversations": len(dataset.conversations),
        "turns": sum(len(each.turns) for each in dataset.conversations),
        "facts": sum(len(each.facts) for each in dataset.conversations),
        "questions": len(dataset.questions),
        "categories": {name: categories[name] for name in sorted(categories, key=lambda n: ids.get(n, 0))},
        "category_ids": dict(ids),
        "by_conversation": [
            {
                "id": each.id,
                "speakers": each.speakers,
                "start": min((turn.time for turn in each.turns if turn.time), default=None),
                "end": each.end,
                "sessions": len({turn.session for turn in each.turns}),
                "turns": len(each.turns),
                "facts": len(each.facts),
                "questions": exams[each.id],
            }
            for each in dataset.conversations
        ],
        "warnings": dataset.warnings,
    }


def _show(summary: dict[str, Any]) -> None:
    say(f"{summary['source']} ({summary['format']} format)", "bold")
    if summary["credit"]:
        say(summary["credit"])
    say(
        ", ".join(counted(summary[f"{noun}s"], noun) for noun in ("conversation", "turn", "fact", "question"))
    )
    _show_conversations(summary["by_conversation"])
    if summary["categories"]:
        _show_categories(summary["categories"], summary["category_ids"])
    if warnings := summary["warnings"]:
        err.print()
        for warning in warnings[:_WARNINGS_SHOWN]:
            warn(warning)
        if len(warnings) > _WARNINGS_SHOWN:
            say(f"{counted(len(warnings), 'warning')} in all; --json lists them.", "yellow", err)


def _show_conversations(rows: list[dict[str, Any]]) -> None:
    counts = ("sessions", "turns", "facts", "questions")
    result = table("Conversation", "Speakers", *map(str.capitalize, counts), numeric=range(2, 6))
    for row in rows:
        result.add_row(
            plain(row["id"]), plain(", ".join(row["speakers"])), *(f"{row[key]:,}" for key in counts)
        )
    out.print("", result)


def _show_categories(categories: dict[str, int], ids: dict[str, int]) -> None:
    headers = ("Id", "Category") if ids else ("Category",)
    result = table(*headers, "Questions", numeric=range(len(headers), len(headers) + 1))
    for name, count in categories.items():
        labels = (ids[name], name) if ids else (name,)
        result.add_row(*map(plain, labels), f"{count:,}")
    out.print("", result)
