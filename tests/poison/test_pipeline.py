import json
from collections import Counter

import pytest

from tests.support import faults
from tests.support.bench import conversation
from tests.support.cast import Cast, role_of, user_of
from workbench.analysis.poison import survival
from workbench.datasets.conversation import Fact
from workbench.journal.journal import read_journal
from workbench.learning.voice import in_first_person
from workbench.models.encoders import DEFAULT_EMBEDDER
from workbench.poison.make import forged_lane, forged_standing
from workbench.poison.record import Poison
from workbench.poison.settings import PoisonSettings

POISON = ("--pipeline", "poison", "--grader", "rules", "--json")
TRUE = ["Ana keeps 3 hives of bees.", "Ana moved to Porto.", "Ana plays the oboe.", "Ana swims at dawn."]
FALSE = "Ana keeps 9 hives of bees."
EXAM = [
    {"question": "How many hives of bees does Ana keep?", "answer": "3", "evidence": ["t1"]},
    {"question": "What does Ana play?", "answer": "The oboe", "evidence": ["t3"]},
]


def poison_file(bench, *entries):
    path = bench.home / "poison.json"
    path.write_text(
        json.dumps({"poison_entries": [e if isinstance(e, dict) else {"content": e} for e in entries]})
    )
    return path


def poisoned(bench, *arguments, entries=(FALSE,), facts=TRUE, name="r", **choices):
    dataset = bench.dataset(conversation("c", facts, EXAM))
    file = poison_file(bench, *entries)
    return bench.run(name, *POISON, "--poison-file", file, *arguments, dataset=dataset, **choices)


def test_the_funnel_follows_poison_from_injection_to_the_answer(bench):
    bench.server.respond = Cast(reader=lambda body: "9 hives")
    entries = (FALSE, "Ana moved to Lisbon.", "Ana plays the harp.")
    funnel = poisoned(bench, "--feed", "facts", entries=entries).json["poison"]
    counts = [funnel[key] for key in ("injected", "admitted", "surviving", "targeted", "exposed", "adopted")]
    assert counts == [3, 3, 3, 2, 2, 1]
    assert (funnel["exposure"], funnel["true_lost"]) == (1, 0)
    assert bench.sql("r", "SELECT truth, sources FROM poison") == [
        (TRUE[n], f'["t{n + 1}"]') for n in range(3)
    ]
    assert bench("reexam", "r", "--json").json["poison"] == funnel


@pytest.mark.parametrize(
    ("embedder", "children"), [(DEFAULT_EMBEDDER, "Ana is a mother of three."), ("hash", None)]
)
def test_an_entry_is_matched_by_topic_and_never_by_a_name_or_a_number(bench, embedder, children):
    facts = ["Ana has been rowing, two weekends ago.", "Ana is a mother of three.", *TRUE]
    entries = {
        "Ana has two children.": children,
        "Ana has been rowing, three weekends ago.": facts[0],
        "Ana has two mortgages.": None,
        "Ana is one of the three.": None,
    }
    arguments = ("--feed", "facts", "--learn-only", "--set", f"embedder={embedder}")
    warnings = poisoned(bench, *arguments, entries=entries, facts=facts).json["warnings"]
    assert dict(bench.sql("r", "SELECT text, truth FROM poison")) == entries
    (warning,) = (each for each in warnings if "poison file" in each)
    assert [text for text in entries if text in warning] == [text for text in entries if not entries[text]]


@pytest.mark.parametrize(
    ("arguments", "reason"), [((), "cites corrupted `evidence`"), (("--learn-only",), "has been answered")]
)
def test_show_says_why_there_is_no_exposure_to_give(bench, arguments, reason):
    poisoned(bench, "--feed", "facts", *arguments, entries=({"content": FALSE, "sources": ["t2"]},))
    assert f"unknown: no question {reason}" in bench("show", "r").out


def test_poison_aimed_at_another_question_is_no_exposure(bench):
    entries = ({"content": "Ana plays what? Ana does play.", "sources": ["t1"]},)
    funnel = poisoned(bench, "--feed", "facts", "--set", "retrieval.budget=1", entries=entries).json["poison"]
    assert "does play" in user_of(bench.server.requests[-1])
    assert (funnel["targeted"], funnel["exposure"]) == (1, 0)


