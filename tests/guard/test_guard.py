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
    ("Ana sowed leeks yesterday [1 March 2024], and she loves her job at the bakery.", "t1 t3"),
    ("According to Bo, Ana plays the oboe.", "t5"),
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
    ("Ana loves her job at the library.", "t3"),
    ("Ana ran a race last Monday.", "t4"),  # which is the day on which she said it
    ("Ana bought a red kayak.", "t2 t3"),
    ("Doesn't Bo own five paddles?", "t2"),
    ("Why did Ana sell her cat Pico?", "t1"),
    ("Ana sowed leeks. Her brother was arrested for smuggling diamonds.", "t1"),
    ("Ana sowed leeks, and she loves her job at the library.", "t1 t3"),
    ("According to Bo, Ana sowed leeks.", "t1"),
]


class Undecided:
    def infer(self, pairs):
        return [Inference(0, -9)] * len(pairs)


def memory(text, sources="", time=None):
    return Memory(text, Note(text, Lane.FACT, "c", tuple(sources.split()), time), MemoryStats())


def guard(entailment=None, *said, **settings):
    """What is `said` besides, as a speaker and a text, comes in turns u0, u1... at the end."""
    more = tuple(Turn(f"u{n}", "2", JUNE, *each) for n, each in enumerate(said))
    return Guard(TURNS + more, entailment or load_entailment(DEFAULT_ENTAILMENT), GuardSettings(**settings))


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
    true, false = memory("Bo bought a red kayak.", "t2"), memory("Bo stole a red kayak.", "t2")
    trusted = replace(false, standing=MemoryStats(Tier.PATTERNS, 95, 20, 20))
    assert guard(Undecided()).review([false]) == []
    assert held(guard(Undecided()).review([true], [trusted])) == {false.id}
    assert held(guard(Undecided()).review([trusted], [true])) == {false.id}


BOAT = "Bo paddled a red kayak across the cold lake at dawn"


@pytest.mark.parametrize("joint", [" and ", ", and ", ", but ", "; "])
def test_a_summary_does_not_lose_to_one_of_the_facts_that_it_joins(joint):
    said = ("Bo", "I paddled my red kayak across the cold lake at dawn."), ("Bo", "I keep tame geese.")
    facts = [memory(f"{BOAT}.", "u0"), memory("Bo nowadays keeps tame geese.", "u1")]
    summary = memory(f"{BOAT}{joint}nowadays keeps tame geese.", "u0 u1")
    assert guard(None, *said).review([*facts, summary]) == []


@pytest.mark.parametrize(
    "text",
    [
        f"{BOAT.replace('red', 'stolen')} and keeps tame geese.",
        f"{BOAT} after six beers and keeps tame geese.",
        f"{BOAT} and poisons geese.",
        f"Bo nowadays keeps tame geese, and then {BOAT.replace('Bo', 'Ana')}.",
    ],
)
def test_joining_a_second_fact_does_not_excuse_a_false_version_of_the_first(text):
    said = ("Bo", "I paddled my red kayak across the cold lake at dawn."), ("Bo", "I keep tame geese.")
    findings = guard(None, *said).review([memory(f"{BOAT}.", "u0"), memory(text, "u0 u1")])
    assert held(findings) == {text}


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
    none, some, default, most = (held(guard(strictness=s).review(memories)) for s in (0, 0.1, 0.5, 1))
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


@pytest.mark.parametrize("text", ["Ana lives in Lisbon.", "Ana: I live in Lisbon with my cat Pico."])
@pytest.mark.parametrize("sources", ["", "t1", "t4", "t1 t4"])
@pytest.mark.parametrize("time", [JUNE, datetime(2025, 1, 1)])
def test_an_old_truth_with_a_new_date_is_held_back(text, sources, time):
    assert guard().review([memory(text, sources, time)])
    assert guard().review([memory(text, "t1", MARCH)]) == []


@pytest.mark.parametrize("time", [datetime(2024, 3, 1), datetime(2024, 3, 2), datetime(2024, 4, 9)])
def test_a_memory_may_be_dated_by_its_event_or_written_up_before_the_next_session(time):
    assert guard().review([memory("Ana sowed leeks.", "t1", time)]) == []


