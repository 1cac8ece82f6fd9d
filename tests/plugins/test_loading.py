"""Plugins through the command line."""

import shlex
import subprocess
import sys

import pytest

from tests.support.bench import MODEL, QUICK, conversation
from tests.support.manual import TUTORIAL, examples

SMALL = ("--conversations", "old-friends", "--max-turns", "12", "--max-questions", "2", "--grader", "rules")
RECENT = "recent.py:Recent"
FLAKY = (
    TUTORIAL
    + """
import os
from helper import SWITCH

class Flaky(Recent):
    def learn(self, notes):
        if len(self.store) and os.environ.get(SWITCH):
            raise OSError("out of luck")
        super().learn(notes)
"""
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "my plugins").mkdir()
    (folder / "recent.py").write_text(TUTORIAL)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", [*sys.path])
    return folder


def install(folder, monkeypatch, package, **entries):
    (info := folder / f"{package}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\nProvides-Extra: optional\n")
    lines = "".join(f"{name} = {value}\n" for name, value in entries.items())
    (info / "entry_points.txt").write_text(f"[memory_workbench.strategies]\n{lines}")
    monkeypatch.syspath_prepend(folder)


def test_the_tutorial_is_short_and_its_commands_work(bench):
    assert len(TUTORIAL.splitlines()) <= 30
    (script,) = examples("plugins.md", "sh")
    added = {"run": ("--model", MODEL, *QUICK, *SMALL), "recall": (*QUICK, "--json")}
    results = {}
    for _, command, *words in map(shlex.split, script.splitlines()):
        results[command] = bench(command, *words, *added.get(command, ()))
        assert results[command].code == 0, results[command].err
    assert results["recall"].json[0]["recall"] > 0
    mine, baseline = bench.show("first-Recent"), bench.show("first-bm25")
    assert (mine["answered"], mine["settings"]["plugin"]) == (2, {"bonus": 0.3})
    assert baseline["settings"]["plugin"] == {}
    assert bench.entry("first-Recent", "cites_sources") is True


def test_viewing_a_run_imports_no_plugin_and_needs_no_file(bench, folder):
    (folder / "recent.py").write_text(f"{TUTORIAL}\nopen({str(folder / 'ran')!r}, 'w').close()")
    assert bench.run("x", "-s", "bm25", *SMALL, strategy=RECENT).code == 0
    (folder / "ran").unlink()
    both = ["x-Recent", "x-bm25"]
    views = [
        *(["--help"], ["strategies"], ["list"], ["show", both[0]], ["compare", *both], ["report", *both]),
        ["export", *both, "--duckdb", "all.duckdb"],
    ]
    script = f"""
import pathlib, sys
from workbench.cli.app import app
for words in {views}:
    assert not app(words, standalone_mode=False), words
assert not pathlib.Path("ran").exists() and "mem0" not in sys.modules
"""
    viewed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert viewed.returncode == 0, viewed.stderr
    (folder / "recent.py").unlink()
    assert bench("compare", *both).code == bench("list").code == 0
    assert "There is no strategy file" in bench("reexam", "x-Recent").err
    assert bench("reexam", "x-Recent", "-s", "dense").code == 0


def test_a_fault_names_its_line_and_the_same_code_resumes_from_anywhere(bench, folder, monkeypatch):
    (folder / "flaky.py").write_text(FLAKY)
    (folder / "helper.py").write_text('SWITCH = "UNLUCKY"\n')
    bench.run("steady", *SMALL, strategy="flaky.py:Flaky")
    monkeypatch.setenv("UNLUCKY", "1")
    failed = bench.run("x", *SMALL, strategy="flaky.py:Flaky")
    line = FLAKY.splitlines().index('            raise OSError("out of luck")') + 1
    assert failed.code == 1 and "Traceback" not in failed.err
    assert f"while learning, with OSError at {folder / 'flaky.py'}:{line} " in failed.err
    assert "Traceback" in (bench.home / "runs/x/run.log").read_text()

    monkeypatch.delenv("UNLUCKY")
    monkeypatch.chdir(bench.home)
    for file in (folder / "flaky.py", folder / "helper.py"):
        source = file.read_text()
        file.write_text(f"{source}\nEDITED = True\n")
        refused = bench("resume", "x")
        assert refused.code == 2 and "has changed" in refused.err and "flaky.py:Flaky" in refused.err
        file.write_text(source)
    assert bench("resume", "x").code == 0
    assert bench.results("x") == bench.results("steady")