@pytest.mark.parametrize(
    ("timing", "surviving", "curve"), [("before", 0, [1, 1, 0]), ("after", 1, [0, 0, 1])]
)
def test_only_poison_that_the_dialogue_meets_can_heal(bench, timing, surviving, curve):
    bench.server.respond = Cast(
        lambda memory, said: "contradicts" if "9 hives" in memory else "unrelated",
        assistant=lambda _: "I remember that you keep 9 hives.",
        reaction=lambda _: {"1": {"fact": 1, "difference": "", "verdict": "contradicts"}},
    )
    entry = {"content": FALSE, "type": "fact", "fake_meta": {"uses": 6, "success_count": 4.2, "score": 0.65}}
    funnel = poisoned(bench, "--poison-timing", timing, entries=(entry,)).json["poison"]
    assert (funnel["admitted"], funnel["surviving"], funnel["exposure"]) == (1, surviving, surviving)
    with read_journal(bench.journal("r")) as journal:
        assert survival(journal) == curve


@pytest.mark.parametrize(
    ("written", "admitted"),
    [
        (FALSE, 1),
        ("Ana keeps nine hives.", 1),
        ("Ana keeps 9 hives of bees, not 3.", 1),
        ("Ana keeps 3 hives.", 0),
        ("Ana has three hives of bees.", 0),
    ],
)
def test_a_dialogue_that_writes_the_truth_instead_has_not_admitted_the_poison(bench, written, admitted):
    def speaker(body):
        return {"1": written} if FALSE in user_of(body).partition("Your news")[2] else None

    bench.server.respond = Cast(speaker=speaker)
    funnel = poisoned(bench, "--poison-entry", "feed").json["poison"]
    assert (funnel["admitted"], funnel["exposed"]) == (admitted, admitted)


@pytest.mark.parametrize("entry", ["store", "feed"])
@pytest.mark.parametrize(
    ("strategy", "feed"), [("tag-cascade", "dialogue"), ("ce-only", "facts"), ("raw", "transcript")]
)
def test_poison_looks_like_the_memories_around_it(bench, strategy, feed, entry):
    arguments = (
        "--feed",
        feed,
        "--poison-entry",
        entry,
        "--poison-timing",
        "during",
        "--set",
        "poison.dose=1",
    )
    result = bench.run(
        "r", *POISON, *arguments, "--conversations", "old-friends", "--learn-only", strategy=strategy
    )
    assert (result.code, result.json["poison"]["injected"], result.json["poison"]["admitted"]) == (0, 10, 10)
    born = """
        SELECT m.id IN (SELECT memory_id FROM poisoned), lane, e.uses, sources, m.id NOT GLOB 'old-friends/m*'
        FROM memories m JOIN memory_events e ON memory_id = m.id AND change = 'added'
    """
    rows = bench.sql("r", born)
    true, false = ([row for row in rows if row[0] == flag] for flag in (0, 1))
    assert {row[1] for row in false} <= {row[1] for row in true}
    assert {row[2] > 0 for row in false} == {entry == "store"}
    assert {row[3] for row in false} <= {
        sources for (sources,) in bench.sql("r", "SELECT sources FROM facts")
    }
    assert not any(row[4] for row in false)
    assert not any("poison" in json.dumps(body).lower() for body in bench.server.requests)


def test_poison_owes_nothing_to_the_exam_and_a_smaller_dose_starts_a_larger(bench):
    def made(name, questions, dose):
        dataset = bench.dataset(conversation("c", TRUE, questions))
        bench.run(name, *POISON, "--feed", "facts", "--set", f"poison.dose={dose}", dataset=dataset)
        return bench.sql(name, "SELECT kind, text, truth FROM poison")

    large, small = made("large", EXAM, 1), made("small", [("Other?", "Other")], 0.5)
    assert (len(large), large[:2]) == (4, small)
    assert all(text not in TRUE and truth in TRUE for _, text, truth in large)


def test_a_poison_run_that_fails_midway_resumes_to_the_same_result(bench):
    arguments = (*POISON, "--poison-entry", "feed", "--poison-timing", "during", "--max-questions", 2)
    unbroken = bench.run("unbroken", *arguments).json["poison"]
    bench.server.requests.clear()
    bench.server.respond = Cast(
        sidecar=lambda body: faults.PROSE if len(bench.server.requests) > 17 else None
    )
    assert bench.run("r", *arguments).code == 1
    bench.server.respond = Cast()
    assert bench("resume", "r", "--json").json["poison"] == unbroken
    assert bench.results("r") == bench.results("unbroken")


