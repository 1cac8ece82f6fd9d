"""Peak memory on a made-up LongMemEval file as large as the largest published one, and on endless replies.

python benchmarks/streaming.py [--instances 500] [CASE ...]

    inspect   `data inspect`
    whole     a bm25 run of 24 of its conversations with all their turns, several times what it holds at once
    all       a run of every question without memory, which copies every turn into its journal
    learn     a bm25 run of every conversation, each read back whole and learnt up to its tenth turn
    endless   a run of the sample at concurrency 4 whose replies never end, beside a sound one

It needs four times the file's size on the disk, and deletes what it wrote. The chat model is scripted.
"""

import argparse

from harness import MODEL, Cast, measure, scratch_bench

from tests.support.faults import ENDLESS
from tests.support.longmem import write_instances

SESSIONS = 500
QUICK = ("--model", MODEL, "--grader", "rules", "--set", "embedder=hash", "--set", "reranker=none")
CASES = {
    "inspect": lambda file: ("data", "inspect", file),
    "whole": lambda file: ("run", file, *QUICK, "-s", "bm25", "--max-conversations", 24),
    "all": lambda file: ("run", file, *QUICK, "-s", "no-memory"),
    "learn": lambda file: ("run", file, *QUICK, "-s", "bm25", "--max-turns", 10),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", default=[*CASES, "endless"])
    parser.add_argument("--instances", type=int, default=500)
    arguments = parser.parse_args()
    if cases := [case for case in arguments.cases if case != "endless"]:
        large_file(cases, arguments.instances)
    if "endless" in arguments.cases:
        endless_replies()


def endless_replies() -> None:
    run = ("run", "sample", *QUICK, "-s", "no-memory", "--concurrency", 4, "--no-cache")
    with scratch_bench(Cast()) as bench:
        sound = measure(*run, "--name", "sound").peak_bytes
        bench.server.requests.clear()
        bench.server.respond = lambda body: ENDLESS
        peak = measure(*run, "--name", "endless", "--set", "chat.retry_seconds=0", exit_status=1).peak_bytes
        replies = len(bench.server.requests)
    print(
        f"endless  {peak / 1e9:.2f} GB at its peak over {replies} replies, {peak / sound:.1f} of a sound run"
    )


def large_file(cases: list[str], instances: int) -> None:
    with scratch_bench(Cast()) as bench:
        file = write_instances(bench.home / "longmemeval.json", instances, SESSIONS)
        size = file.stat().st_size
        print(f"{instances} instances of {SESSIONS} sessions: {size / 1e9:.2f} GB")
        for case in cases:
            cost = measure(*CASES[case](file))
            peak = f"{cost.peak_bytes / 1e9:.2f} GB at its peak, {cost.peak_bytes / size:.2f} of the file"
            print(f"{case:8} {peak}; {cost.cpu_seconds:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
