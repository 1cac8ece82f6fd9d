"""Fetching datasets whose hashes aren't known, from a mirror on this machine."""

import hashlib
import json
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from tests.support.benchmarks import write_ever, write_social
from tests.support.groupmem import write_domain
from tests.support.longmem import write_instances
from workbench.datasets.formats.groupmembench.domains import DOMAINS


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for domain in DOMAINS:
        write_domain(folder, domain, messages=8)
    write_social(folder, "parquet")
    write_ever(folder, "topics", ("01", "02", "03", "04", "05"))
    write_instances(folder / "longmemeval_s_cleaned.json", 2, 1)
    return folder


@pytest.fixture
def url(site, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://me:secret@127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "conversations"),
    [("groupmembench", 4), ("longmemeval", 2), ("socialmembench", 2), ("evermembench", 5)],
)
def test_what_was_fetched_is_recorded_and_never_called_verified(bench, site, url, name, conversations):
    result = bench("data", "fetch", name, "--from", url if name != "groupmembench" else site, "--json")
    summary = bench("data", "inspect", name, "--json").json
    assert (summary["format"], summary["conversations"], summary["warnings"]) == (name, conversations, [])
    assert (result.json["verified"], result.json["sha256"]) == (False, summary["sha256"])
    assert "No published hash is known" in result.err and "Licence" in result.err
    receipt = (bench.home / "data" / name / "fetched.json").read_text()
    hashes = {file: hashlib.sha256((site / file).read_bytes()).hexdigest() for file in result.json["files"]}
    assert {file: entry["sha256"] for file, entry in json.loads(receipt).items()} == hashes
    assert "secret" not in receipt
    assert not bench("data", "fetch", name, "--from", url, "--json").json["downloaded"]


def test_an_edited_file_is_kept_and_does_not_join_the_dataset(bench, site):
    first = bench("data", "fetch", "evermembench", "--from", site, "--json").json
    edited = bench.home / "data/evermembench/01/qa_01.json"
    edited.write_text(text := edited.read_text().replace("Item 1", "Item one"))
    second = bench("data", "fetch", "evermembench", "--from", site, "--json").json
    assert (second["downloaded"], second["sha256"]) == (True, first["sha256"])
    assert [path.read_text() for path in edited.parent.glob("qa_01-*")] == [text]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("<html>Sign in</html>", "is not a file of"),
        ('[{"id": 1, "Q": 1, "A": ', "not valid JSON"),
        (None, "holds 03"),
    ],
)
def test_one_bad_file_keeps_all_from_being_saved(bench, tmp_path, text, complaint):
    bad = write_ever(tmp_path / "copy", "topics", ("01", "02", "03", "04", "05")) / "03/qa_03.json"
    bad.write_text(text) if text else bad.unlink()
    result = bench("data", "fetch", "evermembench", "--from", tmp_path / "copy")
    assert (result.code, complaint in " ".join(result.err.split())) == (2, True)
    assert list(bench.home.glob("data/*/*")) == []
