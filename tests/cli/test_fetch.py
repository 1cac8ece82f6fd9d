"""Fetching the benchmarks from a mirror on this machine."""

import hashlib
import json
import re
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from tests.support.benchmarks import write_ever, write_social
from tests.support.groupmem import write_domain
from tests.support.longmem import write_instances
from workbench.datasets.catalogue import CATALOGUE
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


@pytest.fixture
def publish(site, monkeypatch):
    """Make the site's files the published ones of a benchmark, with their hashes or without any."""

    def publish(name, hashed=True):
        files = tuple(
            replace(file, sha256=sha256(site / file.name) if hashed else None, size=None)
            for file in CATALOGUE[name].files
        )
        monkeypatch.setitem(CATALOGUE, name, replace(CATALOGUE[name], files=files))

    return publish


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_no_download_follows_a_branch():
    assert all(re.search("/[0-9a-f]{40}/", file.url) for each in CATALOGUE.values() for file in each.files)


@pytest.mark.parametrize(
    ("name", "conversations"), [("longmemeval", 2), ("socialmembench", 2), ("evermembench", 5)]
)
def test_only_the_published_files_are_kept(bench, url, publish, name, conversations):
    refused = bench("data", "fetch", name, "--from", url)
    assert (refused.code, list(bench.home.glob("data/*/*"))) == (2, [])
    assert CATALOGUE[name].files[0].sha256 in refused.err and "secret" not in refused.err

    publish(name)
    result = bench("data", "fetch", name, "--from", url, "--json")
    summary = bench("data", "inspect", name, "--json").json
    assert (summary["format"], summary["conversations"], summary["warnings"]) == (name, conversations, [])
    assert (result.json["verified"], result.json["sha256"]) == (True, summary["sha256"])
    assert not bench("data", "fetch", name, "--from", url, "--json").json["downloaded"]


def test_without_hashes_what_was_fetched_is_recorded_and_never_called_verified(bench, site, url):
    name = "groupmembench"
    result = bench("data", "fetch", name, "--from", url, "--json")
    summary = bench("data", "inspect", name, "--json").json
    assert (summary["format"], summary["conversations"], summary["warnings"]) == (name, 4, [])
    assert (result.json["verified"], result.json["sha256"]) == (False, summary["sha256"])
    assert "No published hash is known" in result.err and "Licence" in result.err
    receipt = (bench.home / "data" / name / "fetched.json").read_text()
    hashes = {file: sha256(site / file) for file in result.json["files"]}
    assert {file: entry["sha256"] for file, entry in json.loads(receipt).items()} == hashes
    assert "secret" not in receipt
    assert not bench("data", "fetch", name, "--from", site, "--json").json["downloaded"]


def test_an_edited_file_is_kept_and_does_not_join_the_dataset(bench, site, publish):
    publish("evermembench")
    first = bench("data", "fetch", "evermembench", "--from", site, "--json").json
    edited = bench.home / "data/evermembench/01/qa_01.json"
    edited.write_text(text := edited.read_text().replace("Item 1", "Item one"))
    assert "not what was published" in bench("data", "inspect", "evermembench", "--json").json["warnings"][0]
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
def test_one_bad_file_keeps_all_from_being_saved(bench, tmp_path, publish, text, complaint):
    publish("evermembench", hashed=False)
    bad = write_ever(tmp_path / "copy", "topics", ("01", "02", "03", "04", "05")) / "03/qa_03.json"
    bad.write_text(text) if text else bad.unlink()
    result = bench("data", "fetch", "evermembench", "--from", tmp_path / "copy")
    assert (result.code, complaint in " ".join(result.err.split())) == (2, True)
    assert list(bench.home.glob("data/*/*")) == []
