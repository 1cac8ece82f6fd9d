"""What an earlier release stored opens whole.

Each folder in releases/ has runs of the sample that the release of that commit made against the scripted
server, and in figures.json what its own `show` and `compare` said of them. They are never made again.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from tests.support.cast import role_of
from workbench.config.dotted import flatten
from workbench.config.overrides import make_settings
from workbench.journal.journal import FORMAT_VERSION

RELEASES = Path(__file__).with_name("releases")
STORED = [(path.parent.name, path.stem) for path in sorted(RELEASES.glob("*/[a-z]*.sql"))]
FINISHED = [each for each in STORED if each[1] in ("clean", "poisoned", "plugin", "reexamined")]
each_release = pytest.mark.parametrize("release", ["e51aa7c", "a192e93"])


def restore(bench, release, *names):
    """Put the runs in the workspace, and give what their release said of them."""
    shutil.copy(RELEASES / "latest.py", bench.home)

    def read(file):
        return (RELEASES / release / file).read_text("utf-8").replace("$WORKSPACE", str(bench.home))

    for name in names:
        bench.journal(name).parent.mkdir(parents=True)
        with closing(sqlite3.connect(bench.journal(name))) as db:
            db.executescript(read(f"{name}.sql"))
    return json.loads(read("figures.json"))


def keeps(now, then):
    """Whether every figure of then is there, beside any that a later release adds."""
    return flatten(then).items() <= flatten(now).items()


@pytest.mark.parametrize(("release", "name"), STORED)
def test_it_shows_and_exports_its_figures_and_reading_changes_nothing(bench, release, name):
    then = restore(bench, release, name)[name]
    before = bench.journal(name).read_bytes()
    assert keeps(bench.show(name), then)
    assert bench("export", "--duckdb", bench.home / "x.duckdb").code == 0
    with duckdb.connect(bench.home / "x.duckdb") as db:
        verdicts = dict(
            db.sql("SELECT verdict, count(*) FROM grades WHERE grader = 'rules' GROUP BY 1").fetchall()
        )
        tiers = dict(db.sql("SELECT tier, count(*) FROM memories GROUP BY 1").fetchall())
    assert verdicts == {
        key: n for key in ("correct", "partial", "wrong") if (n := then["graders"]["rules"][key])
    }
    assert tiers == {tier: count for tier, count in then["memories"].items() if count}
    assert bench("memories", name).code == 0
    assert bench.journal(name).read_bytes() == before


@each_release
def test_it_compares_as_it_did(bench, release):
    then = restore(bench, release, "clean", "poisoned")["pairs"]
    now = bench("compare", "clean", "poisoned", "--json").json
    figures = ("grader", "questions", "only_a", "only_b", "difference", "p")
    assert [[pair[key] for key in figures] for pair in now["pairs"]] == [
        [p[k] for k in figures] for p in then
    ]
    assert [each["key"] for each in now["differences"]] == ["pipeline"]


@pytest.mark.parametrize(("release", "name"), FINISHED)
def test_a_reexam_sends_the_prompts_that_its_release_sent(bench, release, name):
    then = restore(bench, release, name)[name]
    assert bench("reexam", name, "--name", "again").code == 0
    asked = "SELECT step, system, user, reply FROM llm_calls WHERE phase IN ('answer', 'grade') ORDER BY step"
    assert bench.sql("again", asked) == bench.sql(name, asked)
    assert keeps(bench.show("again")["graders"], then["graders"])


@pytest.mark.parametrize(("release", "name"), FINISHED)
def test_a_regrade_migrates_it_and_leaves_its_figures(bench, release, name):
    then = restore(bench, release, name)[name]
    assert bench("regrade", name, "--grader", "ollama:other").code == 0
    assert bench.sql(name, "PRAGMA user_version") == [(FORMAT_VERSION,)]
    now = bench.show(name)
    assert keeps(now, {key: then[key] for key in ("status", "graders", "memories")})
    assert now["graders"]["ollama:other"]["ungraded"] == 0
    assert bench.sql(name, "SELECT count(*) FROM grades WHERE version IS NULL") == [(0,)]


@each_release
def test_no_setting_is_left_to_todays_default(bench, release):
    restore(bench, release, "clean")
    settings = flatten(bench.show("clean")["settings"])
    assert settings.keys() == flatten(make_settings({"dataset": "", "strategy": "raw"}).model_dump()).keys()
    changed_since = ("sampling", "exam.context", "lifecycle.unknown_score")
    assert [settings[key] for key in changed_since] == ["balanced", "ranked", -0.05]
    new_in_hybrid = ("pronouns", "list_context", "weights.lead_up", "weights.kind")
    assert [settings[f"retrieval.hybrid.{key}"] for key in new_in_hybrid] == [False, 1, 0, 0]


@each_release
def test_a_half_finished_exam_goes_on_with_the_released_prompts(bench, release):
    restore(bench, release, "stopped-answering")
    asked = "SELECT DISTINCT step, system, user FROM llm_calls WHERE role = 'reader' ORDER BY step"
    before = bench.sql("stopped-answering", asked)
    refused = bench("resume", "stopped-answering")  # it has verdicts of an earlier `rules`
    assert (refused.code, "the grader rules (1 " in refused.err) == (2, True)
    bench.shell(refused.err.split("`")[-2])
    assert bench("resume", "stopped-answering").code == 0
    assert bench.sql("stopped-answering", asked) == before
    assert bench.show("stopped-answering")["answered"] == 3


@each_release
def test_a_half_finished_dialogue_is_refused_untouched_with_a_command_that_works(bench, release):
    restore(bench, release, "stopped-learning")
    before = bench.journal("stopped-learning").read_bytes()
    refused = bench("resume", "stopped-learning")
    assert (refused.code, "the code for learning (dialogue 1" in refused.err) == (2, True)
    assert bench.journal("stopped-learning").read_bytes() == before
    assert bench.shell(refused.err.splitlines()[-1]).code == 0
    assert bench.show("stopped-learning-again")["settings"]["lifecycle"]["unknown_score"] == -0.05


def test_a_dialogue_that_had_not_begun_takes_todays_prompts_and_the_exam_keeps_its_own(bench):
    restore(bench, "a192e93", "unstarted")
    assert bench("resume", "unstarted").code == 0
    systems = {role_of(body): body["messages"][0]["content"] for body in bench.server.requests[2:]}
    assert '"line"' in systems["sidecar"]
    assert systems["reader"].startswith("Answer the question from the memories, in a few words.")
    assert bench.entry("unstarted", "code")["learn"].startswith("dialogue 4")


def test_an_experiment_that_had_begun_keeps_the_defaults_of_its_release(bench):
    restore(bench, "a192e93", "plan-bm25", ".experiment-plan")
    more = bench("resume", "plan", "--json")
    assert (more.code, [run["name"] for run in more.json["runs"]]) == (0, ["plan-bm25", "plan-oracle"])
    assert bench.show("plan-oracle")["settings"]["exam"]["context"] == "ranked"
