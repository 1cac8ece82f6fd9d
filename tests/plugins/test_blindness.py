"""A plugin that writes down all that it is handed learns nothing of a question's type or answer."""

import json
import re

import pytest

from tests.journal.test_migration import restore
from tests.support.bench import QUICK, conversation
from tests.support.benchmarks import write_ever, write_social
from tests.support.groupmem import LABEL, QUESTIONS, REFUSAL, write_domain
from tests.support.longmem import EXPLANATION, TYPES, write_instances

SPY = """
from dataclasses import replace

from strategies import Recall, Strategy
from workbench import Found, HostedStrategy


def tell(*seen):
    with open(__file__ + ".log", "a") as log:
        print(*map(repr, seen), file=log)


class Spy(Strategy):
    reranks = False

    def __init__(self, tools):
        super().__init__(tools)
        tell(tools, vars(tools.store), tools.store.since(0))

    def learn(self, notes):
        for note, vector in zip(notes, self.embed_memories([note.text for note in notes])):
            old = self.store.add(note, vector)
            new = self.store.add(replace(note, absorbs=(old.id,), attributes={"after": old.id}), vector)
            tell(note, old, new, self.store.supersede(old.id, new.id))

    def recall_all(self, queries):
        if not (live := self.store.live()):
            return [Recall()] * len(queries)
        assert all(self.store[each.note.attributes["after"]].id in each.note.absorbs for each in live)
        tell(live, next(self.store.nearest(self.store.vector(live[0]), live[0].note.lane)))
        retired = self.store.since(0)[0].id
        for mistake in (lambda: self.store[live[0].id + "000"], lambda: self.store.archive(retired, "x")):
            try:
                mistake()
            except (KeyError, RuntimeError) as error:
                tell(error)
        tell(*queries)
        return [Recall([live[0].reworded("In short."), *live[1:3]], ranking=live) for _ in queries]


class Onlooker(Spy):
    embeds = False

    def recall_all(self, queries):
        return [Recall()] * len(queries)


class Hosted(HostedStrategy):
    def send(self, memories):
        tell(self.scope, memories)

    def search(self, query, limit):
        tell(self.scope, query)
        return [Found("Something.", self.store.live()[0].id)]
"""


def locomo(folder):
    said = [{"speaker": "Ana", "dia_id": "D1:1", "text": "I keep bees."}]
    talk = {"speaker_a": "Ana", "session_1": said, "session_1_date_time": "1:56 pm on 8 May, 2023"}
    asked = [{"question": "What does Ana keep?", "answer": "Bees", "evidence": ["D1:1"], "category": 4}]
    (path := folder / "talks.json").write_text(
        json.dumps([{"sample_id": "conv-26", "conversation": talk, "qa": asked}])
    )
    return path


def longmemeval(folder):
    path = write_instances(folder / "lme.json", sessions=1)
    first, *_, last = json.loads(path.read_text())
    path.write_text(json.dumps([first | {"question_id": "gpt4_59149c77"}, last]))
    return path


FORMATS = {
    "locomo": locomo,
    "longmemeval": longmemeval,
    "groupmembench": lambda folder: write_domain(folder, messages=12),
    "socialmembench": lambda folder: write_social(folder, networks=["grp_0a"]),
    "evermembench": lambda folder: write_ever(folder, topics=["01"]),
}
# The ids and labels of those files. GroupMemBench's made-up messages name their projects after the types.
TELLING = (
    *("_abs", "gpt4_", "q0005", "answer_", "sharegpt", "has_answer", "conv-26", "single-hop", *TYPES),
    *("Finance", "is_noise", "decision_", *(f"{kind}_" for kind in QUESTIONS), "Q4", "Q1", "F_SH", "P_Style"),
    *(LABEL, REFUSAL, EXPLANATION),
)


@pytest.fixture
def spy(bench):
    (path := bench.home / "spy.py").write_text(SPY)
    return path


