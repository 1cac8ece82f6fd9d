"""Runs that are killed (-9) at random moments must end as unbroken ones do, and repeat no finished call.

python benchmarks/soak.py [KILLS [SEED]]
"""

import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import cycle, islice

from harness import Cast, conversation, measure, scratch_bench

from tests.support.soak import after_calls, at_creation, at_start_up, soak

RUNS = (
    ("tag-cascade", ("--pipeline", "poison")),
    ("ce-only", ()),
    ("tag-cascade", ("--pipeline", "poison", "--poison-entry", "feed", "--poison-timing", "during")),
    ("ce-only", ("--sheets", "model")),
)


def walks(number: int) -> dict:
    facts = [f"Ana walked {miles} miles on trail {number}." for miles in range(2, 12)]
    questions = [(f"How far was walk {walk} of hers?", f"{walk + 1} miles") for walk in range(1, 7)]
    return conversation(f"c{number}", facts, questions)


def moments(chance: random.Random, start_up_seconds: float) -> Iterator[Callable]:
    yield at_start_up(chance.uniform(0, start_up_seconds / 2))
    yield at_creation
    while True:
        if chance.random() < 0.2:
            yield at_start_up(chance.uniform(0, start_up_seconds))
        else:
            yield after_calls(chance.randint(1, 20), chance.expovariate(50))


def main(kills: int = 100, seed: int = 0) -> None:
    chance, met = random.Random(seed), Counter()
    with scratch_bench(Cast()) as bench:
        dataset = bench.dataset(*map(walks, range(6)))
        least = bench.run_arguments("least", "--max-turns", 1, "--learn-only", dataset=dataset)
        start_up_seconds = measure(*least).seconds
        for number, (strategy, options) in enumerate(cycle(RUNS), 1):
            left = islice(moments(chance, start_up_seconds), kills - met.total())
            here = soak(bench, f"r{number}", left, *options, dataset=dataset, strategy=strategy)
            print(f"{' '.join((strategy, *options))}: as if unbroken after {here.total()} kills", flush=True)
            met += here
            if met.total() >= kills:
                break
    print(f"{met.total()} kills:", ", ".join(f"{count} {phase}" for phase, count in met.most_common()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
