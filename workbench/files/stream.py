"""The items of a JSON list or of JSON Lines, one at a time, each with the place to read it from again."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from workbench.errors import WorkbenchError
from workbench.files.limits import MAX_DEPTH, MAX_ITEM_CHARACTERS
from workbench.files.text import BOM

_CHUNK_BYTES = 32 << 20
_LONGEST_TOKEN = 16  # a fault this near the end of what has been read may be only a cut
_SPACE = re.compile(rf"[\s{BOM}]*")
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


@dataclass(frozen=True, slots=True)
class Span:
    """Where an item lies."""

    path: Path
    start: int
    end: int
    encoding: str
    modified: int

    def read(self) -> Any:
        try:
            if self.path.stat().st_mtime_ns != self.modified:
                raise WorkbenchError(f"{self.path} changed while it was being read.", "Try again.")
            with self.path.open("rb") as file:
                file.seek(self.start)
                return _DECODER.decode(file.read(self.end - self.start).decode(self.encoding))
        except OSError as error:
            raise _unreadable(self.path, error) from error


def stream_items(path: Path) -> Iterator[tuple[Span, Any]]:
    try:
        with path.open("rb") as file:
            yield from _items(_Cursor(path, file))
    except OSError as error:
        raise _unreadable(path, error) from error
    except UnicodeDecodeError as error:
        raise WorkbenchError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from error


def _items(cursor: "_Cursor") -> Iterator[tuple[Span, Any]]:
    if not cursor.take("["):
        while cursor.peek():
            yield cursor.item()
    elif not cursor.take("]"):
        yield cursor.item()
        while cursor.take(","):
            yield cursor.item()
        if not cursor.take("]"):
            raise cursor.fault("Expecting ',' or ']'", cursor.at)
    if cursor.peek():
        raise cursor.fault("Extra data", cursor.at)


class _Cursor:
    """A window of text that moves through the file. ijson gives no item's place, and refuses NaN."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        head = file.read(4)
        file.seek(0)
        self._path, self._file, self._modified = path, file, path.stat().st_mtime_ns
        # Named so that the byte order mark stays in the text, and is counted.
        self._encoding = json.detect_encoding(head).removesuffix("-sig")
        if self._encoding in ("utf-16", "utf-32"):
            self._encoding += "-le" if head.startswith(codecs.BOM_UTF16_LE) else "-be"
        self._decoder = codecs.getincrementaldecoder(self._encoding)()
        self._text, self.at, self._offset = "", 0, 0  # `_offset` is `at` in the file's bytes

    def peek(self) -> str:
        while True:
            space = _SPACE.match(self._text, self.at)
            self._move(space.end() if space else self.at)
            if self.at < len(self._text) or not self._read_on():
                return self._text[self.at : self.at + 1]

    def take(self, mark: str) -> bool:
        if found := self.peek() == mark:
            self._move(self.at + 1)
        return found

    def item(self) -> tuple[Span, Any]:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self.at)
                break
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_TOKEN
                if not (cut and self._read_on()):
                    raise self.fault(error.msg.removesuffix(" at"), error.pos) from error
            except RecursionError as error:
                raise self.fault(f"Nested more than {MAX_DEPTH} deep", self.at) from error
        start = self._offset
        self._move(end)
        return Span(self._path, start, self._offset, self._encoding, self._modified), value

    def fault(self, reason: str, at: int) -> WorkbenchError:
        self._move(at)
        return WorkbenchError(
            f"{self._path}, byte {self._offset:,}: this is not valid JSON ({reason}).",
            "Check that the file was saved or downloaded whole.",
        )

    def _move(self, to: int) -> None:
        self._offset += len(self._text[self.at : to].encode(self._encoding))
        self.at = to

    def _read_on(self) -> bool:
        if len(self._text) - self.at > MAX_ITEM_CHARACTERS:
            raise self.fault(f"An item of more than {MAX_ITEM_CHARACTERS:,} characters", self.at)
        if chunk := self._file.read(_CHUNK_BYTES):
            self._text, self.at = self._text[self.at :] + self._decoder.decode(chunk), 0
        return bool(chunk)


def _unreadable(path: Path, error: OSError) -> WorkbenchError:
    return WorkbenchError(f"{path} can't be read: {error.strerror}.", "Check the path and its permissions.")
