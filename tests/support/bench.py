"""A workspace and a scripted server, driven through the command line."""

import io
import json
import os
import shlex
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from tests.support.servers import ScriptedOllama
from workbench.cli.app import main

MODEL = "ollama:scripted"
# No neural models, no waiting, and every call reaches the server in a fixed order.
_QUICK = ("embedder=hash", "reranker=none", "chat.retry_seconds=0", "concurrency=1", "cache=false")
QUICK = tuple(part for setting in _QUICK for part in ("--set", setting))
_RESULTS = {
    "memories": "*",
    "vectors": "*",
    "memory_events": "step, memory_id, change, from_tier, tier, score, uses, success, detail, time",
    "dialogue_turns": "*",
    "facts": "*",
    "retrievals": "step, query, shown, candidates",
    "answers": "*",
    "grades": "*",
}


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@dataclass
class Bench:
    home: Path
    server: ScriptedOllama

    def __call__(self, *arguments):
        """`workbench ARGUMENTS`, in this process."""
        out, err, code = io.StringIO(), io.StringIO(), 0
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            with (
                mock.patch("sys.argv", ["workbench", *map(str, arguments)]),
                redirect_stdout(out),
                redirect_stderr(err),
            ):
                main()
        except SystemExit as ended:
            code = ended.code or 0
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        return Result(code, out.getvalue(), err.getvalue())

    def shell(self, command):
        """A command as the product prints it."""
        return self(*shlex.split(command)[1:])

    def run(self, name, *arguments, dataset="sample", strategy="ce-only"):
        return self(*self.run_arguments(name, *arguments, dataset=dataset, strategy=strategy))

    def run_arguments(self, name, *arguments, dataset="sample", strategy="ce-only"):
        """Unless they bear on the graders, the default ones are named, which spares the run their check."""
        named = any(word in str(each) for each in arguments for word in ("--grader", "graders=", "--model"))
        models = ("--model", MODEL, *(() if named else ("--grader", MODEL, "--grader", "rules")))
        return ["run", dataset, "-s", strategy, "--name", name, *models, *QUICK, *arguments]

    def spawn(self, *arguments):
        """`workbench ARGUMENTS`, in a process of its own."""
        command = [sys.executable, "-m", "workbench", *map(str, arguments)]
        return subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=os.environ
        )

    def show(self, name):
        return self("show", name, "--json").json

    def journal(self, name):
        return self.home / "runs" / name / "journal.sqlite"

    def sql(self, name, query, *parameters):
        with closing(sqlite3.connect(self.journal(name))) as db, db:
            return db.execute(query, parameters).fetchall()

    def entry(self, name, key):
        rows = self.sql(name, "SELECT value FROM run WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def results(self, name):
        """All that a run produced, without clocks and the order of work."""
        return {
            table: sorted(self.sql(name, f"SELECT {columns} FROM {table}"), key=repr)
            for table, columns in _RESULTS.items()
        }

    def dataset(self, *conversations, name="dataset.json"):
        path = self.home / name
        path.write_text(json.dumps({"conversations": list(conversations)}))
        return path


def conversation(name, facts, questions=(("What is new?", "Nothing"),)):
    """A conversation of Ana's in which fact N is said in turn tN, on day N."""
    turns = [
        {"id": f"t{n}", "session": str(n), "time": f"2024-01-{n:02}T10:00", "speaker": "Ana", "text": text}
        for n, text in enumerate(facts, 1)
    ]
    return {
        "id": name,
        "turns": turns,
        "facts": [{"about": "Ana", "text": turn["text"], "sources": [turn["id"]]} for turn in turns],
        "questions": [
            question if isinstance(question, dict) else {"question": question[0], "answer": question[1]}
            for question in questions
        ],
    }
