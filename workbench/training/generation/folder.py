"""Generated conversations as a folder: trajectories for each split, and all of them as a dataset."""

from collections.abc import Mapping
from pathlib import Path

from strategies.speakermem.settings import Writing
from workbench.training.generation.conversations import Size, as_dataset, generate
from workbench.training.trajectories import Setup, Split, Trajectories, files_of, write_folder

DATASET = "dataset.json"
_TOKENS_A_MESSAGE = 80  # room for an action on each, so that a writer that never stops is stopped soon


def write_generated(
    folder: Path, counts: Mapping[Split, int], size: Size, seed: int, embedder: str
) -> list[Trajectories]:
    made = {split: generate(split, count, size, seed) for split, count in counts.items()}
    writing = Writing(segment=size.messages, tokens=_TOKENS_A_MESSAGE * size.messages)
    setup = Setup(embedder=embedder, writing=writing)
    splits = [
        Trajectories(
            format=1,
            split=split,
            labels="by construction",
            setup=setup,
            trajectories=[each.trajectory for each in generated],
        )
        for split, generated in made.items()
    ]
    dataset = as_dataset([each for generated in made.values() for each in generated])
    write_folder(folder, files_of(splits) | {DATASET: dataset})
    return splits
