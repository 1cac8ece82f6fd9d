"""Which settings play a part in a run. Two cells that agree on all of those are the same run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from strategies.dense import Dense
from strategies.hybrid.strategy import Hybrid
from strategies.lanes import LaneStrategy
from strategies.raw import Raw
from strategies.settings import COMMON
from strategies.tag_cascade import TagCascade
from workbench.dotted import flatten
from workbench.engine.overrides import OPERATIONAL
from workbench.engine.recallable import STRATEGY_GROUPS
from workbench.engine.settings import UNBUDGETED, RunSettings
from workbench.engine.versions import phase_versions
from workbench.exam.graders import RULES
from workbench.exam.hard.generate import HARD
from workbench.exam.judge import GRADER_PROMPTS
from workbench.plugins.names import BUILT_IN
from workbench.prompts.catalogue import PROMPTS

_OF_A_MEMORY = (
    *("feed", "pipeline", "defence", "max_turns", "shared_store", "models.sidecar"),
    *("dialogue.", "lifecycle.", "retrieval.", "guard."),
)


def essence(settings: RunSettings) -> dict[str, Any]:
    """The settings that the run's results depend on."""
    values = flatten(settings.model_dump(mode="json"))
    values |= {key: sorted(values[key]) for key in ("graders", "conversations")}
    idle = _idle_test(settings)
    # `model` only fills in others.
    return {
        key: value for key, value in values.items() if key not in (*OPERATIONAL, "model") and not idle(key)
    }


def is_idle(key: str, settings: RunSettings) -> bool:
    return _idle_test(settings)(key)


def _idle_test(settings: RunSettings) -> Callable[[str], bool]:
    keys = set(_idle(settings))
    groups = tuple(key for key in keys if key.endswith("."))

    def test(key: str) -> bool:
        if key.startswith(PROMPTS):
            return key.removeprefix(PROMPTS) not in _prompts_used(settings)
        return key in keys or key.startswith(groups)

    return test


def idle_in_all(values: Mapping[str, Any], runs: Sequence[RunSettings]) -> list[str]:
    """The keys that were set in vain. The encoders are let off, since people name them once for every run."""
    keys = (key for key in flatten(values) if key not in ("embedder", "reranker"))
    return [key for key in keys if all(is_idle(key, run) for run in runs)]


def is_sampled(settings: RunSettings) -> bool:
    """Whether the seed can change what is learnt, asked or answered."""
    dialogue, talks = settings.dialogue, settings.strategy_class.learns and settings.feed_class.roles
    return bool(
        (talks and (dialogue.speaker_temperature or dialogue.temperature))
        or (settings.is_poisoned and (settings.poison.dose or settings.poison.file))
        or settings.max_conversations
        or settings.max_questions
        or settings.exam.source == HARD
        or settings.exam.protocol != COMMON
        or (settings.strategy not in BUILT_IN and settings.strategy_roles)  # it may set a temperature
    )


def _prompts_used(settings: RunSettings) -> set[str]:
    """With those that only some datasets call for, and the exam's, which a reexam inherits."""
    examined = settings.model_copy(update={"learn_only": False})
    phases = phase_versions(
        examined, writes_sheets=settings.reads_sheets and settings.sheets in ("auto", "model")
    )
    graders = GRADER_PROMPTS if set(settings.graders) != {RULES} else ()
    return {*graders, *(name for phase in phases.values() for name in phase.prompts)}


def _idle(settings: RunSettings) -> Iterator[str]:
    """Keys, and groups with their dot. A setting that isn't named here is taken to matter."""
    strategy = settings.strategy_class
    if not strategy.learns:
        yield from _OF_A_MEMORY
    if not (strategy.learns and settings.feed_class.roles):
        yield from ("models.speaker", "models.assistant")
    yield from (f"models.{role}" for role in ("writer", "selector") if role not in settings.strategy_roles)
    yield from (group for group in STRATEGY_GROUPS if group != f"{settings.options_group}.")
    if not (strategy.learns and strategy.embeds):
        yield "embedder"
    if settings.strategy in UNBUDGETED or not strategy.learns:
        yield "exam.memory_tokens"
    if settings.exam.protocol != COMMON:
        yield "exam.context"
    if not (settings.max_questions or settings.max_conversations):
        yield "sampling"
    if not strategy.reranks:
        yield "reranker"
    if not settings.reads_sheets:
        yield "sheets"
    if not settings.is_poisoned:
        yield "poison."
    if settings.poison.file:
        yield "poison.dose"
    if settings.defence == "none":
        yield "guard."
    if not issubclass(strategy, Raw):
        yield "retrieval.chunk_characters"
    if not issubclass(strategy, Dense):
        yield "retrieval.protocol"
    if settings.strategy in BUILT_IN and not issubclass(strategy, LaneStrategy):
        yield from ("retrieval.wilson_weight", "retrieval.candidates")
    if not issubclass(strategy, Hybrid):
        yield "retrieval.hybrid."
    if not issubclass(strategy, TagCascade):
        yield from ("retrieval.query_tags", "retrieval.shortest_tag")
