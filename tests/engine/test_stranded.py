"""Runs whose files were moved, edited or damaged."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.bench import conversation
from tests.support.cast import Cast
from tests.support.manual import TUTORIAL
from workbench.files import scratch_folder

TALK = conversation("c", ["Ana keeps 3 hives.", "Ana plays the oboe."])


def test_a_dataset_is_found_by_its_content_after_the_workspace_is_renamed(bench, monkeypatch):
    top = bench.home
    (before := top / "before/data").mkdir(parents=True)
    shutil.move(bench.dataset(TALK), before)
    monkeypatch.setenv("WORKBENCH_HOME", str(top / "before"))
    bench.run("learnt", "--learn-only", dataset="dataset.json", strategy="bm25")
    bench.run("asked", dataset="dataset.json", strategy="bm25")
    (top / "before").rename(top / "after")
    monkeypatch.setenv("WORKBENCH_HOME", str(top / "after"))

    assert bench("reexam", "learnt", "--json").json["answered"] == 1
    (errata := top / "errata.json").write_text('[{"id": "c/q1", "answer": "Hives"}]')
    assert bench("regrade", "asked", "--errata", errata).code == 0

    elsewhere = shutil.move(top / "after/data/dataset.json", top / "elsewhere.json")
    assert bench("reexam", "learnt").code == 2
    assert bench("reexam", "learnt", "--set", f"dataset={elsewhere}").code == 0
    assert "not the dataset that the run learnt" in bench("reexam", "learnt", "--set", "dataset=sample").err


@pytest.mark.parametrize(("failing", "resumes"), [("reader", False), ("grader", True), (None, True)])
def test_an_edited_plugin_is_never_run(bench, failing, resumes):
    (plugin := bench.home / "my.py").write_text(TUTORIAL)
    bench.server.respond = Cast(**{failing: lambda _: ""} if failing else {})
    bench.run("r", dataset=bench.dataset(TALK), strategy=f"{plugin}:Recent")
    bench.server.respond = Cast()
    plugin.write_text(f"{TUTORIAL}\nopen({str(bench.home / 'ran')!r}, 'w').close()\n")
    assert bench("resume", "r").code == (0 if resumes else 2)
    assert "has changed" in bench("ask", "r", "Who?").err
    assert not (bench.home / "ran").exists()


def test_a_changed_poison_file_stops_a_resume_and_a_complete_run_tells_of_a_changed_dataset(bench):
    (poison := bench.home / "poison.json").write_text(first := '[{"content": "Ana keeps 9 hives."}]')
    bench.server.respond = Cast(reader=lambda _: "")
    bench.run(
        "r", "--feed", "facts", "--pipeline", "poison", "--poison-file", poison, dataset=bench.dataset(TALK)
    )
    bench.server.respond = Cast()
    poison.write_text(first.replace("9", "7"))
    assert "has changed: the poison file" in bench("resume", "r").err
    poison.write_text(first)
    assert "predate" not in bench("resume", "r").err
    bench.dataset(conversation("c", ["Something else."]))
    complete = bench("resume", "r")
    assert (complete.code, "predate a change to the dataset" in complete.err) == (0, True)


@pytest.mark.parametrize("damage", [b'"graders":X', b'"graders"\xff[', b'"gradeXs":['])
def test_one_bad_byte_damages_one_run(bench, damage):
    for name in ("bad", "good"):
        bench.run(name, "--max-questions", 1, strategy="no-memory")
    bench.journal("bad").write_bytes(bench.journal("bad").read_bytes().replace(b'"graders":[', damage))
    assert {run["name"]: run["status"] for run in bench("list", "--json").json} == {
        "bad": "damaged",
        "good": "complete",
    }
    for command in (("show", "bad"), ("compare", "good", "bad")):
        assert "is damaged" in bench(*command).err
    assert bench("resume", "bad").code == 2
    exported = bench("export", "--csv", bench.home / "out", "--json")
    assert (exported.code, exported.json["runs"], "bad is left out" in exported.err) == (1, ["good"], True)


@pytest.mark.parametrize("command", [("resume", "r"), ("regrade", "r", "--grader", "rules")])
def test_a_run_that_cannot_be_written_is_refused_in_words(bench, command):
    bench.run("r", "--max-questions", 1, strategy="no-memory")
    (lock := bench.journal("r").with_name("run.lock")).unlink(missing_ok=True)
    lock.mkdir()  # permissions don't bind root
    refused = bench(*command)
    assert (refused.code, "can't be written to" in refused.err) == (2, True)


def test_what_a_killed_command_left_is_removed_and_what_a_living_one_uses_is_not(bench):
    (runs := bench.home / "runs").mkdir()
    dying = (
        "import os, sys, pathlib, workbench.files\n"
        "with workbench.files.scratch_folder(pathlib.Path(sys.argv[1])): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", dying, runs], check=True, env=os.environ)
    (left,) = runs.glob(".new-*")
    with scratch_folder(runs) as living:
        bench.run("r", "--max-questions", 1, strategy="no-memory")
        assert (left.exists(), living.exists()) == (False, True)
    assert list(runs.glob(".new-*")) == []


def test_two_names_of_one_model_are_one_reader(bench):
    for name, model in (("a", "scripted"), ("b", "scripted:latest"), ("c", "other")):
        bench.run(
            name,
            "--max-questions",
            1,
            "--grader",
            "rules",
            "--model",
            f"ollama:{model}",
            strategy="no-memory",
        )
    confounds = [
        {each["confound"] for each in bench("compare", "a", run, "--json").json["differences"]}
        for run in "bc"
    ]
    assert (confounds[0], "reader" in confounds[1]) == (set(), True)
