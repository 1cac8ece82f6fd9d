"""Reading other people's files, with errors that name the file, the place and the fix."""

import hashlib
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from workbench.errors import WorkbenchError
from workbench.text import counted

# Whole pairs and other escapes are matched first, so that only a lone half reaches the group.
_ESCAPES = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)", re.IGNORECASE)
_LINE_BREAK = re.compile(r"\r\n?")
_EXPECTED = {
    "bool": "true or false",
    "dict": "an object",
    "float": "a number",
    "int": "a whole number",
    "list": "a list",
    "model": "an object",
    "string": "text",
    "tuple": "a list",
}


def read_text(path: Path) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, without a byte order mark and with plain line breaks."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise WorkbenchError(
            f"{path} can't be read: {error.strerror}.", "Check the path and its permissions."
        ) from error
    encoding = json.detect_encoding(data)
    try:
        return _LINE_BREAK.sub("\n", data.decode(encoding))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise WorkbenchError(f"{path}, line {line}: this is not UTF-8 text.", "Save it as UTF-8.") from error


def read_json(path: Path) -> Any:
    """The value in a JSON file. NaN, which data frames write for a missing value, is read as null."""
    text = read_text(path)
    if not text.strip():
        raise WorkbenchError(f"{path} is empty.", "Check that it was saved or downloaded whole.")
    return _parse(text, path)


def read_json_lines(path: Path) -> list[tuple[int, Any]]:
    """Each line's number, from 1, and its value. Blank lines are passed over."""
    lines = read_text(path).split("\n")  # not splitlines(): U+2028 may stand inside a JSON string
    return [(number, _parse(line, path, number)) for number, line in enumerate(lines, 1) if line.strip()]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def describe_invalid(error: ValidationError) -> str:
    """The first problem as one sentence, such as "`turns[3].text` is missing." """
    problem, *others = error.errors()
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"])
    place = f"`{''.join(steps).removeprefix('.')}`" if problem["loc"] else "The top level"
    kind, _, fault = problem["type"].partition("_")
    if problem["type"] == "missing":
        complaint = "is missing"
    elif problem["type"] == "extra_forbidden":
        complaint = "is not a known key"
    elif problem["type"] == "value_error":  # raised by a validator, worded to follow the place
        complaint = problem["msg"].removeprefix("Value error, ")
    elif kind in _EXPECTED and fault in ("type", "parsing"):
        complaint = f"should be {_EXPECTED[kind]}, not {excerpt(problem['input'])}"
    elif problem["msg"].startswith("Input should"):
        complaint = f"{problem['msg'].removeprefix('Input ')}, not {excerpt(problem['input'])}"
    else:
        complaint = f"is not valid: {problem['msg']}"
    more = f" (and {counted(len(others), 'more problem')})" if others else ""
    return f"{place} {complaint.removesuffix('.')}{more}."


def excerpt(value: Any) -> str:
    """A value as it would look in the file, short enough for a message."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else f"{text[:59]}…"


def _parse(text: str, path: Path, line: int | None = None) -> Any:
    """Parse a whole file, or with `line` that one line of it."""

    def place(offset: int) -> str:
        number = line or text.count("\n", 0, offset) + 1
        column = offset - text.rfind("\n", 0, offset)
        return f"{path}, line {number}, column {column}"

    try:
        value = json.loads(text, object_pairs_hook=_object, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise WorkbenchError(
            f"{place(error.pos)}: this is not valid JSON ({error.msg.removesuffix(' at')}).",
            "Look there for a comment, a code fence, or a missing or extra comma, quote or bracket.",
        ) from error
    except (ValueError, RecursionError) as error:
        where = f"{path}, line {line}" if line else path
        raise WorkbenchError(f"{where}: {error}.", "Correct that part of the file.") from error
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
