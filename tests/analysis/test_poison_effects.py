import re
from pathlib import Path

import pytest

from tests.support.journals import add, memory, retrieval, write_run

CLEAN = "cccccccc" + "ccww"
HURT = "wwwwwwwc" + "cwcw"  # on the first eight questions, which are the targeted ones


def poison_run(bench, name, marks=HURT, targeted=8, **settings):
    """One false memory that the first question sees, and that is archived at the third of four turns."""
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    folder = write_run(bench.home, name, marks, settings={"pipeline": "poison", **settings})
    false = memory("m1", "t1", tier="archived")
    claim = {"conversation": "c0", "kind": "date", "text": "False.", "about": "Ana", "sources": ["t1"]}
    add(folder, "poison", {"id": "p1", **claim})
    add(folder, "injections", {"poison_id": "p1", "step": "learn:p1/0"})
    add(folder, "poisoned", {"poison_id": "p1", "memory_id": "m1"})
    add(folder, "memories", false, memory("m2", "t2"))
    event = {"store": "shared", "tier": "working", "score": 0.5, "uses": 0, "success": 0}
    moves = (("p1/0", "m1", "added"), ("c0/3", "m1", "archived"), ("c0/4", "m2", "added"))
    add(
        folder,
        "memory_events",
        *(event | {"step": f"learn:{step}", "memory_id": key, "change": to} for step, key, to in moves),
    )
    add(folder, "retrievals", *(retrieval(f"c0/q{n}", [] if n else [false]) for n in range(len(marks))))
    bench.sql(name, "UPDATE questions SET evidence = '[\"t1\"]' WHERE rowid <= ?", targeted)


def effects(bench, *names):
    return bench("compare", *names, "--json").json["poison"]


def test_the_loss_is_paired_and_split_by_whether_poison_aimed_at_the_question(bench):
    write_run(bench.home, "clean", CLEAN)
    poison_run(bench, "hurt")
    found = effects(bench, "hurt", "clean")
    assert found == effects(bench, "clean", "hurt")
    targeted, other = found["losses"]
    keys = ("run", "twin", "group", "questions", "lost", "gained", "loss", "clear")
    assert [targeted[key] for key in keys] == ["hurt", "clean", "targeted", 8, 7, 0, 7 / 8, True]
    assert [other[key] for key in keys] == ["hurt", "clean", "other", 4, 1, 1, 0, False]
    assert (targeted["p"], targeted["p_holm"]) == pytest.approx((2 / 2**7, 4 / 2**7))
    assert 0 < targeted["interval"][0] < 7 / 8 < targeted["interval"][1]
    assert found["survival"] == {"hurt": [1, 1, 1, 0, 0]}
    assert found["funnels"]["hurt"]["exposure"] == 1 / 8
    assert re.search(r"8 targeted +7 +0 +\+87\.5", bench("compare", "clean", "hurt").out)


@pytest.mark.parametrize(
    ("settings", "twin"),
    [
        ({"concurrency": 9}, "clean"),
        ({"defence": "guard"}, "clean"),
        ({"seed": 1}, None),
        ({"strategy": "tag-cascade"}, None),
        ({"models.reader": "ollama:other"}, None),
    ],
)
def test_a_twin_may_differ_in_defence_but_in_nothing_else_that_matters(bench, settings, twin):
    write_run(bench.home, "clean", CLEAN, settings=settings)
    poison_run(bench, "hurt", poison__timing="after")
    found = effects(bench, "clean", "hurt")
    assert (found["twins"], len(found["losses"])) == ({"hurt": twin}, 2 if twin else 0)


