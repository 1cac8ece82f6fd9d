import re

import pytest

from strategies.speakermem.entries import Layer
from tests.support.writers import generated
from workbench.models.encoders import load_embedder
from workbench.training.duplicates import copies
from workbench.training.episode import Episode
from workbench.training.rewards.validity import Attempt, validate
from workbench.training.trajectories import Split, as_reply, read_split


@pytest.mark.parametrize(
    "size", [{}, {"people": 2, "sessions": 2, "messages": 1}, {"sessions": 5, "messages": 30}]
)
def test_the_references_are_valid_and_hold_the_answers(size):
    data = generated(4, Split.HELD_OUT, **size)
    for trajectory in data.trajectories:
        episode = Episode(data.setup, load_embedder("hash"))
        for segment in trajectory.segments:
            most = episode.hear(segment).most_actions
            assert validate(Attempt(as_reply(segment.actions)), episode.ledger, most).valid
            episode.apply(segment.actions)
        ledger = episode.ledger
        heads = dict.fromkeys(map(ledger.head, ledger.entries))
        said = {note.sources[0]: note for segment in trajectory.segments for note in segment.messages}
        assert len(heads) < len(ledger.entries)
        for question, head in zip(trajectory.questions, heads, strict=True):
            evidence = said[question.evidence[0]]
            assert question.gold in head.content
            assert question.gold in evidence.text
            assert head.source == evidence.speaker


def test_there_is_hearsay_and_small_talk_and_every_layer():
    data = generated(20)
    actions = [
        action for each in data.trajectories for segment in each.segments for action in segment.actions
    ]
    added = [action for action in actions if action.action == "ADD"]
    assert {action.layer for action in added} == set(Layer)
    assert all((action.owner == action.source) == (action.layer == Layer.CORE) for action in added)
    assert data.counts()["noop"]


def test_the_splits_share_no_name_and_no_value_and_only_some_phrases():
    def vocabulary(split):
        trajectories = generated(40, split).trajectories
        notes = [note for each in trajectories for segment in each.segments for note in segment.messages]
        golds = {question.gold for each in trajectories for question in each.questions}
        openings = {
            found[1] for note in notes if (found := re.search(": (Apparently|Word is|I am told)", note.text))
        }
        return {note.speaker for note in notes} | golds, openings

    (taught, plain), (tuned, _), (held, novel) = map(vocabulary, Split)
    assert not taught & held and not taught & tuned and not tuned & held
    assert (plain, novel) == ({"Apparently"}, {"Apparently", "Word is"})
    assert not list(copies([each for split in Split for each in generated(40, split).trajectories]))


def test_the_command_writes_a_dataset_and_trajectories_and_overwrites_nothing(bench):
    arguments = "writer", "generate", "--training", 3, "--development", 0, "--held-out", 2
    made, folder = bench(*arguments, "--json").json, bench.home / "data" / "generated"
    assert made["labels"] == "by construction"
    assert read_split(folder, Split.TRAINING).trajectories == generated(3).trajectories
    inspected = bench("data", "inspect", folder / "dataset.json", "--json").json
    assert (inspected["format"], inspected["conversations"], inspected["warnings"]) == ("native", 5, [])
    assert inspected["questions"] == sum(split["questions"] for split in made["splits"].values())
    assert "never overwritten" in bench(*arguments).err
