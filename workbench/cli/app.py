"""The `workbench` command, and the one place where errors become exit statuses."""

import io
import os
import signal
import sys
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from workbench.cli.output import Home, err, say
from workbench.cli.tui import tui
from workbench.errors import WorkbenchError

# By task, as --help lists them: each command's function or group, in this package.
GROUPS = {
    "Main commands": {
        "demo": "demo.demo",
        "run": "run.run",
        "show": "show.show",
        "compare": "compare.compare",
    },
    "Manage runs": {
        "tui": "tui.tui",
        "list": "show.list_runs",
        "stop": "run.stop",
        "resume": "run.resume",
        "delete": "manage.delete",
    },
    "Look inside a run": {
        "questions": "questions.questions",
        "memories": "manage.memories",
        "ask": "manage.ask",
        "agreement": "questions.agreement",
    },
    "Examine and grade again": {
        "exam": "exam.app",
        "reexam": "rerun.reexam",
        "regrade": "rerun.regrade",
        "verdict": "manage.verdict",
        "label": "manage.label",
        "grade": "grade.grade",
        "import": "grade.import_answers",
        "recall": "recall.recall",
    },
    "Share results": {"report": "compare.report", "export": "export.export"},
    "Use a memory": {"live": "live.live", "chat": "chat.chat", "serve": "serve.serve", "mcp": "serve.mcp"},
    "Set up": {
        "doctor": "doctor.doctor",
        "data": "data.app",
        "experiments": "experiment.experiments",
        "strategies": "settings.strategies",
        "settings": "settings.settings",
        "prompts": "settings.prompts",
    },
    "Check and train": {"check": "settings.check", "audit": "audit.app", "writer": "writer.app"},
}
_COMMANDS = {name: target for group in GROUPS.values() for name, target in group.items()}


@cache
def _load(name: str) -> Any:
    module, _, attribute = _COMMANDS[name].partition(".")
    found = getattr(import_module(f"workbench.cli.{module}"), attribute)
    holder = typer.Typer(rich_markup_mode=None)
    if isinstance(found, typer.Typer):
        holder.add_typer(found, name=name)
    else:
        holder.command(name)(found)
    return get_group(holder).commands[name]


class _Commands(TyperGroup):
    """A command is imported when it is used, so that none waits for the imports of the others."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = dict.fromkeys(_COMMANDS)  # type: ignore[assignment]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return _load(cmd_name) if cmd_name in _COMMANDS else None

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _COMMANDS))
        for title, names in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), _load(name).get_short_help_str(200)) for name in names]
                )


app = typer.Typer(
    cls=_Commands,
    help="A local-first workbench for studying long-term memory in conversational agents. "
    "Without a command, it opens the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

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
        tui(home)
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
