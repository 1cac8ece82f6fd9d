import runpy
import signal
import subprocess
import sys

import pytest

import workbench
from strategies.dense import Dense
from tests.support.bench import MODEL, QUICK
from tests.support.manual import TUTORIAL, examples

SETTINGS = {"model": MODEL, **dict(setting.split("=") for setting in QUICK[1::2])}
SMALL = {"conversations": ["old-friends"], "max_turns": 12, "max_questions": 2, "graders": ["rules"]}


def test_the_examples_in_the_docs_run(bench, monkeypatch, capsys):
    def on_the_scripted_model(*arguments, run=workbench.run, settings=(), **more):
        return run(*arguments, settings=SETTINGS | dict(settings), **more)

    monkeypatch.setattr(workbench, "run", on_the_scripted_model)
    monkeypatch.chdir(bench.home)
    (bench.home / "recent.py").write_text(TUTORIAL)
    exec("\n".join(examples("api.md")), names := {})
    names["test_it_conforms"]()
    summary, pair, error = capsys.readouterr().out.splitlines()
    assert summary.startswith("complete ") and summary.endswith(" of 8")
    assert {"keywords", "chunks"} == set(pair.split()[:2]) and "did you mean hybrid?" in error


def test_results_are_the_commands_and_nothing_is_printed_or_installed(bench, capfd):
    handlers = list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)))
    script, bench.server.respond = bench.server.respond, lambda body: ""
    failed = workbench.run("sample", Dense, name="a", home=bench.home, settings=SETTINGS, **SMALL)
    assert (failed["status"], failed["errors"], failed["settings"]["strategy"]) == ("incomplete", 2, "dense")
    bench.server.respond = script
    with pytest.raises(workbench.WorkbenchError, match="seed"):
        workbench.resume(failed, seed=1)
    assert workbench.resume(failed)["status"] == "complete"
    workbench.run("sample", "bm25", name="b", settings=SETTINGS, **SMALL)
    shown, compared = workbench.show("a"), workbench.compare("a", "b")
    assert capfd.readouterr() == ("", "")
    assert handlers == list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)))
    assert shown == bench.show("a") and compared == bench("compare", "a", "b", "--json").json
    assert workbench.list_runs() == ["a", "b"]


def test_a_class_that_a_resume_could_not_find_is_refused(bench):
    class Local(Dense): ...

    with pytest.raises(workbench.WorkbenchError, match="top level of a file"):
        workbench.run("sample", Local)


def test_a_script_runs_its_own_class_without_being_run_again(bench, capsys):
    call = f"workbench.run('sample', Recent, settings={SETTINGS}, **{SMALL})"
    (file := bench.home / "script.py").write_text(f"{TUTORIAL}import workbench\nprint('once')\n{call}")
    runpy.run_path(str(file), run_name="__main__")
    assert capsys.readouterr() == ("once\n", "")
    assert bench.show("sample-Recent")["settings"]["strategy"] == f"{file}:Recent"


def test_importing_it_is_light():
    script = """
import sys, strategies, workbench
assert "workbench.engine" not in sys.modules
from workbench import *
assert not {"torch", "chromadb", "duckdb", "scipy", "textual", "typer", "mem0"} & set(sys.modules)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")
