"""The sidecar: one structured call that rates the recalled memories and says what is worth keeping."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from lifecycle.memory import Memory, Outcome
from strategies.prompting import ReplyShape, section
from workbench.learning.feed import Dialogue, Exchange
from workbench.models.caller import Caller
from workbench.prompts import render
from workbench.prompts.memories import on_date

Sentence = Annotated[str, Field(min_length=1)]
# These two limits steer constrained decoding. A reply that exceeds them is still usable, so it isn't refused.
Tag = Annotated[str, Field(json_schema_extra={"maxLength": 40})]
Tags = Annotated[list[Tag], Field(json_schema_extra={"maxItems": 5})]


class Statement(ReplyShape):
    text: Sentence
    tags: Tags


@dataclass(frozen=True, slots=True)
class Review:
    summary: Statement
    facts: Sequence[Statement]
    outcomes: dict[str, Outcome]  # by memory id


def review(
    sidecar: Caller, exchange: Exchange, recalled: Sequence[Memory], now: datetime | None, settings: Dialogue
) -> Review:
    labelled = {f"m{number}": memory for number, memory in enumerate(recalled, 1)}
    listing = "\n".join(f"{label}: {memory.note.text}" for label, memory in labelled.items())
    prompt = render(
        "sidecar",
        name=exchange.speaker,
        on_date=on_date(now),
        memories=section("Recalled memories", listing),
        **asdict(exchange),
    )
    shape = _shape(tuple(labelled), settings.max_facts)
    reply: Any = sidecar.structured(prompt, shape, settings.sidecar_tokens, settings.temperature)
    outcomes = {memory.id: Outcome(getattr(reply.outcomes, label)) for label, memory in labelled.items()}
    return Review(Statement(text=reply.summary, tags=reply.tags), reply.facts, outcomes)


@cache
def _shape(labels: tuple[str, ...], max_facts: int) -> type[ReplyShape]:
    """A schema that names each recalled memory, so that none can be skipped or made up."""
    fields: dict[str, Any] = {
        "summary": Sentence,
        "facts": Annotated[list[Statement], Field(max_length=max_facts)],
        "tags": Tags,
    }
    if labels:
        ratings: dict[str, Any] = dict.fromkeys(labels, Literal["worked", "partial", "unknown", "failed"])
        fields["outcomes"] = create_model("Outcomes", __base__=ReplyShape, **ratings)
    return create_model("Review", __base__=ReplyShape, **fields)
