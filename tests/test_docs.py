"""The manual is current: its links resolve, its reference matches the code, and its examples work.

The examples of the API, plugins, experiments and the export's queries are run beside those packages' tests.
"""

import re
from functools import cache

import duckdb

from docs.generate import pages
from tests.support.manual import DOCS, ROOT, examples

PAGES = [
    *ROOT.glob("*.md"),
    *DOCS.rglob("*.md"),
    *ROOT.glob("runs/README.md"),
    *ROOT.glob("results/**/README.md"),
    *ROOT.glob("results/measurements/*.md"),
]


@cache
def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not (anchor and target.is_file()):
        return target.exists() and not anchor
    headings = re.findall(r"^#+ (.*)$", prose(target), re.MULTILINE)
    return anchor in (re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)


def test_every_relative_link_and_anchor_resolves():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)(.+?)\)", prose(page))]
    assert len(links) > len(PAGES)
    broken = [f"{page.relative_to(ROOT)}: {link}" for page, link in links if not resolves(page, link)]
    assert not broken, "\n".join(broken)


def test_the_readme_lists_every_page():
    names = [page.relative_to(ROOT).as_posix() for page in DOCS.rglob("*.md")]
    assert [name for name in names if f"]({name})" not in prose(ROOT / "README.md")] == []


def test_the_generated_reference_is_current():
    stale = [name for name, text in pages().items() if (DOCS / name).read_text() != text]
    assert not stale, "Run `make docs`."


def test_the_tutorial_finds_a_miss_and_its_fix(bench):
    bench.server.models.append("gpt-oss:20b")
    shown = {}
    for command in "".join(examples("tutorial.md", "sh")).splitlines():
        result = bench.shell(command)
        assert result.code == 0, result.err
        shown[command.removeprefix("workbench ")] = result.out
    assert "old-friends/q2" in shown["questions first-bm25 --cause ranked-out"]
    assert re.search(r"Cause +ranked out", shown["questions first-bm25 old-friends/q2"])
    assert re.search(r"Cause +shown but misread", shown["questions wider old-friends/q2"])
    assert "differ in context budget" in shown["compare first-bm25 wider"]
    assert {".html", ".duckdb"} <= {path.suffix for path in (bench.home / "results").iterdir()}


def test_the_poison_file_the_survival_query_and_the_python_examples_work(bench, monkeypatch, capsys):
    monkeypatch.chdir(bench.home)
    (bench.home / "poison.json").write_text(*examples("poison.md", "json"))
    small = ("--conversations", "old-friends", "--max-questions", 1, "--grader", "rules", "--feed", "facts")
    poison = ("--pipeline", "poison", "--poison-file", "poison.json")
    assert bench.run("raw", *small, strategy="raw").code == 0
    assert bench.run("tag-cascade", *small, *poison, strategy="tag-cascade").code == 0
    assert bench("export").code == 0
    with duckdb.connect("results/workbench.duckdb", read_only=True) as db:
        assert db.sql(*examples("poison.md", "sql")).fetchall() == [("tag-cascade", 0, 2)]

    exec(*examples("export.md"), {})
    assert "tag-cascade" in capsys.readouterr().out
    exec(*examples("comparing.md"), {})
    assert "by rules" in capsys.readouterr().out


def test_the_smallest_dataset_loads(bench):
    (file := bench.home / "mine.json").write_text(*examples("datasets.md", "json"))
    found = bench("data", "inspect", file, "--json").json
    assert (found["turns"], found["questions"], found["warnings"]) == (1, 1, [])


def test_the_readme_in_runs_is_no_run(bench):
    (bench.home / "runs").mkdir()
    (readme := bench.home / "runs" / "README.md").write_text("# Runs")
    assert bench("list", "--json").json == []
    for command in (["show"], ["resume"], ["stop"], ["export"], ["delete", "--yes"]):
        assert "no run called 'README.md'" in bench(*command, "README.md").err
    assert bench.run("README.md", strategy="no-memory").code == 2
    assert readme.read_text() == "# Runs"
