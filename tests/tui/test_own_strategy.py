from tests.support.bench import MODEL, QUICK
from tests.support.dashboard import LARGE, dashboard
from tests.support.journals import write_run
from tests.support.manual import TUTORIAL


async def test_the_form_starts_a_plugin_and_leaves_its_loading_to_the_run(bench, commands):
    ran, file = bench.home / "ran", bench.home / "recent.py"
    file.write_text(f"{TUTORIAL}\nopen({str(ran)!r}, 'w').close()")
    write_run(bench.home, "earlier", "c")
    more = " ".join([*QUICK[1::2], "plugin.bonus=1"])
    async with dashboard(bench.home, LARGE) as user:
        await user.press("n", "space")
        fields = {field.name: field.input for field in user.app.screen.query("Field")}
        fields["own"].value = "absent.py:Recent"
        await user.see("There is no strategy file")
        texts = {"own": f"{file}:Recent", "more": more, "model": MODEL, "max_questions": "1", "name": "x"}
        for name, text in texts.items():
            fields[name].value = text
        await user.settle()
        assert not ran.exists()
        await user.press("ctrl+s")
        await user.see("x  ✓ complete")
    assert ran.exists() and bench.show("x")["settings"]["plugin"] == {"bonus": 1}
