"""`workbench audit leak`."""

from collections import Counter
from contextlib import suppress
from typing import Annotated

import typer

from workbench.audit.leaks import audit_run
from workbench.cli.options import given
from workbench.cli.output import AsJson, Home, out, print_json, say, table
from workbench.cli.reading import DATASET_HELP, Order, OrderAssignments, read_dataset
from workbench.datasets.dataset import Question
from workbench.datasets.load import load_dataset
from workbench.datasets.sheets import load_sheets
from workbench.errors import WorkbenchError
from workbench.exam.leaks.report import LeakReport, Place, audit_dataset
from workbench.journal.journal import read_journal
from workbench.journal.paths import find_dataset
from workbench.text import counted, plain
from workbench.workspace import RunFolder, Workspace

_SHOWN = 10
_UNITS = {
    Place.SHEET: "sheet lines",
    Place.TRANSCRIPT: "transcript turns",
    Place.DIALOGUE: "dialogue messages",
    Place.MEMORY: "memories",
}


def leak(
    dataset: Annotated[str | None, typer.Argument(metavar="DATASET", help=DATASET_HELP)] = None,
    sheets: Annotated[
        str | None, typer.Option(metavar="PATH", help="Check these sheets instead of the dataset's own.")
    ] = None,
    run: Annotated[
        str | None, typer.Option("--run", metavar="RUN", help="Check a run's sheets, dialogue and memories.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help=f"Show every leak, not the first {_SHOWN}.")
    ] = False,
    date_order: Order = None,
    assignments: OrderAssignments = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Find exam questions in the learning material. Exits with 1 if there are any."""
    workspace = Workspace.locate(home)
    if run and not (dataset or sheets or date_order or assignments):
        report = _of_run(workspace.existing_run(run))
    elif dataset and not run:
        whole = read_dataset(dataset, home, date_order, given({}, assignments))
        brought = load_sheets(sheets, whole.conversations).conversations.values() if sheets else None
        report = audit_dataset(list(brought or whole.conversations), whole.questions)
    else:
        raise WorkbenchError(
            "The audit needs either a dataset or a run.",
            "Use `workbench audit leak DATASET [--sheets PATH]` or `workbench audit leak --run RUN`.",
        )
    if as_json:
        print_json(report.to_json())
    else:
        _show(report, None if everything else _SHOWN)
    if report.items:
        raise typer.Exit(1)


def _of_run(folder: RunFolder) -> LeakReport:
    with read_journal(folder.journal) as journal:
        unasked: tuple[Question, ...] = ()
        with suppress(WorkbenchError):  # without its dataset, a run still has the questions that it asked
            order = journal.meta.settings["date_order"]
            dataset = load_dataset(find_dataset(journal, folder.workspace), folder.workspace.data, order)
            unasked = dataset.questions if dataset.sha256 == journal.meta.dataset["sha256"] else ()
        return audit_run(journal, unasked)


def _show(report: LeakReport, limit: int | None) -> None:
    exam, leaky = counted(report.questions, "exam question"), Counter(line.place for line in report.lines)
    if report.items:
        say(f"{report.leaked:,} of {exam} leaked.", "bold red")
    elif report.questions and report.searched:
        say(f"None of {exam} leaked.", "bold green")
    else:
        say(f"There was nothing to check: {exam}, and {sum(report.searched.values()):,} lines.", "yellow")
    for place, count in report.searched.items():
        say(f"In {leaky[place]:,} of {count:,} {_UNITS[place]}")
    if not report.items:
        return
    listing = table("Question", "Found in", "Text")
    for item in report.items[:limit]:
        listing.add_row(
            *map(plain, (item.question_id, f"{item.line.place}: {item.line.where}", item.line.text))
        )
    out.print("", listing)
    if more := len(report.items) - listing.row_count:
        say(f"\n{more:,} more: see them with --all or --json.", "dim")
