"""`chat`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from lifecycle.events import Change
from lifecycle.memory import Outcome
from workbench import activity
from workbench.cli.options import Assignments, given
from workbench.cli.output import AsJson, Home, err, keeping_stdout, say, tell
from workbench.engine.live.chat import Chat, find_models
from workbench.engine.live.memory import Json, LiveMemory, Rows
from workbench.engine.live.stores import ModelFailed
from workbench.errors import WorkbenchError
from workbench.text import counted, printable, some_of
from workbench.workspace import Workspace

_HELP = "/memories lists memories, /forget ID deletes one, and /quit or Ctrl+D ends the chat."
_STYLES = {Change.PROMOTED: "bold green", Change.DEMOTED: "yellow", Change.ARCHIVED: "bold red"}


def chat(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A live memory. A new name creates one.")],
    user: Annotated[
        str | None,
        typer.Option(help="Whose memories to use. Default: `user`, or its run's only conversation."),
    ] = None,
    speaker: Annotated[
        str | None, typer.Option(metavar="NAME", help="Your name in the messages, if it is not --user.")
    ] = None,
    strategy: Annotated[
        str | None, typer.Option("--strategy", "-s", help="For a new memory. Default: hybrid.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The chat model. Default: the memory's own.")] = None,
    assignments: Assignments = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Chat with a model that remembers, and watch its memories change."""
    tell(f"Opening {name}…")
    values = given({"model": model}, assignments) | given({"strategy": strategy}, ())
    with keeping_stdout():
        if not (Workspace.locate(home).runs / name).exists():
            find_models(values)
        memory = LiveMemory(name, home=home, settings=values)
    with memory:
        user = memory.default_user() if user is None else user
        talk, failed = Chat(memory, user, speaker), False
        talk.check_models()
        _greet(memory, user)
        for line in _typed():
            try:
                match line.split(maxsplit=1):
                    case ["/quit" | "/exit" | "quit" | "exit"]:
                        break
                    case ["/memories"]:
                        _report("memories", memory.list(user_id=user), as_json)
                    case ["/forget", memory_id]:
                        _report_deleted(talk.forget(memory_id), as_json)
                    case [word, *_] if word.startswith("/") and word[1:].isalpha():
                        tell(_HELP)
                    case [_, *_]:
                        with activity.shown_by(tell):
                            _exchange(talk, line, as_json)
            except WorkbenchError as error:
                failed = True
                lost = " Nothing was stored or changed." if isinstance(error, ModelFailed) else ""
                say(f"\nError: {error}{lost}", "bold red", err)
            except KeyboardInterrupt:
                if not sys.stdin.isatty():
                    raise
                tell("\nStopped.")
    raise typer.Exit(int(failed and not sys.stdin.isatty()))


def _greet(memory: LiveMemory, user: str) -> None:
    own, others = memory.list(user_id=user), [each for each in memory.users() if each != user]
    elsewhere = f" --user chooses another: {some_of(others, 'or')}." if others and not own else ""
    tell(f"{user} has {counted(len(own), 'memory', 'memories')}.{elsewhere} {_HELP}")


def _typed() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from map(str.strip, sys.stdin)
        return
    import readline  # noqa: F401 (it gives `input` editing and history)

    try:
        while True:
            yield input("\n> ").strip()
    except EOFError:
        print()


def _exchange(talk: Chat, message: str, as_json: bool) -> None:
    if as_json:  # a line for each message
        with keeping_stdout():
            turn = talk.send(message, lambda recalled: None, lambda text: None)
        return print(json.dumps(asdict(turn)), flush=True)
    shown = ""

    def show_reply(so_far: str) -> None:
        nonlocal shown
        text = printable(so_far)
        print(text[len(shown) :] if text.startswith(shown) else f"\n(again)\n{text}", end="", flush=True)
        shown = text

    turn = talk.send(message, lambda recalled: _report("recalled", recalled, False), show_reply)
    for change in turn.changes:
        if change["detail"] != Outcome.UNKNOWN:
            label = change["detail"] if change["change"] == Change.RATED else change["change"]
            say(_line(label, change), "red" if label == Outcome.FAILED else _STYLES.get(label, "green"))
    return None


def _report(label: str, memories: Rows, as_json: bool) -> None:
    if as_json:
        return print(json.dumps({label: memories}), flush=True)
    for memory in memories:
        say(_line(label if label == "recalled" else "", memory), "dim")
    return None if memories else say(f"  {label:<9}none", "dim")


def _report_deleted(ids: list[str], as_json: bool) -> None:
    if as_json:
        print(json.dumps({"deleted": ids}), flush=True)
    else:
        say(f"  deleted  {', '.join(ids)}")


def _line(label: str, memory: Json) -> str:
    record = f"{memory['tier']} {memory['standing']:.2f}"
    return f"  {label:<9}{memory['id']} ({record}) {' '.join(memory['content'].split())}"
