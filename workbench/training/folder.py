"""A training's folder: what it was asked, how far it is, its checkpoints, and the writers that came of it."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import Field, ValidationError

from lifecycle.settings import Settings
from workbench.errors import WorkbenchError
from workbench.files import describe_invalid, read_json, save_text
from workbench.journal.status import VANISHED, Status, is_held
from workbench.training.settings import Stage, TrainingSettings
from workbench.training.trajectories import Split, Trajectories, files_of, read_split, write_folder

Report = Callable[[int, Mapping[str, Any]], None]  # a finished step's number, and what it measured
Progress = Callable[[str, int, int, Mapping[str, Any]], None]  # a task, how much is done, of what, and news
_WHOLE = "whole"


@dataclass(frozen=True, slots=True)
class Checkpoints:
    """A checkpoint counts only once it is marked whole, so a kill at any moment is survived."""

    folder: Path

    def at(self, step: int) -> Path:
        return self.folder / f"checkpoint-{step}"  # as transformers' Trainer names them

    def last_step(self) -> int:
        marks = self.folder.glob(f"checkpoint-*/{_WHOLE}")
        return max((int(mark.parent.name.rpartition("-")[2]) for mark in marks), default=0)

    def latest(self) -> Path | None:
        """It holds the adapter, in PEFT's format."""
        return self.at(step) if (step := self.last_step()) else None

    def finish(self, step: int) -> None:
        """Mark this one whole, and delete the others."""
        (self.at(step) / _WHOLE).touch()
        for other in set(self.folder.glob("checkpoint-*")) - {self.at(step)}:
            shutil.rmtree(other)


_STATE = "writer.json"


class State(Settings):
    format: Literal[1]
    settings: TrainingSettings
    data: str  # the folder that the trajectories came from
    segments: int
    base_digest: str
    prompt: str  # the fingerprint of speakermem's prompt for the writer
    status: Status = Status.STOPPED
    reason: str | None = None
    pid: int | None = None  # of the process that last had it
    exported: dict[Stage, int] = Field({})  # the step whose weights each stage's model has

    def steps(self, stage: Stage) -> int:
        supervised = self.settings.supervised.steps(self.segments)
        return supervised if stage is Stage.SUPERVISED else self.settings.reinforced.steps


@dataclass(frozen=True, slots=True)
class WriterFolder:
    path: Path

    @property
    def exists(self) -> bool:
        return (self.path / _STATE).exists()

    @property
    def log(self) -> Path:
        return self.path / "steps.jsonl"

    @property
    def rollouts(self) -> Path:
        return self.path / "rollouts.jsonl"

    @property
    def output(self) -> Path:
        """What a process in the background printed."""
        return self.path / "output.log"

    @property
    def lock(self) -> Path:
        return self.path / "lock"

    def model(self, stage: Stage) -> Path:
        return self.path / stage

    def checkpoints(self, stage: Stage) -> Checkpoints:
        return Checkpoints(self.path / "checkpoints" / stage)

    def create(self, state: State, data: Trajectories) -> None:
        """With a copy of the trajectories, so that nothing outside can change under a resume."""
        write_folder(self.path, files_of([data]) | {_STATE: state.model_dump_json(indent=2)})

    def trajectories(self) -> Trajectories:
        return read_split(self.path, Split.TRAINING)

    def state(self) -> State:
        path = self.path / _STATE
        if not self.exists:
            raise WorkbenchError(
                f"There is no training in {self.path}.",
                "Give its folder, such as writers/NAME, or start one with `workbench writer train`.",
            )
        try:
            return State.model_validate(read_json(path))
        except ValidationError as error:
            raise WorkbenchError(
                f"{path}: {describe_invalid(error)}", "Undo the edit, or use the release that wrote it."
            ) from None

    def update(self, **changes: Any) -> State:
        state = self.state().model_copy(update=changes)
        save_text(self.path / _STATE, state.model_dump_json(indent=2))
        return state

    def status(self) -> tuple[Status, str | None]:
        held, state = is_held(self.lock), self.state()
        if state.status is Status.RUNNING and not held:
            return Status.STOPPED, VANISHED
        return state.status, state.reason

    @contextmanager
    def owned(self) -> Iterator[None]:
        try:
            lock = FileLock(self.lock).acquire(timeout=1)
        except Timeout:
            raise WorkbenchError(
                f"Another process is training in {self.path}.",
                f"Wait for it, or end it with `workbench writer stop {self.path}`.",
            ) from None
        with lock:
            killed = {"status": Status.STOPPED, "reason": VANISHED}
            self.update(pid=os.getpid(), **(killed if self.state().status is Status.RUNNING else {}))
            yield

    def steps(self, stage: Stage) -> list[dict[str, Any]]:
        """Of a step that was done again after an interruption, the later record."""
        records = {}
        for line in self.log.read_text(encoding="utf-8").split("\n") if self.log.exists() else ():
            with suppress(ValueError):  # a line that a kill cut short
                if (record := json.loads(line))["stage"] == stage:
                    records[record["step"]] = record
        return [records[step] for step in sorted(records)]


def append(path: Path, record: Mapping[str, Any]) -> None:
    with path.open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        start = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(start + json.dumps(record).encode() + b"\n")
