"""What a run takes from the machine: connections and open files."""

import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.bench import MODEL, conversation
from tests.support.cast import Cast
from workbench.models.encoders import DEFAULT_EMBEDDER, DEFAULT_RERANKER
from workbench.models.hub import fetch

# Python's own attempts are ended before they are made. Those of compiled libraries would reach the proxy.
WATCHED = """
import os, sys
from workbench.cli.app import main

def watch(event, arguments):
    address = {"socket.connect": arguments[1:2], "socket.getaddrinfo": (arguments[:2],)}.get(event)
    if address and address != (("127.0.0.1", %d),):
        print(event, address, file=sys.stderr, flush=True)
        os._exit(99)

sys.addaudithook(watch)
main()
"""


def test_with_its_models_downloaded_a_run_connects_to_its_server_alone(bench):
    for name in (DEFAULT_EMBEDDER, DEFAULT_RERANKER):
        fetch(name)
    arguments = ["run", "sample", "-s", "ce-only", "--model", MODEL, "--max-turns=2", "--max-questions=1"]
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), url) | {"no_proxy": ""}
        environment = {name: value for name, value in os.environ.items() if not name.endswith("_OFFLINE")}
        environment |= proxies | {name.upper(): value for name, value in proxies.items()}
        command = [sys.executable, "-c", WATCHED % bench.server.port, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_stores_at_work_hold_no_files_open(bench):
    """benchmarks/scale.py runs 500 stores under a limit of 256 files."""
    counts, stores = [], 6

    def count_files():
        counts.append(len(list(Path("/dev/fd").iterdir())))

    together = threading.Barrier(stores, count_files, timeout=120)
    bench.server.respond = Cast(speaker=lambda body: {"1": f"Ana has {together.wait()} hives."})
    dataset = bench.dataset(*(conversation(f"c{n}", ["Ana keeps bees."]) for n in range(stores)))
    count_files()
    assert bench.run("r", "--learn-only", "--set", f"concurrency={stores}", dataset=dataset).code == 0
    assert counts[1] - counts[0] < 8 * stores  # a call takes two here, and an open Chroma client a dozen
