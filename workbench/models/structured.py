"""Reading a structured reply. No server is trusted to have enforced the schema."""

import json
import re

from pydantic import ValidationError

from strategies.protocols import Shape
from workbench.models.chat import CallFailed, Failure

# NUL can't be stored, nor half an emoji, which is left where a schema's length limit cuts through one.
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(?P<broken>\\u(?:0000|d[89a-f]\w\w))", re.IGNORECASE)


def parse_reply(text: str, shape: type[Shape]) -> Shape:
    """The one JSON object in `text`, which may stand in a code fence or among prose."""
    start, end = text.find("{"), text.rfind("}")
    if not 0 <= start < end:
        raise CallFailed(Failure.INVALID, "The reply holds no JSON object.")
    candidate = _ESCAPE.sub(lambda found: r"\ufffd" if found["broken"] else found[0], text[start : end + 1])
    try:
        result = shape.model_validate_json(candidate)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the reply"
        raise CallFailed(
            Failure.INVALID, f"The reply doesn't fit its schema: {place}: {first['msg']}."
        ) from None
    json.loads(candidate, object_pairs_hook=_refuse_contradictions)
    return result


def _refuse_contradictions(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Parsers keep the last of two values for a key, which would turn two verdicts into one."""
    fields = dict(pairs)
    if any(fields[key] != value for key, value in pairs):
        raise CallFailed(Failure.INVALID, "The reply gives one key two values.")
    return fields
