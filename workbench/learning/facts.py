"""Character sheets, which a model writes if a dataset has none, and the `facts` feed that gives them."""

from collections.abc import Sequence, Set
from datetime import datetime
from functools import cached_property
from itertools import dropwhile
from typing import Any, Literal

from pydantic import Field, create_model

from lifecycle.memory import Lane, Note
from strategies.prompting import ReplyShape, Templates
from workbench.datasets.conversation import Conversation, Fact, Turn
from workbench.learning.feed import Experience, Feed, TurnContext, plain_tags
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


class FactsFeed(Feed):
    def __len__(self) -> int:
        return len(self.turns)

    def experience(self, position: int, context: TurnContext) -> Experience:
        facts = self.turns[position]
        notes = [self.as_note(fact, Lane.FACT) for fact in facts]
        return Experience(latest(facts), notes, told=[fact.text for fact in facts])

    @property
    def facts(self) -> Sequence[Fact]:
        told = {id(fact) for turn in self.turns for fact in turn}
        return [fact for fact in self.conversation.facts if id(fact) in told]

    @property
    def unfed(self) -> Set[str] | None:
        """A turn that no fact cites is the sheet's own loss, if the feed has got past it."""
        told = set(self.facts)
        untold = [fact for fact in self.conversation.facts if fact not in told]
        if not all(fact.sources for fact in untold):
            return None
        cited, missing = ({turn for fact in facts for turn in fact.sources} for facts in (told, untold))
        turns = [turn.id for page in pages(self.conversation) for turn in page]
        return missing | (set(dropwhile(lambda turn: turn not in missing, turns)) - cited)

    def as_note(self, fact: Fact, lane: Lane) -> Note:
        tags = plain_tags(fact.text, fact.about)
        return Note(fact.text, Lane.FACT, self.conversation.id, fact.sources, fact.time, tags, fact.about)

    @cached_property
    def turns(self) -> list[list[Fact]]:
        """Each person's facts, a few at a time. A turn comes once its last fact has, so time runs forward."""
        facts, size = self.conversation.facts, self.dialogue.facts_per_turn
        places: dict[str, list[int]] = {}
        for place, fact in enumerate(facts):
            places.setdefault(fact.about, []).append(place)
        turns = [own[at : at + size] for own in places.values() for at in range(0, len(own), size)]
        turns.sort(key=lambda turn: turn[-1])
        return [[facts[place] for place in turn] for turn in turns[: self.max_turns]]


def latest(facts: Sequence[Fact]) -> datetime | None:
    return max((fact.time for fact in facts if fact.time), default=None)
