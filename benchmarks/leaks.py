"""The leak detector on a dataset: false accusations, planted lines found, and how its time grows.

python benchmarks/leaks.py data/locomo/locomo10.json
"""

import random
import sys
import time
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.leaks import PLANTINGS
from workbench.datasets.load import load_dataset
from workbench.exam.leaks.detector import Detector
from workbench.exam.leaks.report import audit_dataset, audit_sheets


def seconds(conversations, questions):
    began = time.process_time()
    audit_sheets(conversations, questions)
    return time.process_time() - began


def main(source):
    dataset = load_dataset(source, Path("data"))
    conversations, questions = dataset.conversations, dataset.questions
    once = seconds(conversations, questions)
    tenfold = seconds(
        [replace(c, id=f"{c.id}/{n}") for n in range(10) for c in conversations],
        [
            replace(q, id=f"{q.id}/{n}", conversation=f"{q.conversation}/{n}")
            for n in range(10)
            for q in questions
        ],
    )
    merged = seconds(
        [replace(conversations[0], id="all", facts=tuple(f for c in conversations for f in c.facts))],
        [replace(q, conversation="all") for q in questions],
    )
    print(
        f"Sheets: {once:.2f} s. Ten times as many: {tenfold / once:.1f}x. All as one: {merged / once:.1f}x."
    )
    report = audit_dataset(conversations, questions)
    print(
        f"Accused: {len(report.lines)} of",
        ", ".join(f"{n} {place} lines" for place, n in report.searched.items()),
    )

    detectors = {c.id: Detector([q for q in questions if q.conversation == c.id]) for c in conversations}
    for name, plant in PLANTINGS.items():
        rng = random.Random(0)
        found = [(q, detectors[q.conversation].find(plant(q, rng))) for q in questions]
        caught = sum(bool(matches) for _, matches in found)
        named = sum(any(m.question.text == q.text for m in matches) for q, matches in found)
        print(f"{name:32} caught {caught / len(found):6.1%}   right question {named / len(found):6.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
