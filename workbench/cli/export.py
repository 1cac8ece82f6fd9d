"""`export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from workbench.analysis.summary import Summary, summarise_each
from workbench.cli.output import AsJson, Home, err, out, print_json, say, table, warn
from workbench.cli.tables import print_tables
from workbench.errors import WorkbenchError
from workbench.text import counted, plain
from workbench.workspace import RunFolder, Workspace


def export(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="RUN", help="The runs to export. Default: all.")
    ] = None,
    duckdb: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A DuckDB file. Default: results/workbench.duckdb.")
    ] = None,
    parquet: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A Parquet file for each table.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="DIR", help="A CSV file for each table.")] = None,
    jsonl: Annotated[Path | None, typer.Option(metavar="DIR", help="A JSONL file for each table.")] = None,
    groupmembench: Annotated[
        Path | None, typer.Option(metavar="DIR", help="GroupMemBench's result files and accuracy table.")
    ] = None,
    longmemeval: Annotated[
        Path | None, typer.Option(metavar="DIR", help="LongMemEval's predictions file and its figures.")
    ] = None,
    mem0: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The Mem0 and Memobase harness's results and scores.")
    ] = None,
    grader: Annotated[
        str | None, typer.Option(help="Whose verdicts a benchmark's files hold. Default: the run's first.")
    ] = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Export runs as tables, or as a benchmark's own files. A run's earlier export is replaced."""
    workspace = Workspace.locate(home)
    harnesses = {"groupmembench": groupmembench, "longmemeval": longmemeval, "mem0": mem0}
    options = {"duckdb": duckdb, "parquet": parquet, "csv": csv, "jsonl": jsonl} | harnesses
    targets = [(path, format) for format, path in options.items() if path]
    if len(targets) > 1:
        flags = " and ".join(f"--{format}" for _, format in targets)
        raise WorkbenchError(f"{flags} can't be used together.", "Export once for each format.")
    path, format = targets[0] if targets else (workspace.results / "workbench.duckdb", "duckdb")
    folders = [workspace.existing_run(name) for name in names] if names else workspace.all_runs()
    summaries, damaged = summarise_each(folders)
    for name, error in damaged.items():
        if names:
            raise error
        warn(f"{name} is left out. {error}")
    if not summaries:
        raise WorkbenchError(f"There are no runs in {workspace.runs} to export.", "Try `workbench demo`.")
    if format in harnesses:
        _as_harness(list(summaries), path, format, grader, named=bool(names), as_json=as_json)
    elif grader:
        raise WorkbenchError("Tables hold every grader's verdicts.", "Leave out --grader.")
    else:
        _as_tables(summaries, path, format, as_json=as_json)
    if damaged:
        raise typer.Exit(1)


def _as_harness(
    folders: list[RunFolder], path: Path, format: str, grader: str | None, *, named: bool, as_json: bool
) -> None:
    from workbench.export.harnesses.harness import narrowed
    from workbench.export.harnesses.write import suits, write_results

    if not named and not (folders := [folder for folder in folders if suits(format, folder)]):
        raise WorkbenchError(
            f"No run has questions for --{format}.", "`workbench list` shows their datasets."
        )
    result = write_results(folders, path, format, grader)
    for warning in result.warnings:
        warn(warning)
    if as_json:
        print_json(asdict(result))
        return
    say(
        f"Wrote {counted(len(result.files), 'file')} for {counted(len(result.runs), 'run')} to {result.path}."
    )
    print_tables([narrowed(result.table)])


def _as_tables(summaries: dict[RunFolder, Summary], path: Path, format: str, *, as_json: bool) -> None:
    from workbench.export.write import export_runs

    with err.status("Exporting") as status:
        result = export_runs(summaries, path, format, lambda name: status.update(plain(f"Exporting {name}")))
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