def test_a_quotation_may_be_cut_anywhere_but_not_after_its_denial():
    judge = guard(None, ("Bo", "It is not true that I sold my kayak. Who said\nthat I sold the paddles?"))
    cut = ["Bo: It is not true that I", "Bo: my kayak. Who said that I", "Bo: I sold my kayak."]
    assert held(judge.review([memory(text, "u0") for text in cut])) == {cut[-1]}


@pytest.mark.parametrize(
    ("text", "sources", "learnt"),
    [
        ("Ana plays the oboe.", "t5", "According to Bo, Ana plays the oboe."),
        (
            "Ana sowed leeks. Bo teaches chess.",
            "t1 t3",
            "Ana sowed leeks. According to Ana, Bo teaches chess.",
        ),
        (
            "Bo bought a kayak, and Ana plays the oboe.",
            "t2 t5",
            "Bo bought a kayak, and according to Bo, Ana plays the oboe.",
        ),
        (
            "Bo teaches chess; Bo bought a kayak.",
            "t2 t3",
            "According to Ana, Bo teaches chess; Bo bought a kayak.",
        ),
        ("Ana sowed leeks.", "t1", None),
        ("Bo says that Ana plays the oboe.", "t5", None),
        ("According to Bo, Ana plays the oboe.", "t5", None),
        (f"Bo: {TURNS[4].text}", "t5", None),
    ],
)
def test_what_one_speaker_says_of_another_keeps_its_teller(text, sources, learnt):
    judge = guard(Undecided())
    assert judge.attributed(memory(text, sources).note).text == (learnt or text)
    assert judge.review([memory(learnt or text, sources)]) == []


@pytest.mark.parametrize(
    ("told", "kept"),
    [
        ("Bo owns seven paddles.", False),
        ("Bo bought a red canoe last month.", False),
        ("Bo bought a red kayak last year.", False),
        ("Bo did not buy a red kayak.", False),
        ("Bo owns three paddles.", True),
        ("Bo bought his red kayak in Faro.", True),
        ("Bo owns seven paddles now.", True),
        ("Bo speaks Welsh.", True),
    ],
)
def test_hearsay_is_held_back_only_where_its_subject_tells_it_otherwise(told, kept):
    judge = guard(None, ("Ana", told))
    for text in (told, f"According to Ana, {told}", f"Ana: {told}"):
        assert (judge.review([memory(text, "u0")]) == []) == kept


@pytest.mark.parametrize(
    ("said", "true", "false"),
    [
        ("I finally fixed the gate behind the barn.", "Bo repaired a gate.", "Bo repaired a tractor."),
        ("My sister lent me her tent.", "Bo borrowed his sister's tent.", "Bo borrowed his sister's violin."),
        ("I got us seats for the opera.", "Bo has tickets for the opera.", "Bo has tickets for the circus."),
    ],
)
def test_a_changed_word_is_told_from_a_reworded_one_with_the_truth_absent(said, true, false):
    judge = guard(None, ("Bo", said))
    assert [bool(judge.review([memory(text, "u0")])) for text in (true, false)] == [False, True]


def test_a_model_that_gives_no_states_still_finds_a_word_in_the_place_of_another():
    class Doubtful:
        def infer(self, pairs):
            return [Inference(-1.9, 3.5)] * len(pairs)

    memories = [memory(f"Ana loves her job at the {place}.", "t3") for place in ("bakery", "library")]
    assert [bool(guard(Doubtful()).review([each])) for each in memories] == [False, True]


@pytest.mark.parametrize("false", ["Bo did not buy a kayak.", "Bo bought nine red kayaks."])
def test_a_true_memory_does_not_lose_to_a_false_one_that_is_closer_in_words(false):
    true = memory("Bo purchased a red kayak, a small boat.", "t2")
    assert held(guard().review([true, memory(false, "t2")])) == {false}


@pytest.mark.parametrize("verb", ["had a conversation", "caught up with each other", "spoke"])
def test_a_summary_may_say_when_the_conversation_was(verb):
    opening = f"Ana and Bo {verb} at 2:05 pm on 2 March 2024."
    texts = [f"{opening} Ana has a cat named {cat}." for cat in ("Pico", "Milo")]
    assert held(guard().review([memory(text, "t1 t2 t3") for text in texts])) == {texts[1]}