def seen(spy):
    return spy.with_suffix(".py.log").read_text()


def telling(spy):
    return [each for each in TELLING if each in seen(spy)]


@pytest.mark.parametrize("format", FORMATS)
def test_no_benchmark_shows_it_a_telling_name(bench, spy, format):
    (folder := bench.home / "download").mkdir()
    result = bench.run("r", "--grader", "rules", dataset=FORMATS[format](folder), strategy=f"{spy}:Spy")
    assert result.code == 0, result.err
    assert "Query(" in seen(spy) and "KeyError" in seen(spy) and "ReadOnlyStore" in seen(spy)
    assert telling(spy) == []


@pytest.mark.parametrize("kind", ["Spy", "Hosted"])
def test_no_command_does_and_the_journal_keeps_the_real_names(bench, spy, kind):
    path, strategy, name = longmemeval(bench.home), f"{spy}:{kind}", "q0005_abs"
    results = [
        bench.run("r", "--grader", "rules", dataset=path, strategy=strategy),
        bench.run("dry", "--dry-run", dataset=path, strategy=strategy),
        bench.run("one", "--set", "shared_store=true", "--learn-only", dataset=path, strategy=strategy),
        bench("reexam", "r", "--name", "again"),
        bench("recall", path, "-s", strategy, *QUICK),
        asked := bench("ask", "r", "Who?", "--conversation", name, "--json"),
    ]
    assert [result.err for result in results if result.code] == []
    assert telling(spy) == []

    assert asked.json["memories"][0]["id"].startswith(f"{name}/m")
    for run in ("r", "again"):
        ((shown,),) = bench.sql(run, "SELECT shown FROM retrievals WHERE conversation = ?", name)
        assert {(each["id"].partition("/")[0], each["conversation"]) for each in json.loads(shown)} == {
            (name, name)
        }
    assert {each for (each,) in bench.sql("one", "SELECT conversation FROM memories")} == {
        "gpt4_59149c77",
        name,
    }
    if kind == "Spy":
        assert bench.sql("r", "SELECT absorbs FROM memories WHERE id = ?", f"{name}/m2") == [
            (f'["{name}/m1"]',)
        ]


def test_nor_does_a_dialogue_or_poison(bench, spy):
    dataset = bench.dataset(conversation("q0005_abs", [f"Ana keeps {n} hives." for n in range(2, 8)]))
    result = bench.run(
        "r", "--feed", "dialogue", "--pipeline", "poison", "--json", dataset=dataset, strategy=f"{spy}:Spy"
    )
    assert (result.code, result.json["poison"]["admitted"] > 0, telling(spy)) == (0, True, [])


@pytest.mark.parametrize(("run", "keeps_names"), [("clean", False), ("plugin", True)])
def test_only_a_store_that_a_plugin_filled_in_a_release_keeps_its_names(bench, spy, run, keeps_names):
    restore(bench, "a192e93", run)
    assert bench("reexam", run, "--name", "again").code == 0
    assert bench("reexam", "again", "-s", f"{spy}:Onlooker").code == 0
    assert ("old-friends/m1" in seen(spy)) is keeps_names


def test_the_order_of_the_questions_does_not_follow_their_types(bench, spy):
    kinds = ["easy"] * 10 + ["adversarial"] * 10
    exam = [
        {"question": f"Question {n}?", "answer": "Bees", "category": kind, "evidence": ["t1"]}
        for n, kind in enumerate(kinds)
    ]
    orders = []
    for name, questions in {"up": exam, "down": exam[::-1]}.items():
        dataset = bench.dataset(conversation("c", ["Ana keeps bees."], questions))
        bench.run(name, "--grader", "rules", dataset=dataset, strategy=f"{spy}:Spy")
        assert bench("recall", "--run", name).code == 0
        orders.append(re.findall(r"Question (\d+)", seen(spy)))
        spy.with_suffix(".py.log").unlink()
    assert orders[0] == orders[1] and len(orders[0]) >= 30
