"""LongMemEval's retrieval figures."""

import math

import pytest

from tests.support.bench import QUICK


def test_sessions_are_ranked_as_deep_as_k_of_them(bench):
    """The first session alone fills the usual pool of candidates, and the evidence comes second and third."""
    texts = [("1", "red red apples")] * 45 + [("2", "red apples here"), ("3", "red pears"), ("4", "a bus")]
    turns = [
        {"id": f"t{n}", "session": s, "speaker": "user", "text": text} for n, (s, text) in enumerate(texts)
    ]
    asked = {"question": "Red apples?", "rubric": "longmemeval", "evidence": ["t45", "t46"]}
    questions = [asked | {"answer": "x"}, asked | {"answerable": False, "evidence": ["t47"]}]
    dataset = bench.dataset({"id": "a", "turns": turns, "questions": questions})
    arguments = ("recall", dataset, "-s", "bm25", "-k", 2, "-k", 3, "--tokens", 1, *QUICK)

    two, three = (row["longmemeval"] for row in bench(*arguments, "--json").json)
    assert two["session"] == {"recall_any": 1, "recall_all": 0, "ndcg": 0.5}
    assert three["session"] == pytest.approx(
        {"recall_any": 1, "recall_all": 1, "ndcg": (1 + 1 / math.log2(3)) / 2}
    )
    assert three["turn"] == {"recall_any": 0, "recall_all": 0, "ndcg": 0}
    assert "As LongMemEval reports it" in bench(*arguments).out


def test_the_benchmarks_own_figures_know_only_the_users_turns(bench):
    """The assistant's turns fill the usual pool of candidates, each in a session of its own."""
    said = [("assistant", "red red apples")] * 45 + [("user", "red pears"), ("user", "a bus")]
    turns = [
        {"id": f"t{n}", "session": str(n), "speaker": who, "text": text} for n, (who, text) in enumerate(said)
    ]
    asked = {"question": "Red apples?", "answer": "x", "rubric": "longmemeval"}
    questions = [asked | {"evidence": ["t44", "t45"]}, asked | {"evidence": ["t0"]}]
    dataset = bench.dataset({"id": "a", "turns": turns, "questions": questions})

    [row] = bench("recall", dataset, "-s", "bm25", "-k", 1, "--tokens", 1, *QUICK, "--json").json
    perfect = {"recall_any": 1, "recall_all": 1, "ndcg": 1}
    assert row["longmemeval_user"] == {"questions": 1, "session": perfect, "turn": perfect}
    assert (row["questions"], row["longmemeval"]["turn"]["recall_all"]) == (2, 0.5)
