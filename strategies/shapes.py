"""Parts of a reply's shape. Sizes bind a model that follows the schema; what no reply may lack is checked."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, create_model

from strategies.protocols import Shape


def one_line(text: str) -> str:
    return " ".join(text.split())


def line(longest: int) -> Any:
    """Text that isn't blank. It comes back on one line, since it goes into later prompts."""
    limits = Field(min_length=1, json_schema_extra={"maxLength": longest})
    return Annotated[str, limits, AfterValidator(one_line)]


def several(item: Any, most: int, least: int = 0) -> Any:
    return Annotated[list[item], Field(min_length=least, json_schema_extra={"maxItems": most})]


def numbers(listed: int, most: int, least: int = 0) -> Any:
    """Of items in a list that counts from 1. They come back without repeats."""
    chosen = several(Annotated[int, Field(ge=1, le=listed)], min(most, listed), least)
    return Annotated[chosen, AfterValidator(lambda values: list(dict.fromkeys(values)))]


def narrowed(base: type[Shape], **fields: Any) -> type[Shape]:
    """`base` with these types for its fields."""
    required: dict[str, Any] = {name: (kind, ...) for name, kind in fields.items()}
    return create_model(base.__name__, __base__=base, **required)
