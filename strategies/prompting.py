"""Prompts, and the shapes of replies."""

import hashlib
import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Self

from pydantic import BaseModel, ConfigDict


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    user: str


class ReplyShape(BaseModel):
    # Give no field a default: a reply of the wrong shape must fail, not pass for an empty one.
    # The schema allows no other keys, but a model that it doesn't bind may add some, and they do no harm.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False}, str_strip_whitespace=True)


class Templates(dict[str, str]):
    """Prompt templates by name. Each has the system message above a `---` line, and the user's below it."""

    @classmethod
    def of(cls, package: str, prefix: str = "") -> Self:
        """A package's NAME.txt files."""
        found = sorted((file for file in files(package).iterdir() if file.name.endswith(".txt")), key=str)
        return cls({prefix + file.name.removesuffix(".txt"): file.read_text("utf-8") for file in found})

    def render(self, template: str, /, **fields: object) -> Prompt:
        system, user = messages_of(self[template])
        return Prompt(system.format(**fields).strip(), user.format(**fields).strip())

    def fingerprint(self, template: str) -> str:
        return hashlib.sha256(self[template].encode()).hexdigest()[:12]


def messages_of(template: str) -> tuple[str, str]:
    """The system message and the user's. Without a `---` line, all of it is the user's."""
    *system, user = re.split(r"(?m)^[ \t]*---[ \t]*$", template, maxsplit=1)
    return "".join(system), user


def section(heading: str, body: str) -> str:
    """A part of a prompt that is left out when it would be empty."""
    return f"{heading}:\n{body}\n\n" if body else ""
