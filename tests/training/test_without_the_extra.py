import json
import subprocess
import sys

from tests.support.writers import add

HIDING = """
import sys
sys.modules.update(dict.fromkeys(["peft", "trl", "datasets", "torch"]))
from workbench.cli.app import main
main()
"""


def workbench(*arguments):
    command = [sys.executable, "-c", HIDING, "writer", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_scoring_works_and_training_says_what_to_install(tmp_path):
    (entries := tmp_path / "entries.json").write_text(json.dumps([add("Ana", "Ana likes tea")]))
    assert json.loads(workbench("score", entries, entries, "--json").stdout)["speaker_levenshtein"] == 1
    refused = workbench("train", tmp_path, "--out", tmp_path / "writer")
    assert refused.returncode == 2
    assert "pip install '.[train]'" in refused.stderr
