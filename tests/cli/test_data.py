import hashlib
import json
import re
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from typer.testing import CliRunner

from workbench.cli.data import app
from workbench.datasets.catalogue import CATALOGUE, PublicFile
from workbench.errors import WorkbenchError

HOSTILE = "[bold]Wren\x1b[2J"
BODY = json.dumps({"conversations": [{"turns": [{"speaker": HOSTILE, "text": "Hello."}]}]}).encode()
REPLIES = {  # path: status, headers, body
    "/tiny.json": (200, {}, BODY),
    "/moved": (302, {"Location": "/tiny.json"}, b""),
    "/changed": (200, {}, BODY.replace(b"Hello", b"Hullo")),
    "/longer": (200, {}, BODY + b" " * 1000),
    "/cut": (200, {"Content-Length": str(len(BODY))}, BODY[:10]),
    "/gone": (404, {}, b""),
}


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = REPLIES[self.path]
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    """A loopback server that publishes a dataset called `tiny`."""
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        file = PublicFile(server.url, "tiny.json", hashlib.sha256(BODY).hexdigest(), len(BODY))
        tiny = replace(CATALOGUE["locomo"], name="tiny", files=(file,))
        monkeypatch.setitem(CATALOGUE, "tiny", tiny)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def data(tmp_path):
    return lambda *words: CliRunner().invoke(app, [*words, "--home", str(tmp_path)], catch_exceptions=False)


@pytest.fixture
def target(tmp_path):
    path = tmp_path / "data" / "tiny" / "tiny.json"
    path.parent.mkdir(parents=True)
    return path


def test_inspect_as_json(data):
    summary = json.loads(data("inspect", "sample", "--json").stdout)
    counts = [summary[key] for key in ("conversations", "turns", "facts", "questions")]
    assert (summary["format"], counts, summary["warnings"]) == ("native", [2, 80, 20, 20], [])
    assert summary["categories"]["adversarial"] == 4


def test_inspect_prints_locomos_id_name_and_count_together(data, public_data):
    result = data("inspect", str(public_data / "locomo" / "locomo10.json"))
    rows = re.findall(r"^(\d) +(\S+) +(\d+) *$", result.stdout, re.MULTILINE)
    assert [" ".join(row) for row in rows] == [
        *("1 multi-hop 282", "2 temporal 321", "3 open-domain 96", "4 single-hop 841", "5 adversarial 446")
    ]
    assert "conv-42/q88" in result.stderr


def test_inspect_shows_a_files_text_as_text(data, target):
    target.write_bytes(BODY)
    assert r"[bold]Wren\x1b[2J" in data("inspect", str(target)).stdout


@pytest.fixture
def unclear(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "turns.csv").write_text("time,speaker,text\n03/04/2024,Wren,Hello.\n")
    return str(tmp_path / "mine")


@pytest.mark.parametrize(
    ("words", "day"), [(("--date-order", "dmy"), "2024-04-03"), (("--set", "date_order=mdy"), "2024-03-04")]
)
def test_date_order_settles_a_date_and_converting_keeps_it_settled(data, unclear, tmp_path, words, day):
    out = str(tmp_path / "new" / "mine.json")
    assert json.loads(data("convert", unclear, out, *words, "--json").stdout)["path"] == out
    for arguments in ((unclear, *words), (out,)):
        [row] = json.loads(data("inspect", *arguments, "--json").stdout)["by_conversation"]
        assert row["start"].startswith(day)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), r"turns.csv, row 2: .*03/04/2024.*--set date_order=dmy"),
        (("--date-order", "ymd"), "can't be 'ymd'"),
        (("--date-order", "dmy", "--set", "date_order=mdy"), "can't be 'dmy' and 'mdy'"),
        (("--set", "seed=1"), "Only date_order"),
    ],
)
def test_without_a_usable_date_order_nothing_is_converted(data, unclear, tmp_path, words, message):
    with pytest.raises(WorkbenchError, match=message):
        data("convert", unclear, str(tmp_path / "out"), *words)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", [("audit", "leak"), ("audit", "grader", "rules", "--dataset")])
