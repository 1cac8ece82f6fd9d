from tests.support.dashboard import dashboard
from tests.support.journals import write_run
from workbench import LiveMemory
from workbench.tui.keys import available

OF_A_RUN = {"stop", "resume", "regrade", "label", "compare", "tab(1)"}


def actions(user):
    return {each.binding.action for each in available(user.app.screen)}


async def test_a_live_memory_is_read_while_it_is_written_and_offers_only_what_applies(bench):
    write_run(bench.home, "run", {"rules": "cw"})
    with LiveMemory("notes", home=bench.home, settings={"embedder": "hash", "reranker": "none"}) as memory:
        async with dashboard(bench.home) as user:
            await user.press("slash")
            await user.type("notes")
            await user.press("enter")
            await user.see("◉ live", "0 users, open")
            assert not actions(user) & {*OF_A_RUN, "delete"}

            await user.press("enter")
            leeks = memory.add("I sowed leeks.", user_id="ana")[0]
            memory.add("I bought a hoe.", user_id="ana")
            await user.see("I sowed leeks.", "I bought a hoe.")
            assert not actions(user) & {*OF_A_RUN, "delete"}
            assert "Accuracy" not in user.screen

            memory.delete(leeks["id"], user_id="ana")  # it raises if a reader keeps it from wiping the file
            memory.close()
            await user.until(lambda: "leeks" not in user.screen)
            assert user.row("Working").split()[-2] == "1"
            await user.press("right", "enter")
            await user.see("Source turns", "I bought a hoe.")
            await user.press("escape", "4")
            await user.see("no program has it open", "workbench chat notes")
            await user.press("D")
            await user.see("No dataset can give back")


async def test_a_complete_run_becomes_a_live_memory(bench, commands):
    bench.run("won", "--learn-only", "--max-turns", 2, strategy="bm25")
    async with dashboard(bench.home) as user:
        await user.press("U", "j", "enter")
        await user.see("workbench live won won-live --empty")
        await user.press("enter")
        await user.see("◉ live", "0 users")
        await user.press("g")
        await user.see("workbench chat won-live")
        assert "live" not in actions(user)
