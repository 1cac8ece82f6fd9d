"""`export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.output import AsJson, Home, err, out, plain, print_json, say, table, warn
from workbench.errors import WorkbenchError
from workbench.text import counted
from workbench.workspace import Workspace

app = typer.Typer()


@app.command()
def export(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help="The runs to export. Default: all.")
    ] = None,
    duckdb: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A DuckDB file. Default: results/workbench.duckdb.")
    ] = None,
    parquet: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A Parquet file for each table.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="DIR", help="A CSV file for each table.")] = None,
    jsonl: Annotated[Path | None, typer.Option(metavar="DIR", help="A JSONL file for each table.")] = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Export runs as tables. Exporting a run again replaces its rows and nothing else."""
    from workbench.export.write import export_runs

    workspace = Workspace.locate(home)
    options = {"duckdb": duckdb, "parquet": parquet, "csv": csv, "jsonl": jsonl}
    targets = [(path, format) for format, path in options.items() if path]
    if len(targets) > 1:
        flags = " and ".join(f"--{format}" for _, format in targets)
        raise WorkbenchError(f"{flags} can't be used together.", "Export once for each format.")
    path, format = targets[0] if targets else (workspace.results / "workbench.duckdb", "duckdb")
    folders = [workspace.existing_run(name) for name in names] if names else workspace.all_runs()
    if not folders:
        raise WorkbenchError(f"There are no runs in {workspace.runs} to export.", "Try `workbench demo`.")

    with err.status("Exporting") as status:
        result = export_runs(folders, path, format, lambda name: status.update(plain(f"Exporting {name}")))
    for warning in result.warnings:
        warn(warning)
    if as_json:
        print_json(asdict(result))
        return
    kept = f", beside {counted(len(result.kept), 'run')} exported earlier" if result.kept else ""
    say(f"Exported {counted(len(result.runs), 'run')} to {result.path}{kept}.")
    listing = table("Table", "Rows", numeric=range(1, 2))
    for name, count in result.tables.items():
        listing.add_row(name, f"{count:,}")
    out.print(listing)
