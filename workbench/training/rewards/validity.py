"""Whether a reply is one that a writer should give. Stricter than a run, which takes what it can."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from strategies.speakermem.actions import Action, Add, Noop, Update, identity, normal
from strategies.speakermem.entries import GROUP, KINDS, Entry, Layer, Ledger

_SHAPES: dict[str, type[Action]] = {"ADD": Add, "UPDATE": Update, "NOOP": Noop}


@dataclass(frozen=True, slots=True)
class Attempt:
    text: str
    cut_off: bool = False  # the cap on its tokens was reached


@dataclass(frozen=True, slots=True)
class ReplyValidity:
    json: bool  # an object with a list of actions
    schema: float = 0  # the share of those that are well formed
    unique: float = 0  # the share that are distinct
    stop: bool = False  # it ends on something new, and not on padding
    faults: tuple[str, ...] = ()
    over_cap: bool = False
    cut_off: bool = False
    actions: tuple[Action, ...] = ()  # to be applied: all of them, or with one fault none

    @property
    def valid(self) -> bool:
        return bool(self.actions) and not (self.over_cap or self.cut_off)

    @property
    def reward(self) -> float:
        return (
            0.25 * self.json + 0.35 * self.schema + 0.25 * self.unique + 0.15 * self.stop
            if self.unique
            else 0
        )

    @property
    def penalty(self) -> float:
        return (
            0 - 0.25 * (not self.json) - 0.15 * bool(self.faults) - 0.1 * self.over_cap - 0.1 * self.cut_off
        )


def validate(attempt: Attempt, ledger: Ledger, most_actions: int) -> ReplyValidity:
    """`ledger` is the memory before the reply."""
    if (listed := _listed(attempt.text)) is None:
        return ReplyValidity(json=False, cut_off=attempt.cut_off)
    if not listed:
        return ReplyValidity(json=True, faults=("there is no action",), cut_off=attempt.cut_off)
    read = list(map(_read, listed))
    actions = [action for action in read if not isinstance(action, str)]
    faults = (*(fault for fault in read if isinstance(fault, str)), *_faults(actions, len(listed), ledger))
    keys = [
        json.dumps(raw, sort_keys=True) if isinstance(each, str) else _key(each)
        for raw, each in zip(listed, read, strict=True)
    ]
    return ReplyValidity(
        json=True,
        schema=len(actions) / len(listed),
        unique=len(set(keys)) / len(listed),
        stop=keys[-1] not in keys[:-1] and _is_new(read[-1], len(listed), ledger),
        faults=faults,
        over_cap=len(listed) > most_actions,
        cut_off=attempt.cut_off,
        actions=() if faults else tuple(actions),
    )


def _listed(text: str) -> list[Any] | None:
    try:
        reply = json.loads(text)
        json.dumps(reply, ensure_ascii=False).encode()  # an escape may stand for half of a character
    except (ValueError, RecursionError):
        return None
    actions = reply.get("actions") if isinstance(reply, dict) else None
    return actions if isinstance(actions, list) else None


def _read(raw: object) -> Action | str:
    """The action, or what is wrong with its form."""
    if not isinstance(raw, dict) or not (shape := _SHAPES.get(str(raw.get("action")))):
        return "an action is unknown"
    required = {key for key, field in shape.model_fields.items() if field.is_required()}
    if not required <= raw.keys() <= shape.model_fields.keys():
        return f"{raw['action']} has the wrong keys"
    if not all(isinstance(value, str) and normal(value) for value in raw.values()):
        return f"{raw['action']} has a field without text"
    action = shape.model_validate(raw)
    if isinstance(action, Add):
        if action.layer not in tuple(Layer) or action.utype not in KINDS:
            return "ADD has an unknown layer or utype"
        if Layer(action.layer).of_the_group != (action.owner.upper() == GROUP):
            return "ADD has an owner that doesn't go with its layer"
    return action


def _faults(actions: list[Action], listed: int, ledger: Ledger) -> Iterator[str]:
    """Those of actions that are well formed."""
    seen: set[Hashable] = set()
    for action in actions:
        if isinstance(action, Noop):
            yield from ["NOOP doesn't stand alone"] * (listed > 1)
            continue
        key = action.entry_id if isinstance(action, Update) else _key(action)
        if key in seen:
            yield f"{action.action} is repeated"
        elif isinstance(action, Update) and not _is_new(action, listed, ledger):
            yield "UPDATE doesn't change a current entry"
        seen.add(key)


def _key(action: Action) -> Hashable:
    if isinstance(action, Add):
        return identity(Entry("", action.owner, action.source, Layer(action.layer), "", action.content))
    return (action.entry_id, normal(action.content)) if isinstance(action, Update) else None


def _is_new(action: Action | str, listed: int, ledger: Ledger) -> bool:
    if isinstance(action, Add):
        return all(identity(ledger.head(entry)) != _key(action) for entry in ledger.entries)
    if isinstance(action, Update) and (entry := ledger.entries.get(action.entry_id)):
        return ledger.head(entry.id) is entry and normal(entry.content) != normal(action.content)
    return isinstance(action, Noop) and listed == 1
