"""Prompts, and the shapes of replies."""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from pydantic import BaseModel, ConfigDict


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    user: str


class ReplyShape(BaseModel):
    # Give no field a default: a reply of the wrong shape must fail, not pass for an empty one.
    # The schema allows no other keys, but a model that it doesn't bind may add some, and they do no harm.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False}, str_strip_whitespace=True)


@dataclass(frozen=True, slots=True)
class Templates:
    """A package's NAME.txt files, each with the system message above a `---` line and the user's below it."""

    package: str

    def render(self, template: str, /, **fields: object) -> Prompt:
        system, user = _read(self.package, template).split("\n---\n")
        return Prompt(system.format(**fields).strip(), user.format(**fields).strip())

    def fingerprint(self, *templates: str) -> str:
        """Of those named, or else of all."""
        names = templates or sorted(
            file.name.removesuffix(".txt")
            for file in files(self.package).iterdir()
            if file.name.endswith(".txt")
        )
        return hashlib.sha256("".join(_read(self.package, name) for name in names).encode()).hexdigest()[:12]


def section(heading: str, body: str) -> str:
    """A part of a prompt that is left out when it would be empty."""
    return f"{heading}:\n{body}\n\n" if body else ""


@cache
def _read(package: str, template: str) -> str:
    return files(package).joinpath(f"{template}.txt").read_text(encoding="utf-8")
