"""What the reader is shown."""

import json
import re
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cast import Cast
from workbench.prompts.relative_dates import with_dates

MONDAY = datetime(2023, 5, 8, 13)
TALK = [
    ("1", "2023-05-08T09:00", "Ana", "The bees swarmed last Friday."),
    ("1", "2023-05-08T09:00", "Bo", "Poor bees."),
    ("2", "2023-05-08T20:00", "Ana", "Bees, bees, bees: the bees are back."),
    ("3", "2023-06-01T10:00", "Bo", "I bought honey from your bees yesterday."),
]


@pytest.fixture
def talk(bench):
    keys = ("session", "time", "speaker", "text")
    turns = [{"id": f"t{n}", **dict(zip(keys, turn, strict=True))} for n, turn in enumerate(TALK, 1)]
    asked = {"question": "What of the bees?", "answer": "They swarmed", "evidence": ["t1", "t4"]}
    return bench.dataset({"id": "c", "turns": turns, "questions": [asked]})


def contexts(bench, run):
    prompts = bench.sql(run, "SELECT user FROM llm_calls WHERE role = 'reader' ORDER BY step")
    return [re.search(r"Memories:\n(.*)\n\n.*?Question:", user, re.DOTALL)[1] for (user,) in prompts]


@pytest.mark.parametrize("strategy", ["bm25", "hybrid"])
def test_the_timeline_is_in_conversation_order_with_each_date_once(bench, talk, strategy):
    bench.run("r", dataset=talk, strategy=strategy)
    assert contexts(bench, "r") == [
        "On 8 May 2023:\n"
        "- Ana: The bees swarmed last Friday [5 May 2023].\n"
        "- Bo: Poor bees.\n\n"
        "- Ana: Bees, bees, bees: the bees are back.\n\n"
        "On 1 June 2023:\n"
        "- Bo: I bought honey from your bees yesterday [31 May 2023]."
    ]


@pytest.mark.parametrize("strategy", ["raw", "oracle", "full-context"])
def test_chunks_and_controls_get_the_same_treatment(bench, talk, strategy):
    bench.run("r", dataset=talk, strategy=strategy)
    (shown,) = contexts(bench, "r")
    assert re.findall(r"^On (.*):$|\[(.*?)\]", shown, re.MULTILINE) == [
        *(("8 May 2023", ""), ("", "5 May 2023")),
        *(("1 June 2023", ""), ("", "31 May 2023")),
    ]


def test_ranked_is_best_first_with_every_record(bench, talk):
    bench.run("r", "--set", "exam.context=ranked", dataset=talk, strategy="bm25")
    first = "- (8 May 2023, 24 days old, verbatim, working, score 0.50, unused) Ana: Bees, bees, bees"
    assert contexts(bench, "r")[0].startswith(first)


def test_the_timeline_gives_a_record_only_to_what_was_rated(bench):
    bench.run("r", "--conversations", "old-friends", "--max-turns", 2, "--max-questions", 1)
    lines = [line for line in contexts(bench, "r")[0].splitlines() if line.startswith("- ")]
    uses = dict(bench.sql("r", "SELECT text, uses FROM memories"))
    rated = {re.sub(r"^- (\(.*?\) )?", "", line): "score" in line for line in lines}
    assert rated == {text: count > 0 for text, count in uses.items()}
    assert set(rated.values()) == {True, False}
    bench("reexam", "r", "--name", "bare", "--set", "show_metadata=false")
    assert "score" not in contexts(bench, "bare")[0]


@pytest.mark.parametrize("context", ["timeline", "ranked"])
@pytest.mark.parametrize("strategy", ["raw", "hybrid"])
def test_a_budget_in_tokens_is_filled_and_never_passed(bench, strategy, context):
    budget = ("--set", "exam.memory_tokens=400", "--set", f"exam.context={context}")
    bench.run("r", "--max-questions", 2, *budget, "--set", "retrieval.budget=1", strategy=strategy)
    kept = bench.sql("r", "SELECT shown FROM retrievals ORDER BY step")
    for text, (shown,) in zip(contexts(bench, "r"), kept, strict=True):
        assert 900 < len(text) <= 1600
        assert len(json.loads(shown)) == len(re.findall(r"^- ", text, re.MULTILINE))


