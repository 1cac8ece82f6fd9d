from collections import Counter

import pytest

from tests.support.bench import conversation


@pytest.fixture
def dataset(bench):
    """As in LongMemEval: a question to a conversation, and far more of one type than of the others."""
    kinds = ["a"] * 8 + ["b"] * 2 + ["c"] * 2
    return bench.dataset(
        *(
            conversation(
                f"{kind}{n}",
                ["Hi."],
                [{"question": "Q?", "answer": "A", "category": kind, "evidence": ["t1"]}],
            )
            for n, kind in enumerate(kinds)
        )
    )


def test_conversations_are_drawn_by_seed_over_the_categories_and_more_only_adds(bench, dataset):
    def drawn(count, seed=0):
        name = f"r{count}-{seed}"
        bench.run(
            name,
            "--max-conversations",
            count,
            "--seed",
            seed,
            "--learn-only",
            dataset=dataset,
            strategy="no-memory",
        )
        return set(bench.entry(name, "conversations"))

    few, more, every = drawn(3), drawn(6), drawn(99)
    assert few < more < every and len(every) == 12
    assert Counter(name[0] for name in more) == {"a": 2, "b": 2, "c": 2}
    assert drawn(3, seed=1) != few


def test_recall_draws_from_the_conversations_that_are_named(bench, dataset):
    result = bench(
        "recall", dataset, "-s", "bm25", "--conversations", "a0,a1,b8", "--max-conversations", 2, "--json"
    )
    assert (result.json[0]["questions"], set(result.json[0]["categories"])) == (2, {"a", "b"})
