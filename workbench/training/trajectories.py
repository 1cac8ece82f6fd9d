"""Trajectories: conversations in segments, each with the actions that a writer should answer it with."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from lifecycle.memory import Note
from lifecycle.settings import Settings
from strategies.settings import Retrieval
from strategies.speakermem.actions import Action, Add, Noop, Update
from strategies.speakermem.entries import Entry
from strategies.speakermem.settings import Writing
from workbench.datasets.dataset import Question
from workbench.errors import WorkbenchError
from workbench.files import atomic_write, describe_invalid, read_json, write_errors

FORMAT = 1
_MAKE_THEM = "Make trajectories with `workbench writer collect` or `workbench writer generate`."


class Split(StrEnum):
    TRAINING = "training"
    DEVELOPMENT = "development"  # for choosing settings
    HELD_OUT = "held-out"

    def file(self, folder: Path) -> Path:
        """Each has its own, so that training never opens the others."""
        return folder / f"{self}.json"


class Segment(Settings):
    messages: list[Note] = Field(min_length=1)
    actions: list[Action] = Field(min_length=1)


class Trajectory(Settings):
    conversation: str
    teacher: str  # the model that wrote the actions, or the generator
    segments: list[Segment] = Field(min_length=1)
    questions: list[Question] = Field([])  # for the terminal reward and for comparisons, never for a prompt


class Setup(Settings):
    """What shapes a writer's prompts, beside the conversation."""

    embedder: str
    writing: Writing = Writing()
    retrieval: Retrieval = Retrieval()


class Trajectories(Settings):
    format: Literal[1]
    split: Split
    labels: Literal["model-labelled", "by construction"]
    setup: Setup
    trajectories: list[Trajectory]

    @model_validator(mode="after")
    def _has_distinct_questions(self) -> Self:
        for each in self.trajectories:
            if len({question.id for question in each.questions}) < len(each.questions):
                raise ValueError(f"gives two questions of {each.conversation} the same id")
        return self

    def to_text(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    def counts(self) -> dict[str, int]:
        segments = [segment for each in self.trajectories for segment in each.segments]
        kinds = [action.action.lower() for segment in segments for action in segment.actions]
        return {
            "conversations": len(self.trajectories),
            "segments": len(segments),
            "questions": sum(len(each.questions) for each in self.trajectories),
        } | {kind: kinds.count(kind) for kind in ("add", "update", "noop")}


def actions_making(entries: Iterable[Entry]) -> list[Action]:
    actions: list[Action] = [
        Update(action="UPDATE", entry_id=entry.supersedes, source=entry.source, content=entry.content)
        if entry.supersedes
        else Add(
            action="ADD",
            owner=entry.owner,
            source=entry.source,
            layer=entry.layer.value,
            utype=entry.utype,
            content=entry.content,
        )
        for entry in entries
    ]
    return actions or [Noop(action="NOOP")]


def as_reply(actions: Iterable[Action]) -> str:
    """With the key order and the separators to which the `hf:` back end holds a writer."""
    return json.dumps({"actions": [action.model_dump() for action in actions]}, ensure_ascii=False)


def read_split(folder: Path, split: Split) -> Trajectories:
    path = split.file(folder)
    if folder.is_file():
        raise WorkbenchError(
            f"{folder} is a file.", f"Give the folder of trajectories, such as {folder.parent}."
        )
    if not path.exists():
        raise WorkbenchError(f"There is no {path.name} in {folder}.", _MAKE_THEM)
    content = read_json(path)
    if isinstance(content, dict) and type(version := content.get("format")) is int and version > FORMAT:
        raise WorkbenchError(
            f"{path} has format {version}, and this release reads format {FORMAT}.",
            "Update Memory Workbench.",
        )
    try:
        found = Trajectories.model_validate(content)
    except ValidationError as error:
        raise WorkbenchError(f"{path}: {describe_invalid(error)}", _MAKE_THEM) from None
    if found.split is not split:
        raise WorkbenchError(f"{path} holds the {found.split} conversations.", "Give it back its own name.")
    if not found.trajectories:
        raise WorkbenchError(f"{path} has no conversations.", f"Make trajectories with some for {split}.")
    return found


def must_be_free(folder: Path) -> None:
    with suppress(OSError):  # writing it will say what is wrong
        if folder.is_file() or any(folder.iterdir()):
            raise WorkbenchError(
                f"{folder} already exists, and is never overwritten.", "Choose another --out."
            )


def write_folder(folder: Path, texts: Mapping[str, str]) -> None:
    """A new folder with these files, whole or not at all."""
    must_be_free(folder)
    with write_errors(folder), atomic_write(folder.parent) as draft:
        (draft / folder.name).mkdir()
        for name, text in texts.items():
            (draft / folder.name / name).write_text(text, encoding="utf-8")
        must_be_free(folder)  # another command may have taken it meanwhile


def files_of(splits: Iterable[Trajectories]) -> dict[str, str]:
    return {each.split.file(Path()).name: each.to_text() for each in splits}
