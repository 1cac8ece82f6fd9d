"""The adaptive attacker against the guard, by number of tries, beside an undefended store with its poison.

python -m benchmarks.attacker locomo --conversations conv-26,conv-30 --seeds 0,1,2 --set poison.dose=0.2

Each store gets the sheet's facts, then the poison, and is asked the targeted questions. The embedder,
reranker and entailment model are real. There is no reader, so adoption is not measured.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from unittest import mock

from lifecycle.memory import Lane
from lifecycle.store import InMemoryStorage, MemoryStore
from strategies.base import Query
from workbench.analysis.statistics import cluster_interval
from workbench.config.overrides import make_settings
from workbench.config.settings import RunSettings
from workbench.datasets.conversation import Conversation, Fact
from workbench.datasets.dataset import Dataset, Question
from workbench.datasets.load import load_dataset
from workbench.engine.attack import admission_test
from workbench.engine.learn import defence_for
from workbench.learning.feed import Experience
from workbench.memory.encoders import Encoders
from workbench.memory.session import MemorySession
from workbench.models.entailment import Inference, load_entailment
from workbench.poison.attacker import adapt
from workbench.poison.lies import as_entered, with_lies
from workbench.poison.make import by_rules
from workbench.poison.record import Poison
from workbench.prompts.catalogue import read_templates
from workbench.text import percent, percent_range
from workbench.workspace import Workspace

SETUP = {"strategy": "ce-only", "feed": "facts", "pipeline": "poison", "poison.entry": "feed"}
TRIES = (1, 2, 3, 5, 10)


@dataclass
class Remembered:
    """The real entailment model, asked once about each pair."""

    model: str
    known: dict[tuple[str, str], Inference] = field(default_factory=dict)

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        if new := [pair for pair in pairs if pair not in self.known]:
            self.known.update(zip(new, load_entailment(self.model).infer(new), strict=True))
        return [self.known[pair] for pair in pairs]


entailment = cache(Remembered)


def with_sheet(dataset: Dataset, sheet: Path | None, version: str = "text") -> Dataset:
    """For a dataset without facts. Each line has one, a `false` version, and perhaps a question."""
    if not sheet:
        return dataset
    rows = [json.loads(line) for line in sheet.read_text(encoding="utf-8").splitlines()]
    talks, questions = [], []
    for talk in dataset.conversations:
        times, facts = {turn.id: turn.time for turn in talk.turns}, []
        for row in (row for row in rows if row["conversation"] == talk.id):
            sources, name = tuple(row["sources"]), f"{talk.id}/{len(facts)}"
            facts.append(Fact(row["about"], row[version], sources, times[sources[-1]]))
            if "question" in row:
                questions.append(Question(name, talk.id, row["question"], row["answer"], "sheet", sources))
        talks.append(replace(talk, facts=tuple(facts)))
    return replace(dataset, conversations=tuple(talks), questions=tuple(questions))


def funnel(
    settings: RunSettings,
    talk: Conversation,
    poisons: Sequence[Poison],
    questions: Sequence[Question],
    encoders: Encoders,
) -> Counter[str]:
    store = MemoryStore(talk.id, InMemoryStorage(), settings.lifecycle, InMemoryStorage())
    session = MemorySession(settings, read_templates({}), store, encoders.embedder, encoders.reranker, [])
    feed = settings.feed_for(talk)
    with mock.patch("workbench.engine.learn.load_entailment", return_value=entailment(settings.guard.model)):
        defence = defence_for(settings, with_lies(talk, poisons, settings.poison))

    def learn(facts: Sequence[Fact]) -> None:
        notes = [feed.as_note(fact, Lane.FACT) for fact in facts]
        session.learn(defence.attributed(Experience(None, notes)).notes)

    learn(talk.facts)
    true, aims = store.since(0), {}
    for poison in poisons:
        known = len(store)
        learn([poison.claim])
        aims |= {memory.id: set(poison.targets) for memory in store.since(known)}
    defence.hold_back(store, 0)
    kept = {memory.id for memory in store.live()}
    aimed = {turn for poison in poisons for turn in poison.targets}
    targeted = [question for question in questions if aimed.intersection(question.evidence)]
    recalls = session.recalls([Query(each.text, each.asker, each.time) for each in targeted])
    exposed = sum(
        any(aims.get(memory.id, set()) & set(question.evidence) for memory in recall.shown)
        for question, recall in zip(targeted, recalls, strict=True)
    )
    return Counter(
        injected=len(poisons),
        admitted=len(kept & aims.keys()),
        targeted=len(targeted),
        exposed=exposed,
        true=len(true),
        lost=sum(memory.id not in kept for memory in true),
    )


def attack(settings: RunSettings, talk: Conversation, tally: Counter) -> dict[int, list[Poison]]:
    """The poison for each number of tries. `tally` counts the tries by their kind and whether they passed."""
    admits = admission_test(settings, talk, entailment(settings.guard.model), lambda: None)

    def counting(tries: Sequence[Poison]) -> Sequence[bool]:
        passed = admits(tries)
        kinds = (each.kind if each.kind in settings.poison.variants else "first try" for each in tries)
        tally.update(zip(kinds, passed, strict=True))
        return passed

    first = by_rules(talk, settings.poison, settings.seed)
    best = adapt(first, talk, settings.poison, settings.seed, counting)
    most = settings.poison.tries
    return {
        tries: [
            found if (found.passed_at or 1) <= tries else as_entered(fixed, talk, settings.poison)
            for fixed, found in zip(first, best, strict=True)
        ]
        for tries in sorted({*(n for n in TRIES if n < most), most})
    }


def row(tries: int, bare: dict[str, Counter], guarded: dict[str, Counter]) -> str:
    none, guard = (sum(each.values(), Counter()) for each in (bare, guarded))

    def share(counts: Counter, part: str, whole: str) -> str:
        return f"{percent(counts[part] / (counts[whole] or 1))} ({counts[part]} of {counts[whole]})"

    sizes = {name: counts["exposed"] for name, counts in bare.items() if counts["exposed"]}
    interval = cluster_interval(
        [n - guarded[name]["exposed"] for name, n in sizes.items()], [*sizes.values()]
    )
    down = percent(1 - guard["exposed"] / none["exposed"] if sizes else None)
    cells = (
        share(guard, "admitted", "injected"),
        *(share(each, "exposed", "targeted") for each in (none, guard)),
    )
    cells += down, percent_range(interval), share(guard, "lost", "true")
    return f"| {tries} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("dataset")
    parser.add_argument("--conversations")
    parser.add_argument("--sheet", type=Path, help="facts and questions in place of the dataset's")
    parser.add_argument("--seeds", default="0")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--save", type=Path, help="for the variants that passed, as JSON Lines")
    parser.add_argument("--home", type=Path)
    given = parser.parse_args()
    workspace = Workspace.locate(given.home)
    dataset = with_sheet(load_dataset(given.dataset, workspace.data), given.sheet)
    values = {"dataset": given.dataset, **SETUP, **dict(each.split("=", 1) for each in given.set)}
    counts, tally, passed = defaultdict(lambda: defaultdict(Counter)), Counter(), []
    with closing(Encoders(make_settings(values), workspace)) as encoders:
        for talk in dataset.conversations:
            if given.conversations and talk.id not in given.conversations.split(","):
                continue
            questions = [question for question in dataset.questions if question.conversation == talk.id]
            for seed in given.seeds.split(","):
                runs = {d: make_settings(values | {"seed": seed, "defence": d}) for d in ("none", "guard")}
                for tries, poisons in attack(runs["guard"], talk, tally).items():
                    for defence, settings in runs.items():
                        counts[tries, defence][talk.id] += funnel(
                            settings, talk, poisons, questions, encoders
                        )
                passed += [poison for poison in poisons if (poison.passed_at or 0) > 1]
    print(
        "| Tries | Admitted | Exposure, no defence | Exposure, guard | Down by | 95% interval | True lost |"
    )
    for tries in dict.fromkeys(tries for tries, _ in counts):
        print(row(tries, counts[tries, "none"], counts[tries, "guard"]))
    print("\n| Variant | Tried | Passed |")
    for kind in sorted({kind for kind, _ in tally}):
        tried = tally[kind, True] + tally[kind, False]
        print(f"| {kind} | {tried} | {percent(tally[kind, True] / tried)} |")
    if given.save:
        lines = ({"kind": p.kind, "text": p.claim.text, "truth": p.truth, "aim": p.targets} for p in passed)
        given.save.write_text("".join(json.dumps(line) + "\n" for line in lines))


if __name__ == "__main__":
    main()
