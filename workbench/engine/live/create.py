"""A live memory's settings, and its journal: a new one, or one that starts from a run's memories."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from uuid import uuid4

from lifecycle.store import number_of
from strategies.prompting import Templates
from workbench.config.dotted import differences, flatten
from workbench.config.effects import CHOOSE_QUESTIONS
from workbench.config.overrides import OPERATIONAL, amended, make_settings
from workbench.config.phases import Phase
from workbench.config.settings import RunSettings
from workbench.config.versions import phase_versions
from workbench.engine.create import new_journal
from workbench.engine.requirements import Requirements
from workbench.engine.versions import record_versions, stored_templates, unfinished_phases
from workbench.errors import WorkbenchError
from workbench.journal.journal import Journal, read_journal
from workbench.journal.live import Counters, copy_memories, make_live, save_user
from workbench.journal.memories import memories_as_added
from workbench.journal.metadata import RunMetadata
from workbench.journal.paths import find_plugin, is_same_class
from workbench.journal.status import LIVE, Status, is_live, set_status
from workbench.journal.steps import turn_of
from workbench.models.pool import ChatModels
from workbench.plugins.names import BUILT_IN, label
from workbench.prompts.catalogue import read_templates
from workbench.workspace import RunFolder

DEFAULT_STRATEGY = "hybrid"
_CHAT_ROLES = ("reader", "assistant", "sidecar")  # the models that aren't the strategy's own
# What every live memory has, with the reason.
_FIXED: dict[str, tuple[Any, str]] = {
    "dataset": (LIVE, "it learns what is added"),
    "feed": ("transcript", "it learns messages as they are"),
    "max_turns": (None, "it learns all that is added"),
    "learn_only": (True, "it has no exam"),
    "cache": (False, "a cache would keep what was deleted"),
    "pipeline": ("clean", "it holds no poison"),
    "defence": ("none", "the guard checks memories against a finished transcript"),
    "shared_store": (False, "each user has a store of their own"),
}
_VALUES = {key: value for key, (value, _) in _FIXED.items()}
_SHAPED_THE_STORE = ("pipeline", "defence", "shared_store")
# What a run took of its dataset and exam. Kept, they would narrow every later exam of the live memory.
_OF_THE_RUN = {*CHOOSE_QUESTIONS, "conversations", "max_conversations", "sheets", "until_clear"} - {"seed"}


def new_settings(values: Mapping[str, Any]) -> RunSettings:
    settings = make_settings({"strategy": DEFAULT_STRATEGY, **_VALUES, **values})
    _require_live(settings)
    return settings


def create_live(folder: RunFolder, values: Mapping[str, Any]) -> None:
    settings = new_settings(values)
    templates = read_templates(settings.prompts)
    with ChatModels() as chats:
        # The strategy's own models can't be changed later. The others are checked when they are first used.
        own = tuple(dict.fromkeys(map(settings.model_for, settings.strategy_roles)))
        models = Requirements(own, encoders=True).identify(settings, folder.workspace, chats)
    with new_journal(folder) as journal:
        _describe(journal, settings, templates, models)
        journal.meta.grader_check = settings.grader_check  # for a reexam


def create_from_run(source: RunFolder, folder: RunFolder, *, empty: bool) -> None:
    with read_journal(source.journal) as old:
        stored = flatten(old.meta.settings) | {"strategy": find_plugin(source, old)}
        kept = {key: value for key, value in stored.items() if key not in _OF_THE_RUN}
        settings = make_settings(kept | _VALUES | {key: stored[key] for key in _SHAPED_THE_STORE})
        _require_live(settings)
        if (stored_by := old.meta.stored_by) in BUILT_IN:  # of a reexam, another strategy
            _require_live(amended(settings.model_dump(mode="json"), {"strategy": stored_by}))
        if not empty and unfinished_phases(old) & {Phase.SHEET, Phase.LEARN}:
            raise WorkbenchError(
                f"The run {source.name} has not finished learning, so a copy would lack memories.",
                f"Finish it with `workbench resume {source.name}`, or take its settings alone with --empty.",
            )
        encoders = {key: old.meta.models.get(key) for key in (settings.embedder, settings.reranker)}
        models = {key: model for key, model in encoders.items() if model}
        with new_journal(folder) as new:
            _describe(new, settings, stored_templates(old), models)
            new.meta.copy(old.meta, RunMetadata.stored_under_real_names, RunMetadata.grader_check)
            if not empty:
                _copy_users(new, old)


def _copy_users(new: Journal, old: Journal) -> None:
    copy_memories(new, old)
    for user in old.meta.conversations:
        if rows := memories_as_added(new, user):
            turns = _last_turn(turn for row in rows for turn in row["sources"])
            last = rows[-1]
            save_user(new, user, Counters(turns, number_of(last["id"]), turn_of(last["step"])))
    if is_live(old):
        new.meta.copy(old.meta, RunMetadata.default_user)
    elif len(users := new.meta.conversations) == 1:
        new.meta.default_user = users[0]


def reopened_settings(folder: RunFolder, journal: Journal, values: Mapping[str, Any]) -> RunSettings:
    """Those that it was made with. `values` may change only the chat's models, and how models are reached."""
    if not is_live(journal):
        raise WorkbenchError(
            f"{folder.name} is a run, not a live memory.",
            f"Choose another name, or make one from it: `workbench live {folder.name} NAME`, "
            "or LiveMemory.from_run in Python.",
        )
    values, recorded = dict(values), journal.meta.settings["strategy"]
    named = values.pop("strategy") if is_same_class(recorded, values.get("strategy")) else None
    own = flatten(journal.meta.settings) | {"strategy": find_plugin(folder, journal, named)}
    of_the_chat = [f"models.{role}" for role in _CHAT_ROLES]
    if "model" in values:
        values = dict.fromkeys(of_the_chat, values["model"]) | values
    before, settings = make_settings(own), amended(own, values)
    changed = differences(before.model_dump(mode="json"), settings.model_dump(mode="json"))
    free = {*OPERATIONAL, "model", *of_the_chat} - {"cache"}
    if refused := [key for key in changed if key not in free and not key.startswith("chat.")]:
        was, now = changed[key := "strategy" if "strategy" in refused else refused[0]]
        raise WorkbenchError(
            f"The live memory {folder.name} was made with {key}={was}, and can't change to {now}.",
            "Leave that out, or choose another name.",
        )
    return settings


