import shutil

import pytest

from tests.support.bench import Bench, conversation
from tests.support.cast import Cast, question_of, user_of
from tests.support.servers import ScriptedOllama


def _reader(body):
    return "" if question_of(body) == "Unlucky?" else None


def _grader(body):
    return "no verdict" if "Puzzling?" in user_of(body) else None


@pytest.fixture(scope="session")
def built_runs(tmp_path_factory):
    """Two strategies and poison on the sample; `flawed`, with an error and an ungraded answer; `oracle`."""
    home = tmp_path_factory.mktemp("built")
    with (
        ScriptedOllama(Cast(reader=_reader, grader=_grader)) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("OLLAMA_HOST", server.url)
        patch.setenv("WORKBENCH_HOME", str(home))
        bench = Bench(home, server)
        assert bench.run("study", "-s", "raw").code == 0
        assert bench.run("poisoned", "--pipeline", "poison", "--grader", "rules").code == 0
        questions = [
            {"question": "What did Ana sow?", "answer": "Leeks", "evidence": ["t1"], "category": "fine"},
            {"question": "Unlucky?", "answer": "Yes", "category": "broken"},
            {"question": "Puzzling?", "answer": "Yes", "category": "odd"},
        ]
        dataset = bench.dataset(conversation("ana", ["I sowed leeks.", "It rained."], questions))
        assert bench.run("flawed", dataset=dataset).code == 1
        assert bench.run("oracle", dataset=dataset, strategy="oracle").code == 1
    return home / "runs"


@pytest.fixture
def bench(built_runs, tmp_path, monkeypatch):
    """A copy of those runs, without their stores or a server: an export needs neither."""
    shutil.copytree(built_runs, tmp_path / "runs", ignore=shutil.ignore_patterns("chroma", ".cache"))
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path))
    return Bench(tmp_path, None)
