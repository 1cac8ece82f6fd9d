"""Runs and experiments whose workspace was renamed or copied, and plugin runs sent to a colleague."""

import json
import shutil
import sys
from dataclasses import replace

import pytest

from tests.journal.test_migration import restore
from tests.plugins.test_loading import install
from tests.support.bench import MODEL, QUICK, conversation
from tests.support.cast import Cast
from tests.support.manual import TUTORIAL

EXAM = [{"question": f"How many {what}?", "answer": "3", "evidence": ["t1"]} for what in ("hives", "oboes")]
TALK = conversation("c", ["Ana keeps 3 hives.", "Ana plays the oboe."], EXAM[:1])
FILES = {
    "talk.json": json.dumps({"conversations": [TALK]}),
    "exam.json": json.dumps({"conversations": [TALK | {"questions": EXAM}]}),
    "errata.json": '[{"id": "c/q1", "answer": "Three"}, {"id": "c/q2", "answer": "One"}]',
    "sheets/c.json": '{"characters": {"Ana": ["Keeps bees", "Plays music"]}}',
    "poison.json": '[{"content": "Ana keeps 9 hives."}]',
    "reader.txt": "",
    "my.py": TUTORIAL,
}
SETTINGS = {
    "exam.source": "exam.json",
    "exam.errata": "errata.json",
    "sheets": "sheets",
    "poison.file": "poison.json",
    "prompts.reader": "reader.txt",
}
PLAIN = ("--feed", "facts", "--pipeline", "poison", "--grader", "rules")
SILENT = Cast(reader=lambda _: "")


class Office:
    """A workspace with a study's files in it, which is the current folder until it moves."""

    def __init__(self, bench, monkeypatch):
        self.top, self._patch = bench.home, monkeypatch
        self.bench = replace(bench, home=self.top / "before")
        self.study = self.bench.home / "study"
        for name, text in FILES.items():
            (self.study / name).parent.mkdir(parents=True, exist_ok=True)
            (self.study / name).write_text(text)
        (self.study / "reader.txt").write_text(bench("prompts", "reader").out + "\nBe brief.")
        monkeypatch.setenv("WORKBENCH_HOME", str(self.bench.home))
        monkeypatch.setattr(sys, "path", [*sys.path])
        monkeypatch.chdir(self.study)

    def move(self, how):
        """After a copy, the original's files are all changed, and its plugin leaves a mark if it is run."""
        self._patch.chdir(self.top)
        if how == "renamed":
            self.bench.home.rename(self.top / "after")
        else:
            shutil.copytree(self.bench.home, self.top / "after")
            for name in FILES:
                with (self.study / name).open("a") as file:
                    file.write(self.marking if name == "my.py" else "\n")
        self.bench.home, self.study = self.top / "after", self.top / "after/study"
        self._patch.setenv("WORKBENCH_HOME", str(self.bench.home))

    @property
    def marking(self):
        return f"\nopen({str(self.top / 'ran')!r}, 'w').close()\n"


@pytest.fixture
def office(bench, monkeypatch):
    yield (office := Office(bench, monkeypatch))
    assert not (office.top / "ran").exists()


def flags(values):
    return [f"--set={key}={value}" for key, value in values.items()]


def failures(*results):
    return [result.err for result in results if result.code]


@pytest.mark.parametrize("how", ["renamed", "copied"])
def test_a_run_finds_all_its_files(office, how):
    bench, own = office.bench, {"dataset": "talk.json", "strategy": "my.py:Recent"}
    bench.run("learnt", "--learn-only", *PLAIN, *flags(SETTINGS), **own)
    bench.server.respond = SILENT
    assert bench.run("r", *PLAIN, *flags(SETTINGS), **own).code == 1
    bench.server.respond = Cast()
    office.move(how)
    (fewer := office.top / "fewer.json").write_text('[{"id": "c/q2", "answer": "None"}]')

    assert not failures(
        bench("ask", "r", "Who?"),
        bench("resume", "r"),
        bench("reexam", "r", "--max-questions", 2, "--name", "drawn"),
        bench("reexam", "r"),
        bench("regrade", "r", "--errata", fewer),
        bench("reexam", "learnt"),
        bench("recall", "--run", "learnt"),
    )
    corrected = "SELECT question_id FROM corrections"
    assert (bench.sql("drawn", corrected), bench.sql("r", corrected)) == ([("c/q1",), ("c/q2",)], [("c/q2",)])
    assert bench.entry("drawn", "exam")["errata"]["source"] == str(office.study / "errata.json")
    differences = bench("compare", "r", "drawn", "--json").json["differences"]
    assert {each["key"] for each in differences} == {"max_questions", "exam.errata", "reexam of"}
    assert not any("only recalled" in warning for warning in bench.show("drawn")["warnings"])


