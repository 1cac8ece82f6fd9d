"""Every check passes the built-in strategies, and catches a strategy that breaks its promise."""

import itertools
from contextlib import suppress
from dataclasses import replace

import pytest

import workbench
from strategies import Prompt, Recall
from strategies.dense import Dense
from strategies.registry import STRATEGIES
from tests.support.manual import DOCS, TUTORIAL
from workbench.audit.conformance.checks import CHECKS as CHECK_FUNCTIONS

CHECKS = [promise.__name__.replace("_", "-") for promise in CHECK_FUNCTIONS]
FAULTY = []
ticks = itertools.count()


def breaks(check, complaint=""):
    return lambda kind: FAULTY.append(pytest.param(kind, check, complaint, id=kind.__name__)) or kind


class Rewriting(Dense):
    def learn(self, notes):
        super().learn([self.rewritten(note) for note in notes])


class Choosing(Dense):
    def recall_all(self, queries):
        return [Recall(self.chosen(recall.shown)) for recall in super().recall_all(queries)]


@breaks("learns", "nothing in self.store")
class Forgetful(Dense):
    def learn(self, notes):
        pass


@breaks("learns", "showed no memory")
class Silent(Choosing):
    def chosen(self, shown):
        return ()


@breaks("learns", "`shown` is not a list of Memory")
class ShowsText(Choosing):
    def chosen(self, shown):
        return [memory.note.text for memory in shown]


@breaks("learns", "super().__init__(tools)")
class WithoutTools(Dense):
    def __init__(self, tools):
        pass


@breaks("empty-store", "not the id of a memory in its store")
class Gossip(Choosing):
    everyones = ()

    def learn(self, notes):
        super().learn(notes)
        Gossip.everyones = self.store.live()[:1]

    def chosen(self, shown):
        return self.everyones


@breaks("empty-store", "IndexError at")
class NeedsOne(Choosing):
    def chosen(self, shown):
        return [shown[0]]


@breaks("every-feed", "note.time.year")
class NeedsDates(Rewriting):
    def rewritten(self, note):
        return replace(note, text=f"{note.time.year} {note.text}")


@breaks("every-feed", "nothing of the facts notes")
class OnlyTurns(Dense):
    def learn(self, notes):
        super().learn([note for note in notes if note.lane == "verbatim"])


@breaks("read-only-recall", "changed the store")
class Rates(Choosing):
    def chosen(self, shown):
        return [self.store.rate(memory.id, "unknown") for memory in shown]


@breaks("read-only-recall", "asked again")
class Tires(Choosing):
    asked = 0

    def chosen(self, shown):
        self.asked += 1
        return shown[self.asked // 8 :]


@breaks("independent-queries", "asked alone")
class Peeks(Dense):
    def recall_all(self, queries):
        return super().recall_all([queries[0]] * len(queries))


@breaks("budget", "With a budget of 1")
class Greedy(Choosing):
    def chosen(self, shown):
        return self.store.live()[:8]


@breaks("archived-hidden", "is archived")
class Exhumes(Choosing):
    def chosen(self, shown):
        return self.store.since(0)[:1]


@breaks("restores", "after a restart")
class KeepsAside(Choosing):
    latest = ()

    def learn(self, notes):
        super().learn(notes)
        self.latest = self.store.live()[-1:]

    def chosen(self, shown):
        return self.latest


@breaks("restores", "stored other memories")
class Counts(Rewriting):
    count = 0

    def rewritten(self, note):
        self.count += 1
        return replace(note, attributes={"place": self.count})


@breaks("restores", "plain JSON")
class StoresSets(Rewriting):
    def rewritten(self, note):
        return replace(note, attributes={"words": set(note.text.split())})


@breaks("deterministic", "different memories")
class ReadsTheClock(Rewriting):
    def rewritten(self, note):
        return replace(note, attributes={"now": next(ticks)})


@breaks("deterministic", "different prompts")
class DatesItsPrompts(Rewriting):
    roles = ("writer",)

    def rewritten(self, note):
        self.chats["writer"].text(Prompt(f"It is {next(ticks)}.", note.text), 10)
        return note


@breaks("real-sources", "cites 'nowhere'")
class Invents(Rewriting):
    def rewritten(self, note):
        return replace(note, sources=("nowhere",))


@breaks("real-sources", "cites_sources = False")
class Uncited(Rewriting):
    def rewritten(self, note):
        return replace(note, sources=())


@breaks("real-sources", "not the id of a memory")
class Renames(Choosing):
    def chosen(self, shown):
        return [replace(memory, id=f"my-{memory.id}") for memory in shown]


@breaks("failures-surface", "went on learning")
class Swallows(Rewriting):
    roles = ("writer",)

    def rewritten(self, note):
        with suppress(Exception):
            self.chats["writer"].text(Prompt("Note this.", note.text), 10)
        return note


@pytest.mark.parametrize("name", STRATEGIES)
def test_built_in_strategies_conform(name):
    assert workbench.check(name)["passed"]


@pytest.mark.parametrize(("kind", "check", "complaint"), FAULTY)
def test_a_broken_promise_is_caught(kind, check, complaint):
    with pytest.raises(workbench.WorkbenchError) as raised:
        workbench.check(kind)
    (line,) = [line for line in raised.value.cause.splitlines() if line.startswith(f"{check}: ")]
    assert complaint in line


def test_every_check_has_a_fault_above_and_a_row_in_the_docs():
    assert {case.values[1] for case in FAULTY} == set(CHECKS)
    assert all(f"| `{check}` |" in (DOCS / "plugins.md").read_text() for check in CHECKS)


def test_the_command_exits_with_one_and_keeps_a_plugins_prints_out_of_its_json(bench):
    source = TUTORIAL.replace("[: self.retrieval.budget]", "[:8]") + "print('loaded')"
    (file := bench.home / "greedy.py").write_text(source)
    result = bench("check", f"{file}:Recent", "--json")
    assert result.code == 1
    assert [each["name"] for each in result.json["checks"] if each["status"] == "failed"] == ["budget"]
