"""What a change of code does to a stored run."""

import pytest

from tests.support.cast import Cast
from workbench.config.phases import Phase
from workbench.config.versions import CODE_VERSIONS
from workbench.learning.dialogue import DialogueFeed

SMALL = ("--conversations", "old-friends", "--max-turns", 2, "--max-questions", 3, "--set", "chat.attempts=1")


def failing_after(count):
    seen = set()
    return lambda body: None if len(seen.add(str(body["messages"])) or seen) <= count else ""


def stopped(bench, **failing):
    bench.server.respond = Cast(**{role: failing_after(count) for role, count in failing.items()})
    assert bench.run("r", *SMALL).code == 1
    bench.server.respond = Cast()


@pytest.fixture
def change(monkeypatch):
    return {
        "learning": lambda: monkeypatch.setattr(DialogueFeed, "version", 99),
        "answering": lambda: monkeypatch.setitem(CODE_VERSIONS, Phase.ANSWER, "99"),
        "rules": lambda: monkeypatch.setattr("workbench.grading.graders.RULES_VERSION", 99),
    }


@pytest.mark.parametrize(("role", "phase"), [("sidecar", "learning"), ("reader", "answering")])
def test_only_the_half_finished_phase_blocks_a_resume(bench, change, role, phase):
    stopped(bench, **{role: 1})
    before = bench.show("r")
    change["learning" if phase == "answering" else "answering"]()
    versions = dict(CODE_VERSIONS), DialogueFeed.version
    change[phase]()
    refused = bench("resume", "r")
    assert (refused.code, f"the code for {phase}" in refused.err) == (2, True)
    assert refused.err.splitlines()[-1].startswith("workbench run sample --name r-again")
    assert bench.show("r") == before

    CODE_VERSIONS.update(versions[0])
    DialogueFeed.version = versions[1]
    assert bench("resume", "r").code == 0
    code = bench.entry("r", "code")
    assert (code["learn"].split(",")[0], code["answer"]) == ("dialogue 4", "99" if role == "sidecar" else "1")


def test_a_grader_that_has_finished_keeps_its_verdicts_while_another_goes_on(bench, change):
    stopped(bench, grader=1)
    before = bench.sql("r", "SELECT * FROM grades WHERE grader = 'rules'")
    recorded = bench.entry("r", "prompts")["grader rules"]
    change["rules"]()
    assert bench("resume", "r").code == 0
    assert bench("regrade", "r", "--grader", "ollama:other").code == 0
    assert bench.sql("r", "SELECT * FROM grades WHERE grader = 'rules'") == before
    assert bench.entry("r", "prompts")["grader rules"] == recorded


def test_a_changed_grader_grades_afresh_and_never_adds_to_its_old_verdicts(bench, change):
    stopped(bench, reader=1)
    old = bench.sql("r", "SELECT question_id, version, verdict FROM grades WHERE grader = 'rules'")
    change["rules"]()
    refused = bench("resume", "r")
    assert (refused.code, "`workbench regrade r --grader rules`" in refused.err) == (2, True)

    bench("regrade", "r", "--grader", "rules")
    assert bench("resume", "r").code == 0
    assert bench.sql("r", "SELECT version FROM grades WHERE grader = 'rules'") == [("99",)] * 2
    assert bench.sql("r", "SELECT question_id, version, verdict FROM superseded_grades") == old
    assert (len(old), bench.entry("r", "prompts")["grader rules"]) == (1, "99")
