"""Time the dashboard's start and its long tables, beside a bare Textual app and Textual's DataTable.

    python -m benchmarks.dashboard data/locomo10.json

One dialogue run is made against the scripted server with the hash embedder, and its journal is copied.
"""

import argparse
import asyncio
import gc
import os
import pty
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from textual.app import App, ComposeResult
from textual.widgets import DataTable

from benchmarks.export import make_journal
from tests.support.dashboard import LARGE, dashboard

BARE_APP = """
from textual.app import App
from textual.widgets import Footer, Static
class Bare(App):
    def compose(self):
        yield from (Static("copy-0"), Footer())
Bare().run()
"""
PAD_MEMORIES = """
    WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 1000)
    INSERT INTO memories (id, {0}) SELECT id || '-' || n, {0}
    FROM copies CROSS JOIN memories LIMIT max(0, 50000 - (SELECT count(*) FROM memories))
""".format("store, conversation, lane, tier, score, uses, success, outcomes, text, sources, tags")
REPEATS = 5
PREVIEW = "Accuracy"  # which is drawn only once every row has been read
# Times the bare app's CPU time. Where that is 0.5 s, they are 1.1 s to list one run, and 3 s more for 200.
LISTED_GOAL, BUSY_GOAL = 2.2, 8.2


def until_drawn(text: str, *arguments: object) -> tuple[float, float]:
    """Seconds and CPU seconds until `python ARGUMENTS` has drawn `text` in a terminal."""
    ours, theirs = pty.openpty()
    started, drawn = time.perf_counter(), b""
    environment = os.environ | {"COLUMNS": str(LARGE[0]), "LINES": str(LARGE[1])}
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    while text.encode() not in drawn:
        drawn = drawn[-100:] + os.read(ours, 2**16)
    seconds = time.perf_counter() - started
    process.kill()
    usage = os.wait4(process.pid, 0)[2]
    os.close(ours)
    return seconds, usage.ru_utime + usage.ru_stime


def copy_runs(journal: Path, home: Path, count: int) -> Path:
    """As hard links, if they can be: 200 copies of a LoCoMo run would take 18 GB."""
    for number in range(count):
        (folder := home / "runs" / f"copy-{number}").mkdir(parents=True)
        try:
            os.link(journal, folder / journal.name)
        except OSError:
            shutil.copyfile(journal, folder / journal.name)
    return home


def print_starts(one: Path, many: Path, runs: int, repeats: int) -> None:
    opening = ["-m", "workbench", "tui", "--home"]
    # What is drawn last, the command, and the goal as a multiple of the bare app's CPU time.
    starts = {
        "bare Textual app": ("copy-", ["-c", BARE_APP], None),
        "one run, by name": ("copy-", [*opening, one], None),
        "one run, with its score": (" answers", [*opening, one], LISTED_GOAL),
        "one run, with its preview": (PREVIEW, [*opening, one], None),
        f"{runs} runs, and a preview": (PREVIEW, [*opening, many], BUSY_GOAL),
    }
    rounds = [
        {label: until_drawn(text, *command) for label, (text, command, _) in starts.items()}
        for _ in range(repeats + 1)
    ][1:]
    print(f"From the command until it is drawn; medians of {repeats}")
    print(f"{'':28}{'seconds':>9}{'CPU':>7}{'x bare':>8}{'goal':>7}")
    for label, (*_, goal) in starts.items():
        seconds, spent = map(median, zip(*(each[label] for each in rounds), strict=True))
        ratio = median(each[label][1] / each["bare Textual app"][1] for each in rounds)
        verdict = f"{goal:7.1f}  {'met' if ratio <= goal else 'MISSED'}" if goal else ""
        print(f"{label:28}{seconds:9.2f}{spent:7.2f}{ratio:8.2f}{verdict}")


async def cpu(step, times: int = 1) -> float:
    """The median CPU seconds of `await step()`, drawing included."""
    spent = []
    for _ in range(times):
        started = time.process_time()
        await step()
        spent.append(time.process_time() - started)
    return median(spent)


async def held_key(app: App, repeats: int = 100) -> float:
    """CPU seconds a row while the down arrow is held, at 30 repeats a second. It scrolls for half of them."""
    started = time.process_time()
    for _ in range(repeats):
        app.simulate_key("down")
        await asyncio.sleep(1 / 30)
    await asyncio.sleep(0.5)
    return (time.process_time() - started) / repeats


async def dashboard_tables(home: Path) -> dict[str, list[float]]:
    times = {}
    async with dashboard(home, LARGE) as user:
        await user.press("enter")
        for name, tab in (("questions", "2"), ("memories", "3")):
            opening = await cpu(lambda tab=tab: user.press(tab))
            label = f"{len(user.app.focused.items):,} {name}"
            moving = await held_key(user.app)
            await user.press("slash")
            times[label] = [opening, moving, await cpu(lambda: user.press("e"), 3)]
            await user.press("escape")
    return times


async def data_table(journal: Path) -> list[float]:
    class Plain(App):
        def compose(self) -> ComposeResult:
            yield DataTable(cursor_type="row")

    with closing(sqlite3.connect(journal)) as db:
        rows = db.execute(
            "SELECT id, tier, lane, score, uses, replace(text, '[', '(') FROM memories"
        ).fetchall()
    async with Plain().run_test(size=LARGE) as pilot:
        table = pilot.app.query_one(DataTable)
        table.add_columns("Id", "Tier", "Lane", "Score", "Uses", "Text")

        async def fill() -> None:
            table.add_rows(rows)
            await pilot.pause()

        return [await cpu(fill), await held_key(pilot.app)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a dataset, or the journal.sqlite of a finished run")
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        long = Path(scratch, "long")
        made = options.source.endswith(".sqlite")
        journal = Path(options.source) if made else make_journal(options.source, Path(scratch, "made"))
        padded = long / "runs" / "long" / journal.name
        padded.parent.mkdir(parents=True)
        shutil.copyfile(journal, padded)
        with closing(sqlite3.connect(padded)) as db, db:
            db.execute(PAD_MEMORIES)

        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(Path(scratch, "bytecode")))
        one, many = (copy_runs(journal, Path(scratch, str(count)), count) for count in (1, options.runs))
        print_starts(one, many, options.runs, REPEATS)

        gc.freeze()
        times = asyncio.run(dashboard_tables(long))
        times["the memories in a DataTable"] = asyncio.run(data_table(padded))
        print(f"\n{'CPU milliseconds to':28}{'open':>9}{'move':>9}{'filter':>9}")
        for label, figures in times.items():
            print(f"{label:28}" + "".join(f"{1000 * figure:9.0f}" for figure in figures))


if __name__ == "__main__":
    main()
