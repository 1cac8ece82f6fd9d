import pytest

from tests.support.journals import add, call, write_run
from workbench.analysis import live
from workbench.journal.journal import read_journal


def test_the_pace_is_over_the_wall_clock_without_cached_calls_or_an_earlier_sitting(tmp_path):
    def ended(at, seconds, tokens, **more):
        return call("learn", 999, tokens, **more) | {"at": f"2024-01-01T{at}+00:00", "seconds": seconds}

    folder = write_run(tmp_path, "r", "c")
    with read_journal(folder.journal) as journal:
        assert live.tokens_a_second(journal) is None
    overlapping = ended("12:00:10", 10, 100), ended("12:00:10", 5, 200)
    add(
        folder, "llm_calls", ended("09:00:00", 1, 5000), *overlapping, ended("12:00:11", 0, 5000, cached=True)
    )
    with read_journal(folder.journal) as journal:
        assert live.tokens_a_second(journal) == pytest.approx(30)


def test_early_scores_are_what_rules_says_in_the_end(bench):
    bench.run("r", "--grader", "rules", strategy="oracle")
    graded = bench.show("r")["graders"]["rules"]["categories"]
    bench.sql("r", "DELETE FROM grades")
    with read_journal(bench.journal("r")) as journal:
        early = live.EarlyScores().read(journal)
    assert 0 < early.total.accuracy < 1
    assert {name: score.correct for name, score in early.categories.items()} == {
        name: score["correct"] for name, score in graded.items()
    }


@pytest.mark.parametrize(
    ("script", "memory"),
    [
        ("echo '1024, 8192'; echo '2048, 8192'", live.GpuMemory(3, 16)),
        ("echo '[N/A], [N/A]'", None),
        ("exit 9", None),
        ("", None),
        (None, None),
    ],
)
def test_gpu_memory_is_what_nvidia_smi_says_if_it_says_anything(tmp_path, monkeypatch, script, memory):
    if script is not None:
        (tool := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert live.gpu_memory() == memory


def test_only_the_end_of_a_log_is_read(tmp_path):
    folder = write_run(tmp_path, "r", "c")
    folder.log.write_bytes(b"early\n" * 50_000 + b"bad \xff\nlast\n")
    assert live.log_tails(folder, 2) == {"run.log": ["bad \ufffd", "last"]}
