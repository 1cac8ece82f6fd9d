"""How long `bm25` takes to index and examine a GroupMemBench domain of real size. The goal is a minute.

python benchmarks/groupmem.py [MESSAGES]

The domain is generated: 30,000 messages, 48 MB and 214 questions. The chat model is scripted and runs in this
process, so its work is not in the CPU seconds. The baseline only parses the file and has rank_bm25 answer.
"""

import json
import re
import sys
import time

from harness import MODEL, measure, role_of, scratch_bench
from rank_bm25 import BM25Okapi

from tests.support.groupmem import write_domain

GOAL_SECONDS = 60


def respond(body: dict) -> str:
    if role_of(body) == "reader":
        return "Final: 2025-08-02"
    return (
        json.dumps({"reasoning": "Scripted.", "verdict": "wrong"})
        if body.get("format")
        else "Final: Incorrect"
    )


def baseline(folder) -> float:
    began = time.process_time()
    channels = json.loads(next(folder.rglob("*.json")).read_text(encoding="utf-8"))
    index = BM25Okapi(
        [re.findall(r"\w+", each["content"].lower()) for own in channels.values() for each in own]
    )
    for file in folder.rglob("*.jsonl"):
        for line in file.read_text().splitlines():
            index.get_scores(re.findall(r"\w+", json.loads(line)["question"].lower()))
    return time.process_time() - began


def main(messages: int = 30_000) -> None:
    with scratch_bench(respond) as bench:
        folder = write_domain(bench.home / "groupmembench", messages=messages)
        costs = {}
        for protocol in ("common", "groupmembench"):
            flags = [
                part for key in ("retrieval", "exam") for part in ("--set", f"{key}.protocol={protocol}")
            ]
            costs[protocol] = measure(
                "run", folder, "-s", "bm25", "--name", protocol, "--model", MODEL, *flags
            )
        plain = baseline(folder)  # last, since a child's peak memory starts from its parent's
        print(f"{'protocol':<16}{'seconds':>9}{'CPU s':>9}{'/ baseline':>12}{'peak MB':>9}{'answered':>10}")
        print(f"{'(baseline)':<16}{'':>9}{plain:>9.1f}{1:>12.1f}")
        for protocol, cost in costs.items():
            print(
                f"{protocol:<16}{cost.seconds:>9.1f}{cost.cpu_seconds:>9.1f}{cost.cpu_seconds / plain:>12.1f}"
                f"{cost.peak_bytes / 1e6:>9.0f}{bench.show(protocol)['answered']:>10}"
            )
    if max(cost.cpu_seconds for cost in costs.values()) > GOAL_SECONDS:
        sys.exit(f"That is over the goal of {GOAL_SECONDS} seconds.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
