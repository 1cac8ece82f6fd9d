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
