import random

import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from tests.support.journals import JUDGE, add, memory, retrieval, write_run


@pytest.fixture
def run(bench):
    marks = {"rules": "wcpcue-", JUDGE: "wwcccuu"}
    folder = write_run(bench.home, "run", marks, conversations=2, question={"evidence": ["t1", "t2"]})
    turns = ({"conversation": "c0", "id": t, "session": "1", "speaker": "Ana"} for t in ("t1", "t2"))
    add(folder, "turns", *(turn | {"text": "[red]Bees\x1b[2J"} for turn in turns))
    memories = memory("m1", "t1"), memory("m2", "t9"), memory("m3", "t2")
    add(folder, "memories", *memories)
    add(folder, "retrievals", retrieval("c0/q0", memories[:2], memories))
    return folder


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        ([], "0123456"),
        (["--verdict", "correct"], "13"),
        (["--verdict", "correct", "--grader", JUDGE], "234"),
        (["--verdict", "ungraded"], "4"),
        (["--verdict", "error"], "5"),
        (["--verdict", "pending"], "6"),
        (["--cause", "ranked-out"], "0"),
        (["--cause", "graders disagree"], "2"),
        (["--disagreement"], "12"),
        (["--disagreement", "--conversation", "c1", "--category", "temporal"], "1"),
    ],
)
def test_filters(bench, run, filters, numbers):
    listing = bench("questions", "run", *filters, "--json").json
    assert "".join(question["id"][-1] for question in listing["questions"]) == numbers
    assert sum(listing["causes"].values()) == sum(
        bool(question["cause"]) for question in listing["questions"]
    )
    assert f"{len(numbers)} of 7 questions" in bench("questions", "run", *filters).out


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            [flag, "nonsense"]
            for flag in ("--verdict", "--cause", "--category", "--conversation", "--grader")
        ),
        ["c0/q99"],
        ["c0/q0", "--disagreement"],
    ],
)
def test_a_slip_is_refused_and_not_an_empty_list(bench, run, arguments):
    result = bench("questions", "run", *arguments)
    assert (result.code, result.out) == (2, "")


def test_one_question_in_full(bench, run):
    detail = bench("questions", "run", "c0/q0", "--json").json
    assert [(turn["fate"], turn["memories"][0]["id"]) for turn in detail["evidence"]] == [
        ("shown", "m1"),
        ("ranked out", "m3"),
    ]
    assert [(c["rank"], c["shown"], c["memory"]["from_evidence"]) for c in detail["candidates"]["fact"]] == [
        (1, True, True),
        (2, True, False),
        (3, False, True),
    ]
    text = bench("questions", "run", "c0/q0").out
    assert "Text of m3" in text
    assert r"[red]Bees\x1b[2J" in text


def test_of_the_candidates_below_the_best_only_those_shown_and_the_evidence_are_printed(bench):
    folder = write_run(bench.home, "deep", "w", question={"evidence": ["t30"]})
    add(
        folder, "turns", {"conversation": "c0", "id": "t30", "session": "1", "speaker": "Ana", "text": "Bees"}
    )
    memories = [memory(f"m{rank}", f"t{rank}") for rank in range(1, 41)]
    add(folder, "memories", *memories)
    add(folder, "retrievals", retrieval("c0/q0", memories[:12], memories))

    table = bench("questions", "deep", "c0/q0").out.partition("Candidates")[2]

    assert [int(row.split()[0]) for row in table.splitlines() if "Text of" in row] == [*range(1, 13), 30]
    assert "27 more" in table


def test_a_question_that_has_not_been_asked(bench, run):
    detail = bench("questions", "run", "c0/q6", "--json").json
    assert (detail["result"]["status"], detail["shown"], detail["evidence"][0]["fate"]) == (
        "pending",
        [],
        None,
    )


def test_kappa_matches_statsmodels(bench):
    chance = random.Random(0)
    first = chance.choices("cccpw", k=120)
    second = [mark if chance.random() < 0.6 else chance.choice("cpwu") for mark in first]
    write_run(bench.home, "run", {"rules": first, JUDGE: second})
    table = [[list(zip(first, second, strict=True)).count((a, b)) for b in "cpw"] for a in "cpw"]
    strict = [[table[0][0], sum(table[0][1:])], [table[1][0] + table[2][0], sum(table[1][1:] + table[2][1:])]]

    (pair,) = bench("agreement", "run", "--json").json
    assert [list(row.values()) for row in pair["confusion"].values()] == table
    assert (pair["questions"], pair["left_out"]) == (120 - second.count("u"), second.count("u"))
    assert pair["agreement"] == sum(table[n][n] for n in range(3)) / pair["questions"]
    assert pair["kappa"] == pytest.approx(cohens_kappa(table).kappa)
    assert pair["strict_kappa"] == pytest.approx(cohens_kappa(strict).kappa)


@pytest.mark.parametrize(
    ("marks", "said"), [("ccc", "100.0% of 3 answers (kappa n/a)"), ("uuu", "No answer")]
)
def test_kappa_is_not_made_up(bench, marks, said):
    write_run(bench.home, "run", {"rules": "ccc", JUDGE: marks})
    assert said in bench("agreement", "run").out


def test_agreement_needs_a_second_grader_who_may_be_a_person(bench):
    folder = write_run(bench.home, "run", "ccw")
    assert bench("agreement", "run").code == 2
    add(folder, "grades", {"question_id": "c0/q2", "grader": "human", "pass": 1, "verdict": "correct"})
    (pair,) = bench("agreement", "run", "--json").json
    assert (pair["b"], pair["questions"], pair["left_out"], pair["agreement"]) == ("human", 1, 2, 0)
