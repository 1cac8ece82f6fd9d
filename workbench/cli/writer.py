"""`writer`."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from workbench.cli import writer_output as output
from workbench.cli.options import Detach
from workbench.cli.output import AsJson, Home, err, say, warn
from workbench.cli.settings import print_settings
from workbench.config.dotted import all_settings, parse_assignments
from workbench.models.encoders import DEFAULT_EMBEDDER
from workbench.training import train as training
from workbench.training.collect import Shares
from workbench.training.collect import collect as collect_runs
from workbench.training.compare import ComparisonOptions
from workbench.training.compare import compare as compare_writers
from workbench.training.entry_file import likely_typos, read_entries
from workbench.training.evaluate import Decoding
from workbench.training.folder import Progress, WriterFolder
from workbench.training.generation.conversations import Size, write_generated
from workbench.training.overrides import changed
from workbench.training.process import resume_detached, stop_training, summarise
from workbench.training.rewards.memory import score_memory
from workbench.training.settings import DEFAULT_BASE, TrainingSettings
from workbench.training.trajectories import Split
from workbench.workspace import Workspace

app = typer.Typer(help="Train a small model as speakermem's writer.", no_args_is_help=True)

Folder = Annotated[
    Path, typer.Argument(metavar="FOLDER", help="A training's folder, or its name in writers/.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="`workbench writer settings` lists them. Repeatable."),
]


@app.command()
def collect(
    runs: Annotated[list[str], typer.Argument(metavar="RUN", help="Finished speakermem runs.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A new folder. Default: data/trajectories.")
    ] = None,
    held_out: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of conversations to compare writers on.")
    ] = 0.2,
    development: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of conversations to choose settings on.")
    ] = 0.1,
    keep_out: Annotated[
        str, typer.Option(metavar="A,B", help="Conversations to hold out, not a share.")
    ] = "",
    seed: Annotated[int, typer.Option(help="Seeds the split.")] = 0,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Turn what the runs' writer did into trajectories to train on. They are model-labelled."""
    workspace = Workspace.locate(home)
    folder, teachers = out or workspace.data / "trajectories", list(map(workspace.existing_run, runs))
    named = tuple(filter(None, map(str.strip, keep_out.split(","))))
    splits, warnings = collect_runs(teachers, folder, Shares(held_out, development, named, seed))
    output.print_splits(folder, splits, warnings, as_json)


@app.command()
def generate(
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A new folder. Default: data/generated.")
    ] = None,
    training: Annotated[int, typer.Option(min=1, max=10_000, help="Conversations to train on.")] = 160,
    development: Annotated[
        int, typer.Option(min=0, max=10_000, help="Conversations to choose settings on.")
    ] = 8,
    held_out: Annotated[
        int, typer.Option(min=0, max=10_000, help="Conversations to compare writers on.")
    ] = 16,
    people: Annotated[int, typer.Option(min=2, max=12, help="People in a conversation.")] = 3,
    sessions: Annotated[int, typer.Option(min=2, max=100, help="Sessions in a conversation.")] = 3,
    messages: Annotated[int, typer.Option(min=1, max=50, help="Messages in a session: one segment.")] = 4,
    seed: Annotated[int, typer.Option(help="Seeds the conversations.")] = 0,
    embedder: Annotated[str, typer.Option(help="The memories' embedder, or `hash`.")] = DEFAULT_EMBEDDER,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Make conversations whose facts are known by construction. They are a dataset, and trajectories."""
    folder = out or Workspace.locate(home).data / "generated"
    counts = {Split.TRAINING: training, Split.DEVELOPMENT: development, Split.HELD_OUT: held_out}
    splits = write_generated(folder, counts, Size(people, sessions, messages), seed, embedder)
    output.print_splits(folder, splits, [], as_json)
    if not as_json:
        say(f"To run or inspect them, name the dataset {folder / 'dataset.json'}.")


@app.command()
def train(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A folder from `collect` or `generate`.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="A new folder. Default: writers/ and the base's name."),
    ] = None,
    base: Annotated[str, typer.Option(metavar="MODEL", help="A Hugging Face name or folder.")] = DEFAULT_BASE,
    assignments: Assignments = None,
    detach: Detach = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Train a writer: supervised, then reinforced. Needs the extra `train`."""
    workspace = Workspace.locate(home)
    values = {"base": base.removeprefix("hf:")} | parse_assignments(assignments or ())
    settings = changed(TrainingSettings(), values)
    folder = WriterFolder(out or workspace.writers / Path(settings.base).name)
    start = partial(training.start, folder, workspace.find(data), settings, workspace)
    _announce_checks()
    if detach:
        start(None)
        _run_detached(folder, (), workspace, as_json)
    else:
        _run_with_progress(folder, start, as_json)


