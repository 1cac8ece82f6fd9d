"""`experiments`, and what `run` and `resume` do with an experiment."""

import sys
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from workbench.analysis.summary import summarise_each
from workbench.cli.estimate import dry_run_of_experiment
from workbench.cli.output import AsJson, Home, err, keeping_stdout, out, print_json, say, table, tell, warn
from workbench.cli.progress import showing_progress
from workbench.cli.tables import print_tables
from workbench.engine.process import detach
from workbench.errors import WorkbenchError
from workbench.experiment.design import SHIPPED, ValidationErrors, read_design
from workbench.experiment.plan import Plan, as_flags, plan_again, plan_experiment
from workbench.experiment.record import ExperimentFolder, all_experiments, read_record
from workbench.experiment.results import Results, conclude_experiment
from workbench.experiment.runner import (
    ExperimentRunner,
    locked_experiment,
    missing_models,
    save_plan,
)
from workbench.journal.status import Status, is_locked
from workbench.text import counted, plain
from workbench.workspace import RunFolder, Workspace


def experiments(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="A shipped experiment to print, as a file to copy.")
    ] = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """List the experiments, or print a shipped one."""
    workspace = Workspace.locate(home)
    if name is not None:
        if name not in SHIPPED:
            raise WorkbenchError(
                f"No shipped experiment is called {name!r}.", f"Choose from {', '.join(SHIPPED)}."
            )
        text = SHIPPED[name].read_text(encoding="utf-8")
        print_json({"name": name, "text": text}) if as_json else sys.stdout.write(text)
        return
    shipped = [
        {"name": each, "description": read_design(each, workspace.data, ValidationErrors(each)).description}
        for each in SHIPPED
    ]
    started = [_status(folder) for folder in all_experiments(workspace).values()]
    if as_json:
        print_json({"shipped": shipped, "started": started})
        return
    for rows in filter(None, (shipped, started)):
        drawn = table("Shipped" if rows is shipped else "Started here", *map(str.title, list(rows[0])[1:]))
        for row in rows:
            drawn.add_row(*map(plain, row.values()))
        out.print(drawn, "")
    say(
        "Start one with `workbench run NAME`; copy one with `workbench experiments NAME > mine.toml`.",
        "dim",
        err,
    )


def run_experiment(
    workspace: Workspace,
    source: str,
    values: Mapping[str, Any],
    strategies: Sequence[str],
    name: str | None,
    *,
    dry_run: bool,
    detached: bool,
    as_json: bool,
) -> None:
    plan = plan_experiment(workspace, source, as_flags(workspace, values, strategies), name)
    if dry_run:
        dry_run_of_experiment(plan, as_json)
    else:
        _run_plan(plan, detached, as_json)


def resume_experiment(
    folder: ExperimentFolder, values: Mapping[str, Any], detached: bool, as_json: bool
) -> None:
    _run_plan(plan_again(folder, as_flags(folder.workspace, values)), detached, as_json)


def _run_plan(plan: Plan, detached: bool, as_json: bool) -> None:
    name = plan.folder.name
    say(f"The experiment {name} has {counted(len(plan.names), 'run')}.", "bold", err)
    for note in plan.notes:
        say(note, console=err)
    missing = missing_models(plan)
    for error in missing.values():
        warn(f"{error} The runs that don't need it go ahead.")
    if detached:
        save_plan(plan)
        detach(plan.folder, ["resume", name])
        say(f"Started. Follow with `workbench list`; end with `workbench stop {name}`.", console=err)
        if as_json:
            print_json(
                {"name": name, "status": "running", "runs": [{"name": n} for n in plan.names.values()]}
            )
        return
    try:
        with locked_experiment(plan), keeping_stdout():
            results = conclude_experiment(
                plan, ExperimentRunner(plan, missing, tell, showing_progress).run_all()
            )
    except KeyboardInterrupt:
        say(f"Interrupted. Continue with `workbench resume {name}`.", console=err)
        raise typer.Exit(130) from None
    print_json(results.to_json()) if as_json else _print_results(results)
    if not results.complete:
        say(f"Not complete. `workbench resume {name}` retries what failed.", "yellow", err)
        raise typer.Exit(1)


def _print_results(results: Results) -> None:
    print_tables(results.tables())
    for path, comparison in results.comparisons.items():
        say(f"\n{comparison.conclusion}", "bold")
        say(str(path))
    warnings = [
        *dict.fromkeys(text for comparison in results.comparisons.values() for text in comparison.warnings),
        *(f"{run} is not complete. {why}" for run, why in results.failures.items()),
        *results.problems,
    ]
    for warning in warnings:
        say(f"Warning: {warning}", "yellow")


def _status(folder: ExperimentFolder) -> dict[str, Any]:
    record = read_record(folder)
    assert record
    summaries, _ = summarise_each(RunFolder(folder.workspace.runs / name) for name in record.current)
    done = sum(each.status is Status.COMPLETE for each in summaries.values())
    status = "running" if is_locked(folder) else "complete" if done == len(record.current) else "incomplete"
    return {
        "name": folder.name,
        "status": status,
        "runs": len(record.current),
        "complete": done,
        "file": record.source,
    }