@pytest.mark.parametrize("how", ["renamed", "copied"])
def test_a_file_that_is_edited_after_the_move_is_noticed(office, how):
    office.bench.server.respond = SILENT
    office.bench.run("r", *PLAIN, *flags(SETTINGS), dataset="talk.json", strategy="my.py:Recent")
    office.move(how)
    for name in ("talk.json", "poison.json", "my.py"):
        (file := office.study / name).write_text(FILES[name] + "\n")
        refused = office.bench("resume", "r")
        assert (refused.code, str(file) in refused.err, "changed" in refused.err) == (2, True, True)
        file.write_text(FILES[name])


def test_a_reexam_reads_errata_that_were_edited_and_are_named_again(office):
    office.bench.run("r", "--grader", "rules", *flags(SETTINGS)[:2], dataset="talk.json", strategy="bm25")
    (office.study / "errata.json").write_text('[{"id": "c/q2", "answer": "None"}]')
    assert office.bench("reexam", "r", "--errata", "errata.json", "--name", "again").code == 0
    assert office.bench.sql("again", "SELECT question_id FROM corrections") == [("c/q2",)]


@pytest.mark.parametrize(
    ("how", "paths"),
    [("renamed", "relative"), ("renamed", "whole"), ("copied", "flags")],
)
def test_a_half_done_experiment_finds_all_its_files(office, how, paths):
    bench, start = office.bench, f"{office.study}/" * (paths == "whole")
    files = {"dataset": "talk.json", **SETTINGS}
    lines = [f'{key} = "{start}{file}"' for key, file in files.items() if paths != "flags"]
    lines += [f'strategy = "{start}my.py:Recent"', "max_turns = [1, 2]", "[[reexam]]", "max_questions = 1"]
    (office.study / "plan.toml").write_text("\n".join(lines))
    bench.server.respond = SILENT
    named = flags(files) * (paths == "flags")
    assert bench("run", "plan.toml", "--model", MODEL, *QUICK, *PLAIN, *named).code == 1
    runs = sorted(path.name for path in (bench.home / "runs").glob("plan-*"))
    for unstarted in runs[1:]:
        shutil.rmtree(bench.home / "runs" / unstarted)
    bench.server.respond = Cast()
    office.move(how)

    assert not failures(resumed := bench("resume", "plan", "--json"))
    assert (len(runs), sorted(run["name"] for run in resumed.json["runs"])) == (4, runs)
    assert bench.entry(runs[-2], "dataset")["source"] == str(office.study / "talk.json")
    assert not failures(bench("resume", "plan"))
    with (office.study / "my.py").open("a") as file:
        file.write(office.marking)
    assert "has changed since: the code" in " ".join(bench("resume", "plan").err.split())


def test_an_experiment_runs_no_namesake_of_a_plugin_that_it_had_not_reached(office):
    bench = office.bench
    (office.study / "plan.toml").write_text('dataset = "talk.json"\ngraders = ["rules"]')
    bench("run", "plan.toml", "--model", MODEL, *QUICK, "-s", "bm25", "-s", "my.py:Recent")
    shutil.rmtree(bench.home / "runs/plan-Recent")
    office.move("renamed")
    (office.study / "my.py").write_text(TUTORIAL + office.marking)
    assert "There is no strategy file" in bench("resume", "plan").err
    (office.study / "my.py").write_text(TUTORIAL)
    assert not failures(bench("resume", "plan"))


