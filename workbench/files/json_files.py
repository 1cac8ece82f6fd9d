"""JSON and JSON Lines."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.files.limits import MAX_DEPTH
from workbench.files.text import BOM, read_text
from workbench.files.validation import excerpt

# Whole pairs and other escapes are matched first, so that only a lone half reaches the group.
_ESCAPES = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)", re.IGNORECASE)
_TOO_DEEP = f"lists and objects are nested more than {MAX_DEPTH} deep"


class JsonLines(list[Any]):
    """The values of a JSON Lines file, and the lines that they stand on."""

    def __init__(self, numbered: list[tuple[int, Any]]) -> None:
        super().__init__(value for _, value in numbered)
        self.numbered = numbered


def read_json(path: Path) -> Any:
    """The value in a JSON file. NaN, which data frames write for a missing value, is read as null."""
    return _parse_whole(read_text(path), path)


def read_json_lines(path: Path) -> list[tuple[int, Any]]:
    """Each line's number, from 1, and its value. Blank lines are passed over."""
    return _parse_lines(read_text(path), path)


def read_json_or_lines(path: Path) -> Any:
    """A file's one value, or its `JsonLines`. The content decides, since names often mislead."""
    text = read_text(path)
    return JsonLines(_parse_lines(text, path)) if _has_lines(text) else _parse_whole(text, path)


def _has_lines(text: str) -> bool:
    first, _, rest = text.strip().partition("\n")
    try:
        return bool(rest) and isinstance(json.loads(first), dict)
    except (ValueError, RecursionError):
        return False


def _parse_whole(text: str, path: Path) -> Any:
    if not text.strip():
        raise WorkbenchError(f"{path} is empty.", "Check that it was saved or downloaded whole.")
    return _parse(text, path)


def _parse_lines(text: str, path: Path) -> list[tuple[int, Any]]:
    # Not splitlines(): U+2028 may stand inside a string. Files that were joined keep their byte order marks.
    lines = (line.lstrip(BOM) for line in text.split("\n"))
    return [(number, _parse(line, path, number)) for number, line in enumerate(lines, 1) if line.strip()]


def _parse(text: str, path: Path, line: int | None = None) -> Any:
    """Parse a whole file, or with `line` that one line of it."""

    def place(offset: int) -> str:
        number = line or text.count("\n", 0, offset) + 1
        column = offset - text.rfind("\n", 0, offset)
        return f"{path}, line {number}, column {column}"

    try:
        value = json.loads(text, object_pairs_hook=_object, parse_constant=lambda _: None)
        _check_depth(value)
    except json.JSONDecodeError as error:
        raise WorkbenchError(
            f"{place(error.pos)}: this is not valid JSON ({error.msg.removesuffix(' at')}).",
            "Look there for a comment, a code fence, or a missing or extra comma, quote or bracket.",
        ) from error
    except (ValueError, RecursionError) as error:
        where = f"{path}, line {line}" if line else path
        fault = _TOO_DEEP if isinstance(error, RecursionError) else error
        raise WorkbenchError(f"{where}: {fault}.", "Correct that part of the file.") from error
    if half := next((match for match in _ESCAPES.finditer(text) if match[1]), None):
        raise WorkbenchError(
            f"{place(half.start())}: {half[0]} is half of a character, probably a cut-off emoji.",
            "Delete it, or put its other half back.",
        )
    return value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object, unless a repeated key would silently drop a value."""
    result = dict(pairs)
    if len(result) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        first = f"{excerpt(pairs[0][0])}: {excerpt(pairs[0][1])}"
        raise ValueError(f"the key {excerpt(key)} stands twice in the object that begins with {first}")
    return result


def _check_depth(value: Any) -> None:
    level: list[Any] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        items = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        if not (level := [item for item in items if isinstance(item, (dict, list))]):
            return
    raise ValueError(_TOO_DEEP)
