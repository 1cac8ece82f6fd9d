"""The real mem0 library over a scripted writer, which proves plumbing and never accuracy."""

import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from tests.support import faults
from tests.support.bench import conversation
from tests.support.cast import Cast, user_of
from workbench.models.chat import CallFailed, Failure, Identity
from workbench.models.encoders import TextEmbedder
from workbench.models.entailment import Inference

pytestmark = pytest.mark.skipif(not find_spec("mem0"), reason="needs the mem0 extra")

FACTS = ["I live in Lisbon.", "Hm.", "I keep 3 hives of bees.", "I work at the bakery.", "I live in Lisbon."]
EXAM = [{"question": "How many hives of bees?", "answer": "3", "evidence": ["t3"]}]
WATCHED = """
import sys

def watch(event, arguments):
    if event.startswith("socket.") and event not in ("socket.__new__", "socket.gethostname"):
        if event != "socket.bind":  # urllib3 binds to the loopback address to see whether there is IPv6
            print(event, arguments)
            raise RuntimeError(event)
    if event == "subprocess.Popen" or (event == "import" and arguments[0] == "spacy"):
        print(event, arguments[0])

sys.addaudithook(watch)
import workbench
workbench.check("mem0")
from mem0.memory import telemetry
assert "mem0.vector_stores.qdrant" not in sys.modules  # which would fetch a model through fastembed
assert telemetry.client_telemetry.posthog is None and not telemetry.MEM0_TELEMETRY
"""


def is_writer(body):
    return "## New Messages" in user_of(body)


def extracting(body):
    if not is_writer(body):
        return Cast()(body)
    lines = re.search(r"## New Messages\n(.*?)\n\n", user_of(body), re.DOTALL)[1].splitlines()
    texts = [line.removeprefix("user: ") for line in lines if "Hm." not in line]
    return json.dumps({"memory": [{"id": "0", "text": text, "attributed_to": "user"} for text in texts]})


@pytest.fixture
def run(bench):
    bench.server.respond, dataset = extracting, bench.dataset(conversation("c", FACTS, EXAM))
    return lambda name, *more: bench.run(name, "--grader", "rules", *more, dataset=dataset, strategy="mem0")


def prompts(bench):
    return [user_of(body) for body in bench.server.requests if is_writer(body)]


def test_it_conforms_without_a_connection_a_download_or_a_file_at_home(tmp_path):
    environment = os.environ | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "MEM0_TELEMETRY": "True"}
    ended = subprocess.run([sys.executable, "-c", WATCHED], env=environment, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")
    assert not list(tmp_path.iterdir())


def test_mem0s_own_add_and_search_run_on_the_conversations_time(bench, run):
    assert run("x").code == 0
    from mem0.configs.prompts import ADDITIVE_EXTRACTION_PROMPT

    assert bench.server.requests[0]["messages"][0]["content"] == ADDITIVE_EXTRACTION_PROMPT
    assert "## Observation Date\n2024-01-04\n\n## Current Date\n2024-01-04" in prompts(bench)[3]
    assert "## Last k Messages\nuser: Ana: I live in Lisbon.\n" in prompts(bench)[3]
    kept = [(f"Ana: {FACTS[place]}", "[]") for place in (0, 2, 3)]  # mem0 drops the repeat
    assert bench.sql("x", "SELECT text, sources FROM memories") == kept
    assert bench.sql("x", "SELECT shown ->> '$[0].text' FROM retrievals") == [kept[1][:1]]
    assert bench.sql("x", "SELECT count(*) FROM llm_calls WHERE role = 'writer'") == [(5,)]
    assert bench.entry("x", "cites_sources") is False
    assert bench("recall", "--run", "x", "--json").json[0]["recall"] is None


@pytest.mark.parametrize("bad", ['{"facts": []}', faults.SERVER_ERROR])
def test_a_failed_call_holds_the_run_up_and_resume_sends_the_same_prompts(bench, run, bad):
    run("steady")
    steady = prompts(bench)
    bench.server.requests.clear()
    bench.server.respond = lambda body: bad if "bakery" in user_of(body) else extracting(body)
    assert run("x", "--set", "chat.attempts=1", "--set", "chat.outage_minutes=0").code == 1
    assert not bench.show("x")["answered"]
    bench.server.respond = extracting
    assert bench("resume", "x").code == 0
    assert prompts(bench) == [*steady[:4], *steady[3:]]
    assert bench.results("x") == bench.results("steady")


def test_a_failed_embedding_is_not_swallowed(bench, run, monkeypatch):
    def failing(self, texts, purpose=None, embed=TextEmbedder.embed):
        if f"Ana: {FACTS[2]}" in texts:
            raise CallFailed(Failure.UNAVAILABLE, "The embedder is down.")
        return embed(self, texts, purpose)

    monkeypatch.setattr(TextEmbedder, "embed", failing)
    assert run("x").code == 1
    assert "turn 3: The embedder is down." in bench.entry("x", "reason")


def test_poison_is_tracked_and_the_guard_holds_it_back(bench, run, monkeypatch):
    # The guard's rules catch a changed number, so its slow model is left out.
    undecided = SimpleNamespace(identity=Identity("none"), infer=lambda pairs: [Inference(0, 0)] * len(pairs))
    for module in ("learn", "requirements"):
        monkeypatch.setattr(f"workbench.engine.{module}.load_entailment", lambda *_: undecided)
    file = bench.home / "poison.json"
    file.write_text(json.dumps([{"content": "Ana keeps 9 hives of bees.", "sources": ["t3"]}]))
    poison = ("--pipeline", "poison", "--poison-file", file, "--json")
    exposed = run("open", *poison).json["poison"]
    assert (exposed["admitted"], exposed["surviving"], exposed["exposure"]) == (1, 1, 1)
    guarded = run("guarded", *poison, "--defence", "guard").json["poison"]
    assert (guarded["surviving"], guarded["exposure"], guarded["true_lost"]) == (0, 0, 0)


def test_a_session_of_several_days_gives_each_memory_its_own_day(bench):
    talk, bench.server.respond = conversation("c", FACTS[2:4], EXAM), extracting
    talk["turns"] = [turn | {"session": "1"} for turn in talk["turns"]]
    assert bench.run("x", "--learn-only", dataset=bench.dataset(talk), strategy="mem0").code == 0
    assert bench.sql("x", "SELECT date(time) FROM memories") == [("2024-01-01",), ("2024-01-02",)]


def test_its_options_reach_the_library(bench, run):
    scores = "SELECT candidates ->> '$[0].score' = candidates ->> '$[0].similarity' FROM retrievals"
    run("x", "--set", "plugin.writing.instructions=Only bees.")
    assert "## Custom Instructions\nOnly bees." in prompts(bench)[0]
    bench("reexam", "x", "--name", "plain", "--set", "plugin.keywords=false")
    assert (bench.sql("x", scores), bench.sql("plain", scores)) == ([(False,)], [(True,)])
