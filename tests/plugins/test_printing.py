"""What a plugin prints never reaches stdout, where it would spoil the JSON."""

import json

from tests.support.bench import MODEL, QUICK, conversation
from tests.support.manual import TUTORIAL

NOISY = f"""{TUTORIAL}
print("loading")

class Noisy(Recent):
    def __init__(self, tools):
        print("starting")
        super().__init__(tools)

    def learn(self, notes):
        print("learning")
        super().learn(notes)

    def recall_all(self, queries):
        print("recalling")
        return super().recall_all(queries)
"""
EXAM = [{"question": "Which pets?", "answer": "cats", "evidence": ["t1"]}]


def test_every_command_that_runs_a_plugin_prints_only_its_json(bench):
    (file := bench.home / "noisy.py").write_text(NOISY)
    dataset, noisy = bench.dataset(conversation("c", ["Ana owns 2 cats."], EXAM)), f"{file}:Noisy"
    (study := bench.home / "study.toml").write_text('dataset = "dataset.json"\nstrategy = "noisy.py:Noisy"')
    run = bench.run_arguments("r", dataset=dataset, strategy=noisy)
    for command in [
        (*run, "--dry-run"),
        run,
        ("reexam", "r"),
        ("ask", "r", "Which pets?"),
        ("recall", "--run", "r"),
        ("recall", dataset, "-s", noisy, *QUICK),
        ("check", noisy),
        ("run", study, "--model", MODEL, *QUICK, "--dry-run"),
        ("run", study, "--model", MODEL, *QUICK),
    ]:
        result = bench(*command, "--json")
        assert (result.code, "recalling\n" in result.err) == (0, True), command
        assert json.loads(result.out)
