"""Whether time and memory grow faster than the work.

python benchmarks/scale.py data/locomo/locomo10.json [CASE ...]

    real         the dataset by dialogue, with the real embedder; the other cases use `hash`
    transcript   ten copies of the dataset against one, by transcript
    dialogue     the same by dialogue
    store        50,000 turns in one store against 5,000
    sheet        50,000 facts in one store against 5,000, each checked for a repeat
    many         500 stores, with at most 256 files open

The chat model is scripted and there is no reranker, since their cost for a question is fixed.
"""

import json
import random
import resource
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from harness import MODEL, Cast, Cost, conversation, measure, scratch_bench

from workbench.datasets.load import load_dataset

HASH = ("--set", "embedder=hash")
STORE_QUESTIONS = 200


def as_native(source: str) -> list[dict]:
    dataset = load_dataset(source, Path("data"))
    return [
        asdict(whole)
        | {
            "questions": [
                {"question": question.text, "answer": question.gold, "answerable": question.gold is not None}
                for question in dataset.questions
                if question.conversation == whole.id
            ]
        }
        for whole in dataset.conversations
    ]


def copies(conversations: list[dict], times: int) -> list[dict]:
    return [each | {"id": f"{each['id']}-{copy}"} for copy in range(times) for each in conversations]


def one_long(conversations: list[dict], size: int, part: str) -> list[dict]:
    """One conversation of `size` turns or facts. Each joins halves of two real ones, so that few repeat."""
    chance, real = random.Random(0), [each for whole in conversations for each in whole[part]]

    def spliced() -> Iterator[tuple[dict, str]]:
        for _ in range(size):
            first, second = chance.sample(real, 2)
            head, tail = first["text"].split(), second["text"].split()
            yield first, " ".join(head[: len(head) // 2 + 1] + tail[len(tail) // 2 :])

    questions = [question for whole in conversations for question in whole["questions"]]
    long = {"id": "long", "questions": chance.sample(questions, STORE_QUESTIONS)}
    if part == "turns":
        return [long | {"turns": [{"speaker": turn["speaker"], "text": text} for turn, text in spliced()]}]
    facts = [{"about": fact["about"], "text": text} for fact, text in spliced()]
    return [long | {"turns": [{"speaker": facts[0]["about"], "text": "Hello."}], "facts": facts}]


def run(label: str, conversations: list[dict], feed: str, *options: str) -> Cost:
    with scratch_bench(Cast()) as bench:
        bench.server.requests = deque(maxlen=0)
        dataset = bench.home / "dataset.json"
        dataset.write_text(json.dumps({"conversations": conversations}, default=str))
        choices = ("-s", "tag-cascade", "--feed", feed, "--model", MODEL, "--set", "reranker=none")
        cost = measure("run", dataset, "--name", "r", "--leaks", "allow", *choices, *options)
        counts = ", ".join(
            f"{bench.sql('r', f'SELECT count(*) FROM {table}')[0][0]:,} {table}"
            for table in ("dialogue_turns", "memories", "answers", "llm_calls")
        )
        disk = sum(path.stat().st_size for path in (bench.home / "runs").rglob("*"))
    print(
        f"{label}: {counts}; {cost.cpu_seconds:.1f} s of CPU, {cost.seconds:.1f} s in all, "
        f"{cost.peak_bytes / 1e9:.2f} GB of memory, {disk / 1e9:.2f} GB on disk",
        flush=True,
    )
    return cost


def tenfold(case: str, small: list[dict], large: list[dict], feed: str) -> None:
    once, ten = run(f"{case} x1", small, feed, *HASH), run(f"{case} x10", large, feed, *HASH)
    time, memory = ten.cpu_seconds / once.cpu_seconds, ten.peak_bytes / once.peak_bytes
    print(f"{case}: ten times the work takes {time:.1f} times the CPU and {memory:.1f} times the memory")


def main(source: str, *cases: str) -> None:
    whole = as_native(source)
    for case in cases or ("real", "transcript", "dialogue", "store", "sheet", "many"):
        match case:
            case "real":
                run(case, whole, "dialogue")
            case "transcript" | "dialogue":
                tenfold(case, whole, copies(whole, 10), case)
            case "store":
                tenfold(case, *(one_long(whole, size, "turns") for size in (5_000, 50_000)), "transcript")
            case "sheet":
                tenfold(case, *(one_long(whole, size, "facts") for size in (5_000, 50_000)), "facts")
            case "many":
                resource.setrlimit(
                    resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
                )
                tiny = [conversation(f"c{n}", ["Ana keeps bees."]) for n in range(500)]
                run(case, tiny, "dialogue", *HASH, "--concurrency=32")
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
