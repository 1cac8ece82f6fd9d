from dataclasses import replace

import pytest

from tests.support.writers import generated
from workbench.training.duplicates import copies

ORIGINAL, OTHER = generated(2).trajectories
MESSAGES = [note for segment in ORIGINAL.segments for note in segment.messages]


def reworded(change):
    return [
        replace(note, text=f"{note.speaker}: {change(note.text.partition(': ')[2])}") for note in MESSAGES
    ]


@pytest.mark.parametrize(
    "messages",
    [
        MESSAGES[4:],
        MESSAGES[:2],
        [replace(MESSAGES[0], text="Quinn: By the way")],
        MESSAGES[:5] + MESSAGES[6:],
        reworded(str.lower),
        reworded(lambda text: " ".join("Zed" if word.istitle() else word for word in text.split())),
        [*OTHER.segments[0].messages[:1], *MESSAGES],
    ],
    ids=["its end", "its start", "three words", "edited", "lower case", "all names changed", "lengthened"],
)
def test_a_copy_is_found_however_it_was_changed(messages):
    copy = ORIGINAL.model_copy(
        update={"segments": [ORIGINAL.segments[0].model_copy(update={"messages": messages})]}
    )
    assert set(copies([copy, OTHER, ORIGINAL])) - {(0, 1)} == {(0, 2)}
    assert not list(copies([OTHER, ORIGINAL]))
