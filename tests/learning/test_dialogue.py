import json

from tests.support.bench import conversation
from tests.support.cast import Cast, role_of, user_of
from workbench.datasets.load import load_dataset
from workbench.learning.facts import FactsFeed
from workbench.learning.feed import Dialogue


def learn(bench, facts, *arguments, **cast):
    bench.server.respond = Cast(**cast)
    assert (
        bench.run("r", "--learn-only", *arguments, dataset=bench.dataset(conversation("c", facts))).code == 0
    )


def test_each_role_sees_its_share_of_the_past(bench):
    learn(bench, [f"Ana walked {n} miles." for n in range(1, 17)], "--max-turns", 7)
    last = {role_of(body): body for body in bench.server.requests}
    assert [user_of(last[role]).count("Assistant: ") for role in ("speaker", "assistant")] == [2, 4]
    assert "8 memories in mind" in user_of(last["sidecar"])
    assert len(last["sidecar"]["format"]["$defs"]["Outcomes"]["required"]) == 8
    temperatures = {role: body["options"]["temperature"] for role, body in last.items()}
    assert temperatures == {"speaker": 0.7, "assistant": 0, "reaction": 0, "sidecar": 0}
    first_sheet = bench.server.requests[2]["messages"][0]["content"]
    assert ("walked 14 " in first_sheet, "walked 15 " in first_sheet) == (True, False)


def test_what_only_the_assistant_claimed_is_not_stored(bench):
    hearsay = ["Ana keeps bees in Lisbon.", "Ana keeps 12 bees.", "Ana enjoys competitive sailing."]
    kept = ["Ana keeps bees.", "Ana sold honey on 1 January 2024.", "Ana lives in Porto."]
    review = {
        "summary": "Ana keeps bees and sold honey. She is known in Lisbon.",
        "facts": [{"text": text, "tags": []} for text in hearsay + kept],
        "tags": [],
    }
    learn(
        bench,
        ["Ana keeps bees.", "Ana sold honey yesterday."],
        assistant=lambda _: "Your 12 bees in Lisbon gave honey on 1 January 2024! And competitive sailing?",
        reaction=lambda _: "No, I live in Porto.",
        sidecar=lambda _: review,
    )
    assert bench.sql("r", "SELECT text, sources, time FROM memories") == [
        ("Ana keeps bees and sold honey.", '["t1","t2"]', "2024-01-02T10:00:00"),
        (kept[0], '["t1"]', "2024-01-01T10:00:00"),
        (kept[1], '["t2"]', "2024-01-02T10:00:00"),
        (kept[2], "[]", "2024-01-02T10:00:00"),
    ]
    [(dropped,)] = bench.sql("r", "SELECT dropped FROM dialogue_turns")
    assert json.loads(dropped) == ["She is known in Lisbon.", *hearsay]


def test_a_note_names_its_speaker_and_cites_only_what_it_retells(bench):
    texts = [
        "I lost my job at the bank.",
        "Ana has been dancing since 2 May.",
        "Ana likes jazz dance and lost her job.",
        "Ana",
    ]
    review = {"summary": "Ana:", "facts": [{"text": text, "tags": []} for text in texts], "tags": []}
    learn(bench, ["Ana lost her job.", "Ana's favourite dance is jazz."], sidecar=lambda _: review)
    assert bench.sql("r", "SELECT text, sources FROM memories") == [
        (f"Ana: {texts[0]}", '["t1"]'),
        (texts[1], "[]"),
        (texts[2], '["t1","t2"]'),
    ]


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
