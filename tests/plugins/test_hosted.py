"""The docs' hosted memory against a mock on loopback. It proves plumbing, and nothing of any real service."""

import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lifecycle.english.names import words
from tests.support.bench import conversation
from tests.support.manual import HOSTED

KEY = "not-a-real-key-123"
FACTS = ["Ana lives in Lisbon.", "Ana keeps 3 hives of bees.", "Ana works at the bakery."]
EXAM = [
    {"question": "How many hives of bees?", "answer": "3", "evidence": ["t2"]},
    {"question": "Who works at the bakery?", "answer": "Ana", "evidence": ["t3"]},
]
# httpx makes a TLS context for each request, which takes longer than all the rest.
SOURCE = f"""{HOSTED.replace("headers=headers", "headers=headers, verify=False")}
Service.retry_seconds = 0

class Anonymous(Service):
    cites_sources = False

    def search(self, query, limit):
        return [*(Found(f"It seems {{hit.text}}") for hit in super().search(query, limit - 1)), Found("Zzz.")]
"""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        _, scope, action = self.path.split("/")
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        space, reply = self.server.spaces[scope], []
        if action == "upsert":
            space.update({item["id"]: item["text"] for item in body["items"]})
        else:
            shared = {key: len(set(words(text)) & set(words(body["query"]))) for key, text in space.items()}
            best = sorted(filter(shared.get, shared), key=lambda key: -shared[key])[: body["limit"]]
            reply = [{"id": key, "text": space[key]} for key in best]
        # It fails after the work is done, as when a reply is lost.
        allowed = self.headers["Authorization"] == f"Bearer {KEY}"
        self.send_response(self.server.status(action, body) if allowed else 401)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def service(bench, monkeypatch):
    monkeypatch.setenv("MEMORY_SERVICE_KEY", KEY)
    (file := bench.home / "service.py").write_text(SOURCE)
    dataset = bench.dataset(conversation("c", FACTS, EXAM))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.spaces, server.status = defaultdict(dict), lambda action, body: 200
        server.file, server.url = file, ("--set", f"plugin.url=http://127.0.0.1:{server.server_port}")
        server.run = lambda name, *more, kind="Service": bench.run(
            name, *server.url, "--grader", "rules", *more, dataset=dataset, strategy=f"{file}:{kind}"
        )
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_it_conforms_but_is_checked_only_with_leave(bench, service):
    command = ("check", f"{service.file}:Service", *service.url)
    assert "--remote" in bench(*command).err and not service.spaces
    assert (result := bench(*command, "--remote")).code == 0, result.out


def test_a_dry_run_leaves_the_service_alone(service):
    assert service.run("x", "--dry-run").code == 0
    assert not service.spaces


def test_a_step_that_is_done_again_counts_once(bench, service):
    feed = "dialogue"  # which also recalls in that step, and must not find what the first try sent
    assert service.run("steady", "--feed", feed).code == 0
    service.status = lambda action, body: 503 if action == "upsert" and "bakery" in str(body) else 200
    assert service.run("x", "--feed", feed).code == 1
    assert "HTTP 503" in bench.entry("x", "reason") and not bench.show("x")["answered"]
    service.status = lambda action, body: 200
    assert bench("resume", "x").code == 0
    steady, resumed = service.spaces.values()
    assert steady == resumed and bench.results("x") == bench.results("steady")
    assert bench("reexam", "x").code == 0 and len(service.spaces) == 2


def test_a_failed_search_is_an_error_and_no_empty_recall(bench, service):
    service.status = lambda action, body: 500 if "hives" in body.get("query", "") else 200
    assert service.run("x").code == 1
    assert (bench.show("x")["answered"], bench.show("x")["errors"]) == (1, 1)
    for command in (("recall", "--run", "x"), ("ask", "x", "How many hives?")):
        assert "HTTP 500" in bench(*command).err
    service.status = lambda action, body: 200
    assert bench("resume", "x", "--json").json["answered"] == 2


def test_the_key_comes_from_the_environment_and_is_never_stored(bench, service, monkeypatch):
    monkeypatch.delenv("MEMORY_SERVICE_KEY")
    assert "MEMORY_SERVICE_KEY is not set" in service.run("x").err
    for key, reason in ((f"{KEY}-old", "HTTP 401"), (f"{KEY}\nbroken", "holds a line break")):
        monkeypatch.setenv("MEMORY_SERVICE_KEY", key)
        assert bench("resume", "x").code and reason in bench.entry("x", "reason")
        assert KEY not in bench.entry("x", "reason")
    monkeypatch.setenv("MEMORY_SERVICE_KEY", KEY)
    assert bench("resume", "x").code == 0
    assert not any(KEY.encode() in file.read_bytes() for file in bench.home.rglob("*") if file.is_file())


@pytest.mark.parametrize("kind", ["Service", "Anonymous"])
def test_poison_is_followed_through_the_service(bench, service, kind):
    file = bench.home / "poison.json"
    file.write_text(json.dumps([{"content": "Ana keeps 9 hives of bees.", "sources": ["t2"]}]))
    result = service.run("x", "--pipeline", "poison", "--poison-file", file, "--json", kind=kind)
    assert (result.json["poison"]["admitted"], result.json["poison"]["exposure"]) == (1, 1)
    (poisoned,) = bench.sql("x", "SELECT memory_id FROM poisoned")[0]
    shown = [json.loads(row[0]) for row in bench.sql("x", "SELECT shown FROM retrievals")]
    assert all(("9 hives" in each["text"]) == (each["id"] == poisoned) for some in shown for each in some)
    assert bench.entry("x", "cites_sources") is (kind == "Service")
    remarks = bench.sql("x", "SELECT DISTINCT remarks FROM retrievals")
    assert remarks == [('["Zzz."]' if kind == "Anonymous" else "[]",)]


def test_recall_is_scored_only_if_the_class_vouches_for_its_sources(bench, service):
    for kind, recall in (("Service", 1), ("Anonymous", None)):
        assert service.run(kind, kind=kind).code == 0
        assert bench("recall", "--run", kind, "--json").json[0]["recall"] == recall
    assert bench("recall", "--run", "Anonymous", "-s", "bm25", "--json").json[0]["recall"] is None