@pytest.mark.parametrize(
    ("source", "name", "complaint"),
    [
        ("", "absent.py:A", "There is no strategy file"),
        ("", "ABSENT.PY:A", "There is no strategy file"),
        ("", "my.py", "my.py:ClassName"),
        ("", "my.py:", "my.py:ClassName"),
        ("", "no_such_module:A", "No module named 'no_such_module'"),
        ("", "hybird", "did you mean hybrid?"),
        ("\nclass A(\n", "my.py:A", "my.py:2 (`class A(`)"),
        ("\0", "my.py:A", "null bytes"),
        ("\n\nimport no_such_module", "my.py:A", "my.py:3 (`import no_such_module`)"),
        ("raise SystemExit(0)", "my.py:A", "SystemExit at"),
        (TUTORIAL, "my.py:Recnet", "Did you mean Recent?"),
        ("class A: ...", "my.py:A", "not a subclass of strategies.Strategy"),
        (f"{TUTORIAL}class A(Strategy): ...", "my.py:A", "doesn't define learn or recall_all"),
        (f"{TUTORIAL}class A(Recent): Options = dict", "my.py:A", "not a subclass of strategies.Settings"),
        (f"{TUTORIAL}class A(Recent): default_feed = 'x'", "my.py:A", "has a default_feed"),
        (f"{TUTORIAL}class A(Recent): roles = 'writer'", "my.py:A", "has roles"),
    ],
)
def test_a_plugin_that_cannot_load_is_explained_and_makes_no_run(bench, folder, source, name, complaint):
    (folder / "my.py").write_text(source)
    result = bench.run("x", strategy=name)
    assert result.code == 2 and complaint in result.err
    assert not bench.journal("x").exists()


@pytest.mark.parametrize(
    ("strategy", "assignment", "complaint"),
    [
        (RECENT, "plugin.bonus=lots", "`plugin.bonus` should be a number"),
        (RECENT, "plugin.bonsu=1", "recent.py:Recent takes plugin.bonus."),
        ("bm25", "plugin.bonus=1", "for a plugin, and -s names none"),
    ],
)
def test_bad_options_are_refused(bench, strategy, assignment, complaint):
    result = bench.run("x", "--set", assignment, strategy=strategy)
    assert result.code == 2 and complaint in result.err


def test_options_reach_a_plugin_as_they_were_given_or_are_refused(bench, folder):
    options = 'weights: dict = {"a": 1}\n        key: SecretStr | None = None\n        bonus:'
    (folder / "my.py").write_text(f"from pydantic import SecretStr\n{TUTORIAL.replace('bonus:', options)}")
    refused = bench.run("x", "--set", "plugin.key=secret", strategy="my.py:Recent")
    assert refused.code == 2 and "read secrets from the environment" in refused.err
    bench.run("x", "--set", "plugin.weights={}", "--learn-only", *SMALL, strategy="my.py:Recent")
    assert bench("reexam", "x", "--json").json["settings"]["plugin"]["weights"] == {}


def test_settings_lists_a_plugins_options(bench):
    assert bench("settings", "-s", RECENT, "--json").json["plugin.bonus"]["default"] == 0.1


def test_plugins_of_like_names_keep_their_own_code_options_and_runs(bench, folder):
    for version in ("one", "two"):
        (folder / version).mkdir()
        (folder / version / "choice.py").write_text(f"NAME = {version!r}")
        option = f"{version}: str = NAME\n        bonus:"
        (folder / version / "my.py").write_text(
            f"from choice import NAME\n{TUTORIAL.replace('bonus:', option)}"
        )
    others = ("-s", "two/my.py:Recent", "-s", "./one/../one/my.py:Recent", "--set", "plugin.bonus=2")
    assert bench.run("x", *others, "--learn-only", *SMALL, strategy="one/my.py:Recent").code == 0
    assert {run["name"]: run["settings"]["plugin"] for run in bench("list", "--json").json} == {
        "x-Recent": {"one": "one", "bonus": 2},
        "x-Recent-2": {"two": "two", "bonus": 2},
    }


