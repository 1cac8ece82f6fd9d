"""The `workbench` command, and the one place where errors become exit statuses."""

import io
import os
import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from workbench.cli import (
    again,
    audit,
    compare,
    data,
    demo,
    doctor,
    experiment,
    export,
    grade,
    manage,
    prompts,
    questions,
    recall,
    report,
    run,
    settings,
    show,
    strategies,
    tui,
    writer,
)
from workbench.cli.output import Home, err, say
from workbench.errors import WorkbenchError

app = typer.Typer(
    help="A local-first workbench for studying long-term memory in conversational agents. "
    "Without a command, it opens the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(tui.tui)
app.command()(demo.demo)
app.command()(doctor.doctor)
app.command()(run.run)
app.command()(run.resume)
app.command()(run.stop)
app.command()(again.regrade)
app.command()(again.reexam)
app.command()(recall.recall)
app.command("list")(show.list_runs)
app.command()(show.show)
app.command()(questions.questions)
app.command()(questions.agreement)
app.command()(manage.memories)
app.command()(manage.ask)
app.command()(manage.verdict)
app.command()(manage.delete)
app.command()(compare.compare)
app.command()(report.report)
app.command()(export.export)
app.command()(grade.grade)
app.command()(experiment.experiments)
app.command()(strategies.strategies)
app.command()(strategies.check)
app.command()(settings.settings)
app.command()(prompts.prompts)
app.add_typer(data.app, name="data")
app.add_typer(audit.app, name="audit")
app.add_typer(writer.app, name="writer")


def _print_version(asked: bool) -> None:
    if asked:
        say(f"memory-workbench {version('memory-workbench')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _options(
    context: typer.Context,
    home: Home = None,
    _: Annotated[
        bool, typer.Option("--version", help="Print the version.", is_eager=True, callback=_print_version)
    ] = False,
) -> None:
    if context.invoked_subcommand is None:
        tui.tui(home)
    elif home:
        os.environ["WORKBENCH_HOME"] = str(home)


def main() -> None:
    # `workbench stop` sends SIGTERM, and a shell starts background jobs with SIGINT ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal that lacks a character must not end a report
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="workbench")
    except WorkbenchError as error:
        say(f"Error: {error.cause}", "bold red", err)
        say(error.fix, console=err)
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(130)
