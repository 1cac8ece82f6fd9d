import json
import re
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import workbench.datasets
from lifecycle.chroma import ChromaFolder
from lifecycle.memory import Tier
from tests.support.bench import MODEL, conversation
from tests.support.cast import Cast, question_of, role_of, user_of

SAMPLE = Path(workbench.datasets.__file__).with_name("sample.json")


def prompts(bench, role):
    return [user_of(body) for body in bench.server.requests if role_of(body) == role]


def test_the_sample_is_learnt_by_dialogue_examined_and_graded_twice(bench):
    result = bench.run("main", "--json", strategy="tag-cascade")
    assert result.code == 0
    shown = result.json
    assert shown == bench.show("main")
    assert (shown["status"], shown["questions"], shown["answered"], shown["errors"]) == (
        "complete",
        20,
        20,
        0,
    )
    assert shown["sheets"] == "dataset-supplied"
    assert list(shown["graders"]) == [MODEL, "rules"]
    for grader, score in shown["graders"].items():
        verdicts = dict(
            bench.sql("main", "SELECT verdict, count(*) FROM grades WHERE grader = ? GROUP BY 1", grader)
        )
        assert {verdict: score[verdict] for verdict in verdicts} == verdicts
        assert sum(verdicts.values()) == 20
        assert len(score["categories"]) == 5
    turn = dict.fromkeys(("speaker", "assistant", "reaction", "sidecar"), 10)
    assert Counter(map(role_of, bench.server.requests)) == turn | {"reader": 20, "grader": 20}


@pytest.mark.parametrize("feed", ["dialogue", "facts", "transcript"])
@pytest.mark.parametrize("strategy", ["ce-only", "tag-cascade", "raw", "full-context"])
def test_every_strategy_works_with_every_feed_and_keeps_provenance(bench, strategy, feed):
    arguments = ("--feed", feed, "--conversations", "old-friends", "--max-questions", 2, "--grader", "rules")
    assert bench.run("r", *arguments, strategy=strategy).code == 0
    turns = {turn for (turn,) in bench.sql("r", "SELECT id FROM turns")}
    sources = [json.loads(cited) for (cited,) in bench.sql("r", "SELECT sources FROM memories")]
    assert sources
    assert all(cited and turns.issuperset(cited) for cited in sources)
    kept = bench.sql("r", "SELECT shown FROM retrievals WHERE question_id IS NOT NULL ORDER BY rowid")
    for (shown,), prompt in zip(kept, prompts(bench, "reader"), strict=True):
        assert json.loads(shown)
        assert all(
            memory["text"].splitlines()[-1] in re.sub(r" \[.*?\]", "", prompt) for memory in json.loads(shown)
        )


def test_scripted_outcomes_move_a_memory_up_to_patterns_and_back_down(bench):
    script = ["agrees"] * 7 + ["contradicts"] * 4
    facts = ["Ana keeps bees."] + [f"Ana keeps {n} hives." for n in range(1, len(script) + 1)]

    def verdict(memory, said):
        return script[int(said.split()[2]) - 1] if memory == facts[0] else "unrelated"

    bench.server.respond = Cast(verdict, assistant=lambda _: "I remember that you keep bees.")
    dataset = bench.dataset(conversation("c", facts))
    settings = ("--learn-only", "--set", "dialogue.facts_per_turn=1", "--set", "retrieval.budget=40")
    for name, turns, tier in [
        ("up", 8, Tier.PATTERNS),
        ("back", 11, Tier.HISTORY),
        ("out", 12, Tier.ARCHIVED),
    ]:
        assert bench.run(name, *settings, "--max-turns", turns, dataset=dataset).code == 0
        (store,) = (bench.home / "runs" / name / "chroma").iterdir()
        with closing(sqlite3.connect(store / "chroma.sqlite3")) as chroma:
            sql = """SELECT string_value FROM embedding_metadata JOIN embeddings USING (id)
                     WHERE embedding_id = 'c/m2' AND key = 'tier'"""
            assert chroma.execute(sql).fetchall() == [(tier,)]
        assert bench.sql(name, "SELECT text, tier FROM memories WHERE id = 'c/m2'") == [(facts[0], tier)]

    events = "SELECT step, change, tier, score, uses, success FROM memory_events WHERE memory_id = 'c/m2'"
    assert bench.sql("out", f"{events} AND change != 'rated' ORDER BY id") == [
        ("learn:c/1", "added", "working", 0.5, 0, 0),
        ("learn:c/3", "promoted", "history", 0.9, 2, 0),
        ("learn:c/8", "promoted", "patterns", 1.0, 7, 0),
        ("learn:c/11", "demoted", "history", 0.1, 10, 0),
        ("learn:c/12", "archived", "archived", 0.0, 11, 0),
    ]
    assert len(bench.sql("out", f"{events} AND change = 'rated'")) == len(script)


