"""How busy a run keeps a server, beside one call at a time, and what the workbench itself costs.

python benchmarks/throughput.py [--set KEY=VALUE ...]

Eight small conversations are learnt by dialogue and examined, with the default settings and real encoders.
The server is scripted: it has four slots, takes a second a call, and counts a word as a token.
"""

import sys
import threading
import time
from dataclasses import dataclass
from itertools import pairwise
from os.path import commonprefix

from harness import MODEL, Cast, conversation, measure, role_of, scratch_bench

SLOTS, CONVERSATIONS, TURNS, QUESTIONS = 4, 8, 4, 4
CROPS = ("leeks", "kale", "peas", "beans", "onions", "beets", "chard", "squash")
EXAM_ROLES = ("reader", "grader")


@dataclass(frozen=True)
class Served:
    role: str
    prompt: str
    began: float
    ended: float


def garden(number: int) -> dict:
    facts = [
        f"Ana sowed {CROPS[(number + bed) % len(CROPS)]} in bed {bed} of plot {number} and watered them well."
        for bed in range(2 * TURNS)
    ]
    questions = [(f"Which crop grows on plot {number}, row {row}?", CROPS[row]) for row in range(QUESTIONS)]
    return conversation(f"plot{number}", facts, questions)


def serve_a_run(seconds: float, *options: object) -> list[Served]:
    """If calls take no time, the run is made in this process and timed by its CPU."""
    clock = time.monotonic if seconds else time.process_time
    served, slots = [], threading.Semaphore(SLOTS)

    def respond(body: dict) -> str:
        with slots:
            began = clock()
            time.sleep(seconds)
            prompt = "\n".join(message["content"] for message in body["messages"])
            served.append(Served(role_of(body), prompt, began, clock()))
        return Cast()(body)

    with scratch_bench(respond) as bench:
        dataset = bench.dataset(*map(garden, range(CONVERSATIONS)))
        arguments = ("run", dataset, "-s", "tag-cascade", "--model", MODEL, *options)
        if seconds:
            measure(*arguments)
        elif (result := bench(*arguments)).code:
            sys.exit(result.err)
    return served


def span(calls: list[Served]) -> float:
    return max(call.ended for call in calls) - min(call.began for call in calls)


def slot_use(calls: list[Served]) -> float:
    return sum(call.ended - call.began for call in calls) / (SLOTS * span(calls))


def seen_before(calls: list[Served]) -> float:
    """The share of the prompts' text that a prefix cache without a limit would already hold."""
    prompts = [call.prompt for call in calls]
    shared = (len(commonprefix(pair)) for pair in pairwise(sorted(prompts)))  # noqa: RUF071 (not paths)
    return sum(shared) / sum(map(len, prompts))


def main(*options: str) -> None:
    instant = serve_a_run(0, *options, "--concurrency", 1)
    learning = [call for call in instant if call.role not in EXAM_ROLES]
    phases = {
        "turn": (learning, span(learning), CONVERSATIONS * TURNS),
        "question": (instant[len(learning) :], span(instant) - span(learning), CONVERSATIONS * QUESTIONS),
    }
    for unit, (calls, seconds, count) in phases.items():
        tokens = sum(len(call.prompt.split()) for call in calls)
        print(
            f"A {unit}: {len(calls) / count:g} calls, {tokens / count:,.0f} prompt tokens "
            f"({seen_before(calls):.0%} seen before), {1000 * seconds / count:.0f} ms of CPU"
        )

    together, in_turn = serve_a_run(1, *options), serve_a_run(1, *options, "--concurrency", 1)
    for name, calls in (("Concurrent", together), ("Sequential", in_turn)):
        print(f"{name}: {len(calls)} calls in {span(calls):.1f} s, slots {slot_use(calls):.1%} busy")
    print(f"{span(in_turn) / span(together):.2f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
