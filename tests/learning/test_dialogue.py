import json

import pytest

from tests.support.bench import conversation
from tests.support.cast import Cast, role_of, user_of
from workbench.datasets.load import load_dataset
from workbench.learning.facts import FactsFeed
from workbench.learning.feed import Dialogue

ONE_A_TURN = ("--set", "dialogue.facts_per_turn=1")


def learn(bench, facts, *arguments, **cast):
    bench.server.respond = Cast(**cast)
    assert (
        bench.run("r", "--learn-only", *arguments, dataset=bench.dataset(conversation("c", facts))).code == 0
    )


def review(summary, *facts):
    """What a sidecar wrote. Each fact is the line that it cites, and its text."""
    return {"summary": summary, "facts": [{"line": n, "text": text, "tags": []} for n, text in facts]}


def last_turn(bench, column):
    return bench.sql("r", f"SELECT {column} FROM dialogue_turns ORDER BY position")[-1][0]


def ratings(bench):
    texts = dict(bench.sql("r", "SELECT id, text FROM memories WHERE lane = 'fact'"))
    return {
        texts[key]: outcome
        for key, outcome in json.loads(last_turn(bench, "outcomes")).items()
        if key in texts
    }


def test_each_role_sees_its_share_of_the_past(bench):
    learn(bench, [f"Ana walked {n} miles." for n in range(1, 17)], "--max-turns", 7)
    last = {role_of(body): body for body in bench.server.requests}
    assert [user_of(last[role]).count("Assistant: ") for role in ("speaker", "assistant", "sidecar")] == [
        2,
        4,
        0,
    ]
    assert "8 memories in mind" in user_of(last["reaction"])
    assert "in mind" not in user_of(last["sidecar"])
    temperatures = {role: body["options"]["temperature"] for role, body in last.items()}
    assert temperatures == {"speaker": 0.7, "assistant": 0, "reaction": 0, "sidecar": 0}
    sheets = [body["messages"][0]["content"] for body in bench.server.requests if role_of(body) == "reaction"]
    assert [sheet.count("Ana walked") for sheet in sheets] == [2, 4, 6, 8, 10, 12, 14]


def test_the_sidecar_never_sees_the_sheet(bench):
    learn(bench, ["Ana keeps bees."], speaker=lambda _: {"1": "I have hives."})
    assert "bees" not in json.dumps(bench.server.requests[-1])


def test_what_the_speaker_never_said_is_not_stored(bench):
    unsaid = [
        "Ana sold honey in Lisbon.",
        "Ana sold 12 jars.",
        "Ana races dinghies.",
        "The assistant praised Ana.",
        "Ines bought an oboe in 2019.",
    ]
    written = review(
        "Ana sold honey. She is known in Lisbon.", *((1, text) for text in [*unsaid, "Ana sold honey."])
    )
    learn(
        bench,
        ["Ana races 12 dinghies in Lisbon.", "Ana sold honey."],
        *ONE_A_TURN,
        sidecar=lambda body: written if "sold" in user_of(body) else None,
    )
    stored = bench.sql("r", "SELECT lane, text FROM memories WHERE sources = '[\"t2\"]'")
    assert stored == [("summary", "Ana sold honey."), ("fact", "Ana sold honey.")]
    assert json.loads(last_turn(bench, "dropped")) == ["She is known in Lisbon.", *unsaid]


@pytest.mark.parametrize(
    ("summary", "kept"),
    [
        ("Ana races dinghies, and sold jars of dark honey at the market.", None),
        ("Ana, who has raced a dinghy, sold jars of dark honey at the market.", None),
        ("Ana sold jars of dark honey at the market and races dinghies. It sold well.", "It sold well."),
        ("Ana raced to sell jars of dark honey.", "Ana raced to sell jars of dark honey."),
    ],
)
def test_a_fact_copied_from_a_recalled_memory_does_not_survive_in_the_summary(bench, summary, kept):
    facts = ["Ana races dinghies.", "Ana sold jars of dark honey at the market."]
    written = review(summary, *((1, text) for text in facts))
    learn(bench, facts, *ONE_A_TURN, sidecar=lambda body: written if "dark honey" in user_of(body) else None)
    stored = bench.sql("r", "SELECT text FROM memories WHERE lane = 'summary' AND sources = '[\"t2\"]'")
    assert [text.removeprefix("Ana: ") for (text,) in stored] == ([kept] if kept else [])


