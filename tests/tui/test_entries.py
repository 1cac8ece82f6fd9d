"""A row is read apart from the summary that `show` prints, and must say the same."""

import pytest

from tests.journal.test_migration import STORED, restore
from tests.support.journals import JUDGE, add, write_run
from workbench.analysis.summary import summarise
from workbench.plugins.names import label
from workbench.tui.runs.entries import RunEntry, refreshed
from workbench.workspace import Workspace


def assert_agrees(folder):
    row, summary = refreshed(RunEntry(folder)), summarise(folder)
    assert list(row.scores.items()) == [(grader, card.total) for grader, card in summary.graders.items()]
    for field in ("status", "answered", "progress", "marks"):
        assert getattr(row, field) == getattr(summary, field)
    assert row.reader == summary.settings["models"]["reader"]
    assert row.strategy == label(summary.settings["strategy"]) + " +poison" * bool(summary.poison)


def test_with_every_kind_of_result(bench):
    folder = write_run(
        bench.home,
        "r",
        {JUDGE: "cccppwuuuue-----", "rules": "wuuuuccccce-----"},
        grader_check={"grader": JUDGE},
        partial_score=True,
    )
    grade = {"question_id": "c0/q0", "verdict": "wrong"}
    add(folder, "grades", grade | {"grader": JUDGE, "pass": 2}, grade | {"grader": "human", "pass": 1})
    assert_agrees(folder)


@pytest.mark.parametrize(("release", "name"), STORED)
def test_of_an_earlier_release(bench, release, name):
    restore(bench, release, name)
    assert_agrees(Workspace(bench.home).existing_run(name))
