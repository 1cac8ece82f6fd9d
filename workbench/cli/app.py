"""The `workbench` command, and the one place where errors become exit statuses."""

import io
import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from workbench.cli import (
    again,
    compare,
    data,
    demo,
    doctor,
    experiment,
    export,
    grade,
    recall,
    report,
    run,
    settings,
    show,
)
from workbench.cli.output import err, say
from workbench.errors import WorkbenchError

app = typer.Typer(
    help="A local-first workbench for studying long-term memory in conversational agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(demo.demo)
app.command()(doctor.doctor)
app.add_typer(data.app, name="data")
app.command()(run.run)
app.command()(run.resume)
app.command()(run.stop)
app.command("list")(show.list_runs)
app.command()(show.show)
app.command()(again.regrade)
app.command()(again.reexam)
for group in (experiment, compare, report, export, grade, recall):
    app.add_typer(group.app)
app.command()(settings.settings)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"memory-workbench {version('memory-workbench')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", help="Print the version.", is_eager=True, callback=_print_version)
    ] = False,
) -> None:
    pass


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
