import os
import shlex
import signal
import threading

from tests.support.bench import MODEL, QUICK, conversation
from tests.support.cast import Cast
from tests.support.dashboard import LARGE, dashboard
from tests.support.journals import write_run
from workbench.journal.status import is_locked
from workbench.workspace import Workspace

SETTINGS = " ".join(QUICK[1::2])
CONTROLS = "oracle,no-memory"  # they have no store, and so start soonest


async def test_the_ticked_strategy_is_the_one_that_says_to_start_there(bench):
    write_run(bench.home, "earlier", "c")
    async with dashboard(bench.home, LARGE) as user:
        await user.press("n")
        assert "Start here" in user.screen
        assert user.screen.count("[x]") == 1


async def test_each_mistake_stands_under_its_field_and_nothing_starts(bench, commands):
    write_run(bench.home, "taken", "c")
    mistakes = {
        "Exam": ("exam", "absent.jsonl", "no exam file absent.jsonl"),
        "Feed": ("feed", "fact", "did you mean facts?"),
        "Model": ("model", "llama3", "Did you mean ollama:llama3?"),
        "Graders": ("graders", "rules,[/x]", "no grader called '[/x]'"),
        "Conversations": ("conversations", "slip", "no conversation 'slip'"),
        "Max conversations": ("max_conversations", "few", "whole number"),
        "Max turns": ("max_turns", "0", "greater than or equal to 1"),
        "More settings": ("more", "budget=3", "Did you mean retrieval.budget?"),
        "Name": ("name", "taken", "already exists"),
    }
    async with dashboard(bench.home, (200, 60)) as user:
        await user.press("n")
        await user.fill(**{name: text for name, text, _ in mistakes.values()})
        await user.press("ctrl+s")
        form = [line[23:].strip("│ ") for line in user.screen.splitlines()]
        for label, (_, _, complaint) in mistakes.items():
            place = next(number for number, line in enumerate(form) if line.startswith(label))
            assert complaint in " ".join(form[place + 1 : place + 3])
        await user.fill(dataset="locomo", more="a='b", model="ollama:absent")
        await user.see("data fetch locomo", "A quote is left open", "Ollama doesn't have it")
    assert commands == []


async def test_the_form_runs_the_command_that_it_shows(bench, commands):
    write_run(bench.home, "earlier", "c")
    async with dashboard(bench.home) as user:
        await user.press("n", "space")
        await user.see("tick one")
        await user.press("g", "j", "j", "space", "j", "space", "tab", *["down"] * 3, "enter", "j", "enter")
        await user.fill(model="ollama:absent", more=SETTINGS, max_questions="1", max_turns="2", name="x")
        await user.press("ctrl+s")
        await user.see("✗ Ollama at", "has no model absent")
        await user.press(*["down"] * 5, "enter")
        await user.see("ollama:other:latest", "ollama:scripted:latest")
        await user.press("j", "enter")
        await user.app.screen.run_action("copy_command")
        await user.press("ctrl+s")
        await user.see("x-raw  ✓ complete")
        assert [*shlex.split(user.app.clipboard), "--json"] == ["workbench", *commands[-1]]
    settings = bench.show("x-bm25")["settings"]
    assert (settings["pipeline"], settings["model"], settings["max_turns"]) == (
        "poison",
        "ollama:scripted:latest",
        2,
    )


async def test_runs_can_take_turns_until_one_is_clearly_the_best(bench, commands):
    write_run(bench.home, "earlier", "c")
    async with dashboard(bench.home) as user:
        await user.press("n", "space", "tab", *["down"] * 11, "enter", "j", "enter")
        await user.fill(
            own=CONTROLS, model=MODEL, graders="rules", more=SETTINGS, max_questions="1", name="x"
        )
        await user.press("ctrl+s")
        await user.see("✓ complete")
    assert bench.show("x-oracle")["until_clear"]["runs"] == ["x-oracle", "x-no-memory"]


async def test_the_poison_fields_show_and_count_only_in_a_poison_run(bench):
    write_run(bench.home, "earlier", "c")
    async with dashboard(bench.home) as user:
        await user.press("n")
        assert "Attacker" not in user.screen
        await user.press("tab", *["down"] * 3, "enter", "j", "enter")
        await user.press("down", "enter", "G", "enter", "down", "enter", "G", "enter")
        await user.app.screen.run_action("copy_command")
        assert "--set poison.entry=conversation --set poison.attacker=adaptive" in user.app.clipboard
        await user.fill(**{"poison.attacker": "adaptiv", "poison.file": "my lies.json"})
        await user.see("✗ It ")
        await user.app.screen.run_action("copy_command")
        assert "poison.file=my lies.json" in shlex.split(user.app.clipboard)
        await user.fill(pipeline="clean")
        await user.app.screen.run_action("copy_command")
        assert "poison" not in user.app.clipboard.partition("--home")[0]
        assert "Attacker" not in user.screen
        assert "✗" not in user.screen


async def test_an_estimate_starts_nothing(bench, commands):
    write_run(bench.home, "earlier", "c")
    async with dashboard(bench.home) as user:
        await user.press("n", "g", "j", "space")
        await user.fill(more=SETTINGS, max_turns="2")
        await user.press("ctrl+t")
        await user.see("Tokens in", "sample-tag-cascade", "No run was created.")
        assert f" {bench(*commands[0]).json['calls']:,} " in user.row("total")
    assert [folder.name for folder in Workspace(bench.home).all_runs()] == ["earlier"]


async def test_runs_outlive_the_dashboard_and_are_stopped_and_resumed_together(bench):
    held, go_on = threading.Event(), threading.Event()

    def reader(_):
        held.set()
        go_on.wait()

    bench.server.respond = Cast(reader=reader)
    write_run(bench.home, "earlier", "c", created="2024-05-01T09:00")
    try:
        async with dashboard(bench.home) as user:
            await user.press("n", "space")
            await user.fill(own=CONTROLS, more=SETTINGS, max_questions="1", name="night")
            await user.press("ctrl+s")
            await user.see("night-oracle  ● running")
            await user.until(held.is_set)
        async with dashboard(bench.home) as user:
            await user.see("● running", "answering", "○ not started")
            await user.press("j", "s")
            await user.see("■ stopped", "It was interrupted.")
            await user.until(lambda: not user.app.shell.jobs)
            go_on.set()
            await user.press("r")
            await user.until(lambda: user.screen.count("✓ complete") == 4)  # three rows, and the preview
            await user.until(lambda: not user.app.shell.jobs)
    finally:
        go_on.set()
        for folder in filter(is_locked, Workspace(bench.home).all_runs()):
            os.kill(bench.entry(folder.name, "pid"), signal.SIGKILL)


async def test_the_dataset_is_read_with_the_date_order_of_the_further_settings(bench, commands):
    write_run(bench.home, "earlier", "c")
    talk = conversation("garden", ["Ana sowed leeks."])
    talk["turns"][0]["time"] = "03/04/2024"
    async with dashboard(bench.home, LARGE) as user:
        await user.press("n", "space", "g", "space")  # ce-only, whose dialogue shows its dates
        await user.fill(dataset=str(bench.dataset(talk)), model=MODEL, conversations="garden", name="x")
        await user.see("03/04/2024")
        # The message wraps by the length of its path.
        set_up = " ".join(line.rpartition("││")[2].strip("│ ") for line in user.screen.splitlines())
        assert "in More settings" in set_up
        await user.fill(more=f"{SETTINGS} --set date_order=dmy")
        assert "✗" not in user.screen
        await user.press("ctrl+s")
        await user.see("x  ✓ complete", "2024-04-03")
