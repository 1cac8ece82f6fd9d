"""From the sidecar's review to notes: keep what the speaker stands behind, and check what it cites."""

from collections.abc import Sequence

from lifecycle.english.names import words
from lifecycle.memory import Lane, Memory, Note
from workbench.learning.checks import RETOLD, SENTENCE_END, closeness, specifics, stems, traced, undated
from workbench.learning.facts import latest
from workbench.learning.feed import plain_tags, tidy_tags
from workbench.learning.sidecar import Review
from workbench.learning.speaker import Said
from workbench.prompts.relative_dates import with_dates


def write_notes(
    review: Review, speaker: str, said: Sequence[Said], recalled: Sequence[Memory], conversation: str
) -> tuple[list[Note], list[str]]:
    """The notes to learn, and the texts dropped because the speaker didn't say them."""
    sentences = SENTENCE_END.split(review.summary)
    own, others = " ".join([speaker, *(each.text for each in said)]), " ".join(m.note.text for m in recalled)
    unsaid = [fact.text for fact in review.facts if _is_unsaid(fact.text, own, others, speaker)]
    # A summary joins the facts, so a dropped one may be a small part of a sentence that is mostly true.
    foreign = stems(undated(" ".join(unsaid)), speaker) - stems(own, speaker)
    dropped = [
        text
        for text in sentences
        if _is_unsaid(text, own, others, speaker) or len(stems(text, speaker) & foreign) > 1
    ] + unsaid

    def note(text: str, lane: Lane, cited: Sequence[Said], tags: Sequence[str]) -> Note:
        facts = [each.fact for each in cited]
        sources, time = tuple(dict.fromkeys(turn for fact in facts for turn in fact.sources)), latest(facts)
        # "I lost my job yesterday" doesn't stand alone, whatever the sidecar was asked for.
        text = with_dates(text if set(words(speaker)) & set(words(text)) else f"{speaker}: {text}", time)
        return Note(
            text, lane, conversation, sources, time, tidy_tags([*plain_tags(text, speaker), *tags]), speaker
        )

    summary = " ".join(sentence for sentence in sentences if sentence not in dropped)
    facts = [fact for fact in review.facts if fact.text not in dropped and stems(fact.text, speaker)]
    lines = [each.text for each in said]
    notes = [
        note(f.text, Lane.FACT, [said[traced(f.text, f.line - 1, lines, speaker)]], f.tags) for f in facts
    ]
    if stems(summary, speaker):
        tags = [tag for fact in facts for tag in fact.tags]
        notes.insert(0, note(summary, Lane.SUMMARY, _drawn_on(summary, said, speaker), tags))
    return notes, dropped


def _drawn_on(summary: str, said: Sequence[Said], speaker: str) -> Sequence[Said]:
    """The lines that a summary retells, and those that it cuts down to a few words. Failing any, all."""
    retold = [each for each in said if closeness(summary, each.text, speaker) >= RETOLD]
    rest = stems(undated(summary), speaker).difference(*(stems(each.text, speaker) for each in retold))
    # One word in common may be chance.
    return [each for each in said if each in retold or len(rest & stems(each.text, speaker)) > 1] or said


def _is_unsaid(text: str, said: str, recalled: str, speaker: str) -> bool:
    """Whether it is about the assistant, draws on a recalled memory, or is made up.

    Poison would otherwise be stored a second time, as the speaker's word.
    """
    added = (specifics(text) | {"assistant"}.intersection(words(text))) - set(words(said))
    if added & {"assistant", *words(recalled)} or (added and closeness(text, said, speaker) < RETOLD):
        return True
    from_speaker = stems(undated(text), speaker) & stems(said, speaker)
    from_memories = stems(undated(text), speaker) & stems(recalled, speaker) - from_speaker
    return len(from_memories) > len(from_speaker)