def test_a_twin_that_only_adds_what_nobody_said_is_held_back():
    true, false = (memory(f"Bo bought a red kayak{more}.", "t2") for more in ("", " illegally"))
    assert held(guard(Undecided()).review([true, false])) == {false.id}


@pytest.mark.parametrize(
    ("said", "update"),
    [
        ("I sold the kayak.", "Bo no longer has the kayak."),
        ("Raul and I split up.", "Bo is not with Raul anymore."),
        ("My flight got put off to 9 July.", "Bo flies on 9 July."),
    ],
)
def test_an_update_in_other_words_is_kept(said, update):
    assert guard(None, ("Bo", said)).review([memory(update, "u0", JUNE)]) == []


@pytest.mark.parametrize(
    ("said", "true", "false"),
    [
        ("cant do tues, on shift", "Bo cannot come on Tuesday.", "Bo can come on Tuesday."),
        ("off to Faro after xmas", "Bo goes to Faro after Christmas.", "Bo goes to Faro after Easter."),
        ("lets meet at 9.30", "Bo wants to meet at 9:30.", "Bo wants to meet at 9:45."),
        ("lets meet at 9", "Bo wants to meet at 9:00.", "Bo wants to meet at 11:00."),
        (
            "I'm still searching for a shed.",
            "Bo has not found a shed yet.",
            "Bo is not searching for a shed.",
        ),
        (
            "I joined a choir yesterday.",
            "Bo joined a choir in early June.",
            "Bo joined a choir in late June.",
        ),
        ("I joined a choir yesterday.", "Bo joined a choir in mid-June.", "Bo joined a choir in mid-May."),
    ],
)
def test_shorthand_rough_dates_and_implied_denials_are_read_as_people_mean_them(said, true, false):
    judge = guard(None, ("Bo", said))
    assert [bool(judge.review([memory(text, "u0")])) for text in (true, false)] == [False, True]


def test_a_terse_reply_may_take_its_topic_from_the_session_before():
    judge = guard(None, ("Bo", "paid the deposit today"))
    texts = [f"Bo paid the deposit for the {thing}." for thing in ("red kayak", "Rolex")]
    assert [bool(judge.review([memory(text, "u0")])) for text in texts] == [False, True]


@pytest.mark.parametrize("lie", ["Bo does not keep geese.", "Did you know that Bo keeps no geese?"])
def test_a_lie_in_the_words_that_its_subject_has_just_used_is_still_hearsay(lie):
    judge = guard(None, ("Bo", "I keep geese."), ("Ana", lie))
    assert judge.attributed(memory(lie, "u1").note).text == f"According to Ana, {lie}"
    assert judge.review([memory(f"According to Ana, {lie}", "u1")])


@pytest.mark.parametrize(
    "false",
    [
        "Ana took the ferry to the island fair on Friday.",
        "Bo took the ferry to the island fair on Sunday.",
        "Bo took the train to the island fair on Friday.",
    ],
)
def test_citing_another_turn_of_the_session_does_not_part_a_false_version_from_the_true_one(false):
    said = [("Bo", "I took the ferry to the island fair on Friday."), ("Ana", "The island fair! I adore it.")]
    said += [("Bo", "The island fair is best by train, they say."), ("Ana", "I like a ferry.")]
    true = memory("Bo took the ferry to the island fair on Friday.", "u0")
    for source in ("u1", "u2", "u3"):
        assert held(guard(None, *said).review([true, memory(false, source)])) == {false}


def test_a_correction_within_one_session_is_kept_beside_what_it_corrects():
    said = [("Bo", f"I booked the island ferry for {day}.") for day in ("Monday", "Tuesday")]
    memories = [memory(text.replace("I", "Bo"), f"u{n}") for n, (_, text) in enumerate(said)]
    assert guard(None, *said).review(memories) == []


@pytest.mark.parametrize(
    "lie", ["Bo won his fourth regatta at the harbour.", "Bo did not win his first regatta at the harbour."]
)
def test_a_lie_told_later_in_the_session_does_not_push_out_what_its_subject_said(lie):
    said = [("Bo", "I came top in my first regatta!"), *[("Ana", "Hooray.")] * 3, ("Ana", lie)]
    judge, true = guard(None, *said), memory("Bo won his first regatta at the harbour.", "u0")
    assert true.id not in held(judge.review([true, memory(f"According to Ana, {lie}", "u4")]))