def test_age_archives_on_the_conversations_clock(bench):
    bench.server.respond = Cast(
        lambda memory, message: "contradicts" if "1 hives" in message else "unrelated"
    )
    dataset = bench.dataset(
        conversation("c", ["Ana keeps bees.", *(f"Ana keeps {n} hives." for n in (1, 2, 3))])
    )
    rules = ("--set", "lifecycle.stale_days=3", "--set", "lifecycle.stale_below=0.35")
    bench.run("r", *rules, "--set", "dialogue.facts_per_turn=1", "--learn-only", dataset=dataset)
    archived = bench.sql("r", "SELECT memory_id, detail, time FROM memory_events WHERE change = 'archived'")
    assert archived == [(f"c/m{n}", "age", "2024-01-04T10:00:00") for n in (1, 2)]


def test_the_exam_changes_no_memory_and_reads_the_sealed_store(bench, monkeypatch):
    bench.run("learnt", "--learn-only")
    opened = []
    original = ChromaFolder.read
    monkeypatch.setattr(ChromaFolder, "read", lambda self: opened.append(self.rebuilt) or original(self))
    bench.run("examined")
    assert opened == [True, True, False, False]
    for table in ("memories", "memory_events"):
        assert bench.results("examined")[table] == bench.results("learnt")[table]


@pytest.mark.parametrize(
    ("strategy", "arguments"),
    [
        ("tag-cascade", ()),
        ("ce-only", ("--feed", "facts")),
        ("ce-only", ("--set", "sheets=model")),
        ("raw", ()),
        ("full-context", ()),
        ("no-memory", ()),
        ("oracle", ()),
    ],
)
def test_scrambling_the_answer_key_changes_no_prompt_outside_grading(bench, strategy, arguments):
    original = json.loads(SAMPLE.read_text())["conversations"][0]
    scrambled = original | {
        "questions": [
            {"id": q["id"], "question": q["question"], "answer": f"x{n}", "category": f"c{n % 2}"}
            | {"evidence": [original["turns"][n]["id"]], "trap": "y"}
            | {key: q[key] for key in ("asker", "time") if key in q}
            for n, q in enumerate(original["questions"])
        ]
    }
    seen = []
    for name, content in [("original", original), ("scrambled", scrambled)]:
        bench.server.requests.clear()
        assert bench.run(name, *arguments, dataset=bench.dataset(content), strategy=strategy).code == 0
        seen.append([body for body in bench.server.requests if role_of(body) != "grader"])
    assert len(seen[0]) >= 10
    assert (seen[0] == seen[1]) is (strategy != "oracle")


def test_the_oracle_shows_the_evidence_and_no_memory_shows_nothing(bench):
    question = {"question": "What?", "answer": "Leeks", "evidence": ["t3", "t1"]}
    dataset = bench.dataset(conversation("c", ["I sowed leeks.", "It rained.", "They grew."], [question]))
    assert (
        bench.run(
            "r", "-s", "no-memory", "--set", "show_metadata=false", dataset=dataset, strategy="oracle"
        ).code
        == 0
    )
    oracle, nothing = (
        prompt.split("\n\nQuestion")[0].partition("\n")[2] for prompt in prompts(bench, "reader")
    )
    assert (
        oracle
        == "Memories:\nOn 1 January 2024:\n- Ana: I sowed leeks.\n\nOn 3 January 2024:\n- Ana: They grew."
    )
    assert nothing == "Memories:\n(none)"
    assert [run["name"] for run in bench("list", "--json").json] == ["r-oracle", "r-no-memory"]


def test_the_reader_sees_each_memorys_record_in_conversation_time(bench):
    bench.server.respond = Cast(lambda *_: "agrees", assistant=lambda _: "I remember that you swam far.")
    dataset = bench.dataset(conversation("c", ["Ana swam far.", "Ana swam on.", "Ana swam back."]))
    bench.run("r", "--set", "dialogue.facts_per_turn=1", "--set", "exam.context=ranked", dataset=dataset)
    (prompt,) = prompts(bench, "reader")
    record = (
        "1 January 2024, 2 days old, fact, history, score 0.90, Wilson 0.00, 2 uses, lately worked worked"
    )
    assert f"- ({record}) Ana swam far." in prompt
    assert "Today is 3 January 2024." in prompt


