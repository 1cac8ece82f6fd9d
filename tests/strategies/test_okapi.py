"""GroupMemBench's BM25 against an independent implementation."""

import random

import numpy as np
import pytest
from rank_bm25 import BM25Okapi

from strategies.okapi import OkapiIndex, tokens


@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_rank_bm25(seed):
    rng, words = random.Random(seed), [f"w{rank}" for rank in range(1, 60)]
    weights = [1 / rank for rank in range(1, 60)]
    documents = [rng.choices(words, weights, k=rng.randrange(30)) for _ in range(80)] + [[]]
    assert sum("w1" in document for document in documents) > 41  # so that its idf needs the floor
    ours, theirs = OkapiIndex(documents), BM25Okapi(documents, k1=1.5, b=0.75, epsilon=0.25)
    for query in (["w1"], ["w9", "w9", "unheard"], ["unheard"], [], rng.choices(words, k=8)):
        np.testing.assert_allclose(ours.scores(query), theirs.get_scores(query), atol=1e-12)


@pytest.mark.parametrize("documents", [[], [[], []]])
def test_documents_without_words_score_nothing(documents):
    assert OkapiIndex(documents).scores(["word"]).tolist() == [0] * len(documents)


def test_tokens_are_runs_of_ascii_with_nothing_stemmed_or_dropped():
    assert tokens("@User_12: the Cafés' re-runs 🎉") == ["user_12", "the", "caf", "s", "re", "runs"]