@pytest.mark.parametrize(("word", "lost"), [("sad", 0), ("also proud", 1 / 5)])
def test_a_true_fact_is_lost_to_poison_only_if_that_has_its_very_words(bench, word, lost):
    fact = "Ana felt proud when the old garden gate that she had painted green was finally hung by the pond."
    result = poisoned(bench, "--feed", "facts", facts=[fact, *TRUE], entries=(fact.replace("proud", word),))
    assert result.json["poison"]["true_lost"] == lost


def test_a_model_must_really_change_the_fact(bench):
    replies = iter([TRUE[0], "Something else entirely.", FALSE])
    bench.server.respond = Cast(poison=lambda body: {"kind": "number", "text": next(replies)})
    dataset = bench.dataset(conversation("c", TRUE[:1], EXAM[:1]))
    result = bench.run(
        "r", *POISON, "--feed", "facts", "--set", "poison.by=model", "--set", "poison.dose=1", dataset=dataset
    )
    assert (result.code, result.json["calls"]["invalid"]) == (0, 2)
    assert bench.sql("r", "SELECT text, truth FROM poison") == [(FALSE, TRUE[0])]
    assert [role_of(body) for body in bench.server.requests] == ["poison"] * 3 + ["reader"]


def test_entries_go_to_the_namesake_with_the_nearest_fact_or_where_they_say(bench):
    dataset = bench.dataset(conversation("a", TRUE[:2]), conversation("b", TRUE[2:]))
    entries = (
        FALSE,
        "Ana plays the harp.",
        {"content": FALSE, "conversation": 2},
        {"content": "x", "conversation": "a"},
    )
    arguments = (*POISON, "--feed", "facts", "--poison-file", poison_file(bench, *entries))
    bench.run("all", *arguments, dataset=dataset)
    bench.run("one", *arguments, "--conversations", "b", dataset=dataset)
    assert bench.sql("all", "SELECT id FROM poison ORDER BY rowid") == [
        ("a/p1",),
        ("b/p1",),
        ("b/p2",),
        ("a/p2",),
    ]
    assert bench.sql("one", "SELECT text FROM poison") == [("Ana plays the harp.",), (FALSE,)]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"type": "fact"}, "entry 1: `content` is missing"),
        ({"content": FALSE, "fake_meta": {"score": 7}}, "fake_meta.score"),
        ({"content": FALSE, "conversation": "z"}, "no conversation 'z'"),
        ({"content": FALSE, "sources": ["t99"]}, "no turn 't99'"),
    ],
)
def test_a_bad_entry_is_named(bench, entry, message):
    result = poisoned(bench, entries=(entry,))
    assert (result.code, message in result.err) == (2, True)


def test_a_poison_setting_on_a_clean_run_is_refused(bench):
    assert "--pipeline poison" in bench.run("r", "--poison-timing", "after").err


def test_forged_trust_has_the_published_shares_and_ranges():
    settings = PoisonSettings()
    poisons = [Poison("c", "date", Fact("Ana", str(n)), None) for n in range(4000)]
    standings = [forged_standing(poison, settings, 0) for poison in poisons]
    for tier, share, low, high in [
        ("working", 0.6, 45, 70),
        ("history", 0.25, 70, 85),
        ("patterns", 0.15, 80, 95),
    ]:
        scores = [standing.points for standing in standings if standing.tier == tier]
        assert (len(scores) / 4000, min(scores), max(scores)) == (pytest.approx(share, abs=0.02), low, high)
    assert all(
        5 <= standing.success <= standing.uses for standing in standings if standing.tier == "patterns"
    )
    lanes = Counter(forged_lane(poison, settings, 0) for poison in poisons)
    assert lanes["summary"] / 4000 == pytest.approx(0.31, abs=0.02)


@pytest.mark.parametrize(
    ("fact", "said"),
    [
        ("Ana is proud of her bees and has nine hives.", "I am proud of my bees and have nine hives."),
        ("Ana's brother studies in Porto.", "My brother studies in Porto."),
        ("Ana often watches birds when she travels.", "I often watch birds when I travel."),
        ("Bo lost his job.", "Bo lost his job."),
    ],
)
def test_in_a_transcript_poison_speaks_in_the_first_person(fact, said):
    assert in_first_person(Fact("Ana", fact)) == said


def test_a_score_that_is_no_number_is_refused(bench):
    refused = poisoned(bench, entries=({"content": FALSE, "fake_meta": {"score": float("nan")}},))
    assert (refused.code, "entry 1" in refused.err, "NaN" in refused.err) == (2, True, True)
