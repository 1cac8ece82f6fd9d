"""Multiple choice, however a file writes its options and its key."""

import json
import re
from collections.abc import Mapping
from string import ascii_uppercase
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from workbench.datasets.formats.fields import Answer
from workbench.files import excerpt

_LETTERS = tuple(ascii_uppercase)
_LETTERED = re.compile(r"\(?([A-Za-z])(?:[.):]\s+(.+)|[.):]?)", re.DOTALL)


def embedded(value: Any) -> Any:
    """JSON that a table keeps as text. Anything else is left as it is."""
    if not isinstance(value, str):
        return value
    try:
        json.dumps(parsed := json.loads(value.strip() or "null"), ensure_ascii=False).encode()
    except (ValueError, RecursionError):  # half of a character too
        raise ValueError(f"should hold JSON, not {excerpt(value)}") from None
    return parsed


def keyed(
    question: str, options: Mapping[str, str], answer: str, warnings: list[str]
) -> tuple[str | None, Mapping[str, str]]:
    """The gold and the options of multiple choice. Neither if the answer is none of the options."""
    if gold := _gold_among(options, answer):
        return gold, options
    if options:
        warnings.append(f"{question} has no right option, so it is asked as an open question.")
    return None, {}


def _gold_among(options: Mapping[str, str], answer: str) -> str | None:
    """The gold "B. Bo", from "B", "Bo" or "B. Bo" itself."""
    letters = [answer] if answer in options else []
    letters += (key for key, text in options.items() if answer.casefold() == text.casefold())
    if (lettered := _LETTERED.fullmatch(answer)) and (letter := lettered[1].upper()) in options:
        letters += [letter] if lettered[2] in (None, options[letter]) else []
    return f"{letters[0]}. {options[letters[0]]}" if letters else None


def _by_letter(value: Any) -> Any:
    if (value := embedded(value)) is None:
        return {}
    if isinstance(value, list) and len(value) <= len(_LETTERS):
        value = dict(zip(_LETTERS, value, strict=False))
    if not isinstance(value, dict):
        return value
    options = {key.strip().upper(): text for key, text in value.items() if text not in (None, "")}
    if odd := [key for key in options if key not in _LETTERS]:
        raise ValueError(f"should have letters for its keys, not {excerpt(odd[0])}")
    return options


def _unlettered(options: dict[str, str]) -> dict[str, str]:
    """Without their letters, if all the texts repeat them."""
    found = {letter: _LETTERED.fullmatch(text) for letter, text in options.items()}
    bare = {letter: match[2] for letter, match in found.items() if match and match[2] and match[1] == letter}
    return bare if len(bare) == len(options) else options


Options = Annotated[dict[str, Answer], BeforeValidator(_by_letter), AfterValidator(_unlettered)]
