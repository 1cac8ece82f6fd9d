"""`compare` and `report`."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.analysis.comparison import compare_runs
from workbench.cli.output import AsJson, Home, err, print_json, say, warn
from workbench.cli.tables import print_tables
from workbench.errors import WorkbenchError
from workbench.report.sections import all_tables
from workbench.workspace import Workspace

RunNames = Annotated[list[str], typer.Argument(metavar="RUN", help="Runs, as `workbench list` names them.")]
OnlyGrader = Annotated[str | None, typer.Option(help="Only this grader's verdicts. Default: every grader's.")]


def compare(
    names: RunNames,
    grader: OnlyGrader = None,
    full: Annotated[
        bool, typer.Option("--full", help="Also each conversation, and the questions that flipped.")
    ] = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Say which run is better, by how much, and how surely."""
    workspace = Workspace.locate(home)
    folders = [workspace.existing_run(name) for name in names]
    if len(folders) < 2:
        raise WorkbenchError(
            "A comparison needs two runs or more.",
            f"Name another, or use `workbench show {folders[0].name}`.",
        )
    comparison = compare_runs(folders, grader)
    if as_json:
        print_json(comparison.to_json())
        return
    say(comparison.conclusion + "\n" * bool(comparison.warnings), "bold")
    for warning in comparison.warnings:
        say(f"Warning: {warning}", "yellow")
    print_tables(table for table in all_tables(comparison) if full or not table.detail)
    if not comparison.differences:
        say("\nThe runs have the same settings, models and prompts.")
    if comparison.pairs and not full:
        say("\n--full adds accuracy by conversation and the questions that flipped.", "dim")


def report(
    names: RunNames,
    out: Annotated[
        Path | None, typer.Option(help="The HTML file, or a folder for it. Default: results/.")
    ] = None,
    grader: OnlyGrader = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Write a comparison as HTML with plots. Its tables are also written as Markdown and LaTeX."""
    from workbench.report.write import write_report  # Jinja is too slow to import for every command

    workspace = Workspace.locate(home)
    comparison = compare_runs([workspace.existing_run(name) for name in names], grader)
    paths = write_report(comparison, out or workspace.results)
    if as_json:
        print_json({"conclusion": comparison.conclusion, "warnings": comparison.warnings, **paths})
        return
    say(comparison.conclusion, "bold", err)
    for warning in comparison.warnings:
        warn(warning)
    for path in paths.values():
        say(str(path))
