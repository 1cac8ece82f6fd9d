import json
import shutil

import pytest

from tests.support.benchmarks import write_json
from tests.support.groupmem import REFUSAL, write_domain
from workbench.datasets.load import dataset_digest
from workbench.errors import WorkbenchError

FILE = "synthetic_domain_channels_rolevariants_{domain}.json"
PUBLISHED = f"data/final/{{domain}}/{FILE}"
QUESTIONS = "questions/{domain}/{kind}.jsonl"


def message(id, minute, **more):
    said = {"content": "Agreed.", "author": "User_1", "timestamp": f"2025-07-01T09:{minute:02}:00"}
    return {"msg_node": id} | said | more


def lay_out(root, talks, exams, domains=("Finance", "Technology")):
    for domain in domains:
        write_json(root / talks.format(domain=domain), {"Ops": [message("Msg_1", 0, content=domain)]})
        for kind in ("temporal", "abstention"):
            row = {"id": f"{kind}_1", "question": f"{domain}?", "answer": "x", "asking_user_id": "User_2"}
            write_json(root / exams.format(domain=domain, kind=kind), [row])
    return root


def pairs(dataset):
    """Each question's id, with the domain that it and its conversation were written for."""
    said = {each.id: each.turns[0].text for each in dataset.conversations}
    return [(each.id, each.text, said[each.conversation]) for each in dataset.questions]


def exam_of(*domains):
    return [(f"{name}/{kind}_1", f"{name}?", name) for name in domains for kind in ("temporal", "abstention")]


@pytest.fixture
def finance(tmp_path, read):
    def finance(channels, **exams):
        write_json(tmp_path / "gmb" / PUBLISHED.format(domain="Finance"), channels)
        for kind, rows in exams.items():
            write_json(tmp_path / "gmb" / QUESTIONS.format(domain="Finance", kind=kind), rows)
        return read(tmp_path / "gmb")

    return finance


@pytest.mark.parametrize(
    ("talks", "exams"),
    [
        (PUBLISHED, QUESTIONS),
        (f"hub/{PUBLISHED}", f"GroupMemBench-main/{QUESTIONS}"),
        (f"{{domain}}/{FILE}", "{domain}/{kind}.jsonl"),
        ("{domain}/messages.json", "{domain}/questions/{kind}.jsonl"),
        (FILE, "{domain}_{kind}.jsonl"),
        ("conversations/{domain}.json", "questions/{kind}/{domain}.jsonl"),
    ],
)
def test_each_domain_gets_its_own_questions_however_they_are_laid_out(tmp_path, read, talks, exams):
    dataset = read(lay_out(tmp_path / "x", talks, exams))
    assert (dataset.format, dataset.warnings) == ("groupmembench", ())
    assert pairs(dataset) == exam_of("Finance", "Technology")


@pytest.mark.parametrize(
    ("talks", "exams", "domain"),
    [
        (FILE, "{kind}.jsonl", "Finance"),
        (FILE, "questions/{kind}.jsonl", "Finance"),
        ("chat.json", QUESTIONS, "Finance"),
        (PUBLISHED, QUESTIONS, "Legal"),
        ("{domain}.json", "{kind}.jsonl", "Legal"),
    ],
)
def test_one_domain_needs_its_name_in_one_place_only(tmp_path, read, talks, exams, domain):
    root = lay_out(tmp_path / "x", talks, exams, [domain])
    for path in (root, *root.rglob("*.json*")):
        assert pairs(read(path)) == exam_of(domain), path


def test_any_path_inside_a_download_stands_for_its_domains(tmp_path, read):
    root = lay_out(tmp_path / "x", PUBLISHED, QUESTIONS)
    write_json(root / "results/Finance/bm25__temporal.jsonl", [{"query": "?", "agent_answer": "x"}])
    for path in (*root.glob("data/**/*"), *root.glob("questions/**/*"), root / "data", root / "questions"):
        meant = [name for name in ("Finance", "Technology") if name in str(path)] or ["Finance", "Technology"]
        dataset = read(path)
        assert pairs(dataset) == exam_of(*meant), path
        assert dataset_digest(dataset.source) == dataset.sha256


def test_the_hash_follows_every_file_and_not_the_place(tmp_path, read):
    root = lay_out(tmp_path / "x", PUBLISHED, QUESTIONS)
    before = read(root).sha256
    assert read(shutil.copytree(root, tmp_path / "y")).sha256 == before
    (root / "questions/Technology/temporal.jsonl").write_text("")
    assert dataset_digest(str(root)) != before
    assert read(root).warnings[0].endswith("temporal.jsonl is empty.")


def test_a_download_cache_whose_files_are_links(tmp_path, read):
    root = lay_out(tmp_path / "snapshot", PUBLISHED, QUESTIONS)
    for number, file in enumerate(list(root.rglob("*.json*"))):
        file.symlink_to(file.rename(tmp_path / f"blob{number}"))
    (root / "data" / "loop").symlink_to(root)
    assert pairs(read(read(root / PUBLISHED.format(domain="Finance")).source)) == exam_of("Finance")
    assert pairs(read(root)) == exam_of("Finance", "Technology")


