"""The base of every group of settings."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict


class Settings(BaseModel):
    """Immutable, and strict about names: a misspelt setting must not pass for a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def comma_separated(value: object) -> object:
    """Lets a command line give a list as `a,b`."""
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


Names = Annotated[
    tuple[str, ...], BeforeValidator(comma_separated), AfterValidator(lambda v: tuple(dict.fromkeys(v)))
]
