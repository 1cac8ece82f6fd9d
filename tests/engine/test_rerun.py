"""regrade and reexam."""

import hashlib
import statistics

import pytest

from tests.support import faults
from tests.support.bench import MODEL, conversation
from tests.support.cast import Cast, role_of

OTHER = "ollama:other"


def roles(bench):
    return {(role_of(body), body["model"]) for body in bench.server.requests}


def files(folder):
    kept = (path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(("-shm", "-wal")))
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in kept}


@pytest.fixture
def source(bench):
    assert bench.run("source", "--conversations", "old-friends", "--max-questions", 5).code == 0
    bench.server.requests.clear()
    return bench.results("source")


def test_regrade_adds_a_grader_and_needs_no_other_model(bench, source):
    bench.server.models.remove("scripted")
    result = bench("regrade", "source", "--grader", OTHER, "--json")
    assert (result.code, result.json["status"], roles(bench)) == (0, "complete", {("grader", "other")})
    assert list(result.json["graders"]) == [MODEL, "rules", OTHER]
    assert result.json["graders"][OTHER]["ungraded"] == 0
    after = bench.results("source")
    assert after | {"grades": [row for row in after["grades"] if row[1] != OTHER]} == source


def test_passes_are_sampled_apart_and_give_a_mean_and_a_spread(bench, source):
    verdicts = iter(["correct"] * 5 + ["correct", "wrong"] * 2 + ["wrong"] * 6)
    bench.server.respond = Cast(grader=lambda body: {"reasoning": "", "verdict": next(verdicts)})
    score = bench("regrade", "source", "--grader", OTHER, "--passes", 3, "--json").json["graders"][OTHER]
    assert score["correct"] == 5
    expected = [1, 0.4, 0]
    assert score["passes"] == {
        "accuracies": expected,
        "mean": pytest.approx(1.4 / 3),
        "sd": statistics.stdev(expected),
    }
    options = [body["options"] for body in bench.server.requests]
    assert [each["temperature"] for each in options] == [0] * 5 + [0.7] * 10
    assert len({each["seed"] for each in options}) == 15
    assert "46.7% ± 50.3" in bench("show", "source").out


def test_a_regrade_that_fails_is_finished_by_resume(bench, source):
    bench.server.respond = Cast(grader=lambda body: faults.PROSE)
    assert bench("regrade", "source", "--grader", OTHER).code == 1
    bench.server.respond = Cast()
    assert bench("resume", "source", "--json").json["graders"][OTHER]["ungraded"] == 0


def test_a_regrade_that_is_refused_changes_nothing(bench, source):
    before = bench.show("source")
    assert bench("regrade", "source", "--grader", "ollama:absent").code == 2
    bench.server.digest = "ab" * 32
    assert "digest" in bench("regrade", "source", "--grader", MODEL, "--passes", 2).err
    assert bench.show("source") == before


def test_a_model_swap_shows_another_reader_the_same_memories(bench, source):
    before = files(bench.home / "runs/source")
    result = bench("reexam", "source", "--model", OTHER, "--json")
    assert (result.code, result.json["name"], result.json["reexam_of"]) == (0, "source-reexam", "source")
    assert roles(bench) == {("reader", "other"), ("grader", "scripted")}
    swapped = bench.results("source-reexam")
    assert swapped["retrievals"] == [row for row in source["retrievals"] if row[0].startswith("answer")]
    assert swapped["memories"] == source["memories"]
    assert files(bench.home / "runs/source") == before


def test_another_strategy_budget_or_exam_over_one_store(bench, source):
    result = bench("reexam", "source", "-s", "tag-cascade", "--set", "retrieval.budget=2", "--name", "narrow")
    assert (result.code, "stored by ce-only" in result.out) == (0, True)
    assert bench.sql("narrow", "SELECT DISTINCT json_array_length(shown) FROM retrievals") == [(2,)]
    exam = bench.dataset(conversation("old-friends", ["x"], [("Who rows?", "Nobody")]))
    assert bench("reexam", "narrow", "--exam", exam, "--name", "new").code == 0
    assert bench.sql("new", "SELECT text FROM questions") == [("Who rows?",)]


def test_learning_alone_and_a_later_exam_equal_one_run(bench, source):
    bench.run("learnt", "--conversations", "old-friends", "--max-questions", 5, "--learn-only")
    assert "no answers" in bench("regrade", "learnt", "--grader", "rules").err
    assert bench("reexam", "learnt", "--name", "later").code == 0
    assert all(bench.results("later")[table] == source[table] for table in ("answers", "grades"))


@pytest.mark.parametrize(
    "setting",
    [
        "lifecycle.archive=false",
        "embedder=other",
        "feed=facts",
        "retrieval.chunk_characters=99",
        "retrieval.memory_prefix=x",
    ],
)
def test_what_shaped_the_store_cannot_change(bench, source, setting):
    result = bench("reexam", "source", "--set", setting)
    assert (result.code, setting.partition("=")[0] in result.err) == (2, True)


def test_a_store_that_is_unfinished_or_empty_is_refused(bench):
    bench.run("empty", "--max-questions", 1, strategy="no-memory")
    assert "empty store" in bench("reexam", "empty", "-s", "raw").err
    bench.server.respond = Cast(sidecar=lambda body: faults.PROSE)
    bench.run("stuck")
    assert "not finished learning" in bench("reexam", "stuck").err


@pytest.mark.parametrize("strategy", ["dense", "hybrid", "ce-only"])
def test_a_store_without_embeddings_is_refused_to_a_strategy_that_needs_them(bench, strategy):
    bench.run("keywords", "--learn-only", "--set", "embedder=some/model", strategy="bm25")
    result = bench("reexam", "keywords", "-s", strategy)
    assert (result.code, "stored no embeddings" in result.err) == (2, True)
