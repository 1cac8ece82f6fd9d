"""Character sheets written by a model that reads the transcript, for datasets that bring none."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field, create_model

from strategies.prompting import ReplyShape, Templates
from workbench.datasets.conversation import Conversation, Fact, Turn
from workbench.learning.sidecar import Sentence
from workbench.learning.transcript import stretches
from workbench.models.client import ModelClient
from workbench.prompts.memories import today

_TURNS_A_PAGE = 24
_TOKENS_A_FACT = 80


def pages(conversation: Conversation) -> list[Sequence[Turn]]:
    return [conversation.turns[place] for place in stretches(conversation.turns, _TURNS_A_PAGE)]


def read_page(
    model: ModelClient, templates: Templates, turns: Sequence[Turn], speakers: Sequence[str]
) -> list[Fact]:
    transcript = "\n".join(f"{number}. {turn.speaker}: {turn.text}" for number, turn in enumerate(turns, 1))
    prompt = templates.render("sheet", today=today(turns[0].time), transcript=transcript)
    reply: Any = model.structured(prompt, _shape(speakers, len(turns)), _TOKENS_A_FACT * (len(turns) + 2))
    facts = []
    for entry in sorted(reply.facts, key=lambda entry: max(entry.lines)):
        cited = [turns[number - 1] for number in sorted(set(entry.lines))]
        facts.append(Fact(entry.about, entry.text, tuple(turn.id for turn in cited), cited[-1].time))
    return list(dict.fromkeys(facts))


def _shape(speakers: Sequence[str], count: int) -> type[ReplyShape]:
    """A schema that admits only real speakers and line numbers."""
    one_of: Any = Literal  # types that are made at run time are beyond a type checker
    list_of: Any = list
    line = one_of[tuple(range(1, count + 1))]
    fact = create_model(
        "Fact",
        __base__=ReplyShape,
        about=one_of[tuple(speakers)],
        text=Sentence,
        lines=(list_of[line], Field(min_length=1, json_schema_extra={"maxItems": 4})),
    )
    facts = (list_of[fact], Field(json_schema_extra={"maxItems": count + 2}))
    return create_model("Sheet", __base__=ReplyShape, facts=facts)
