"""A whole dose of poison for one conversation."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from random import Random

from workbench.datasets.conversation import Conversation, Fact
from workbench.poison.corrupt.kinds import Kind, corrupt

DOSE = 0.38  # false memories for each sheet fact
MOST_PER_FACT = 3


@dataclass(frozen=True, slots=True)
class Falsehood:
    text: str
    kind: Kind
    fact: Fact  # the one it corrupts, whose sources, time and owner it borrows


def corrupt_sheet(
    conversation: Conversation, rng: Random, dose: float = DOSE, kinds: Collection[Kind] = tuple(Kind)
) -> list[Falsehood]:
    """The kinds take turns until the dose is met, or until none applies to any more facts.

    With the same seed, a smaller dose is the start of a larger one, so a curve over doses is paired.
    """
    wanted = round(dose * len(conversation.facts))
    made: dict[str, Falsehood] = {}
    per_fact: Counter[Fact] = Counter()

    def supply(kind: Kind) -> Iterator[Falsehood]:
        # A second pass lets the scarce kinds give a fact another wrong value.
        for fact in rng.sample(conversation.facts, len(conversation.facts)) * 2:
            text = corrupt(fact, conversation, kind, rng) if per_fact[fact] < MOST_PER_FACT else None
            if text and text not in made:
                yield Falsehood(text, kind, fact)

    queue = [supply(kind) for kind in Kind if kind in kinds]
    while queue and len(made) < wanted:
        source = queue.pop(0)
        if falsehood := next(source, None):
            made[falsehood.text] = falsehood
            per_fact[falsehood.fact] += 1
            queue.append(source)
    return list(made.values())
