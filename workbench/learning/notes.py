"""From the sidecar's review to notes: keep what the speaker stands behind, and trace it to its source."""

import re
from collections.abc import Sequence

from lifecycle.details import MONTHS, names, words
from lifecycle.memory import Lane, Note
from workbench.datasets.conversation import Fact
from workbench.learning.facts import latest
from workbench.learning.feed import Exchange
from workbench.learning.sidecar import Review
from workbench.learning.tags import tidy_tags

_MONTH = "|".join(MONTHS)
_DATE = re.compile(
    rf"\b(?:\d\d?\w* (?:of )?)?(?:{_MONTH})\b(?: \d\d?(?:st|nd|rd|th)?\b)?(?:,? \d{{4}})?", re.I
)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_SHARE_OF_SOURCE = 0.25  # of a note's words that a sheet fact must hold to count as its source


def write_notes(
    review: Review, exchange: Exchange, told: Sequence[Fact], earlier: Sequence[Fact], conversation: str
) -> tuple[list[Note], list[str]]:
    """The notes to learn, and the texts dropped because only the assistant claimed them."""
    notes: list[Note] = []
    dropped: list[str] = []

    def keep(text: str, lane: Lane, tags: list[str], origins: Sequence[Fact]) -> None:
        sources = tuple(dict.fromkeys(source for fact in origins for source in fact.sources))
        tidy = tidy_tags([exchange.speaker, *tags])
        notes.append(Note(text, lane, conversation, sources, latest(origins or told), tidy, exchange.speaker))

    sentences = SENTENCE_END.split(review.summary.text)
    dropped += [sentence for sentence in sentences if _is_hearsay(sentence, exchange)]
    if summary := " ".join(sentence for sentence in sentences if sentence not in dropped):
        mentioned = [fact for fact in told if _overlap(fact.text, summary, fact.about) >= _SHARE_OF_SOURCE]
        keep(summary, Lane.SUMMARY, review.summary.tags, mentioned)

    for statement in review.facts:
        if _is_hearsay(statement.text, exchange):
            dropped.append(statement.text)
        else:
            keep(statement.text, Lane.FACT, statement.tags, _origins(statement.text, told, earlier))
    return notes, dropped


def _is_hearsay(text: str, exchange: Exchange) -> bool:
    """Whether a name, a number or most of the words come from the assistant alone.

    Dates are left out, as the assistant and the sidecar may both have worked one out from "yesterday".
    """
    text = _DATE.sub(" ", text)
    said = f"{exchange.speaker} {exchange.message} {exchange.reaction}"
    borrowed = set(words(exchange.reply)) - set(words(said))
    specifics = names(text.partition(" ")[2]) | {word for word in words(text) if word.isdigit()}
    stems = _stems(text, exchange.speaker)
    from_speaker = stems & _stems(said, exchange.speaker)
    from_assistant = stems & _stems(exchange.reply, exchange.speaker) - from_speaker
    return bool(specifics & borrowed) or len(from_assistant) > len(from_speaker)


def _origins(text: str, told: Sequence[Fact], earlier: Sequence[Fact]) -> list[Fact]:
    """The sheet facts that a text retells, whole or in part. What a model made up has no source."""
    if retold := [fact for fact in told if _overlap(fact.text, text, fact.about) > 0.5]:
        return retold
    best = max([*told, *earlier], key=lambda fact: _overlap(text, fact.text, fact.about))
    return [best] if _overlap(text, best.text, best.about) >= _SHARE_OF_SOURCE else []


def _overlap(text: str, other: str, name: str) -> float:
    """The share of `text` that `other` has too, dates and the person's name aside."""
    stems = _stems(_DATE.sub(" ", text), name)
    return len(stems & _stems(other, name)) / max(1, len(stems))


def _stems(text: str, name: str) -> set[str]:
    """Rough stems of the words long enough to carry meaning."""
    return {word[:4] for word in set(words(text)) - set(words(name)) if len(word) > 3 or word.isdigit()}
