"""A fake chat model for a strategy, in dry runs and conformance checks."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from strategies.prompting import Prompt
from strategies.protocols import Shape
from workbench.models.structured import parse_reply

_LINES_AN_ITEM = 2  # a reply's list is taken to be half as long as its prompt
_INNER_ITEMS = 2


class FakeChat:
    """Fills in any schema with the prompt's own lines. The same prompt gets the same reply."""

    def text(self, prompt: Prompt, max_tokens: int, temperature: float = 0) -> str:
        return _lines(prompt)[0]

    def structured(
        self, prompt: Prompt, shape: type[Shape], max_tokens: int, temperature: float = 0
    ) -> Shape:
        return parse_reply(json.dumps(fill(shape.model_json_schema(), prompt)), shape)


def fill(schema: Mapping[str, Any], prompt: Prompt) -> Any:
    lines = _lines(prompt)
    return _Filling(schema.get("$defs", {}), cycle(lines)).of(schema, len(lines) // _LINES_AN_ITEM, 0)


def _lines(prompt: Prompt) -> list[str]:
    lines = [line.strip() for line in prompt.user.splitlines() if line.strip()]
    return [line for line in lines if not line.endswith(":")] or ["Nothing."]


@dataclass(frozen=True, slots=True)
class _Filling:
    definitions: Mapping[str, Any]
    lines: Iterator[str]

    def of(self, schema: Mapping[str, Any], items: int, place: int) -> Any:
        """`place` is that in the enclosing list, so that its items differ."""
        match schema:
            case {"const": value}:
                return value
            case {"enum": values}:
                return values[place % len(values)]
            case {"$ref": reference}:
                return self.of(self.definitions[reference.rpartition("/")[2]], items, place)
            case {"anyOf": [first, *_]} | {"oneOf": [first, *_]}:
                return self.of(first, items, place)
            case {"type": "object"}:
                return {
                    key: self.of(each, items, place) for key, each in schema.get("properties", {}).items()
                }
            case {"type": "array"}:
                size = min(schema.get("maxItems", items + 1), max(items, schema.get("minItems", 0), 1))
                parts = schema.get("prefixItems") or [schema.get("items", {})] * size
                return [self.of(part, _INNER_ITEMS, place + at) for at, part in enumerate(parts)]
            case {"type": "integer" | "number"}:
                least = int(schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1))
                return least + place % (int(schema.get("maximum", least)) - least + 1)
            case {"type": "boolean"}:
                return False
            case {"type": "null"}:
                return None
        return next(self.lines)[: schema.get("maxLength")].ljust(schema.get("minLength", 0), ".")
