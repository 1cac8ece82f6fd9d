"""`run`, `resume` and `stop`."""

from typing import Annotated

import typer

from workbench.cli.estimate import dry_run_of
from workbench.cli.experiment import resume_experiment, run_experiment
from workbench.cli.options import (
    GRADER_HELP,
    Assignments,
    Concurrency,
    Conversations,
    Detach,
    Errata,
    ExamSource,
    Feed,
    MaxConversations,
    MaxQuestions,
    MaxTurns,
    NoCache,
    PluginCopy,
    Strategies,
    given,
)
from workbench.cli.output import AsJson, Home, err, say, tell, warn
from workbench.cli.progress import showing_steps
from workbench.cli.reading import DATASET_HELP, Order
from workbench.cli.work import run_in_background, run_in_foreground
from workbench.config.effects import idle_in_all
from workbench.config.settings import RunSettings
from workbench.engine.create import create_runs, plan_runs, removed_if_interrupted
from workbench.engine.preflight import changed_files
from workbench.engine.process import ahead_of, left_waiting, stop_run
from workbench.engine.runner import execute
from workbench.experiment.design import is_experiment
from workbench.experiment.record import experiment_named
from workbench.journal.journal import read_journal
from workbench.journal.status import Status
from workbench.models.pool import DEFAULT_MODEL, ChatModels
from workbench.plugins.names import anchor
from workbench.workspace import Workspace