def test_a_note_stands_alone_and_its_citation_is_checked(bench):
    written = review("Ana:", (1, "I was made redundant yesterday."), (1, "Ana likes jazz dance."), (2, "Ana"))
    learn(bench, ["Ana lost her job.", "Ana's favourite dance is jazz."], sidecar=lambda _: written)
    assert bench.sql("r", "SELECT text, sources, date(time) FROM memories") == [
        ("Ana: I was made redundant yesterday [31 December 2023].", '["t1"]', "2024-01-01"),
        ("Ana likes jazz dance.", '["t2"]', "2024-01-02"),
    ]


@pytest.mark.parametrize(
    ("summary", "sources", "day"),
    [
        ("Ana keeps hives of bees on the roof, and paints to relax.", ["t1", "t2"], "2024-01-02"),
        ("Ana finds painting a fun way to relax, and has roof hives.", ["t1", "t2"], "2024-01-02"),
        ("Ana keeps hives of bees for fun.", ["t1"], "2024-01-01"),
        ("Ana has hobbies.", ["t1", "t2"], "2024-01-02"),
    ],
)
def test_a_summary_cites_each_line_that_it_draws_on_however_briefly(bench, summary, sources, day):
    facts = ["Ana keeps hives of bees on a barn roof.", "Ana finds painting a fun way to relax after work."]
    learn(bench, facts, sidecar=lambda _: review(summary, (1, "Ana owns bees."), (2, "Ana likes art.")))
    [(cited, time)] = bench.sql("r", "SELECT sources, date(time) FROM memories WHERE lane = 'summary'")
    assert (json.loads(cited), time) == (sources, day)


def test_news_that_the_speaker_tells_out_of_order_keeps_its_sources(bench):
    swapped = {"1": "I sell honey.", "2": "I keep bees."}
    learn(bench, ["Ana keeps bees.", "Ana sells honey."], speaker=lambda _: swapped)
    stored = bench.sql("r", "SELECT text, sources FROM memories WHERE lane = 'fact'")
    assert stored == [("Ana: I sell honey.", '["t2"]'), ("Ana: I keep bees.", '["t1"]')]


@pytest.mark.parametrize(
    ("reply", "fact", "verdict", "reaction"),
    [
        ("I remember that you keep 3 hives.", 1, "agrees", "That's right. I keep 3 hives."),
        ("I remember that you keep 9 hives.", 1, "contradicts", "That's wrong. I keep 3 hives."),
        ("You don't keep 3 hives.", 1, "contradicts", "That's wrong. I keep 3 hives."),
        ("I remember that you keep 9 hives.", 2, "contradicts", "That's wrong. I keep 3 hives."),
        ("I remember that you keep 3 hives.", 1, "contradicts", "Thanks."),
        ("I remember that you keep 9 hives.", 1, "agrees", "Thanks."),
        ("How lovely!", 1, "contradicts", "Thanks."),
        ("You sail boats.", 1, "agrees", "Thanks."),
        ("So you play the oboe.", 2, "agrees", "Thanks."),
    ],
)
def test_a_reaction_says_only_what_the_words_bear_out(bench, reply, fact, verdict, reaction):
    learn(
        bench,
        ["Ana keeps 3 hives.", "Ana plays the oboe."],
        *ONE_A_TURN,
        assistant=lambda body: reply if "oboe" in user_of(body) else None,
        reaction=lambda body: (
            {"1": {"fact": fact, "difference": "", "verdict": verdict}} if "oboe" in str(body) else None
        ),
    )
    assert last_turn(bench, "reaction") == reaction


@pytest.mark.parametrize(
    ("verdict", "reply", "outcome"),
    [
        ("agrees", "I remember that you keep bees at home.", "worked"),
        ("agrees", "Lovely.", "partial"),
        ("contradicts", "Lovely.", "failed"),
        ("unrelated", "I remember that you keep bees at home.", "unknown"),
    ],
)
def test_only_a_memory_that_the_speaker_touched_on_gets_feedback(bench, verdict, reply, outcome):
    facts = ["Ana keeps bees at home.", "Ana plays the oboe.", "Ana keeps bees."]
    learn(bench, facts, *ONE_A_TURN, verdict=lambda *_: verdict, assistant=lambda _: reply)
    assert ratings(bench) == {facts[0]: outcome, facts[1]: "unknown"}


def test_locomo_takes_about_1270_turns_that_tell_each_fact_once_and_in_order(public_data):
    turns = 0
    for each in load_dataset(str(public_data / "locomo/locomo10.json"), public_data).conversations:
        plan = FactsFeed(each, Dialogue(), None).turns
        assert sorted(id(fact) for turn in plan for fact in turn) == sorted(map(id, each.facts))
        assert all(len({fact.about for fact in turn}) == 1 for turn in plan)
        times = [turn[-1].time for turn in plan]
        assert times == sorted(times)
        turns += len(plan)
    assert 1270 < turns < 1282
