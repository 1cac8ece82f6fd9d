"""The prompts: one file each, with the system message above a `---` line and the user message below it."""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    user: str


def render(template: str, /, **fields: object) -> Prompt:
    system, user = _read(template).split("\n---\n")
    return Prompt(system.format(**fields).strip(), user.format(**fields).strip())


def fingerprint(template: str) -> str:
    return hashlib.sha256(_read(template).encode()).hexdigest()[:12]


def section(heading: str, body: str) -> str:
    """A part of a prompt that is left out when it would be empty."""
    return f"{heading}:\n{body}\n\n" if body else ""


@cache
def _read(template: str) -> str:
    return files(__name__).joinpath(f"{template}.txt").read_text(encoding="utf-8")