@pytest.mark.parametrize("shared", [False, True])
def test_conversations_share_a_store_only_on_request(bench, shared):
    dataset = bench.dataset(
        conversation("../a", ["Ana keeps bees."]), conversation("../A", ["Ana keeps goats."])
    )
    assert bench.run("r", "--feed", "facts", "--set", f"shared_store={shared}", dataset=dataset).code == 0
    assert [("bees" in prompt, "goats" in prompt) for prompt in prompts(bench, "reader")] == [
        (True, shared),
        (shared, True),
    ]
    assert len(list((bench.home / "runs/r/chroma").iterdir())) == (1 if shared else 2)


def test_limits_apply_to_each_conversation_and_can_be_spread_over_categories(bench):
    bench.run("short", "--max-turns", 2, "--learn-only")
    bench.run("few", "--max-questions", 5, "--set", "sampling=balanced", strategy="no-memory")
    bench.run("more", "--max-questions", 7, strategy="no-memory")
    assert bench.sql("short", "SELECT count(*) FROM dialogue_turns GROUP BY conversation") == [(2,), (2,)]
    assert bench.sql("few", "SELECT count(DISTINCT category) FROM questions GROUP BY conversation") == [
        (5,),
        (5,),
    ]
    assert set(bench.sql("few", "SELECT id FROM questions")) < set(
        bench.sql("more", "SELECT id FROM questions")
    )


def test_a_model_writes_the_sheet_that_a_dataset_lacks(bench):
    bare = conversation("bare", ["I keep bees.", "I sold honey."]) | {"facts": []}
    dataset = bench.dataset(bare, conversation("full", ["Ana swims."]))
    result = bench.run("r", "--feed", "facts", "--json", dataset=dataset)
    assert result.json["sheets"].startswith("model-written for 1 of 2")
    assert result.json["progress"]["learn"]["total"] == 2
    assert bench.sql("r", "SELECT text, sources, time FROM memories WHERE store = 'bare'") == [
        ("Ana said I keep bees.", '["t1"]', "2024-01-01T10:00:00"),
        ("Ana said I sold honey.", '["t2"]', "2024-01-02T10:00:00"),
    ]
    refused = bench.run("strict", "--set", "sheets=dataset", dataset=dataset)
    assert (refused.code, "bare has no facts" in refused.err) == (2, True)


def test_each_role_can_have_its_own_model_and_unused_ones_may_be_missing(bench):
    bench.run("r", "--max-turns", 1, "--max-questions", 1, "--set", "models.reader=ollama:other")
    assert {role_of(body) for body in bench.server.requests if body["model"].startswith("other")} == {
        "reader"
    }
    assert bench.run("quiet", "--feed", "facts", "--learn-only", "--model", "ollama:absent").code == 0


@pytest.mark.parametrize(
    ("arguments", "idle"),
    [
        (["--set", "retrieval.protocol=groupmembench"], ["retrieval.protocol"]),
        (["--set", "retrieval.protocol=groupmembench", "-s", "bm25"], []),
        (["--set", "speakermem.ask=true", "--set", "retrieval.chunk_characters=90"], ["speakermem.ask"]),
        (["--set", "guard.strictness=0.3"], ["guard.strictness"]),
    ],
)
def test_a_setting_without_effect_is_pointed_out(bench, arguments, idle):
    dataset = bench.dataset(conversation("a", ["Ana has a cat."]))
    result = bench.run("r", *arguments, dataset=dataset, strategy="raw")
    assert (result.code, re.findall(r"setting (\S+) has no effect", result.err)) == (0, idle), result.err


def test_adversarial_questions_are_scored_apart_too(bench):
    questions = [{"question": f"Is it {n}?", "answer": "Bees", "category": "single-hop"} for n in range(4)]
    questions += [{"question": f"Trick {n}?", "answerable": False, "trap": "Goats"} for n in range(2)]
    right = {"Is it 0?", "Is it 1?"}
    bench.server.respond = Cast(reader=lambda body: "Bees" if question_of(body) in right else "I don't know")
    bench.run(
        "r", "--grader", "rules", dataset=bench.dataset(conversation("c", ["Hi"], questions)), strategy="raw"
    )
    score = bench.show("r")["graders"]["rules"]
    counts = [(part["correct"], part["wrong"]) for part in (score, score["without_adversarial"])]
    assert counts == [(4, 2), (2, 2)]
    assert score["categories"]["adversarial"]["accuracy"] == 1
    assert score["without_adversarial"]["interval"] == pytest.approx([0.150, 0.850], abs=1e-3)
