import hashlib
import shutil
from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest

from workbench.datasets.dataset import Question
from workbench.datasets.load import load_dataset
from workbench.errors import WorkbenchError

EXAMPLES = Path(__file__).parents[2] / "data" / "examples"


@pytest.mark.parametrize(
    ("source", "saved_as"),
    [("a.txt", "a.txt"), ("a.json", "data/a.json"), ("locomo", "data/locomo/locomo10.json")],
)
def test_a_dataset_is_found_again_from_any_folder(tmp_path, monkeypatch, source, saved_as):
    path = tmp_path / saved_as
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(EXAMPLES / "minimal.json", path)
    monkeypatch.chdir(tmp_path)
    dataset = load_dataset(source, Path("data"))
    monkeypatch.chdir(tmp_path.parent)
    assert load_dataset(dataset.source, Path("data")).conversations == dataset.conversations
    assert dataset.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert any("not what was published" in warning for warning in dataset.warnings) == (source == "locomo")


def test_a_dataset_that_was_not_fetched_gives_the_command(tmp_path):
    with pytest.raises(WorkbenchError, match="`workbench data fetch locomo`"):
        load_dataset("locomo", tmp_path)


@pytest.mark.parametrize("source", ["smaple", "", ".", "x" * 5000, "~no-such-user/a.json"], ids=range(5))
def test_an_unknown_source_lists_the_names(tmp_path, source):
    with pytest.raises(WorkbenchError, match="sample, locomo"):
        load_dataset(source, tmp_path)


@pytest.mark.parametrize("document", [[], {}, 3, None, [1], {"conversation": []}])
def test_an_unknown_format_describes_the_known_ones(load, document):
    with pytest.raises(WorkbenchError, match='native is an object with "conversations"'):
        load(document)


def test_the_example_with_every_key(tmp_path):
    dataset = load_dataset(str(EXAMPLES / "every-key.json"), tmp_path)
    assert dataset.warnings == ()
    assert dataset.credit.startswith("Model-written")
    assert dataset.questions[1] == Question(
        id="kiln/q2",
        conversation="kiln",
        text="How many of my mugs cracked?",
        gold="0",
        category="single-hop",
        evidence=("t2", "t3"),
        asker="Wren",
        time=datetime(2025, 3, 1),
    )
    assert dataset.questions[2].trap == "Twelve"


def test_the_sample_says_what_it_is(tmp_path):
    sample = load_dataset("sample", tmp_path)
    assert (sample.source, sample.warnings) == ("sample", ())
    assert "Model-written" in sample.credit
    assert [len(conversation.speakers) for conversation in sample.conversations] == [2, 4]


@pytest.mark.parametrize("position", [0, 1])
def test_a_sample_sheet_is_taught_in_five_turns_and_covers_its_exam(tmp_path, position):
    sample = load_dataset("sample", tmp_path)
    facts = sample.conversations[position].facts
    exam = [each for each in sample.questions if each.conversation == sample.conversations[position].id]
    assert len(facts) == 10
    assert all(count % 2 == 0 for count in Counter(fact.about for fact in facts).values())
    assert all(fact.about in fact.text and fact.time for fact in facts)
    assert list(Counter(question.category for question in exam).values()) == [2] * 5
    taught = {source for fact in facts for source in fact.sources}
    for question in exam:
        assert question.evidence
        assert set(question.evidence) <= taught if question.answerable else question.trap
