"""The reranker beside a plain fp32 CrossEncoder on the same device: speed, and whether the ranking holds.

python benchmarks/reranker.py [DEVICE]
"""

import random
import sys
import time
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import CrossEncoder

from workbench.datasets.load import load_dataset
from workbench.models.encoders import DEFAULT_RERANKER, load_reranker
from workbench.models.hub import fetch

QUESTIONS, POOL, KEPT = 15, 40, 8


def best(scores: list[float]) -> set[int]:
    return set(np.argsort(scores)[-KEPT:].tolist())


def main(device: str = "auto") -> None:
    ours = load_reranker(DEFAULT_RERANKER, device)
    device = ours.identity.details["device"]
    plain = CrossEncoder(
        str(fetch(DEFAULT_RERANKER).folder), device=device, activation_fn=torch.nn.Identity()
    )
    ours.score([("warm", "up")])
    plain.predict([("warm", "up")])

    sample = load_dataset("sample", Path("data"))
    questions = [question.text for question in sample.questions]
    turns = [turn.text for conversation in sample.conversations for turn in conversation.turns]
    choose = random.Random(0).sample
    our_seconds = plain_seconds = shared = 0
    for question in choose(questions, QUESTIONS):  # by turns, so that a busy machine slows both alike
        pairs = [(question, turn) for turn in choose(turns, POOL)]
        started = time.perf_counter()
        our_scores = ours.score(pairs)
        between = time.perf_counter()
        plain_scores = plain.predict(pairs)
        our_seconds += between - started
        plain_seconds += time.perf_counter() - between
        shared += len(best(our_scores) & best(plain_scores))

    print(f"{QUESTIONS * POOL / our_seconds:.0f} pairs a second on {device}, in calls of {POOL}")
    print(f"{plain_seconds / our_seconds:.2f} times as fast as a plain CrossEncoder")
    print(f"{shared} of {QUESTIONS * KEPT} places in the top {KEPT} are the same")
    if device.startswith("cuda"):
        print(f"{torch.cuda.max_memory_reserved() / 1e9:.2f} GB of GPU memory at the peak, for both")


if __name__ == "__main__":
    main(*sys.argv[1:])