def test_an_audit_takes_the_date_order_that_its_error_advises(bench, unclear, tmp_path, command):
    (tmp_path / "mine" / "questions.csv").write_text("question,answer\nWho?,Wren\nWhere?,Leeds\n")
    assert "--set date_order=dmy" in bench(*command, unclear).err
    for words in (("--set", "date_order=dmy"), ("--date-order", "dmy")):
        assert (result := bench(*command, unclear, *words)).code == 0, result.err


def test_a_run_takes_date_order_and_notices_a_change_to_its_folder(bench, unclear, tmp_path):
    exam = tmp_path / "mine" / "questions.csv"
    exam.write_text("question,answer\nWho?,Wren\n")
    refused = bench.run("r", dataset=unclear, strategy="raw")
    assert (refused.code, "date_order" in refused.err) == (2, True)
    assert bench.run("r", "--set", "date_order=dmy", dataset=unclear, strategy="raw").code == 0
    assert bench.sql("r", "SELECT substr(time, 1, 10) FROM questions") == [("2024-04-03",)]
    bench.sql("r", "DELETE FROM grades")
    bench.sql("r", """UPDATE run SET value = '"stopped"' WHERE key = 'status'""")
    exam.write_text("question,answer\nWho?,Tom\n")
    resumed = bench("resume", "r")
    assert (resumed.code, "has changed: the dataset" in " ".join(resumed.err.split())) == (2, True)


def test_convert_says_what_it_saved(data, tmp_path):
    assert "2 conversations, 80 turns, 20 facts" in data("convert", "sample", str(tmp_path / "out")).stdout


def test_fetch_downloads_once_and_gives_the_licence(data, mirror):
    first, second = data("fetch", "tiny", "--json"), data("fetch", "tiny", "--json")
    assert [json.loads(result.stdout)["downloaded"] for result in (first, second)] == [True, False]
    assert mirror.asked == ["/tiny.json"]
    assert "CC BY-NC 4.0" in first.stderr
    assert json.loads(data("inspect", "tiny", "--json").stdout)["turns"] == 1


def test_fetch_follows_a_mirrors_redirect(data, mirror, target):
    data("fetch", "tiny", "--from", f"{mirror.url}/moved")
    assert (mirror.asked, target.read_bytes()) == (["/moved", "/tiny.json"], BODY)


def test_fetch_from_a_file_keeps_the_edited_file_that_it_displaces(data, mirror, target, tmp_path):
    target.write_bytes(b"my corrections")
    (tmp_path / "copy").write_bytes(BODY)
    result = data("fetch", "tiny", "--from", str(tmp_path / "copy"))
    [kept] = set(target.parent.iterdir()) - {target}
    assert (target.read_bytes(), kept.read_bytes(), mirror.asked) == (BODY, b"my corrections", [])
    assert str(kept) in result.stderr


@pytest.mark.parametrize(
    ("origin", "message"),
    [
        ("{url}/changed", "not the published file"),
        ("{url}/longer", "not the published file"),
        ("{url}/cut", "can't be downloaded"),
        ("{url}/gone", "status 404"),
        ("{folder}/absent.json", "can't be read"),
    ],
)
def test_a_failed_fetch_changes_nothing(data, mirror, target, origin, message):
    target.write_bytes(b"my corrections")
    with pytest.raises(WorkbenchError, match=message):
        data("fetch", "tiny", "--from", origin.format(url=mirror.url, folder=target.parent))
    assert [(path, path.read_bytes()) for path in target.parent.iterdir()] == [(target, b"my corrections")]


def test_fetch_into_a_folder_that_cannot_be_made(data, mirror, tmp_path):
    (tmp_path / "data").touch()
    with pytest.raises(WorkbenchError, match="can't be written"):
        data("fetch", "tiny")


def test_fetch_lists_the_names_it_knows(data):
    with pytest.raises(WorkbenchError, match="one of: locomo"):
        data("fetch", "lokomo")