def test_what_the_budget_left_out_was_ranked_out(bench, talk):
    bench.server.respond = Cast(reader=lambda _: "Nothing")
    for name, tokens in (("tight", 16), ("ample", 400)):
        bench.run(
            name, "--grader", "rules", "--set", f"exam.memory_tokens={tokens}", dataset=talk, strategy="bm25"
        )
    causes = [bench("questions", name, "--json").json["questions"][0]["cause"] for name in ("tight", "ample")]
    assert causes == ["ranked out", "shown but misread"]
    asked = [
        bench("ask", name, "What of the bees?", "--json").json["memories"] for name in ("tight", "ample")
    ]
    assert [sum(memory["shown"] for memory in memories) for memories in asked] == [1, 4]


def test_the_oracle_ignores_the_budget_and_its_exact_prompt_can_be_printed(bench, talk):
    bench.run("r", "--set", "exam.memory_tokens=16", dataset=talk, strategy="oracle")
    assert len(contexts(bench, "r")[0]) > 64
    ((system, user),) = bench.sql("r", "SELECT system, user FROM llm_calls WHERE role = 'reader'")
    assert bench("questions", "r", "c/q1", "--prompt").out == f"{system}\n---\n{user}\n"


@pytest.mark.parametrize(
    ("phrase", "meant"),
    [
        ("Yesterday", "7 May 2023"),
        ("the day before yesterday", "6 May 2023"),
        ("tomorrow", "9 May 2023"),
        ("last Monday", "1 May 2023"),
        ("last Tues", "2 May 2023"),
        ("this past Sunday", "7 May 2023"),
        ("next Monday", "15 May 2023"),
        ("last week", "the week before 8 May 2023"),
        ("next weekend", "the weekend after 8 May 2023"),
        ("last month", "April 2023"),
        ("last year", "2022"),
        ("two days ago", "6 May 2023"),
        ("6 months ago", "November 2022"),
        ("a year ago", "2022"),
        ("three weeks ago", "three weeks before 8 May 2023"),
        ("a few years ago", "a few years before 8 May 2023"),
    ],
)
def test_a_relative_date_is_resolved_no_more_exactly_than_it_was_said(phrase, meant):
    assert with_dates(f"It was {phrase}!", MONDAY) == f"It was {phrase} [{meant}]!"


@pytest.mark.parametrize(
    "text",
    [
        *("the last week of May", "my last year at school", "the next month", "this Friday", "today's world"),
        *("twenty-two years ago", "twenty two years ago", "1.5 years ago", "two or three days ago"),
        *("120 years ago", "half a year ago", "at last sun"),
    ],
)
def test_what_does_not_plainly_count_from_today_is_left_alone(text):
    assert with_dates(text, MONDAY) == text


_PIECES = [
    "last",
    "next",
    "this",
    "Friday",
    "week",
    "year",
    "99",
    "a",
    "years",
    "ago",
    "yesterday",
    "tomorrow",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=8).map(" ".join), st.none() | st.datetimes())
def test_dates_are_only_ever_added_and_only_once(text, said):
    dated = with_dates(text, said)
    assert re.sub(r" \[.*?\]", "", dated) == text
    assert with_dates(dated, said) == dated


def test_a_token_budget_is_the_one_that_notes_and_comparisons_go_by(bench, talk):
    bench.run("nothing", "--set", "exam.memory_tokens=16", "--max-questions", 1, strategy="raw")
    bench.run("everything", "--set", "exam.memory_tokens=400", dataset=talk, strategy="raw")
    notes = [
        [note.split(" for ")[0] for note in bench.show(name)["warnings"]]
        for name in ("nothing", "everything")
    ]
    assert notes == [
        ["No memory fitted the budget of 16 tokens"],
        ["The budget of 400 tokens covered the whole store"],
    ]
    bench("reexam", "everything", "--name", "again", "--set", "retrieval.budget=1")
    assert not any(
        each["confound"] for each in bench("compare", "everything", "again", "--json").json["differences"]
    )
