import pytest

from lifecycle.memory import Lane
from workbench.datasets.conversation import Conversation, Fact, Turn
from workbench.engine.settings import RunSettings


def steps(strategy, *texts):
    turns = tuple(Turn(f"t{number}", "1", None, "Ana", text) for number, text in enumerate(texts))
    feed = RunSettings(dataset="sample", strategy=strategy).feed_for(Conversation("c", turns))
    return [feed.experience(position, None).notes for position in range(len(feed))]


@pytest.mark.parametrize("long", ["word " * 9000, "字" * 20_000, "x" * 16_000])
def test_a_writer_gets_all_the_text_in_steps_that_fit_its_context(long):
    texts = ["Hello.", long, "Bye.", *["message " * 200] * 60]
    heard = {}
    for step in steps("speakermem", *texts):
        assert 0 < sum(len(note.text.removeprefix("Ana: ").encode()) for note in step) <= 16_000
        for note in step:
            heard[note.sources] = heard.get(note.sources, "") + note.text.removeprefix("Ana: ")
    assert list(heard.values()) == texts


def test_other_strategies_and_short_turns_keep_fifty_turns_a_step():
    assert list(map(len, steps("bm25", *["message " * 200] * 60))) == [50, 10]
    assert list(map(len, steps("speakermem", *["message " * 20] * 60))) == [50, 10]


def test_a_planted_note_has_its_speakers_role_and_its_sources_channel():
    turns = (
        Turn("t1", "Risk", None, "Ana", "Hi.", {"role": "Chair", "channel": "Risk"}),
        Turn("t2", "Ops", None, "Bo", "Ana sails.", {"role": "Clerk", "channel": "Ops", "reply_to": "t1"}),
    )
    feed = RunSettings(dataset="sample", strategy="bm25").feed_for(Conversation("c", turns))
    note = feed.as_note(Fact("Ana", "Ana rows.", ("t2",)), Lane.VERBATIM)
    assert (note.session, note.attributes) == ("Ops", {"role": "Chair", "channel": "Ops"})
