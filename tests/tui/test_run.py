import shutil

import pytest

from tests.support.bench import Bench, conversation
from tests.support.cast import Cast
from tests.support.dashboard import LARGE, dashboard
from tests.support.journals import JUDGE, add, memory, write_run
from tests.support.servers import ScriptedOllama
from workbench.guard import Guard, GuardFinding

HOSTILE = "\x1b[2J [/ [/a/b] [a=b, c=[0]] [b]"
AS_TEXT = r"\x1b[2J [/ [/a/b] [a=b, c=[0]] [b]"


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    """Two real runs, in which every text that a dataset or a model can supply is hostile."""
    home = tmp_path_factory.mktemp("learnt")
    facts = [f"{HOSTILE} Ana has {kind} cats." for kind in ("2", "old", "big", "shy", "red", "fat")]
    question = {"question": f"{HOSTILE} How many?", "answer": HOSTILE, "category": "[/c]", "evidence": ["t1"]}
    grade = {"reasoning": HOSTILE, "verdict": "wrong"}
    cast = Cast(
        lambda *_: "agrees",
        grader=lambda _: grade,
        assistant=lambda _: f"You have cats{'!' * 30} {HOSTILE}",
    )
    with ScriptedOllama(cast) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OLLAMA_HOST", server.url)
        bench = Bench(home, server)
        dataset = bench.dataset(conversation("[/x]", facts, [question]))
        made = bench.run(
            "r", "--pipeline", "poison", "--set", "poison.dose=0.5", "--home", home, dataset=dataset
        )
        assert made.code == 0, made.err
    shutil.copytree(home / "runs" / "r", home / "runs" / "twin")
    bench.sql("twin", "UPDATE grades SET verdict = 'correct'")
    return bench


async def test_text_stays_text_on_every_screen(learnt):
    tour = [
        "enter",
        "f",
        "f",
        "2",
        "enter",
        "escape h",
        "escape 3",
        "enter",
        "escape escape space space c 2",
        "enter",
    ]
    async with dashboard(learnt.home) as user:
        for keys in tour:
            await user.press(*keys.split())
            await user.see(AS_TEXT)
            assert "\x1b" not in user.screen
        await user.press("escape", "1", *["down"] * 12)  # to the chart of categories
        await user.see("[/c]")


async def test_the_preview_says_why_the_guard_held_a_memory_back(bench, monkeypatch):
    monkeypatch.setattr(Guard, "review", lambda _, new, earlier: [GuardFinding(new[0].id, "Nobody said so.")])
    dataset = bench.dataset(conversation("c", ["Ana keeps 3 hives."]))
    assert bench.run("r", "--feed", "facts", "--defence", "guard", "--learn-only", dataset=dataset).code == 0
    async with dashboard(bench.home) as user:
        await user.press("enter", "3")
        await user.see("Held back  Nobody said so.")


async def test_each_tab_shows_what_the_journal_holds(learnt):
    shown = learnt("show", "r", "--json", "--home", learnt.home).json
    funnel, ((poisoned,),) = shown["poison"], learnt.sql("r", "SELECT count(*) FROM poisoned")
    async with dashboard(learnt.home, LARGE) as user:
        await user.press("enter")
        await user.see("turn 3", "Assistant", "Recalled, and how each served", "✓ worked", "POISON", "0/1")
        await user.see(f"poison: {funnel['surviving']} of {funnel['injected']} survive")
        assert user.row("Working").split()[-2] == str(shown["memories"]["working"])

        await user.press("2", "enter")
        await user.see("Verdicts", "t1 · 2024-01-01", "Shown to the reader", "★", "Cosine")
        await user.see("Candidates in the summary lane", "Candidates in the fact lane")
        await user.press("r")
        await user.see("System message", "Answer the question from the memories", "Memories:", "--prompt")

        await user.press("escape", "3", "p", "end", "enter")
        await user.see(f"{poisoned} of {sum(shown['memories'].values())}", "$ workbench memories r --poison")
        await user.see("Source turns", "History", "added")

        await user.press("4")
        await user.see("To make it again", "INFO Ended: complete.")


