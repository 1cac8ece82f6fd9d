"""Character sheets from outside the dataset, in the format of roampal-labs (Teague, 2026)."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, RootModel, ValidationError, field_validator

from workbench.datasets.conversation import Conversation, Fact
from workbench.datasets.formats.fields import Text
from workbench.errors import WorkbenchError
from workbench.files import describe_invalid, file_sha256, read_json

_SHAPE = 'A sheet looks like {"conversation": 0, "characters": {"Ana": ["Keeps bees"]}}.'


class _Sheet(BaseModel):
    conversation: Text | None = None  # a position or an id
    characters: dict[Text, list[str]]

    @field_validator("characters")
    @classmethod
    def _says_something(cls, characters: dict[str, list[str]]) -> dict[str, list[str]]:
        if not any(line.strip() for lines in characters.values() for line in lines):
            raise ValueError("holds no facts")
        return characters


@dataclass(frozen=True, slots=True)
class Sheets:
    source: str  # an absolute path
    sha256: str  # of the file; for a folder, of its files' hashes in the order of their names
    conversations: dict[str, Conversation]  # those that got a sheet, with it in place of their own


def load_sheets(source: str | Path, conversations: Sequence[Conversation]) -> Sheets:
    """Read a file with one sheet or a list of them, or a folder of such files, for a whole dataset."""
    path = Path(source).expanduser().resolve()
    if not path.exists():
        raise WorkbenchError(
            f"There are no sheets at {path}.",
            "Give a file or a folder; a run also takes auto, dataset or model.",
        )
    found = [(file, sheet) for file in _files(path) for sheet in _read(file)]
    readings = _readings([sheet for _, sheet in found], conversations)
    facts: dict[str, list[Fact]] = {}
    for file, sheet in found:
        owner = _owner(file, sheet, conversations, readings)
        new, known = _facts(sheet, owner), facts.setdefault(owner.id, [])
        if twice := {fact.about for fact in new} & {fact.about for fact in known}:
            raise WorkbenchError(
                f"{file}: this is a second sheet for {min(twice)} in {owner.id}.", "Keep one, or merge them."
            )
        known += new
    return Sheets(
        str(path),
        sheets_digest(path),
        {c.id: replace(c, facts=tuple(facts[c.id])) for c in conversations if c.id in facts},
    )


def sheets_digest(path: Path) -> str:
    hashes = [file_sha256(file) for file in _files(path)]
    return hashlib.sha256("".join(hashes).encode()).hexdigest() if path.is_dir() else hashes[0]


def _files(path: Path) -> list[Path]:
    return sorted(file for file in path.glob("[!.]*") if file.suffix.lower() == ".json") or [path]


def _read(file: Path) -> list[_Sheet]:
    value = [] if file.is_dir() else read_json(file)
    try:
        if not isinstance(value, list):
            return [_Sheet.model_validate(value)]
        sheets = RootModel[list[_Sheet]].model_validate(value).root
    except ValidationError as error:
        raise WorkbenchError(f"{file}: {describe_invalid(error)}", _SHAPE) from error
    if not sheets:
        raise WorkbenchError(f"{file} holds no sheets.", _SHAPE)
    return sheets


_Reading = Callable[[_Sheet], Conversation | None]


def _readings(sheets: Sequence[_Sheet], conversations: Sequence[Conversation]) -> list[_Reading]:
    """What a sheet's number may mean. A meaning that suits every sheet's names rules out the others."""

    def by(labels: dict[str, Conversation]) -> _Reading:
        return lambda sheet: labels.get(str(sheet.conversation).removesuffix(".0"))

    def suits(reading: _Reading) -> bool:
        return all((c := reading(sheet)) and _casts(c, sheet) for sheet in sheets if sheet.conversation)

    readings = [by({c.id: c for c in conversations})]
    readings += (by({str(n): c for n, c in enumerate(conversations, first)}) for first in (0, 1))
    return list(filter(suits, readings)) or readings


def _owner(
    file: Path, sheet: _Sheet, conversations: Sequence[Conversation], readings: Sequence[_Reading]
) -> Conversation:
    names = " and ".join(sheet.characters)
    fitting = {c.id: c for c in conversations if _casts(c, sheet)}
    if not fitting:
        raise WorkbenchError(
            f"{file}: no conversation in the dataset has {names} among its people.",
            "Check the names, and that the sheets were written for this dataset.",
        )
    if sheet.conversation in {c.id for c in conversations if not c.id.isdigit()} - fitting.keys():
        raise WorkbenchError(
            f"{file}: {sheet.conversation} doesn't have {names} among its people.",
            f"Correct the names, or set `conversation` to {next(iter(fitting))}.",
        )
    meant = [c.id for reading in readings if (c := reading(sheet)) and c.id in fitting]
    first, *others = dict.fromkeys(meant or fitting)
    if others:
        raise WorkbenchError(
            f"{file}: the sheet of {names} could belong to {' or '.join([first, *others[:4]])}.",
            f'Set its `conversation` to an id, such as "{first}".',
        )
    return fitting[first]


def _people(conversation: Conversation) -> dict[str, str]:
    names = {*conversation.speakers, *(fact.about for fact in conversation.facts)}
    return {name.casefold(): name for name in sorted(names)}


def _casts(conversation: Conversation, sheet: _Sheet) -> bool:
    return {name.casefold() for name in sheet.characters} <= _people(conversation).keys()


def _facts(sheet: _Sheet, conversation: Conversation) -> list[Fact]:
    """A line such as "Keeps bees" gets its owner's name, since it will be stored and recalled alone."""
    people = _people(conversation)
    return [
        Fact(name, line if re.search(rf"\b{re.escape(name)}\b", line) else f"{name}: {line}")
        for written, lines in sorted(sheet.characters.items())
        for name in [people[written.casefold()]]
        for line in filter(None, (" ".join(each.replace("\0", "").split()) for each in lines))
    ]
