import pytest

from tests.support.bench import MODEL, conversation

BASE = f"""
dataset = "tiny.json"
model = "{MODEL}"
embedder = "hash"
reranker = "none"
concurrency = 1
cache = false
chat.retry_seconds = 0
"""
FACTS = ["Ana sowed 3 rows of leeks.", "Ana moved to Leeds in May.", "Ana owns 2 cats.", "Ana likes tea."]
QUESTIONS = [("What was sown?", "leeks"), ("Where is home?", "Leeds"), ("Which pets?", "cats")]


@pytest.fixture
def experiment(bench):
    """Writes study.toml, in a folder of its own beside a small dataset, and gives its path."""
    folder = bench.home / "studies"
    folder.mkdir()
    bench.dataset(conversation("one", FACTS, QUESTIONS), name="studies/tiny.json")

    def write(text, *, without=()):
        base = [line for line in BASE.splitlines() if line.partition(" ")[0] not in without]
        path = folder / "study.toml"
        path.write_text("\n".join([*base, text]))
        return path

    return write
