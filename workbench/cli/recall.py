"""`recall`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Annotated, Any

import typer

from workbench.analysis.recall.rankings import Depth, Rankings
from workbench.analysis.recall.results import summarise
from workbench.cli.options import (
    Assignments,
    Conversations,
    ExamSource,
    Feed,
    MaxConversations,
    MaxQuestions,
    MaxTurns,
    Strategies,
    given,
)
from workbench.cli.output import AsJson, Home, err, keeping_stdout, print_json, say
from workbench.cli.progress import showing_count, showing_progress
from workbench.cli.reading import DATASET_HELP, Order
from workbench.cli.tables import print_tables
from workbench.config.overrides import require_taken, settings_for_each, taken
from workbench.config.settings import RunSettings
from workbench.engine.retrieval import Progress, ask, learn, plan_rankings, require_learnt, scratch_run
from workbench.errors import WorkbenchError
from workbench.experiment.design import is_experiment
from workbench.experiment.plan import as_flags
from workbench.experiment.sweep import Sweep, plan_sweep
from workbench.journal.journal import read_journal
from workbench.models.pool import ChatModels
from workbench.plugins.names import anchor
from workbench.report.recall import recall_tables, sweep_tables
from workbench.text import counted
from workbench.workspace import RunFolder, Workspace


def recall(
    dataset: Annotated[
        str | None,
        typer.Argument(
            metavar="DATASET",
            help=f"{DATASET_HELP} Or an experiment, to rank its cells. Not needed with --run.",
        ),
    ] = None,
    strategy: Strategies = None,
    k: Annotated[
        list[int] | None,
        typer.Option("-k", "--k", min=1, help="Source turns to count. Repeatable. Default: 10."),
    ] = None,
    tokens: Annotated[int, typer.Option(min=1, help="Also score the memories that fit in this many.")] = 400,
    run: Annotated[
        list[str] | None,
        typer.Option(help="Score this run's memories, by its own strategy or -s. Repeatable."),
    ] = None,
    exam: ExamSource = None,
    feed: Feed = None,
    model: Annotated[
        str | None, typer.Option(help="For a feed or a strategy that calls a chat model.")
    ] = None,
    conversations: Conversations = None,
    max_conversations: MaxConversations = None,
    max_turns: MaxTurns = None,
    max_questions: MaxQuestions = None,
    date_order: Order = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Compute everything, for true times.")] = False,
    assignments: Assignments = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Score retrieval against a dataset's evidence. It needs no reader."""
    flags = {
        "exam.source": exam,
        "feed": feed,
        "model": model,
        "conversations": conversations,
        "max_conversations": max_conversations,
        "max_turns": max_turns,
        "max_questions": max_questions,
        "date_order": date_order,
    }
    values = given(flags, assignments, no_cache)
    workspace, depth = Workspace.locate(home), Depth(sorted(set(k or [10])), tokens)
    if dataset and is_experiment(dataset) and not run:
        axes = as_flags(workspace, values, list(map(anchor, strategy or ())))
        _sweep(plan_sweep(workspace, dataset, axes), depth, as_json)
        return
    with keeping_stdout():
        if run:
            folders = list(dict.fromkeys(map(workspace.existing_run, run)))
            trials = _of_runs(folders, dataset, _variants(strategy, values) if strategy else [values], depth)
        elif dataset and strategy:
            trials = _of_dataset(workspace, settings_for_each(strategy, {"dataset": dataset} | values), depth)
        elif dataset:
            raise WorkbenchError(
                f"There is nothing to score: {dataset} is no experiment, and no strategy is named.",
                "Add -s for a dataset. An experiment is a .toml file, or a name in `workbench experiments`.",
            )
        else:
            raise WorkbenchError(
                "There is nothing to score.",
                "Name a dataset and a strategy (`workbench recall sample -s raw`), an experiment or --run.",
            )
    results = summarise(trials, depth)
    if as_json:
        _say_caveats(trials)
        print_json([result.to_json() for result in results])
    else:
        print_tables(recall_tables(results))


def _sweep(sweep: Sweep, depth: Depth, as_json: bool) -> None:
    learners = [cell for cell in sweep.learners() if cell.settings.strategy_class.learns]
    merged = f" Left out: {sweep.merged:,} more that would recall the same." * bool(sweep.merged)
    say(
        f"{counted(len(sweep.names), 'cell')}, from {counted(len(learners), 'learning run')}.{merged}",
        "bold",
        err,
    )
    _say_models([cell.settings for cell in sweep.names])
    with keeping_stdout():
        groups = sweep.run(depth, showing_progress, _counting)
    if as_json:
        _say_caveats([result.trial for ranked in groups.values() for result in ranked.results])
        print_json([row | {"group": name} for name, ranked in groups.items() for row in ranked.to_json()])
        return
    for name, ranked in groups.items():
        print_tables(sweep_tables(ranked, f" ({name})" * (len(groups) > 1)))


def _say_caveats(trials: Sequence[Rankings]) -> None:
    for caveat in dict.fromkeys(caveat for trial in trials for caveat in trial.exam.get("warnings", ())):
        say(f"Note: {caveat}", "yellow", err)


def _variants(strategies: Sequence[str], values: Mapping[str, Any]) -> list[dict[str, Any]]:
    require_taken(strategies, values)
    return [taken(name, values) | {"strategy": name} for name in dict.fromkeys(strategies)]


def _say_models(every: Sequence[RunSettings]) -> None:
    if chatty := [each for each in every if each.strategy_class.learns and each.feed_class.roles]:
        say(
            f"{chatty[0].strategy} learns by {chatty[0].feed}, which calls a chat model. "
            "Use --feed facts or --feed transcript to do without one.",
            console=err,
        )
    calling = (
        (each.strategy, each.model_for(each.strategy_roles[0])) for each in every if each.strategy_roles
    )
    for strategy, model in dict.fromkeys(calling):
        say(f"{strategy} calls a chat model: {model}.", console=err)


def _of_dataset(workspace: Workspace, every: Sequence[RunSettings], depth: Depth) -> list[Rankings]:
    _say_models(every)
    with ChatModels() as chats, ExitStack() as scratch:
        say("Checking the dataset and loading the models…", "dim", err)
        folders = [scratch.enter_context(scratch_run(settings, workspace, chats)) for settings in every]
        trials = []
        for folder in folders:
            with showing_progress(folder):
                learn(folder, chats)
            with read_journal(folder.journal) as journal, _counting(folder.name) as progress:
                trials.append(ask(plan_rankings(folder, journal, {}), journal, workspace, depth, progress))
        return trials


def _of_runs(
    folders: Sequence[RunFolder], dataset: str | None, variants: Sequence[Mapping[str, Any]], depth: Depth
) -> list[Rankings]:
    with ExitStack() as stack:
        planned = []
        for folder in folders:
            journal = stack.enter_context(read_journal(folder.journal))
            require_learnt(folder, journal, dataset)
            planned += [(folder, journal, plan_rankings(folder, journal, variant)) for variant in variants]
        for folder, journal, trial in planned:
            trial.run = folder.name
            with _counting(trial.label) as progress:
                ask(trial, journal, folder.workspace, depth, progress)
        return [trial for _, _, trial in planned]


@contextmanager
def _counting(label: str) -> Iterator[Progress]:
    with showing_count() as show:
        show(f"{label}: recalling")
        yield lambda done, total: show(f"{label}: recalling {done:,}/{total:,}")
