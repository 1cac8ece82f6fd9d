import json
from statistics import mean

import pytest

from workbench.grading.metrics import bleu1, exact_match, token_f1


@pytest.mark.parametrize(
    ("gold", "answer", "expected"),
    [
        ("19 January, 2023", "19 January 2023", 1.0),
        ("the red kite", "Red red kite!", 0.8),
        ("kites", "kite", 0.0),
        ("", "", 0.0),
        ("kite", "?", 0.0),
    ],
)
def test_f1_compares_sets_of_unstemmed_words(gold, answer, expected):
    assert token_f1(gold, answer) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("gold", "answer", "expected"),
    [
        ("19 January, 2023", "19 January 2023", 0.71653),  # the comma is a token, so the answer is short
        ("kite", "kite kite kite", 1 / 3),
        ("Ana's", "Bo's", 0.5),
        ("1,000.5", "1,000.5.", 0.5),
        ("kite", "", 0.0),
        ("", "kite", 0.0),
    ],
)
def test_bleu1_clips_repeats_and_penalises_brevity(gold, answer, expected):
    assert bleu1(gold, answer) == pytest.approx(expected, abs=1e-5)


def test_exact_match_ignores_only_case_and_outer_space():
    assert exact_match("Oslo", " oslo\n")
    assert not exact_match("Oslo", "Oslo.")


def test_metrics_reproduce_the_published_memobase_scores(public_data):
    conversations = json.loads((public_data / "grading/memobase-predictions.json").read_text("utf-8"))
    rows = [row for conversation in conversations.values() for row in conversation]
    pairs = [(str(row["answer"]), str(row["response"])) for row in rows]

    assert len(rows) == 1540
    assert [token_f1(*pair) for pair in pairs] == pytest.approx([row["f1_score"] for row in rows])
    published = mean(row["bleu_score"] for row in rows)
    assert mean(bleu1(*pair) for pair in pairs) == pytest.approx(published, abs=0.001)
