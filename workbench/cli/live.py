"""`live`."""

import shlex
from typing import Annotated

import typer

from workbench.cli.options import RunName
from workbench.cli.output import AsJson, Home, err, keeping_stdout, print_json, say, warn
from workbench.engine.live.memory import LiveMemory
from workbench.journal.journal import read_journal
from workbench.journal.memories import store_sizes
from workbench.plugins.names import label
from workbench.text import counted, some_of
from workbench.workspace import Workspace


def live(
    run: RunName,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new live memory's name.")],
    empty: Annotated[bool, typer.Option("--empty", help="Take the settings and prompts alone.")] = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Make a live memory from a run's settings and memories."""
    with keeping_stdout(), LiveMemory.from_run(run, name, empty=empty, home=home) as memory:
        settings, users = memory.stores.settings, memory.users()
        count = sum(store_sizes(memory.stores.journal))
    with read_journal(Workspace.locate(home).existing_run(run).journal) as journal:
        feed = journal.meta.settings["feed"]
    warnings = [
        f"{run} learnt by the {feed} feed, so its scores don't measure how {name} learns what is added: "
        f"as the {settings.feed} feed does."
    ] * (feed != settings.feed)
    strategy = label(settings.strategy)
    if as_json:
        print_json(
            {"name": name, "strategy": strategy, "users": users, "memories": count, "warnings": warnings}
        )
        return
    held = f"{counted(count, 'memory', 'memories')} of {some_of(users)}" if users else "no memories"
    say(f"{name} is a live {strategy} with the settings of {run}, and {held}.")
    for warning in warnings:
        warn(warning)
    chatting = ["workbench", "chat", name, *(["--user", users[0]] if users[1:] else [])]
    say(f"Next: `{shlex.join(chatting)}`, or `{shlex.join(['workbench', 'serve', name])}`.", "dim", err)
