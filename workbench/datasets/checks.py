"""What must hold of a dataset in any format: unique ids, references that resolve, and dated questions."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from workbench.datasets.conversation import Conversation, LazyTurns
from workbench.datasets.formats.format import Contents
from workbench.files import excerpt

NO_QUESTIONS = (
    "There are no questions. Make some with `workbench exam generate`, or give your own with --exam."
)


def checked(contents: Contents) -> Contents:
    """`contents` less its dangling references, which become warnings. A worse fault raises ValueError."""
    if not contents.conversations:
        raise ValueError("It holds no conversations.")
    _require_unique((conversation.id for conversation in contents.conversations), "conversations")
    _require_unique((question.id for question in contents.questions), "questions")
    result = replace(contents, conversations=[], questions=[], warnings=list(contents.warnings))
    # A format that leaves turns in their file has made their ids, order and references itself.
    held = (each for each in contents.conversations if not isinstance(each.turns, LazyTurns))
    turn_ids = {each.id: {turn.id for turn in each.turns} for each in held}
    ends = {each.id: each.end for each in contents.conversations}

    def resolved(cited: tuple[str, ...], conversation: str, owner: str) -> tuple[str, ...]:
        ids = dict.fromkeys(cited)
        known = turn_ids.get(conversation, ids)
        if unknown := [excerpt(id) for id in ids if id not in known]:
            result.warnings.append(f"{owner} cites {', '.join(unknown)}: no such turn, so it was left out.")
        return tuple(id for id in ids if id in known)

    for each in contents.conversations:
        if not each.turns:
            raise ValueError(f"The conversation {excerpt(each.id)} has no turns.")
        if each.id in turn_ids:
            _check_turns(each, result.warnings)
        people = [*each.speakers, *(fact.about for fact in each.facts)]
        result.warnings += (f"In {each.id}, {names} count as different people." for names in _alike(people))
        facts = (
            replace(fact, sources=resolved(fact.sources, each.id, f"In {each.id}, {excerpt(fact.text)}"))
            for fact in each.facts
        )
        result.conversations.append(replace(each, facts=tuple(facts)))
    for question in contents.questions:
        evidence = resolved(question.evidence, question.conversation, question.id)
        time = question.time or ends[question.conversation]
        result.questions.append(replace(question, evidence=evidence, time=time))
    categories = (question.category for question in contents.questions)
    for things, labels in (("conversations", ends), ("categories", categories)):
        result.warnings += (f"{names} count as different {things}." for names in _alike(labels))
    if not contents.questions:
        result.warnings.append(NO_QUESTIONS)
    return result


def _check_turns(conversation: Conversation, warnings: list[str]) -> None:
    _require_unique((turn.id for turn in conversation.turns), f"turns of {excerpt(conversation.id)}")
    dated = [(turn.attributes.get("channel"), turn.time, turn.id) for turn in conversation.turns if turn.time]
    # Channels run side by side, so each keeps its own time.
    if early := next((new[2] for old, new in pairwise(dated) if new[0] == old[0] and new[1] < old[1]), None):
        warnings.append(
            f"In {conversation.id}, turn {early} is dated before the one it follows; the order is kept."
        )


def _alike(names: Iterable[str]) -> Iterator[str]:
    """A slip in a name makes two people of one, each with half a character sheet, or two conversations."""
    spellings = defaultdict(list)
    for name in dict.fromkeys(names):
        spellings[unicodedata.normalize("NFKC", name).casefold().strip(".:")].append(name)
    return (" and ".join(map(excerpt, alike)) for alike in spellings.values() if len(alike) > 1)


def _require_unique(ids: Iterable[str], things: str) -> None:
    for id, count in Counter(ids).items():
        if count > 1:
            raise ValueError(f"The id {excerpt(id)} belongs to {count} {things}, and each needs its own.")
