"""Which file is which domain's. Only their paths say so, and the two halves come from two downloads."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from workbench.datasets.layout import Layout, Part

DOMAINS = ("Finance", "Technology", "Healthcare", "Manufacturing")
TYPES = ("multi_hop", "knowledge_update", "temporal", "user_implicit", "term_ambiguity", "abstention")

_PUBLISHED_NAME = re.compile(r"rolevariants_([^\W_][\w-]*)")
_KNOWN = re.compile(rf"(?<![a-z])(?:{'|'.join(DOMAINS)})(?![a-z])", re.IGNORECASE)
_TYPE = re.compile("|".join(TYPES))
_PLAIN_NAMES = ("conversation", "conversations", "messages", "channels", "data")


@dataclass
class Domain:
    name: str
    messages: Path
    questions: list[Path] = field(default_factory=list)


def type_in(name: str) -> str | None:
    found = _TYPE.search(name.lower().replace("-", "_"))
    return found[0] if found else None


def domains_of(parts: Sequence[Part], warnings: list[str]) -> list[Domain]:
    talks = [part for part in parts if part.kind == "conversations"]
    exams: dict[Part | None, list[Part]] = {talk: [] for talk in (*talks, None)}
    for part in parts:
        if part.kind == "questions":
            exams[_owner(part, talks)].append(part)
    if orphans := dict.fromkeys(part.unit for part in exams[None]):
        warnings.append(f"The questions of {', '.join(orphans)} were left out: no file has their messages.")
    domains: dict[str, Domain] = {}
    for talk in talks:
        domain = Domain(_name(talk, exams[talk]), talk.path, [part.path for part in exams[talk]])
        if (other := domains.setdefault(domain.name, domain)) is not domain:
            raise ValueError(f"{other.messages} and {talk.path} are both {domain.name}, so name one of them.")
    return list(domains.values())


def _owner(exam: Part, talks: Sequence[Part]) -> Part | None:
    """The file of the same domain. Where a path names none, the nearest file."""
    if same := [talk for talk in talks if exam.unit and talk.unit.casefold() == exam.unit.casefold()]:
        return same[0]
    shared = {
        talk: len(os.path.commonpath([talk.path, exam.path]))
        for talk in talks
        if not (talk.unit and exam.unit)
    }
    nearest = [talk for talk in shared if shared[talk] == max(shared.values())]
    if len(nearest) > 1:
        raise ValueError(f"{exam.path} could be about several domains, so put it in questions/DOMAIN/.")
    return nearest[0] if nearest else None


def _name(talk: Part, exams: Sequence[Part]) -> str:
    units = sorted({part.unit for part in (talk, *exams) if part.unit})
    if len(units) > 1 and not talk.unit:
        raise ValueError(f"{talk.path} could be {' or '.join(units)}, so put its domain in its name.")
    plain = talk.path.stem.lower() in _PLAIN_NAMES
    return talk.unit or next(iter(units), talk.path.parent.name if plain else talk.path.stem)


def _classify(path: Path, keys: frozenset[str]) -> Part | None:
    if {"turns", "agent_answer"} & keys:  # a native dataset, or a harness's results
        return None
    if (
        "domain" in keys
        and "msg_node" not in keys
        and (keys >= {"author", "content"} or "asking_user_id" in keys)
    ):
        return Part("flat", "", path)
    if "msg_node" in keys:
        published = _PUBLISHED_NAME.search(path.stem)
        return Part("conversations", published[1] if published else _known_domain(path), path)
    by_name = path.stem.lower() in TYPES and path.suffix.lower() == ".jsonl" and "conversation" not in keys
    if by_name or keys >= {"question", "answer", "asking_user_id"}:
        as_published = path.parent.name if path.parent.parent.name.lower() == "questions" else ""
        return Part("questions", _known_domain(path) or as_published, path)
    return None


def _choose(parts: Sequence[Part], named: Path) -> list[Part]:
    """A file of messages that was named stands for its own domain alone."""
    chosen = [part for part in parts if part.kind == "questions" or part.path == named]
    return chosen if any(part.kind == "conversations" for part in chosen) else list(parts)


def _known_domain(path: Path) -> str:
    names = (path.stem, path.parent.name, path.parent.parent.name)
    return next((found[0].capitalize() for name in names if (found := _KNOWN.search(name))), "")


_FOLDERS = ("groupmembench", "data", "final", "conversations", "questions", *map(str.lower, DOMAINS))
LAYOUT = Layout(_classify, _FOLDERS, _choose)
