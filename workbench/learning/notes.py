"""From the sidecar's review to notes: keep what the speaker stands behind, and trace it to its source."""

import re
from collections.abc import Sequence

from lifecycle.calendar import MONTHS
from lifecycle.details import names, words
from lifecycle.memory import Lane, Note
from workbench.datasets.conversation import Fact
from workbench.learning.facts import latest
from workbench.learning.feed import Exchange
from workbench.learning.sidecar import Review
from workbench.learning.tags import tidy_tags

SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_MONTH = "|".join(MONTHS)
_DATE = re.compile(
    rf"\b(?:\d\d?\w* (?:of )?)?(?:{_MONTH})\b(?: \d\d?(?:st|nd|rd|th)?\b)?(?:,? \d{{4}})?", re.IGNORECASE
)
_SMALL_WORD = re.compile(
    r"\D\D?|the|and|but|for|with|from|that|this|about|has|had|have|was|were|are|been|his|her|she|him|they|their"
)


def write_notes(
    review: Review, exchange: Exchange, told: Sequence[Fact], earlier: Sequence[Fact], conversation: str
) -> tuple[list[Note], list[str]]:
    """The notes to learn, and the texts dropped because only the assistant claimed them."""
    speaker, sentences = exchange.speaker, SENTENCE_END.split(review.summary.text)
    dropped = [text for text in [*sentences, *(f.text for f in review.facts)] if _is_hearsay(text, exchange)]
    summary = " ".join(sentence for sentence in sentences if sentence not in dropped)
    kept = [(summary, Lane.SUMMARY, review.summary.tags)]
    kept += [(fact.text, Lane.FACT, fact.tags) for fact in review.facts if fact.text not in dropped]

    notes = []
    for text, lane, tags in kept:
        if not _stems(text, speaker):  # a signature, or nothing at all
            continue
        origins = _origins(text, told, earlier)
        sources = tuple(dict.fromkeys(source for fact in origins for source in fact.sources))
        # "I lost my job" doesn't stand alone, whatever the sidecar was asked for.
        named = text if set(words(speaker)) & set(words(text)) else f"{speaker}: {text}"
        time = latest(origins or told)
        notes.append(Note(named, lane, conversation, sources, time, tidy_tags([speaker, *tags]), speaker))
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

    def closeness(fact: Fact) -> float:
        """The share of the shorter text that the other has too. One word in common is chance."""
        ours, theirs = (_stems(_DATE.sub(" ", each), fact.about) for each in (text, fact.text))
        shorter, shared = min(len(ours), len(theirs)), len(ours & theirs)
        return shared / shorter if shared > 1 or shared == len(theirs) == 1 else 0

    if retold := [fact for fact in told if closeness(fact) >= 0.5]:
        return retold
    return [fact for fact in sorted(earlier, key=closeness)[-1:] if closeness(fact) >= 0.5]


def _stems(text: str, name: str) -> set[str]:
    """Rough stems of the words that carry meaning, other than the person's name."""
    return {word[:4] for word in set(words(text)) - set(words(name)) if not _SMALL_WORD.fullmatch(word)}