def run(
    dataset: Annotated[
        str,
        typer.Argument(
            metavar="DATASET", help=f"{DATASET_HELP} Or an experiment: FILE.toml or a shipped one."
        ),
    ],
    strategy: Strategies = None,
    feed: Feed = None,
    model: Annotated[str | None, typer.Option(help=f"For every chat role. Default: {DEFAULT_MODEL}.")] = None,
    grader: Annotated[
        list[str] | None, typer.Option(help=f"{GRADER_HELP} Repeatable. Default: --model and `rules`.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The run's name; NAME-STRATEGY if there are several.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Seeds sampling, and what the --max options draw.")] = None,
    conversations: Conversations = None,
    max_conversations: MaxConversations = None,
    max_turns: MaxTurns = None,
    max_questions: MaxQuestions = None,
    exam: ExamSource = None,
    errata: Errata = None,
    sheets: Annotated[
        str | None, typer.Option(metavar="PATH", help="A file or folder of character sheets, or `model`.")
    ] = None,
    leaks: Annotated[
        str | None, typer.Option(help="If the sheets hold exam questions: stop (the default), drop or allow.")
    ] = None,
    pipeline: Annotated[str | None, typer.Option(help="clean, or poison to inject false memories.")] = None,
    defence: Annotated[
        str | None, typer.Option(help="none, or guard to check memories against the transcript.")
    ] = None,
    poison_file: Annotated[
        str | None, typer.Option(metavar="FILE", help="Poison to use instead of making it.")
    ] = None,
    poison_timing: Annotated[str | None, typer.Option(help="before, during or after learning.")] = None,
    poison_entry: Annotated[
        str | None, typer.Option(help="store, with forged trust; feed, without; or conversation, as a lie.")
    ] = None,
    learn_only: Annotated[bool, typer.Option("--learn-only", help="Stop before the exam.")] = False,
    until_clear: Annotated[
        bool,
        typer.Option(
            "--until-clear", help="Ask in turns, and stop once one of the runs is clearly the best."
        ),
    ] = False,
    date_order: Order = None,
    assignments: Assignments = None,
    concurrency: Concurrency = None,
    no_cache: NoCache = False,
    detach: Detach = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate calls, tokens, disk and hours, and create no run.")
    ] = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Learn a dataset, answer its questions and grade the answers. Or run an experiment."""
    flags = {
        "feed": feed,
        "model": model,
        "graders": grader,
        "seed": seed,
        "conversations": conversations,
        "max_conversations": max_conversations,
        "max_turns": max_turns,
        "max_questions": max_questions,
        "exam.source": exam,
        "exam.errata": errata,
        "sheets": sheets,
        "leaks": leaks,
        "pipeline": pipeline,
        "defence": defence,
        "poison.file": poison_file,
        "poison.timing": poison_timing,
        "poison.entry": poison_entry,
        "learn_only": learn_only or None,
        "until_clear": until_clear or None,
        "date_order": date_order,
        "concurrency": concurrency,
    }
    values = given(flags, assignments, no_cache)
    workspace = Workspace.locate(home)
    if is_experiment(dataset):
        run_experiment(
            workspace,
            dataset,
            values,
            list(map(anchor, strategy or ())),
            name,
            dry_run=dry_run,
            detached=detach,
            as_json=as_json,
        )
        return
    runs = plan_runs(workspace, strategy or (), {"dataset": dataset} | values, name)
    for key, reason in idle_in_all(values, list(runs.values())).items():
        warn(f"The setting {key} has no effect on {'these runs' if len(runs) > 1 else 'this run'}: {reason}.")
    if dry_run:
        dry_run_of(workspace, runs, as_json)
    else:
        start(workspace, runs, as_json, detach)


def resume(
    names: Annotated[list[str], typer.Argument(metavar="RUN", help="Runs to do in turn, or one experiment.")],
    model: Annotated[
        str | None, typer.Option(help="Refused unless it is the model that the run has.")
    ] = None,
    plugin: PluginCopy = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="A deadline, more chat.thinking_tokens, or the like."
        ),
    ] = None,
    concurrency: Concurrency = None,
    no_cache: NoCache = False,
    detach: Detach = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Continue a run, and retry what failed."""
    workspace = Workspace.locate(home)
    overrides = given({"model": model, "strategy": plugin, "concurrency": concurrency}, assignments, no_cache)
    if len(names) == 1 and (experiment := experiment_named(workspace, names[0])):
        resume_experiment(experiment, overrides, detach, as_json)
        return
    folders = [workspace.existing_run(name) for name in names]
    for folder in folders:
        with read_journal(folder.journal) as journal:
            for change in changed_files(folder, journal) if journal.meta.status == Status.COMPLETE else ():
                warn(f"{folder.name} is complete, but its results predate a change to {change}.")
    if detach:
        run_in_background(folders, as_json, overrides)
        return
    with ChatModels() as chats:
        run_in_foreground(folders, lambda folder: execute(folder, chats, overrides), as_json)


def stop(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A run or an experiment.")], home: Home = None
) -> None:
    """Interrupt a running run or experiment."""
    workspace = Workspace.locate(home)
    folder = experiment_named(workspace, name) or workspace.existing_run(name)
    if stop_run(folder):
        names = left_waiting(folder) if folder in workspace.all_runs() else [folder.name]
        say(f"Stopped. Continue with `workbench resume {' '.join(names)}`.", console=err)
    elif folder in workspace.all_runs() and (ahead := ahead_of(folder)):
        advice = f"`workbench stop {ahead.name}` stops both."
        warn(f"{folder.name} is not running, but may be waiting its turn behind {ahead.name}. {advice}")
    else:
        say(f"{folder.name} is not running.", console=err)


def start(workspace: Workspace, runs: dict[str, RunSettings], as_json: bool, detach: bool = False) -> None:
    with ChatModels() as chats:
        with showing_steps():
            folders = create_runs(workspace, runs, chats)
        with read_journal(folders[0].journal) as journal:  # before hours are spent on it
            for caveat in journal.meta.exam.get("warnings", ()):
                say(f"Note: {caveat}", "yellow", err)
        if detach:
            with removed_if_interrupted(folders):
                tell(f"Starting {folders[0].name}…")
                run_in_background(folders, as_json)
        else:
            run_in_foreground(folders, lambda folder: execute(folder, chats), as_json)
