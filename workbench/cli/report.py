"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.analysis.comparison import compare_runs
from workbench.cli.compare import OnlyGrader, RunNames
from workbench.cli.output import AsJson, Home, err, print_json, say, warn
from workbench.workspace import Workspace


def report(
    names: RunNames,
    out: Annotated[
        Path | None, typer.Option(help="The HTML file, or a folder for it. Default: results/.")
    ] = None,
    grader: OnlyGrader = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Write one HTML page with plots, and its tables as Markdown and LaTeX."""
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