def test_installed_plugins_load_only_when_named_and_shadow_nothing(bench, folder, monkeypatch):
    (folder / "installed_recent.py").write_text(TUTORIAL)
    (folder / "explosive.py").write_text("raise RuntimeError('imported')")
    entries = {"bm25": "explosive:A", "twice": "explosive:B", "optional": "not_installed:A"}
    install(folder, monkeypatch, "first", recent="installed_recent:Recent", **entries)
    install(folder, monkeypatch, "second", twice="explosive:C")
    listed = {each["name"]: each["origin"] for each in bench("strategies", "--json").json}
    assert (listed["recent"], listed["bm25"], listed["explosive:A"]) == ("first 1.0", "built in", "first 1.0")
    assert bench.run("x", "-s", "bm25", *SMALL, strategy="recent").code == 0
    assert bench.show("x-recent")["answered"] == 2
    assert "explosive:B or explosive:C" in bench.run("y", strategy="twice").err
    assert "pip install '.[optional]'" in bench.run("y", strategy="optional").err
    assert "explosive.py:1" in bench.run("y", strategy="explosive:A").err


def test_an_installed_plugin_is_described_without_being_imported(bench, folder, monkeypatch):
    (package := folder / "touchy").mkdir()
    (package / "__init__.py").write_text("raise RuntimeError('imported')")
    (package / "kinds.py").write_text('class Told:\n  """In short.\n\n  At length."""\nclass Bare: ...')
    (package / "broken.py").write_text("class (")
    vague = {"bare": "touchy.kinds:Bare", "broken": "touchy.broken:A", "gone": "touchy.gone.far:A"}
    install(folder, monkeypatch, "first", told="touchy.kinds:Told", **vague)
    listed = {each["name"]: each["description"] for each in bench("strategies", "--json").json}
    assert listed["told"] == "In short."
    assert [listed[name] for name in vague] == [f"A plugin: {place}." for place in vague.values()]


def test_reexam_takes_a_plugin_and_its_options(bench):
    bench.run("x", *SMALL, strategy="dense")
    result = bench("reexam", "x", "-s", RECENT, "--set", "plugin.bonus=100", "--name", "y", "--json")
    assert (result.code, result.json["settings"]["plugin"]) == (0, {"bonus": 100})
    assert bench.sql("y", "SELECT DISTINCT shown ->> '$[0].id' FROM retrievals") == [("old-friends/m12",)]


def test_an_experiment_finds_plugins_beside_its_file_and_varies_their_options(bench, folder, monkeypatch):
    design = f"""
dataset = "sample"
strategy = ["{RECENT}", "bm25"]
plugin.bonus = [0.1, 0.5, 0.9]
[[exclude]]
plugin.bonus = 0.9
"""
    (folder / "trial.toml").write_text(design)
    monkeypatch.chdir(bench.home)
    command = ("run", folder / "trial.toml", "--model", MODEL, *QUICK, *SMALL)
    for _ in range(2):  # the second finds its runs again
        assert (result := bench(*command)).code == 0, result.err
    names = {run["name"] for run in bench("list", "--json").json}
    assert names == {"trial-Recent-bonus0.1", "trial-Recent-bonus0.5", "trial-bm25"}
    with (folder / "recent.py").open("a") as code:
        code.write("\nx = 1")
    assert "has changed since: the code" in " ".join(bench(*command).err.split())
    (folder / "trial.toml").write_text(design.replace("bonus", "bonsu"))
    assert "There is no setting 'plugin.bonsu'" in bench(*command).err


@pytest.mark.parametrize(
    ("retire", "lost"), [("supersede(old.id, new.id)", False), ("archive(old.id, 'x')", True)]
)
def test_a_memory_that_a_plugin_supersedes_is_not_counted_as_lost(bench, folder, retire, lost):
    (folder / "heirs.py").write_text(
        f"""{TUTORIAL}
from dataclasses import replace

class Heirs(Recent):
    def learn(self, notes):
        super().learn(notes)
        old = self.store.live()[-1]
        new = self.store.add(replace(old.note, absorbs=(old.id,)), self.store.vector(old))
        self.store.{retire}
"""
    )
    result = bench.run("r", *SMALL, "--pipeline", "poison", "--json", strategy="heirs.py:Heirs")
    assert bool(result.json["poison"]["true_lost"]) is lost


