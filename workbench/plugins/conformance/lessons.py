"""What a strategy is taught and asked in a check: a sample conversation, as each feed would give it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lifecycle.memory import Lane, Note
from strategies.base import Query
from workbench.datasets.load import SAMPLE, load_dataset
from workbench.learning.dialogue import DialogueFeed
from workbench.learning.feed import Dialogue
from workbench.learning.transcript import stretches, verbatim

Steps = Sequence[Sequence[Note]]
_STRETCH = 10
_QUERIES = 5


@dataclass(frozen=True, slots=True)
class Lessons:
    feeds: dict[str, Steps]  # with "bare": notes that lack all that a note may lack
    queries: list[Query]


def sample_lessons() -> Lessons:
    dataset = load_dataset(SAMPLE, Path())
    talk = dataset.conversations[0]
    feed = DialogueFeed(talk, Dialogue(), None)
    said = [verbatim(turn, talk.id) for turn in talk.turns]
    transcript = [said[place] for place in stretches(talk.turns, _STRETCH)]
    facts = [[feed.as_note(fact, Lane.FACT) for fact in turn] for turn in feed.turns]
    summaries = [feed.as_note(turn[0], Lane.SUMMARY) for turn in feed.turns]
    feeds: dict[str, Steps] = {
        "transcript": transcript,
        "facts": facts,
        "dialogue": [[summary, *notes] for summary, notes in zip(summaries, facts, strict=True)],
        "bare": [[Note(note.text, note.lane, talk.id)] for note in (*transcript[0][:3], *facts[0])],
    }
    questions = [question for question in dataset.questions if question.conversation == talk.id]
    queries = [Query(each.text, each.asker, each.time) for each in questions[:_QUERIES]]
    last = talk.turns[-1]
    return Lessons(feeds, [*queries, replace(queries[0], asker=last.speaker, time=last.time), Query("?")])