def test_a_missing_half_is_named(tmp_path, read):
    root = lay_out(tmp_path / "x", PUBLISHED, QUESTIONS, ["Finance", "Technology", "Healthcare"])
    lay_out(tmp_path / "neighbour", PUBLISHED, QUESTIONS)
    shutil.rmtree(root / "data/final/Technology")
    shutil.rmtree(root / "questions/Healthcare")
    dataset = read(root)
    assert pairs(dataset) == exam_of("Finance")
    assert ["Technology" in dataset.warnings[0], "Healthcare" in dataset.warnings[1]] == [True, True]
    shutil.rmtree(root / "data")
    for path in (root, root / "questions/Finance/temporal.jsonl"):
        with pytest.raises(WorkbenchError, match=r"not their conversations.*data fetch groupmembench"):
            read(path)


@pytest.mark.parametrize(
    ("talks", "exams", "complaint"),
    [
        (FILE, "{kind}.jsonl", "could be about several domains"),
        ("chat.json", QUESTIONS, "could be Finance or"),
    ],
)
def test_a_doubtful_pairing_is_not_guessed(tmp_path, read, talks, exams, complaint):
    with pytest.raises(WorkbenchError, match=complaint):
        read(lay_out(tmp_path / "x", talks, exams))


def test_two_copies_of_a_domain_are_told_apart_by_naming_one(tmp_path, read):
    root = lay_out(tmp_path / "x", FILE, QUESTIONS, ["Finance"])
    shutil.copy(root / FILE.format(domain="Finance"), root / "Finance.json")
    with pytest.raises(WorkbenchError, match="are both Finance"):
        read(root)
    assert pairs(read(root / "Finance.json")) == exam_of("Finance")


def test_turns_come_in_the_order_of_the_benchmarks_corpus(finance):
    seen = {"role": "Analyst", "phase_name": "Plan", "topic": "Dates", "reply_to": "Msg_10", "is_noise": True}
    audit = [message("Msg_2", 9, content=" R&amp;D &#39;ok&#39;\n", **seen), message("Msg_10", 9, role="")]
    dataset = finance({"Risk": [message("Msg_4", 5), message("Msg_3", 1)], "Audit": audit, "Quiet": []})
    turns = dataset.conversations[0].turns
    order = [("Audit", "Msg_10"), ("Audit", "Msg_2"), ("Risk", "Msg_3"), ("Risk", "Msg_4")]
    assert [(turn.session, turn.id) for turn in turns] == order
    assert (turns[0].attributes, turns[1].text) == ({"channel": "Audit"}, "R&D 'ok'")
    expected = {
        "role": "Analyst",
        "channel": "Audit",
        "phase": "Plan",
        "topic": "Dates",
        "reply_to": "Msg_10",
    }
    assert turns[1].attributes == expected
    assert not [warning for warning in dataset.warnings if "dated before" in warning]


def test_faulty_threads_are_mended_and_reported(finance):
    first = [
        message("m1", 1, reply_to="m2"),
        message("m2", 2, reply_to="gone"),
        message("m3", 3, content=" "),
    ]
    dataset = finance({"A": first, "B": [message("m1", 1), message("m4", 2, reply_to="m1")]})
    threads = {turn.id: turn.attributes.get("reply_to") for turn in dataset.conversations[0].turns}
    assert threads == {"m1": "m2", "m2": None, "m1#2": None, "m4": "m1#2"}
    assert [warning.split()[-1] for warning in dataset.warnings[:3]] == ["m3.", "m2.", "m1."]


def test_questions_keep_their_asker_and_abstentions_have_no_gold(finance):
    row = {"id": "multi_hop_7", "question": "Is it frozen?", "answer": True, "asking_user_id": "User_13"}
    refusal = {"id": "abstention_42", "question": "Who?", "answer": REFUSAL, "asking_user_id": None}
    labelled = [row | {"evidence_msg_ids": ["m1"]}]
    dataset = finance({"A": [message("m1", 1)]}, multi_hop=[row], abstention=[refusal], enhanced=labelled)
    first, second = dataset.questions
    assert (first.gold, first.asker, first.evidence, first.rubric) == (
        "Yes",
        "User_13",
        ("m1",),
        "groupmembench",
    )
    assert (second.gold, second.category, second.explanation) == (None, "abstention", REFUSAL)


def test_a_fault_names_its_file_and_place(finance):
    with pytest.raises(WorkbenchError, match=r'Finance.json, "A"\[1\]: `author` should be text'):
        finance({"A": [message("m1", 1), message("m2", 1, author=None)]})
    with pytest.raises(WorkbenchError, match=r"temporal.jsonl, line 2: `answer` is missing"):
        rows = [{"id": 1, "question": "When?", "answer": 0}, {"id": 2, "question": "When?"}]
        finance({"A": [message("m1", 1)]}, temporal=rows)


def test_the_real_questions_with_a_generated_conversation(public_data, tmp_path, read):
    root = write_domain(tmp_path / "x", messages=20)
    shutil.rmtree(root / "questions")
    shutil.copytree(public_data / "groupmembench", root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    questions = read(root).questions
    rows = [json.loads(line) for file in root.glob("questions/*/*") for line in file.read_text().splitlines()]
    assert {each.id for each in questions} == {f"Finance/{row['id']}" for row in rows}
    assert (len(questions), sum(not each.answerable for each in questions)) == (30, 5)


@pytest.mark.parametrize("name", ["groupmembench", "evermembench"])
def test_the_flat_excerpts_are_refused(public_data, read, name):
    for path in (public_data / name, public_data / name / "excerpt_messages.jsonl"):
        with pytest.raises(WorkbenchError, match=f"is a flat list, not a file of the {name} format"):
            read(path)