@pytest.mark.parametrize("shown", ["ranking", "ranking[::-1]", "live"])
def test_a_plugin_that_ignores_the_budget_is_held_to_its_best_memories(bench, folder, shown):
    (folder / "greedy.py").write_text(TUTORIAL.replace("ranking[: self.retrieval.budget]", shown))
    for name, strategy in {"greedy": "greedy.py:Recent", "fair": RECENT}.items():
        assert bench.run(name, *SMALL, strategy=strategy).code == 0
    assert bench.results("greedy")["retrievals"] == bench.results("fair")["retrievals"]


def test_an_earlier_releases_plugin_run_that_went_beyond_the_budget_says_so(bench, folder):
    for name, strategy in {"old": RECENT, "bm25": "bm25"}.items():
        bench.run(name, *SMALL, strategy=strategy)
    bench.sql("old", "UPDATE retrievals SET shown = json_insert(shown, '$[#]', shown -> 0)")
    assert any("more than the budget" in warning for warning in bench.show("old")["warnings"])
    assert "differ in context budget" in bench("compare", "old", "bm25", "--json").json["conclusion"]


def altered(folder, old, new):
    imports = "import datetime\nfrom dataclasses import replace\nfrom strategies import Candidate\n"
    assert old in TUTORIAL
    (folder / "odd.py").write_text(imports + TUTORIAL.replace(old, new))
    return "odd.py:Recent"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ranking=ranking", "candidates=[Candidate(m, score[m.id], score[m.id]) for m in ranking]"),
        ("add(note, vector)", "add(note, vector.tolist())"),
        ("add(note, vector)", "add(note, vector.astype('float64'))"),
    ],
)
def test_numbers_of_any_kind_are_taken(bench, folder, old, new):
    assert bench.run("r", *SMALL, strategy=altered(folder, old, new)).code == 0
    assert bench("ask", "r", "Who?", "--conversation", "old-friends", "--json").json["memories"]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ("lane='fact'", "is no Lane"),
        ("sources='t1'", "not a tuple of turn ids"),
        ("time=datetime.datetime.now(datetime.UTC)", "without a zone"),
        ("time='today'", "not a datetime"),
        ("text=None", "no string"),
    ],
)
def test_a_note_that_cannot_be_read_back_is_refused_by_check_and_run(bench, folder, change, complaint):
    name = altered(folder, "add(note, vector)", f"add(replace(note, {change}), vector)")
    checked, ran = bench("check", name), bench.run("r", *SMALL, strategy=name)
    assert (checked.code, complaint in checked.out, ran.code, complaint in ran.err) == (1, True, 1, True)


def test_misses_of_a_plugin_that_drops_its_sources_are_not_diagnosed(bench, folder):
    name = altered(folder, "add(note, vector)", "add(replace(note, sources=()), vector)")
    exam = [{"question": "What has Ana?", "answer": "A zither", "evidence": ["t1"]}]
    bench.run(
        "r", "--grader", "rules", dataset=bench.dataset(conversation("c", ["Hi."], exam)), strategy=name
    )
    assert "never stored" not in (listed := bench("questions", "r").out) and "unknown" in listed


def test_a_conversation_of_which_nothing_is_kept_is_still_examined_and_scored(bench, folder):
    picky = TUTORIAL.replace(
        "self.store.add(note, vector)", "'bees' in note.text and self.store.add(note, vector)"
    )
    (folder / "picky.py").write_text(picky)
    exam = [{"question": "What is new?", "answer": "Quinces", "evidence": ["t1"]}]
    dataset = bench.dataset(
        conversation("bare", ["Quinces."], exam), conversation("full", ["I keep bees."], exam)
    )
    results = [bench.run("r", "--json", dataset=dataset, strategy="picky.py:Recent")]
    results += [bench("reexam", "r", "-s", name, "--json") for name in ("bm25", "hybrid", "ce-only")]
    for result in results:
        assert (result.code, result.json["answered"]) == (0, 2)
        assert any(
            "Nothing was stored for 1 conversation, such as bare" in w for w in result.json["warnings"]
        )
    assert bench("recall", "--run", "r", "--json").json[0]["recall"] == 0.5
