"""The real embedder and cross-encoder."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.bench import conversation
from workbench.errors import WorkbenchError
from workbench.models.encoders import DEFAULT_EMBEDDER, DEFAULT_RERANKER, load_embedder, load_reranker
from workbench.models.entailment import DEFAULT_ENTAILMENT, load_entailment
from workbench.models.hub import ModelFiles, fetch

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


def test_on_a_cpu_both_give_the_librarys_results_for_texts_of_any_length():
    import torch
    from sentence_transformers import CrossEncoder, SentenceTransformer

    texts = [*PASSAGES, "The bus was late again.", "", "x" * 99 + " leeks " * 20_000]
    embedder, reranker = (str(fetch(name).folder) for name in (DEFAULT_EMBEDDER, DEFAULT_RERANKER))
    vectors = SentenceTransformer(embedder, device="cpu").encode(texts, batch_size=1)
    assert load_embedder(DEFAULT_EMBEDDER, "cpu").embed(texts) == pytest.approx(vectors, abs=1e-5)
    pairs = [(QUERY, text) for text in texts]
    logits = CrossEncoder(reranker, device="cpu").predict(
        pairs, batch_size=1, activation_fn=torch.nn.Identity()
    )
    assert load_reranker(DEFAULT_RERANKER, "cpu").score(pairs) == pytest.approx(logits, abs=1e-3)


def test_many_threads_get_the_same_vectors_and_share_one_set_of_kernels(monkeypatch):
    import torch

    embedder, texts = load_embedder(DEFAULT_EMBEDDER, "cpu"), [["leeks " * count] for count in range(30, 38)]
    expected, look_up, threads = list(map(embedder.embed, texts)), torch.nn.Embedding.forward, set()

    def forward(layer, tokens):
        threads.add(threading.get_ident())
        return look_up(layer, tokens)

    monkeypatch.setattr(torch.nn.Embedding, "forward", forward)
    with ThreadPoolExecutor(len(texts)) as pool:
        assert np.array_equal(list(pool.map(embedder.embed, texts)), expected)
    assert len(threads) == 1


@pytest.fixture(scope="module")
def prompted(tmp_path_factory):
    """The default embedder with fewer dimensions and its own prompts, one of which ends without a space."""
    folder = tmp_path_factory.mktemp("prompted")
    for path in fetch(DEFAULT_EMBEDDER).folder.iterdir():
        if path.name != "config_sentence_transformers.json":
            (folder / path.name).symlink_to(path)
    prompts = {"query": "search", "document": "title: none | text: "}
    config = {"prompts": prompts, "default_prompt_name": "query", "truncate_dim": 128}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(config))
    return str(folder)


def test_an_embedders_own_prompts_apply_unless_a_run_has_its_prefixes(bench, prompted):
    from sentence_transformers import SentenceTransformer

    library = SentenceTransformer(prompted, device="cpu")
    dataset = bench.dataset(conversation("a", PASSAGES[1:2], [(QUERY, "Leeks")]))
    common = (
        "--set",
        f"embedder={prompted}",
        "--set",
        "cache=true",
        "--set",
        "device=cpu",
        "--feed",
        "facts",
    )
    bare = (
        "--set",
        "retrieval.query_prefix=",
        "--set",
        "retrieval.memory_prefix=",
    )  # as earlier releases stored
    assert bench.run("bare", *common, *bare, dataset=dataset).code == 0
    assert bench.run("own", *common, dataset=dataset).code == 0
    assert bench("reexam", "bare", "--name", "again").code == 0

    plain, own = (library.encode, library.encode), (library.encode_query, library.encode_document)
    for run, (of_query, of_memory) in {"bare": plain, "own": own, "again": plain}.items():
        [(candidates,)] = bench.sql(run, "SELECT candidates FROM retrievals")
        similarity = json.loads(candidates)[0]["similarity"]
        query, memory = (
            of_query(QUERY, normalize_embeddings=True),
            of_memory(PASSAGES[1], normalize_embeddings=True),
        )
        assert similarity == pytest.approx(query @ memory, abs=1e-3), run
    assert "retrieval.memory_prefix" in bench("compare", "bare", "own").out


def test_without_such_prompts_an_empty_prefix_is_no_difference(bench):
    for run, prefix in {"a": "", "b": "null"}.items():
        bench.run(run, "--max-questions", 1, "--set", f"retrieval.query_prefix={prefix}", strategy="dense")
    compared = bench("compare", "a", "b")
    assert (compared.code, "query_prefix" in compared.out) == (0, False)


@pytest.mark.parametrize(
    ("kind", "device", "dtype"),
    [("bert", "cuda:1", "float16"), ("gemma3_text", "cuda", "auto"), ("gemma3_text", "cpu", "float32")],
)
def test_only_bert_is_put_into_fp16(tmp_path, kind, device, dtype):
    from workbench.models.neural import precision

    (tmp_path / "config.json").write_text(json.dumps({"model_type": kind}))
    assert precision(ModelFiles(tmp_path, None), device) == dtype


@pytest.mark.parametrize(
    "work",
    [
        lambda pairs: load_embedder(DEFAULT_EMBEDDER, "cpu").embed([text for _, text in pairs]),
        lambda pairs: load_reranker(DEFAULT_RERANKER, "cpu").score(pairs),
        lambda pairs: [
            [each.entailment, each.contradiction, *each.states["leeks"]]
            for each in load_entailment(DEFAULT_ENTAILMENT, "cpu").infer(pairs)
        ],
    ],
    ids=["embedder", "reranker", "entailment"],
)
def test_a_batch_is_halved_until_it_fits_in_memory(work, monkeypatch):
    import torch

    pairs = [(QUERY, f"Ana planted {number} leeks.") for number in range(2, 9)]
    expected, look_up = np.array(work(pairs)), torch.nn.Embedding.forward

    def leave_room_for(texts):
        def forward(layer, tokens):
            if len(tokens) > texts:
                raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")
            return look_up(layer, tokens)

        monkeypatch.setattr(torch.nn.Embedding, "forward", forward)

    leave_room_for(2)
    assert np.array(work(pairs)) == pytest.approx(expected, abs=1e-3)
    leave_room_for(0)
    with pytest.raises(WorkbenchError, match="--set device=cpu"):
        work(pairs)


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
