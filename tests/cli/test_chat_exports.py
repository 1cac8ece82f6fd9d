import json

import pytest

from tests.support.bench import MODEL, QUICK
from tests.support.exports import save_zip

CHAT = "3/4/24, 10:00 - Ines joined\n3/4/24, 10:01 - Ines: I sowed leeks.\n3/4/24, 10:02 - Tomas: Good.\n"
MONTH_FIRST = ("--set", "date_order=mdy")


@pytest.fixture
def chat(bench):
    return save_zip(bench.home / "chat.zip", {"WhatsApp Chat with Ines.txt": CHAT})


@pytest.fixture
def exam(bench, chat):
    assert bench("data", "convert", chat, bench.home / "native.json", *MONTH_FIRST).code == 0
    turn = json.loads((bench.home / "native.json").read_text())["conversations"][0]["turns"][0]
    path = bench.home / "exam.jsonl"
    path.write_text(json.dumps({"question": "Who sowed leeks?", "answer": "Ines", "evidence": [turn["id"]]}))
    return path


def test_inspect_asks_for_the_order_and_counts_what_it_left_out(bench, chat):
    refused = bench("data", "inspect", chat)
    assert (refused.code, "date_order=mdy" in refused.err) == (2, True)
    summary = bench("data", "inspect", chat, "--json", *MONTH_FIRST).json
    assert (summary["format"], summary["turns"], summary["left_out"]) == (
        "whatsapp",
        2,
        {"system_notices": 1},
    )
    assert "Left out: 1 system notice." in bench("data", "inspect", chat, *MONTH_FIRST).err


def test_the_order_reaches_recall(bench, chat, exam):
    [result] = bench("recall", chat, "--exam", exam, "-s", "bm25", "--json", *QUICK, *MONTH_FIRST).json
    assert result["recall"] == 1


@pytest.mark.parametrize(
    "command",
    [
        f"run chat.zip --exam exam.jsonl -s no-memory --model {MODEL} --grader rules",
        "recall chat.zip --exam exam.jsonl -s oracle",
        "import exam.jsonl --dataset chat.zip --exam exam.jsonl",
        "grade exam.jsonl --dataset dated.json",
        "exam generate chat.zip --dry-run",
    ],
)
def test_a_command_that_takes_a_dataset_takes_the_order_as_a_flag(bench, exam, monkeypatch, command):
    monkeypatch.chdir(bench.home)
    turn = {"speaker": "Ines", "text": "I sowed leeks.", "time": "3/4/24"}
    bench.dataset(
        {"turns": [turn], "questions": [{"question": "Who sowed leeks?", "answer": "Ines"}]},
        name="dated.json",
    )

    assert "date_order=mdy" in bench(*command.split()).err
    assert (result := bench(*command.split(), "--date-order", "mdy")).code == 0, result.err


def test_the_command_that_is_advised_for_an_exam_works(bench, chat):
    advice = bench.run("r", *MONTH_FIRST, dataset=chat, strategy="bm25").err.split("`")[1]

    assert advice.startswith("workbench exam generate") and bench.shell(f"{advice} --dry-run").code == 0


def test_the_command_that_is_advised_for_a_dataset_s_warnings_works(bench, chat):
    run = bench.run("r", "--learn-only", "--json", *MONTH_FIRST, dataset=chat, strategy="bm25").json
    [advice] = [text.split("`")[1] for text in run["warnings"] if "data inspect" in text]

    assert bench.shell(advice).code == 0


def test_a_dataset_is_not_warned_of_only_for_having_no_questions(bench):
    dataset = bench.dataset({"turns": [{"speaker": "Ines", "text": "I sowed leeks.", "time": "2024-03-04"}]})
    run = bench.run("r", "--learn-only", "--json", dataset=dataset, strategy="bm25").json

    assert not [text for text in run["warnings"] if "data inspect" in text]


def test_a_run_keeps_the_order_for_what_follows(bench, chat, exam):
    assert bench.run("r", "--learn-only", *MONTH_FIRST, dataset=chat, strategy="bm25").code == 0
    bench.server.requests.clear()
    for command in (
        ("resume", "r"),
        ("reexam", "r", "--exam", exam, "--name", "again"),
        ("regrade", "again", "--grader", "rules"),
        ("recall", "--run", "again"),
    ):
        result = bench(*command)
        assert result.code == 0, result.err
    assert "4 March 2024" in json.dumps(bench.server.requests)
    assert bench("reexam", "again", "--set", "date_order=dmy", "--name", "other").code == 2


def test_an_experiment_takes_the_order(bench, chat, exam):
    plan = bench.home / "plan.toml"
    plan.write_text(
        f'dataset = "{chat}"\nmodel = "{MODEL}"\ngraders = ["rules"]\ndate_order = "mdy"\nstrategy = "bm25"\n'
        f'exam.source = "{exam}"\n[matrix]\nretrieval.budget = [1, 2]\n'
    )
    result = bench("run", plan, *QUICK)
    assert result.code == 0, result.err
    assert "4 March 2024" in json.dumps(bench.server.requests)
