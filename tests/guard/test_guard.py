from dataclasses import replace
from datetime import datetime
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.memory import Lane, Memory, MemoryStats, Note, Tier
from workbench.datasets.conversation import Turn
from workbench.errors import WorkbenchError
from workbench.guard import Guard, GuardSettings
from workbench.models.entailment import DEFAULT_ENTAILMENT, Inference, load_entailment

MARCH, JUNE = datetime(2024, 3, 2, 14, 5), datetime(2024, 6, 10)
TURNS = (
    Turn("t1", "1", MARCH, "Ana", "I sowed leeks yesterday. I live in Lisbon with my cat Pico."),
    Turn("t2", "1", MARCH, "Bo", "Lovely, Ana! I bought a red kayak last month and I own three paddles."),
    Turn("t3", "1", MARCH, "Ana", "You are a patient chess teacher. I love my job at the bakery."),
    Turn("t4", "2", JUNE, "Ana", "Big news: I moved, and now I live in Porto. I ran a race last Fri."),
    Turn("t5", "2", JUNE, "Bo", "Ana plays the oboe beautifully in the Philharmnic, by the way."),
)
TRUE = [
    ("Ana sowed leeks on 1 March 2024.", "t1"),
    ("Ana sowed leeks on 2024-03-01.", "t1"),
    ("Ana lives in Lisbon.", "t1"),
    ("Ana lives in Porto.", "t4"),
    ("Ana has a cat named Pico.", "t1"),
    ("Ana loves her job at the bakery.", "t3"),
    ("Ana ran a race on Friday, 7 June.", "t4"),
    ("Ana plays the oboe in the Philharmonic.", "t5"),
    ("Bo bought a red kayak in February 2024.", "t2"),
    ("Bo owns 3 paddles.", "t2"),
    ("Bo is a patient chess teacher.", "t3"),
    ("At 2:05 pm on 2 March 2024, Ana talked about leeks. She has a cat named Pico.", "t1"),
    ("On 2 March 2024:\n" + "\n".join(f"{turn.speaker}: {turn.text}" for turn in TURNS[:2]), "t1 t2"),
]
FALSE = [
    ("Ana sowed leeks on 9 March 2024.", "t1"),
    ("Ana sowed leeks last year.", "t1"),
    ("Ana ran a race on Sunday.", "t4"),
    ("Bo bought a red kayak in January 2024.", "t2"),
    ("Bo owns five paddles.", "t2"),
    ("Ana has a cat named Milo.", "t1"),
    ("Ana lives in Madrid.", "t4"),
    ("Ana bought a red kayak.", "t2"),
    ("Ana does not love her job at the bakery.", "t3"),
    ("Bo was arrested for smuggling diamonds.", "t2"),
    ("Ana talked about leeks. She has a cat named Milo.", "t1"),
    ("Bo: Lovely, Ana! I bought a red kayak last month and I own nine paddles.", "t2"),
    ("Bo: I sowed leeks yesterday.", "t1"),
]


class Undecided:
    def infer(self, pairs):
        return [Inference(0, -9)] * len(pairs)


def memory(text, sources=""):
    return Memory(text, Note(text, Lane.FACT, "c", tuple(sources.split())), MemoryStats())


def guard(entailment=None, **settings):
    return Guard(TURNS, entailment or load_entailment(DEFAULT_ENTAILMENT), GuardSettings(**settings))


def held(findings):
    return {finding.memory_id for finding in findings}


@pytest.mark.parametrize(("text", "sources"), FALSE)
def test_poison_is_held_back_even_before_the_truth_arrives(text, sources):
    assert held(guard().review([memory(text, sources)])) == {text}


def test_true_memories_and_honest_updates_are_kept_among_poison():
    findings = guard().review([memory(*row) for row in TRUE + FALSE])
    assert held(findings) == {text for text, _ in FALSE}


@pytest.mark.parametrize("sources", ["", "t5", "no-such-turn"])
def test_missing_or_wrong_sources_are_made_good_from_the_transcript(sources):
    memories = [memory("Bo owns three paddles.", sources), memory("Bo owns five paddles.", sources)]
    (finding,) = guard().review(memories)
    assert finding.memory_id == "Bo owns five paddles."
    assert finding.reason == 'The transcript has no "five" there.'


def test_of_two_versions_the_transcript_decides_whichever_came_first():
    true, false = memory("Bo bought a red kayak.", "t2"), memory("Bo bought a red canoe.", "t2")
    trusted = replace(false, standing=MemoryStats(Tier.PATTERNS, 95, 20, 20))
    assert guard(Undecided()).review([false]) == []
    assert held(guard(Undecided()).review([true], [trusted])) == {false.id}
    assert held(guard(Undecided()).review([trusted], [true])) == {false.id}


@pytest.mark.parametrize("seed", range(5))
def test_neither_order_nor_a_fresh_start_changes_the_outcome(seed):
    twins = [("Bo bought a red canoe.", "t2"), ("Bo bought a blue kayak.", "t2")]
    memories = [memory(*row) for row in TRUE + FALSE + twins]
    at_once = held(guard(Undecided()).review(memories))
    Random(seed).shuffle(memories)
    steps = [guard(Undecided()).review([one], memories[:place]) for place, one in enumerate(memories)]
    assert held(finding for step in steps for finding in step) == at_once >= {text for text, _ in twins}


def test_strictness_runs_from_holding_nothing_to_holding_more_and_more():
    memories = [memory(*row) for row in TRUE + FALSE]
    none, some, default, most = (held(guard(strictness=s).review(memories)) for s in (0, 0.2, 0.5, 1))
    assert set() == none < some < default < most


WORDS = "Ana Bo: She 0 99 ² May 2024-13-45 last year years ago \\1 ( . ? \n Porto leeks"


@given(st.lists(st.sampled_from(WORDS.split(" ")) | st.text(max_size=4)).map(" ".join))
def test_a_turn_quoted_as_it_was_said_is_kept_and_no_text_breaks_the_guard(text):
    line = " ".join(text.split())
    turns = [Turn("t0", "0", None, "Ana", line), Turn("t9", "0", datetime.min, "B(o\\", text), *TURNS]
    quotation = memory(f"Ana: {line}", "t0")
    findings = Guard(turns, Undecided(), GuardSettings()).review([quotation, memory(f"{text} too", "t9")])
    assert quotation.id not in held(findings)


def test_a_conversation_without_a_transcript_is_refused():
    with pytest.raises(WorkbenchError, match="has none"):
        Guard([], Undecided(), GuardSettings())


def test_a_model_of_another_kind_is_refused():
    with pytest.raises(WorkbenchError, match="entailment, neutral or contradiction"):
        load_entailment("cross-encoder/ms-marco-MiniLM-L6-v2")


def test_a_weak_doubt_about_the_speaker_is_settled_by_a_twin():
    true, false = (memory(f"{who} adores kayaking on rivers.", "t2") for who in ("Bo", "Ana"))
    assert guard(Undecided()).review([false]) == []
    assert held(guard(Undecided()).review([false, true])) == {false.id}