@app.command()
def resume(
    path: Folder,
    assignments: Assignments = None,
    detach: Detach = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Continue from the last checkpoint. A higher reinforced.steps lengthens a finished training."""
    workspace = Workspace.locate(home)
    folder, changes = _found(path, workspace), parse_assignments(assignments or ())
    _announce_checks()
    if detach:
        _run_detached(folder, assignments or (), workspace, as_json)
    else:
        _run_with_progress(folder, partial(training.resume, folder, changes, workspace), as_json)


@app.command()
def stop(path: Folder, home: Home = None) -> None:
    """Interrupt a training that another process is working on."""
    folder = _found(path, Workspace.locate(home))
    if stop_training(folder):
        say(f"Stopped. Continue with `{_command('resume', folder)}`.", console=err)
    else:
        say(f"{folder.path} is not running.", console=err)


@app.command()
def show(path: Folder, home: Home = None, as_json: AsJson = False) -> None:
    """Show a training's progress, and how to use its writers."""
    output.print_training(summarise(_found(path, Workspace.locate(home))), as_json)


@app.command()
def compare(
    path: Folder,
    data: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Trajectories. Default: those it was trained from.")
    ] = None,
    development: Annotated[
        bool, typer.Option("--development", help="Use the development split, not the held-out one.")
    ] = False,
    decoding: Annotated[Decoding | None, typer.Option(help="One way of decoding. Default: both.")] = None,
    others: Annotated[
        list[str] | None, typer.Option("--with", metavar="MODEL", help="Another writer. Repeatable.")
    ] = None,
    no_questions: Annotated[bool, typer.Option("--no-questions", help="Use no reader.")] = False,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="exam.*, chat.*, concurrency or device. Repeatable."),
    ] = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Compare untrained, supervised and reinforced writers. Retrieval and the reader are frozen."""
    workspace = Workspace.locate(home)
    options = ComparisonOptions(
        source=data and workspace.find(data),
        split=Split.DEVELOPMENT if development else Split.HELD_OUT,
        decodings=[decoding] if decoding else list(Decoding),
        others=others or (),
        asks=not no_questions,
        changes=parse_assignments(assignments or ()),
    )
    with output.showing_steps() as progress:
        comparison = compare_writers(_found(path, workspace), options, workspace, progress)
    output.print_comparison(comparison, as_json)


@app.command()
def score(
    predicted: Annotated[
        Path,
        typer.Argument(metavar="PREDICTED", help="A JSON list of entries: owner, source, layer, content."),
    ],
    reference: Annotated[Path, typer.Argument(metavar="REFERENCE", help="The entries that it should hold.")],
    as_json: AsJson = False,
) -> None:
    """Score a memory against a reference. It gives SpeakerLevenshtein, and the score of update chains."""
    ours, theirs = read_entries(predicted), read_entries(reference)
    for typo in likely_typos(ours, theirs):
        warn(typo)
    has_updates = any(entry.supersedes for entry in (*ours, *theirs))
    output.print_score(score_memory(ours, theirs), has_updates, as_json)


@app.command()
def settings(as_json: AsJson = False) -> None:
    """List what --set can change in a training, with the defaults."""
    print_settings(all_settings(TrainingSettings), as_json)


def _found(path: Path, workspace: Workspace) -> WriterFolder:
    folders = [WriterFolder(place) for place in (workspace.find(path), workspace.writers / path)]
    return next((folder for folder in folders if folder.exists), folders[0])


def _command(verb: str, folder: WriterFolder) -> str:
    return f"workbench writer {verb} {shlex.quote(str(folder.path))}"


def _announce_checks() -> None:
    say("Checking the trajectories and the models…", "dim", err)


def _run_detached(
    folder: WriterFolder, assignments: Sequence[str], workspace: Workspace, as_json: bool
) -> None:
    resume_detached(folder, assignments, workspace)
    say(
        f"Started. Follow with `{_command('show', folder)}`; end with `{_command('stop', folder)}`.",
        console=err,
    )
    if as_json:
        output.print_training(summarise(folder), as_json)


def _run_with_progress(folder: WriterFolder, work: Callable[[Progress], None], as_json: bool) -> None:
    try:
        with output.showing_steps() as progress:
            work(progress)
    except KeyboardInterrupt:
        if folder.path.exists():
            say(f"Interrupted. Continue with `{_command('resume', folder)}`.", console=err)
        raise typer.Exit(130) from None
    output.print_training(summarise(folder), as_json)