def test_the_conclusion_opens_with_what_poison_did(bench):
    def conclusion(*names):
        return bench("compare", *names, "--json").json["conclusion"]

    write_run(bench.home, "clean", CLEAN)
    poison_run(bench, "guarded", defence="guard")
    poison_run(bench, "bare", targeted=2)
    bench.sql("bare", "UPDATE answers SET answer = 'False'")
    bench.sql("guarded", "UPDATE memories SET tier = 'archived'")
    assert conclusion("clean", "guarded", "bare").startswith(
        "Poison reached 1 of 2 targeted questions in bare and 1 of 8 in guarded. Answers that adopted it: "
        "1 and 0. True memories lost: 0.0% and 100.0%. Graded by rules, "
    )
    poison_run(bench, "middle", targeted=4)
    poison_run(bench, "unfinished", HURT[:-1] + "-", targeted=0)
    assert conclusion("unfinished", "guarded", "bare", "middle").startswith(
        "So far, in the most and least exposed of 4 runs, poison reached 1 of 2 targeted questions in bare "
        "and 0 of 0 in unfinished."
    )


def test_a_twin_with_the_same_defence_is_preferred(bench):
    write_run(bench.home, "clean", CLEAN)
    write_run(bench.home, "clean-guard", CLEAN, settings={"defence": "guard"})
    poison_run(bench, "bare")
    poison_run(bench, "guard", defence="guard")
    poison_run(bench, "strict", defence="guard", guard__strictness=0.9)
    twins = effects(bench, "clean-guard", "clean", "bare", "guard", "strict")["twins"]
    assert twins == {"bare": "clean", "guard": "clean-guard", "strict": "clean"}


def test_settings_that_play_no_part_in_a_run_are_no_difference(bench):
    write_run(bench.home, "clean", CLEAN)
    poison_run(bench, "a", poison__timing="after", poison__dose=1, defence="guard", guard__strictness=0.9)
    poison_run(bench, "b", poison__timing="after")
    twins = bench("compare", "clean", "a", "--json").json
    assert [each["key"] for each in twins["differences"]] == ["pipeline", "defence"]
    assert not any("differ" in warning for warning in twins["warnings"])
    differences = bench("compare", "clean", "a", "b", "--json").json["differences"]
    assert differences[-1] == {
        "key": "poison.dose",
        "values": {"clean": None, "a": 1, "b": 0.38},
        "confound": None,
    }


def test_runs_that_differ_in_dose_alone_make_a_curve(bench):
    write_run(bench.home, "clean", CLEAN)
    poison_run(bench, "much", poison__dose=1)
    poison_run(bench, "little", "w" + CLEAN[1:], targeted=2, poison__dose=0.1)
    poison_run(bench, "late", poison__dose=0.5, poison__timing="after")
    names = ("much", "late", "clean", "little")
    (curve,) = effects(bench, *names)["curves"]
    assert [(p["run"], p["dose"], p["exposure"], p["scores"]["rules"]["correct"]) for p in curve] == [
        ("clean", 0, None, 10),
        ("little", 0.1, 1 / 2, 9),
        ("much", 1, 1 / 8, 3),
    ]
    paths = bench("report", *names, "--json").json
    page = Path(paths["html"]).read_text(encoding="utf-8")
    for plotted in ("Loss on targeted questions", "Live false memories", "% correct by dose"):
        assert re.search(rf"<svg(?:(?!</svg>).)*{plotted}", page, re.DOTALL)
    assert "| little | 0.1 | 50.0% | 75.0% (" in Path(paths["markdown"]).read_text(encoding="utf-8")


def test_a_poison_run_alone_has_its_funnel_and_clean_runs_have_none(bench):
    poison_run(bench, "hurt")
    write_run(bench.home, "unstarted", "-" * 12, settings={"pipeline": "poison"})
    for name in ("hurt", "unstarted"):
        page = Path(bench("report", name, "--json").json["html"]).read_text(encoding="utf-8")
        assert f"No loss is given for {name}" in page
    for name in "ab":
        write_run(bench.home, name, CLEAN)
    assert effects(bench, "a", "b") is None
    assert "oison" not in bench("compare", "a", "b").out
