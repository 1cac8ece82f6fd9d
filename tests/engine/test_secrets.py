"""No secret reaches a file or a screen by a setting."""

import json

import pytest

import workbench
from tests.support.bench import MODEL
from tests.support.manual import TUTORIAL

SECRET = "sk-hunter2Secret"
PLACES = [
    ("url", f"http://u:{SECRET}@127.0.0.1:9/v1"),
    ("url", f"http://{SECRET}@127.0.0.1:9/v1"),
    ("url", f"http://u:a/{SECRET}@127.0.0.1:9/v1"),
    ("url", f"http://127.0.0.1:9/v1?api-key={SECRET}"),
    ("url", f"http://127.0.0.1:9/v1?api-version=2024-10-21&code={SECRET}"),
    ("key_env", SECRET),
    ("key_env", SECRET.replace("-", "_")),
]
HARMLESS = {"url": "http://127.0.0.1:9/v1?api-version=2024-10-21", "key_env": "LAB_API_KEY"}


def written(bench):
    return b"".join(path.read_bytes() for path in bench.home.glob("[re]*/**/*") if path.is_file())


@pytest.mark.parametrize(("field", "value"), PLACES)
def test_it_is_refused_by_every_way_in(bench, field, value):
    key, lab = f"chat.endpoints.lab.{field}", {"lab": HARMLESS | {field: value}}
    (plan := bench.home / "plan.toml").write_text(
        f'dataset = "sample"\nstrategy = "raw"\n{key} = ["{value}"]'
    )
    for refused in (
        bench.run("r", "--set", f"{key}={value}"),
        bench.run("r", "--set", f"chat.endpoints={json.dumps(lab)}"),
        bench("run", plan),
        bench.run("r", "--set", f"chat.endpoints.lab{'.api_key' * (field != 'url')}={value}"),
    ):
        assert (refused.code, "environment variable" in refused.err, "hunter2" in refused.err) == (
            2,
            True,
            False,
        )
    with pytest.raises(workbench.WorkbenchError, match="environment variable"):
        workbench.run("sample", "raw", model=MODEL, settings={"chat": {"endpoints": lab}})
    assert b"hunter2" not in written(bench)


def test_those_that_an_old_run_holds_are_masked_wherever_it_is_shown(bench):
    for name in ("old", "new"):
        harmless = f"chat.endpoints={json.dumps({'lab': HARMLESS})}"
        bench.run(name, "--max-questions", 1, "--set", harmless, strategy="no-memory")
    endpoints = {f"e{n}": HARMLESS | {field: value} for n, (field, value) in enumerate(PLACES)}
    change = "UPDATE run SET value = json_set(value, '$.chat.endpoints', json(?)) WHERE key = 'settings'"
    bench.sql("old", change, json.dumps(endpoints))
    results = [
        bench("show", "old", "--json"),
        bench("compare", "old", "new"),
        bench("report", "old", "new", "--out", bench.home / "exports"),
        bench("export", "--csv", bench.home / "exports/csv"),
        bench("regrade", "old", "--grader", "rules"),
    ]
    assert [each.code for each in results] == [0] * 5
    results.append(bench("resume", "old", "--set", "chat.endpoints.e0.url=http://127.0.0.1:9/v1"))
    results.append(bench.run("r", "--set", f"chat.endpoints.lab.key_env:{SECRET}"))
    assert "doesn't inherit" in bench("reexam", "old", "--model", "e0:x").err
    assert bench("reexam", "old", "--name", "again").code == 0
    assert b"hunter2" not in bench.journal("again").read_bytes()
    assert not any("hunter2" in each.out + each.err for each in results)
    assert not any(b"hunter2" in path.read_bytes() for path in bench.home.glob("exports/**/*.*"))
    assert bench.show("new")["settings"]["chat"]["endpoints"]["lab"].items() >= HARMLESS.items()


@pytest.mark.parametrize(
    ("option", "value", "refused"),
    [
        ("api_key", SECRET, True),
        ("db_password", SECRET, True),
        ("token", SECRET, True),
        ("url", f"https://u:{SECRET}@127.0.0.1:9", True),
        ("url", f"https://127.0.0.1:9/?space=a&access_token={SECRET}", True),
        ("url", "https://127.0.0.1:9/a@b?space=a", False),
        ("sort_key", "time", False),
        ("stop_token", "END", False),
    ],
)
def test_a_plugins_option_may_not_hold_one(bench, option, value, refused):
    (file := bench.home / "mine.py").write_text(
        TUTORIAL.replace("bonus: float", f'{option}: str = ""; bonus: float')
    )
    result = bench.run("r", "--learn-only", "--set", f"plugin.{option}={value}", strategy=f"{file}:Recent")
    assert (result.code, "environment variable" in result.err) == (2 * refused, refused)
    assert "hunter2" not in result.err and b"hunter2" not in written(bench)
