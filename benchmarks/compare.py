"""Time `compare` on two full runs, start-up included, beside just loading what it has to look at.

    python -m benchmarks.compare data/locomo10.json

One dialogue run is made against the scripted server with the hash embedder, and its journal is copied.
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.export import make_journal, measure, size

# The baseline: the usual script, which imports scipy.stats and parses the exam's rows, and works nothing out.
LOAD_ONLY = """
import json, pathlib, sqlite3, sys
import scipy.stats
for path in pathlib.Path(sys.argv[1]).glob("*/journal.sqlite"):
    db = sqlite3.connect(path)
    for table in ("questions", "answers", "grades", "memories"):
        db.execute(f"SELECT * FROM {table}").fetchall()
    for row in db.execute("SELECT shown, candidates FROM retrievals WHERE question_id IS NOT NULL"):
        list(map(json.loads, row))
"""
REPEATS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", help="a dataset, or the journal.sqlite of one or two runs")
    sources = parser.parse_args().sources

    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        journals = [Path(s) if s.endswith(".sqlite") else make_journal(s, home / "made") for s in sources]
        for name, journal in (("a", journals[0]), ("b", journals[-1])):
            (home / "runs" / name).mkdir(parents=True)
            shutil.copyfile(journal, home / "runs" / name / journal.name)
        commands = {
            "load only": ["-c", LOAD_ONLY, home / "runs"],
            "start-up": ["-m", "workbench", "--version"],
            "compare": ["-m", "workbench", "compare", "a", "b", "--home", home],
            "report": ["-m", "workbench", "report", "a", "b", "--home", home],
        }
        rounds = [{label: measure(*command) for label, command in commands.items()} for _ in range(REPEATS)]
        print(f"Journals of {size(journals[0]):.0f} and {size(journals[-1]):.0f} MB; medians of {REPEATS}")
        print(f"{'':12}{'seconds':>9}{'CPU':>7}{'x load':>8}{'peak MB':>9}")
        for label in commands:
            seconds, cpu, peak = map(median, zip(*(each[label] for each in rounds), strict=True))
            ratio = median(each[label][0] / each["load only"][0] for each in rounds)
            print(f"{label:12}{seconds:9.2f}{cpu:7.2f}{ratio:8.2f}{peak:9.0f}")


if __name__ == "__main__":
    main()
