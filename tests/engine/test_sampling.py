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
            "--set=sampling=balanced",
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
        "recall",
        dataset,
        "-s",
        "bm25",
        "--conversations",
        "a0,a1,b8",
        "--max-conversations",
        2,
        "--set=sampling=balanced",
        "--json",
    )
    assert (result.json[0]["questions"], set(result.json[0]["categories"])) == (2, {"a", "b"})


def exam(category_sizes):
    kinds = [kind for kind, size in category_sizes.items() for _ in range(size)]
    return [
        {"id": f"{kind}{n}", "question": f"Q{n}?", "answer": "A", "category": kind}
        for n, kind in enumerate(kinds)
    ]


def test_questions_are_drawn_in_their_natural_proportions_unless_balanced(bench):
    dataset = bench.dataset(conversation("c", ["Hi."], exam({"a": 70, "b": 20, "c": 10})))

    def drawn(name, count, *more):
        bench.run(
            name, "--max-questions", count, "--grader", "rules", *more, dataset=dataset, strategy="no-memory"
        )
        return dict(bench.sql(name, "SELECT id, category FROM questions"))

    few, more = drawn("few", 10), drawn("more", 20)
    assert (Counter(few.values()), few.items() < more.items()) == ({"a": 7, "b": 2, "c": 1}, True)
    assert drawn("seeded", 10, "--seed", 1) != few
    assert Counter(drawn("even", 9, "--set", "sampling=balanced").values()) == {"a": 3, "b": 3, "c": 3}
    assert Counter(drawn("some", 9, "--set", "exam.categories=b,c").values()) == {"b": 6, "c": 3}
    refused = bench.run("r", "--set", "exam.categories=d", dataset=dataset)
    assert (refused.code, "from a, b, c" in refused.err) == (2, True)


def test_a_rare_category_is_drawn_from_small_exams_about_as_often_as_it_occurs(bench):
    dataset = bench.dataset(*(conversation(f"c{n}", ["Hi."], exam({"a": 8, "b": 2})) for n in range(100)))
    bench.run("r", "--max-questions", 2, "--grader", "rules", dataset=dataset, strategy="no-memory")
    assert 25 < dict(bench.sql("r", "SELECT category, count(*) FROM questions GROUP BY 1"))["b"] < 55