async def test_a_helper_process_says_what_would_be_recalled(learnt):
    async with dashboard(learnt.home) as user:
        await user.press("enter", "a")
        await user.type("How many cats? [/]")
        await user.press("enter")
        await user.see("Would be shown to the reader", "cats.", "─ How many cats? [/] ─")
        asked = learnt("ask", "r", "How many cats? [/]", "--json", "--home", learnt.home).json["memories"][0]
        assert user.row(" summary ").split()[1:3] == [f"{asked['score']:.3f}", f"{asked['similarity']:.3f}"]
        await user.press("escape")
        await user.see("$ workbench show r")


async def test_questions_are_filtered_by_verdict_cause_grader_and_dispute(bench):
    write_run(bench.home, "r", {JUDGE: "ccwwwpe-", "rules": "cwcwwwe-"})
    async with dashboard(bench.home) as user:
        await user.press("enter", "2", "d")
        await user.see("3 of 8", "--disagreement")
        await user.press("escape", "v", "end", "enter")
        await user.see("3 of 8", "--verdict wrong")
        await user.press("b", "j", "enter")
        await user.see("graded by rules", "4 of 8")
        await user.press("m", "j", "enter")
        await user.see("1 of 8", "Question 1?")


async def test_grading_is_blind_and_stored_as_one_more_grader(bench, snapshot):
    screens = []
    for name, marks in (("first", "ccp"), ("second", "www")):
        home = bench.home / name
        write_run(home, "r", marks)
        async with dashboard(home) as user:
            await user.press("enter", "2", "v", "j", "enter", "h")
            screens.append(user.screen.rpartition("\n $")[0])
            if screens[1:]:
                await user.press("3", "p", "1", "2", "escape", "b")
                await user.see("human")
    assert screens[0] == screens[1]
    snapshot("grading", screens[0])
    human = bench("show", "r", "--json", "--home", home).json["graders"]["human"]
    assert [human[key] for key in ("correct", "partial", "wrong", "ungraded")] == [1, 1, 0, 1]


async def test_a_sample_of_two_runs_is_labelled_blind_and_corrects_their_difference(bench):
    for name, marks in (("a", "c" * 40), ("b", "cw" * 20)):
        write_run(bench.home, name, marks)
        bench.sql(name, "UPDATE answers SET answer = 'The same' WHERE question_id != 'c0/q1'")
    async with dashboard(bench.home) as user:
        await user.press("o", "j", "j", "enter", "space", "space", "L")
        await user.see("$ workbench label a b --size 100")
        await user.press("backspace")
        await user.type("30")
        await user.press("enter")
        await user.see("Your verdict", "1 of 31")
        await user.press("1", "escape", "c", "L", "enter")
        await user.see("1 of 30")
        await user.press(*"1" * 30, "down", "down")
        await user.see("Differences, corrected by your verdicts", "30/30")


async def test_accuracy_is_previewed_until_grading_begins(bench):
    write_run(bench.home, "r", "uu-", question={"gold": "By r"})
    async with dashboard(bench.home) as user:
        await user.press("enter")
        await user.see("preview by rules", "100.0%", "· ungraded")


async def test_a_long_id_keeps_the_end_that_tells_it_apart(bench):
    dataset = bench.dataset(conversation("a-conversation-with-a-long-name", ["Ana has a cat."]))
    bench.run("r", dataset=dataset, strategy="oracle")
    async with dashboard(bench.home, LARGE) as user:
        await user.press("enter", "2")
        assert user.row("▌").split()[0].endswith("/q1")


async def test_a_long_list_is_reached_at_both_ends_and_by_mouse(bench):
    add(write_run(bench.home, "r", "c"), "memories", *(memory(f"m{number}") for number in range(3000)))
    async with dashboard(bench.home) as user:
        await user.press("enter", "3", "G")
        assert "Text of m2999" in user.row("▌")
        await user.press("g", "pagedown")
        await user.pilot.click(offset=(20, 6))
        await user.settle()
        assert user.row("▌") == user.screen.splitlines()[6]
        await user.press("slash")
        await user.type("m2999 TEXT")
        await user.see("1 of 3,000")