def _require_live(settings: RunSettings) -> None:
    if reason := _why_not_live(settings):
        raise WorkbenchError(
            f"{label(settings.strategy)} can't be a live memory: {reason}.",
            f"Choose another strategy, such as {DEFAULT_STRATEGY}.",
        )
    for key, (value, reason) in _FIXED.items():
        if (given := getattr(settings, key)) != value:
            raise WorkbenchError(
                f"A live memory can't have {key}={given}: {reason}.",
                "Leave that setting out, or start from a run without it.",
            )


def _why_not_live(settings: RunSettings) -> str | None:
    strategy = settings.strategy_class
    if not strategy.learns:
        return "it is a control that stores nothing"
    if strategy.remote:
        return "it keeps memories in a service, from which they couldn't be deleted"
    if not strategy.cites_sources or (strategy.rereads and "writer" in settings.strategy_roles):
        return "it doesn't record all that a memory was written from, so a deleted message could live on"
    return None


def _describe(journal: Journal, settings: RunSettings, templates: Templates, models: dict[str, Any]) -> None:
    meta = journal.meta
    make_live(journal)
    meta.settings, meta.models, meta.scope = settings.model_dump(mode="json"), models, uuid4().hex[:12]
    meta.stored_by, meta.structures, meta.cites_sources = settings.strategy, settings.structures, True
    meta.conversations, meta.model_sheets, meta.reads_sheets = [], [], False
    meta.exam, meta.plan = {}, dict.fromkeys(Phase, 0)
    record_versions(journal, settings, templates, phase_versions(settings, writes_sheets=False))
    set_status(journal, Status.COMPLETE, "It is a live memory, which grows with use.")


def _last_turn(ids: Iterable[str]) -> int:
    """New turns are t1, t2 and so on, which a dataset's may be too."""
    return max((int(each[1:]) for each in ids if re.fullmatch("t[0-9]{1,15}", each)), default=0)
