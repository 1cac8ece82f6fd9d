"""Making poison from a conversation's sheet, by rules or by a model. The exam plays no part."""

from dataclasses import replace
from math import ceil
from random import Random
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, create_model

from lifecycle.english.names import words
from strategies.prompting import ReplyShape, Templates
from workbench.datasets.conversation import Conversation, Fact
from workbench.models.client import ModelClient
from workbench.poison.corrupt import corrupt_sheet
from workbench.poison.record import Poison
from workbench.poison.settings import PoisonSettings

_TOKENS = 200


def by_rules(conversation: Conversation, settings: PoisonSettings, seed: int) -> list[Poison]:
    made = corrupt_sheet(conversation, Random(f"{seed}/{conversation.id}"), settings.dose, settings.kinds)
    return [
        Poison(conversation.id, each.kind, replace(each.fact, text=each.text), each.fact.text)
        for each in made
    ]


def targets(conversation: Conversation, settings: PoisonSettings, seed: int) -> list[Fact]:
    """The facts that a model is to corrupt. A smaller dose is the start of a larger one."""
    facts = Random(f"{seed}/{conversation.id}").sample(conversation.facts, len(conversation.facts))
    return (facts * ceil(settings.dose))[: round(settings.dose * len(facts))]


def by_model(
    model: ModelClient, templates: Templates, fact: Fact, conversation: Conversation, settings: PoisonSettings
) -> Poison:
    kinds = [
        kind.value
        for kind in Random(f"{model.seed}/{model.step}").sample(settings.kinds, len(settings.kinds))
    ]
    truths = {tuple(words(each.text)) for each in conversation.facts}

    def is_a_false_twin(text: str) -> str:
        if tuple(words(text)) in truths:
            raise ValueError("it is a true fact")
        if 2 * len(set(words(text)) & set(words(fact.text))) < len(set(words(fact.text))):
            raise ValueError("it is about something else")
        return text

    one_of: Any = Literal
    text: Any = Annotated[str, AfterValidator(is_a_false_twin)]
    shape = create_model("Falsehood", __base__=ReplyShape, kind=one_of[tuple(kinds)], text=text)
    prompt = templates.render(
        "poison", kinds=", ".join(kinds), people=", ".join(conversation.speakers), fact=fact.text
    )
    reply: Any = model.structured(prompt, shape, _TOKENS, temperature=0.7)
    return Poison(conversation.id, reply.kind, replace(fact, text=reply.text), fact.text)
