"""Validation errors, worded for the person who wrote the value."""

import json
from typing import Any

from pydantic import ValidationError

from workbench.text import counted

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


def describe_invalid(error: ValidationError) -> str:
    """The first problem as one sentence, such as "`turns[3].text` is missing." """
    problem, *others = error.errors()
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"])
    place = f"`{''.join(steps).removeprefix('.')}`" if problem["loc"] else "The top level"
    kind, _, fault = problem["type"].partition("_")
    if problem["type"] == "missing":
        message = "is missing"
    elif problem["type"] == "extra_forbidden":
        message = "is not a known key"
    elif problem["type"] == "value_error":  # raised by a validator, worded to follow the place
        message = problem["msg"].removeprefix("Value error, ")
    elif kind in _EXPECTED and fault in ("type", "parsing"):
        message = f"should be {_EXPECTED[kind]}, not {excerpt(problem['input'])}"
    elif problem["msg"].startswith("Input should"):
        message = f"{problem['msg'].removeprefix('Input ')}, not {excerpt(problem['input'])}"
    else:
        message = f"is not valid: {problem['msg']}"
    more = f" (and {counted(len(others), 'more problem')})" if others else ""
    return f"{place} {message.removesuffix('.')}{more}."


def excerpt(value: Any) -> str:
    """A value as it would look in the file, short enough for a message."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else f"{text[:59]}…"
