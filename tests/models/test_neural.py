"""The real embedder and cross-encoder."""

import numpy as np
import pytest

from workbench.errors import WorkbenchError
from workbench.models.encoders import DEFAULT_EMBEDDER, DEFAULT_RERANKER, load_embedder, load_reranker

QUERY = "Which vegetable did Ana plant?"
PASSAGES = [
    "The train was late again.",
    "Ana planted leeks in the north bed.",
    "Bo plants trees for a living.",
]
PAIRS = [(QUERY, passage) for passage in PASSAGES]
LONG = "word " * 600


@pytest.mark.parametrize("name", [DEFAULT_EMBEDDER, "hash"])
def test_embeddings_have_unit_length_and_find_the_passage(name):
    embedder = load_embedder(name)
    vectors = embedder.embed([QUERY, *PASSAGES, "", "\ud83d"])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.argmax(vectors[1:4] @ vectors[0]) == 1
    assert embedder.embed([]).shape == (0, vectors.shape[1])


def test_the_reranker_gives_raw_logits_in_the_order_asked():
    unrelated, answer, near = load_reranker(DEFAULT_RERANKER).score(PAIRS)
    assert answer > 1
    assert unrelated < near < 0


def test_inputs_that_were_cut_are_counted():
    embedder, reranker = load_embedder(DEFAULT_EMBEDDER), load_reranker(DEFAULT_RERANKER)
    before = np.array([embedder.truncated, reranker.truncated])
    embedder.embed(["word " * 254, "word " * 255])  # two of the 256 tokens are markers
    reranker.score([(QUERY, "word " * 400), (QUERY, LONG)])
    assert ([embedder.truncated, reranker.truncated] - before).tolist() == [1, 1]


def test_an_embedder_is_not_taken_for_a_reranker():
    with pytest.raises(WorkbenchError, match="not a cross-encoder"):
        load_reranker(DEFAULT_EMBEDDER)


def test_an_absent_device_is_refused():
    with pytest.raises(WorkbenchError, match="cpu"):
        load_embedder(DEFAULT_EMBEDDER, "cuda:99")


def test_on_cuda_both_take_under_a_gigabyte_and_rank_as_the_cpu_does():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_reserved()
    embedder, reranker = load_embedder(DEFAULT_EMBEDDER, "cuda"), load_reranker(DEFAULT_RERANKER, "cuda")
    longest = [f"{number} {LONG}" for number in range(500)]
    embedder.embed(longest)
    reranker.score([(QUERY, text) for text in longest])
    assert torch.cuda.max_memory_reserved() - before < 0.5e9  # CUDA's own context takes much of the rest
    assert embedder.identity.details["dtype"] == reranker.identity.details["dtype"] == "float16"

    on_gpu, on_cpu = reranker.score(PAIRS), load_reranker(DEFAULT_RERANKER, "cpu").score(PAIRS)
    assert np.argsort(on_gpu).tolist() == np.argsort(on_cpu).tolist()
    assert on_gpu == pytest.approx(on_cpu, abs=0.1)
    agreement = embedder.embed(PASSAGES) * load_embedder(DEFAULT_EMBEDDER, "cpu").embed(PASSAGES)
    assert agreement.sum(axis=1).min() > 0.999
