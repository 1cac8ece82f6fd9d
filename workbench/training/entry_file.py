"""A file of entries, as `writer score` reads it."""

from collections import Counter
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError, model_validator

from workbench.datasets.formats.fields import Label, Text
from workbench.datasets.formats.native_schema import Record
from workbench.errors import WorkbenchError
from workbench.files import describe_invalid, read_json_or_lines

_MESSAGES = "per_speaker_episodic"  # the paper's layer for what was said, which no writer writes
_SHAPE = (
    "Give a list of entries, each with owner, source, layer and content, and for updates id and supersedes."
)


class FiledEntry(Record):
    owner: Text
    source: Text = ""
    layer: Text
    content: str
    id: Label | None = None
    supersedes: Label | None = None

    @model_validator(mode="after")
    def _comes_from_its_owner_unless_told(self) -> Self:
        self.source = self.source or self.owner
        return self


def read_entries(path: Path) -> list[FiledEntry]:
    try:
        entries = TypeAdapter(list[FiledEntry]).validate_python(read_json_or_lines(path))
    except ValidationError as error:
        raise WorkbenchError(f"{path}: {describe_invalid(error)}", _SHAPE) from None
    entries = [entry for entry in entries if entry.layer != _MESSAGES]
    ids = Counter(entry.id for entry in entries)
    for entry in entries:
        if entry.supersedes and (ids[entry.supersedes] != 1 or entry.supersedes == entry.id):
            raise WorkbenchError(
                f"{path}: an entry supersedes {entry.supersedes!r}, which is not the id of one other entry.",
                "List every version of an entry, each with an id of its own.",
            )
    return entries
