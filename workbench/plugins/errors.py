"""Reporting a plugin's exceptions at its own file and line."""

import inspect
import json
import logging
import traceback
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from math import isfinite
from pathlib import Path
from typing import Any

from lifecycle.fields import to_fields
from lifecycle.memory import Lane, Memory, Note
from strategies.base import Candidate, Query, Recall, Strategy, Tools
from strategies.protocols import Role
from workbench.errors import RunStopped, WorkbenchError
from workbench.models.chat import CallFailed
from workbench.models.limiter import Halted
from workbench.plugins.names import label

log = logging.getLogger(__name__)
FAULTS = (Exception, SystemExit)
_FIELDS = {"shown": Memory, "ranking": Memory, "candidates": Candidate, "remarks": str}  # of a Recall
_RESUME = "Correct its code and start again. If the cause lay outside it, `workbench resume` continues a run."


def describe(error: BaseException, files: Collection[Path]) -> str:
    """The error, with the last line of `files` that it passed through."""
    own = set(map(str, files))
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in own]
    message, place = str(error), ""
    if isinstance(error, SyntaxError) and error.filename in own:
        message, place = error.msg, _place(error.filename, error.lineno, error.text)
    elif frames:
        place = _place(frames[-1].filename, frames[-1].lineno, frames[-1].line)
    return f"{type(error).__name__}{place}: {' '.join(message.split()).rstrip('.') or 'no message'}."


def with_error_reports(kind: Any, name: str, files: Collection[Path], source: str | None) -> type[Strategy]:
    """The class with its faults turned into errors for the user, and with `source` in its version."""

    @contextmanager
    def reporting_errors(doing: str) -> Iterator[None]:
        try:
            yield
        except (CallFailed, Halted, WorkbenchError):
            raise
        except FAULTS as error:
            log.info("%s failed %s.", name, doing, exc_info=True)
            cause = f"The strategy {label(name)} failed {doing}, with {describe(error, files)}"
            raise RunStopped(cause, _RESUME) from error

    class Wrapped(kind):  # type: ignore[misc]
        def __init__(self, tools: Tools) -> None:
            with reporting_errors("to start"):
                super().__init__(tools)
            if not hasattr(self, "store"):
                raise _misbuilt(kind.__init__, "never calls super().__init__(tools)", "Begin it with that.")

        @classmethod
        def version(cls) -> str | None:
            with reporting_errors("to give its version"):
                return "+".join(map(str, filter(None, [source, super().version()]))) or None

        @classmethod
        def roles_with(cls, options: Any) -> tuple[Role, ...]:
            with reporting_errors("to give its roles"):
                return tuple(super().roles_with(options))

        @classmethod
        def structures(cls, options: Any) -> frozenset[str]:
            with reporting_errors("to give its structures"):
                return frozenset(super().structures(options))

        def learn(self, notes: Sequence[Note]) -> None:
            known = len(self.store)
            with reporting_errors("while learning"):
                super().learn(notes)
            for fault, fix in filter(None, map(_flaw, self.store.since(known))):
                raise _misbuilt(kind.learn, f"stored a note whose {fault}", fix)

        def recall_all(self, queries: Sequence[Query]) -> list[Recall]:
            with reporting_errors("while recalling"):
                recalls: list[Recall] = super().recall_all(queries)
            if not (_all_of(Recall, recalls) and len(recalls) == len(queries)):
                raise _misbuilt(
                    kind.recall_all,
                    "doesn't return a list with one Recall of memories for each query",
                    "Return [Recall(shown=memories), ...], with the memories that the store gives.",
                )
            for field, item in _FIELDS.items():
                if not all(_all_of(item, getattr(recall, field)) for recall in recalls):
                    raise _misbuilt(
                        kind.recall_all,
                        f"returns a Recall whose `{field}` is not a list of {item.__name__}",
                        "Give it a list or a tuple of those, even for one. docs/plugins.md lists the fields.",
                    )
            try:
                for recall in recalls:
                    for memory in recall.shown:
                        self.store[memory.id]
            except KeyError as stray:
                raise _misbuilt(
                    kind.recall_all,
                    f"showed {stray}, which is not the id of a memory in its store",
                    "Keep the ids, by which outcomes and poison are followed. Other text goes in `remarks`.",
                ) from None
            with reporting_errors("to give its candidates a number as their similarity and their score"):
                return [replace(each, candidates=tuple(map(_in_floats, each.candidates))) for each in recalls]

    Wrapped.__name__, Wrapped.__qualname__ = kind.__name__, kind.__qualname__
    return Wrapped


def _place(file: str, number: int | None, line: str | None) -> str:
    return f" at {file}:{number}" + (f" (`{line.strip()}`)" if line and line.strip() else "")


def _misbuilt(method: Any, fault: str, fix: str) -> WorkbenchError:
    code = inspect.unwrap(method).__code__
    return RunStopped(f"{method.__qualname__}, at {code.co_filename}:{code.co_firstlineno}, {fault}.", fix)


def _flaw(memory: Memory) -> tuple[str, str] | None:
    """What would keep a memory from being saved and read back, with the fix."""
    note = memory.note
    if not isinstance(note.text, str):
        return "text is no string", "Give it one."
    if not isinstance(note.lane, Lane):
        return "lane is no Lane", "Use Lane.SUMMARY, Lane.FACT or Lane.VERBATIM."
    if not _all_of(str, note.sources):
        return "sources are not a tuple of turn ids", "Give it a tuple, even for one."
    if note.time is not None and not (isinstance(note.time, datetime) and note.time.tzinfo is None):
        return "time is not a datetime without a zone", "Keep the time of the note that it came from."
    try:
        json.dumps(to_fields(memory), allow_nan=False)
    except (AttributeError, TypeError, ValueError):
        return "fields are not plain JSON", "Keep to strings, numbers, lists and dicts in its attributes."
    return None


def _in_floats(candidate: Candidate) -> Candidate:
    """NumPy's numbers are no JSON, and nor is NaN."""
    numbers = float(candidate.similarity), float(candidate.score)
    if not all(map(isfinite, numbers)):
        raise ValueError(f"{numbers} are not both finite")
    return Candidate(candidate.memory, *numbers)


def _all_of(kind: type, values: object) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(value, kind) for value in values)
