"""`run`, `resume` and `stop`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from workbench.analysis.summary import summarise
from workbench.cli.output import AsJson, Home, err, print_json, say
from workbench.cli.progress import showing_progress
from workbench.cli.summary import print_side_by_side, print_summary
from workbench.engine.create import create_runs, name_runs
from workbench.engine.execute import execute
from workbench.engine.models import ChatModels
from workbench.engine.overrides import make_settings, parse_assignments
from workbench.engine.process import stop_run
from workbench.engine.settings import STRATEGY_NAMES, RunSettings
from workbench.journal.status import Status
from workbench.learning.registry import FEEDS
from workbench.models.registry import DEFAULT_MODEL
from workbench.workspace import RunFolder, Workspace

RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's name, as `workbench list` shows it.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Any setting; `workbench settings` lists them. Repeatable."
    ),
]


def run(
    dataset: Annotated[str, typer.Argument(help="`sample`, `locomo`, or the path of a dataset.")],
    strategy: Annotated[
        list[str], typer.Option("--strategy", "-s", help=f"{', '.join(STRATEGY_NAMES)}. Repeatable.")
    ],
    feed: Annotated[
        str | None, typer.Option(help=f"{', '.join(FEEDS)}. Default: the strategy's own.")
    ] = None,
    model: Annotated[str | None, typer.Option(help=f"For every chat role. Default: {DEFAULT_MODEL}.")] = None,
    grader: Annotated[
        list[str] | None, typer.Option(help="A model or `rules`. Repeatable. Default: --model and `rules`.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The run's name; NAME-STRATEGY if there are several.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Seeds sampling and the choice of questions.")] = None,
    conversations: Annotated[
        str | None, typer.Option(metavar="A,B", help="Only these conversations.")
    ] = None,
    max_turns: Annotated[int | None, typer.Option(help="Learn this many turns of each conversation.")] = None,
    max_questions: Annotated[
        int | None, typer.Option(help="Ask this many of each conversation, spread over categories.")
    ] = None,
    learn_only: Annotated[bool, typer.Option("--learn-only", help="Stop before the exam.")] = False,
    assignments: Assignments = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Learn a dataset, sit its exam and grade the answers."""
    flags = {
        "dataset": dataset,
        "feed": feed,
        "model": model,
        "graders": grader,
        "seed": seed,
        "conversations": conversations,
        "max_turns": max_turns,
        "max_questions": max_questions,
        "learn_only": learn_only,
    }
    values = {key: value for key, value in flags.items() if value is not None}
    values |= parse_assignments(assignments or ())
    runs = [make_settings(values | {"strategy": each}) for each in dict.fromkeys(strategy)]
    workspace = Workspace.locate(home)
    start(workspace, name_runs(workspace, runs, name), as_json)


def resume(
    name: RunName,
    model: Annotated[
        str | None, typer.Option(help="Refused unless it is the model that the run has.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A deadline, the retries or the device. Repeatable."),
    ] = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Continue a run from where it stopped, and retry what failed."""
    folder = Workspace.locate(home).existing_run(name)
    overrides = ({"model": model} if model else {}) | parse_assignments(assignments or ())
    with ChatModels() as chats:
        _carry_out([folder], chats, as_json, overrides)


def stop(name: RunName, home: Home = None) -> None:
    """Interrupt a run that another process is working on."""
    folder = Workspace.locate(home).existing_run(name)
    if stop_run(folder):
        say(f"Stopped. Continue with `workbench resume {folder.name}`.", console=err)
    else:
        say(f"{folder.name} is not running.", console=err)


def start(workspace: Workspace, runs: dict[str, RunSettings], as_json: bool) -> None:
    with ChatModels() as chats:
        say("Checking the dataset and loading the models…", "dim", err)
        _carry_out(create_runs(workspace, runs, chats), chats, as_json)


def _carry_out(
    folders: Sequence[RunFolder], chats: ChatModels, as_json: bool, overrides: Mapping[str, Any] | None = None
) -> None:
    for position, folder in enumerate(folders):
        try:
            with showing_progress(folder):
                execute(folder, chats, overrides)
        except KeyboardInterrupt:
            commands = "; ".join(f"workbench resume {waiting.name}" for waiting in folders[position:])
            say(f"Interrupted. Continue with `{commands}`.", console=err)
            raise typer.Exit(130) from None

    summaries = [summarise(folder) for folder in folders]
    if as_json:
        print_json([each.to_json() for each in summaries] if len(summaries) > 1 else summaries[0].to_json())
    else:
        for summary in summaries:
            print_summary(summary)
        if len(summaries) > 1:
            print_side_by_side(summaries)
    if any(summary.status is not Status.COMPLETE for summary in summaries):
        raise typer.Exit(1)
