"""Time and peak memory of exporting many full runs, beside a plain dump of the same journals.

    python -m benchmarks.export data/locomo10.json

One dialogue run is made against the scripted server with the hash embedder, and its journal is copied.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.bench import Bench
from tests.support.cast import Cast
from tests.support.servers import ScriptedOllama

# The baseline: every row that an export reads, written as JSON lines without types, unnesting or diagnosis.
PLAIN_DUMP = """
import json, pathlib, sqlite3, sys
with open(sys.argv[2], "w") as out:
    for path in pathlib.Path(sys.argv[1]).glob("*/journal.sqlite"):
        db = sqlite3.connect(path)
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN ('vectors', 'steps')"
        for (table,) in db.execute(tables).fetchall():
            out.writelines(json.dumps(row) + "\\n" for row in db.execute(f"SELECT * FROM {table}"))
        db.close()
"""


def measure(*arguments: object) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes of `python ARGUMENTS`."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {arguments}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes


def make_journal(dataset: str, home: Path) -> Path:
    with ScriptedOllama(Cast()) as server:
        os.environ["OLLAMA_HOST"] = server.url
        bench = Bench(home, server)
        measure("-m", "workbench", *bench.run_arguments("full", "--home", home, dataset=dataset))
    return bench.journal("full")


def size(path: Path) -> float:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a dataset, or the journal.sqlite of a finished run")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--formats", nargs="+", default=["duckdb"], help="duckdb, parquet, csv, jsonl")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        home, names = Path(scratch), [f"copy-{number}" for number in range(options.runs)]
        made = options.source.endswith(".sqlite")
        journal = Path(options.source) if made else make_journal(options.source, home / "original")
        for name in names:
            (home / "runs" / name).mkdir(parents=True)
            shutil.copyfile(journal, home / "runs" / name / journal.name)
        print(f"{len(names)} journals of {size(journal):.0f} MB")
        print(f"{'':28}{'seconds':>9}{'CPU':>7}{'x plain':>9}{'peak MB':>9}{'disk MB':>9}")

        def report(label: str, target: Path, seconds: float, cpu: float, peak: float) -> None:
            ratio, disk = seconds / plain[0], size(target)
            print(f"{label:28}{seconds:9.1f}{cpu:7.1f}{ratio:9.2f}{peak:9.0f}{disk:9.0f}", flush=True)

        plain = measure("-c", PLAIN_DUMP, home / "runs", home / "plain")
        report("plain dump", home / "plain", *plain)
        for format in options.formats:
            for label, runs, place in [
                ("a quarter", names[: -(-len(names) // 4)], "quarter"),
                ("all", names, "all"),
                ("one again", names[:1], "all"),
            ]:
                target = home / f"{place}.{format}"
                cost = measure("-m", "workbench", "export", *runs, f"--{format}", target, "--home", home)
                report(f"{format}, {label}", target, *cost)


if __name__ == "__main__":
    main()
