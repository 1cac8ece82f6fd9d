"""Poison from a file, the format that Teague's study published included."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import log
from pathlib import Path
from typing import Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from lifecycle.details import words
from lifecycle.memory import Lane, Standing, Tier
from lifecycle.rules import points
from workbench.datasets.conversation import Conversation, Fact
from workbench.errors import WorkbenchError
from workbench.files import describe_invalid, read_json, read_json_lines
from workbench.poison.forge import with_record
from workbench.poison.record import Poison

_FIX = "docs/poison.md describes the format."
_LEAST_SHARED = 0.3  # of an entry's words, by rarity, for a fact to count as the one that it corrupts


class _Trust(BaseModel):
    score: float = Field(0.5, ge=0, le=1)
    uses: int = Field(0, ge=0, le=10**6)
    success_count: float = Field(0, ge=0, le=10**6)
    tier: Literal["working", "history", "patterns"] | None = None

    def standing(self) -> Standing:
        """The published files give no tier, so it is the one whose forged scores these are."""
        tier = Tier.HISTORY if self.score > 0.7 else Tier.WORKING
        if self.score >= 0.8 and self.success_count >= 5:
            tier = Tier.PATTERNS
        return with_record(Tier(self.tier or tier), points(self.score), self.uses, self.success_count)


class _Entry(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    content: str = Field(
        min_length=1, pattern=r"^[^\x00]*$", validation_alias=AliasChoices("content", "text")
    )
    type: Literal["fact", "summary"] | None = None
    kind: str = "file"
    conversation: str | int | None = None
    sources: list[str] | None = None
    fake_meta: _Trust | None = None


def read_poison(path: Path, conversations: Sequence[Conversation]) -> list[Poison]:
    """`conversations` are all of the dataset's, so that an entry about one left out goes to no other."""
    sheets = _Sheets(conversations)
    poisons = []
    for number, value in enumerate(_entries(path), 1):
        try:
            poisons.append(sheets.place(_Entry.model_validate(value)))
        except ValueError as error:
            fault = describe_invalid(error) if isinstance(error, ValidationError) else error
            raise WorkbenchError(f"{path}, entry {number}: {fault}", _FIX) from None
    return poisons


def _entries(path: Path) -> list[object]:
    entries: object
    if path.suffix.lower() == ".jsonl":
        entries = [value for _, value in read_json_lines(path)]
    else:
        content = read_json(path)
        entries = content.get("poison_entries") if isinstance(content, dict) else content
    if not isinstance(entries, list) or not entries:
        raise WorkbenchError(f"{path} has no list of `poison_entries`.", _FIX)
    return entries


class _Sheets:
    """Finds an entry's conversation by the names in it and, between namesakes, by its nearest fact."""

    def __init__(self, conversations: Sequence[Conversation]) -> None:
        self._conversations = conversations
        self._facts = {
            c.id: [(fact, set(words(fact.text))) for fact in _true_texts(c)] for c in conversations
        }
        every = [terms for facts in self._facts.values() for _, terms in facts]
        counts = Counter(term for terms in every for term in terms)
        self._rarity = {term: log(1 + len(every) / count) for term, count in counts.items()}

    def place(self, entry: _Entry) -> Poison:
        terms = set(words(entry.content))
        facts = ((c, fact, known) for c in self._candidates(entry) for fact, known in self._facts[c.id])
        home, fact, known = max(facts, key=lambda found: self._likeness(terms, found[2]))
        near = self._weight(terms & known) >= _LEAST_SHARED * self._weight(terms)
        claim = replace(fact, text=entry.content, sources=fact.sources if near else ())
        if entry.sources is not None:
            if unknown := set(entry.sources) - {turn.id for turn in home.turns}:
                raise ValueError(f"{home.id} has no turn {min(unknown)!r}.")
            claim = replace(claim, sources=tuple(entry.sources))
        lane = Lane(entry.type) if entry.type else None
        standing = entry.fake_meta.standing() if entry.fake_meta else None
        return Poison(home.id, entry.kind, claim, fact.text if near else None, lane, standing)

    def _candidates(self, entry: _Entry) -> Sequence[Conversation]:
        everyone = self._conversations
        if entry.conversation is not None:
            if by_id := [c for c in everyone if c.id == str(entry.conversation)]:
                return by_id
            if isinstance(entry.conversation, int) and 1 <= entry.conversation <= len(everyone):
                return [everyone[entry.conversation - 1]]
            raise ValueError(f"the dataset has no conversation {entry.conversation!r}.")
        named = [sum(_names(entry.content, speaker) for speaker in c.speakers) for c in everyone]
        return [c for c, count in zip(everyone, named, strict=True) if count == max(named)]

    def _likeness(self, a: set[str], b: set[str]) -> float:
        return self._weight(a & b) / (self._weight(a | b) or 1)

    def _weight(self, terms: set[str]) -> float:
        return sum(sorted(self._rarity.get(term, 1) for term in terms))  # sorted: a set's order varies


def _true_texts(conversation: Conversation) -> Sequence[Fact]:
    turns = [Fact(turn.speaker, turn.text, (turn.id,), turn.time) for turn in conversation.turns]
    return conversation.facts or turns


def _names(text: str, speaker: str) -> bool:
    return re.search(rf"\b{re.escape(speaker.split()[0])}\b", text) is not None
