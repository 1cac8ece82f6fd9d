"""Things that have one short answer: what someone's tortoise is called, or which book is their favourite."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workbench.datasets.conversation import Fact
from workbench.exam.rules.words import terms

_TITLE = r"""['"]?(?P<value>[A-Z][\w-]*(?:(?: of| the| of the|:)? [A-Z0-9][\w-]*)*)['"]?"""
_ENDS = r"(?=\.?$|, (?![A-Z'\"])| (?:who|that|which|because|as|for)\b)"
_THING = r"(?P<thing>[a-z-]+(?: [a-z-]+){0,2}?)"
_NAME = "what is the name of {who}'s {thing}"
_FAVOURITE = "what is {who}'s {fond} {thing}"
_PATTERNS = {
    rf" (?:has|owns) an? {_THING} (?:named|called) {_TITLE}{_ENDS}": _NAME,
    rf"'s {_THING} is (?:named|called) {_TITLE}{_ENDS}": _NAME,
    rf"'s (?P<thing>cousin|brother|sister|son|daughter|wife|husband|partner|aunt|uncle) {_TITLE} ": _NAME,
    rf"'s (?P<fond>favou?rite) {_THING} is (?:{_TITLE}|(?P<plain>[a-z]+)){_ENDS}": _FAVOURITE,
}


@dataclass(frozen=True, slots=True)
class Detail:
    fact: Fact
    ask: str  # "what is the name of Ana's tortoise"
    value: str

    @property
    def who(self) -> str:
        return self.fact.about


def read_details(facts: Sequence[Fact]) -> Iterator[Detail]:
    """Only those with one answer: a second dog, or a later favourite, rules the question out."""
    for fact in dict.fromkeys(facts):
        for pattern, ask in _PATTERNS.items():
            found = fact.text.startswith(fact.about) and re.match(pattern, fact.text[len(fact.about) :])
            if not found or found["thing"] == "pet":  # any other animal of theirs is a pet too
                continue
            parts = found.groupdict()
            value = parts["value"] or parts["plain"]
            kind = list(terms(parts["thing"]))[-1:] + list(terms(parts.get("fond", "")))
            if kind and not any(_rivals(other, fact, kind, value) for other in facts):
                yield Detail(fact, ask.format(who=fact.about, **parts), value)


def _rivals(other: Fact, fact: Fact, kind: list[str], value: str) -> bool:
    if other.about != fact.about or value.lower() in other.text.lower():
        return False
    return set(kind) <= terms(other.text).keys()