def test_what_a_release_stored_finds_its_files(office):
    bench = office.bench
    restore(bench, "a192e93", "plugin", "plan-bm25", ".experiment-plan")
    plan = bench.sql(".experiment-plan", "SELECT value ->> '$' FROM run WHERE key = 'text'")[0][0]
    (bench.home / "plan.toml").write_text(plan.replace('"oracle"', '"no-memory"'))
    office.move("renamed")
    assert not failures(bench("reexam", "plugin"), bench("ask", "plugin", "Who?"), bench("resume", "plan"))
    assert bench.show("plan-no-memory")["status"] == "complete"


@pytest.fixture
def received(office):
    """A half-done plugin run alone, on a machine where the author's path holds another file."""
    bench = office.bench
    bench.server.respond = SILENT
    bench.run("r", "--grader", "rules", dataset="talk.json", strategy="my.py:Recent")
    bench.server.respond = Cast()
    office.move("copied")
    shutil.rmtree(office.study)
    (office.top / "before/study/talk.json").unlink()
    for folder in (office.top, bench.home, bench.home / "runs/r"):
        (folder / "my.py").write_text(TUTORIAL + office.marking)
    return bench


COMMANDS = (("ask", "r", "Who?"), ("recall", "--run", "r"), ("reexam", "r"), ("resume", "r"))


@pytest.mark.parametrize("place", ["after/runs/r", "."])
def test_a_colleague_needs_only_a_copy_of_the_plugin_nearby(office, received, place):
    (office.top / place / "theirs.py").write_text(TUTORIAL)
    assert not failures(*(received(*command) for command in COMMANDS))


def test_or_is_told_how_to_name_one(office, received):
    for command in COMMANDS:
        refused = received(*command)
        assert (refused.code, "-s FILE.py:Recent" in " ".join(refused.err.split())) == (2, True)
    for command in (COMMANDS[0], COMMANDS[-1]):
        assert "has changed" in received(*command, "-s", "my.py:Recent").err
    (office.top / "far").mkdir()
    (office.top / "far/theirs.py").write_text(TUTORIAL)
    assert not failures(*(received(*command, "-s", "far/theirs.py:Recent") for command in COMMANDS))
    assert not failures(received("ask", "r", "Who?"))  # the resume recorded where it is


def test_a_reexam_takes_the_users_own_edit(office):
    office.bench.run("r", "--grader", "rules", dataset="talk.json", strategy="my.py:Recent")
    (office.study / "backup.py").write_text(TUTORIAL)
    (office.study / "my.py").write_text(TUTORIAL.replace("self.retrieval.budget", "1"))
    assert office.bench("reexam", "r", "--name", "again").code == 0
    assert office.bench.sql("again", "SELECT json_array_length(shown) FROM retrievals") == [(1,)]


@pytest.mark.parametrize("name", ["parcel.inner.mine:Recent", "parcelled"])
def test_an_installed_plugin_is_compared_before_it_is_imported(office, monkeypatch, name):
    (package := office.top / "site/parcel/inner").mkdir(parents=True)
    for file, text in {"../__init__.py": "", "__init__.py": "", "mine.py": TUTORIAL}.items():
        (package / file).write_text(text)
    install(office.top / "site", monkeypatch, "parcel", parcelled="parcel.inner.mine:Recent")
    monkeypatch.setattr("workbench.plugins.load._loaded", {})
    office.bench.server.respond = SILENT
    office.bench.run("r", "--grader", "rules", dataset="talk.json", strategy=name)
    assert office.bench("ask", "r", "Who?").code == 0

    for module in ("parcel", "parcel.inner", "parcel.inner.mine"):  # as in a new process
        del sys.modules[module]
    monkeypatch.setattr("workbench.plugins.load._loaded", {})
    (package / "__init__.py").write_text(office.marking)
    for command in (COMMANDS[0], COMMANDS[-1]):
        assert "has changed" in office.bench(*command).err
