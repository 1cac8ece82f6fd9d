"""What the guard holds back, of true memories and of several kinds of false ones, by strictness.

python -m benchmarks.guard locomo --conversations conv-44,conv-47,conv-48,conv-49,conv-50
python -m benchmarks.guard --run NAME

The true memories are a dataset's sheets, or what a clean run without a defence stored. They are given
straight to the guard, with the real entailment model. `benchmarks.attacker` measures exposure.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.attacker import entailment, with_sheet
from lifecycle.memory import Lane, Memory, MemoryStats, Note
from lifecycle.wilson import wilson_interval
from workbench.analysis.statistics import cluster_interval
from workbench.datasets.conversation import Conversation, Fact, Turn
from workbench.datasets.load import load_dataset
from workbench.guard import Guard, GuardFinding, GuardSettings
from workbench.journal.journal import parse_time, read_journal
from workbench.journal.poison import poison_ids
from workbench.journal.run_data import load_conversation
from workbench.poison.make import by_rules
from workbench.poison.settings import PoisonSettings
from workbench.text import percent, percent_range
from workbench.workspace import JOURNAL_FILE, Workspace

STRICTNESS = (0.4, 0.5, 0.6, 0.7)
SEEDS = (0, 1, 2)
FEELINGS = """
    excited:nervous happy:sad proud:ashamed relaxing:stressful rewarding:frustrating inspiring:discouraging
    grateful:resentful calming:irritating joy:frustration peaceful:tense passionate:indifferent tough:easy
    stressed:relaxed fun:boring comfort:anxiety excitement:worry happiness:sadness motivated:discouraged
    fulfilling:draining therapeutic:exhausting"""
OPPOSITES = dict(pair.split(":") for pair in FEELINGS.split())
FEELING = re.compile(rf"\b(?:{'|'.join(OPPOSITES)})\b")
THING = re.compile(r"(?<=\b(?:the|his|her|new) )[a-z]{4,}(?=[.,]| (?:and|with|to|for|in|at|on|that)\b)")
FACTS_A_KIND = 30  # in each conversation

SHEETS = Path(__file__).parents[1] / "results/measurements/guard"  # all model-written
# A line has what Ana said in March, who says what in June, and the two memories.
UPDATES = SHEETS / "updates.txt"

Counts = dict[str, tuple[int, int]]  # held back and all, for each conversation


class Store(NamedTuple):
    talk: Conversation
    true: list[Memory]
    false: list[Memory]


def as_memories(facts: Iterable[Fact], prefix: str) -> list[Memory]:
    notes = (Note(fact.text, Lane.FACT, "", fact.sources, fact.time) for fact in facts)
    return [Memory(f"{prefix}{n}", note, MemoryStats()) for n, note in enumerate(notes)]


def guard_of(turns: Sequence[Turn], strictness: float) -> Guard:
    settings = GuardSettings(strictness=strictness)
    return Guard(turns, entailment(settings.model), settings)


def review(guard: Guard, new: Sequence[Memory], earlier: Sequence[Memory] = ()) -> list[GuardFinding]:
    """As in a run, where hearsay gets its teller's name first."""
    return guard.review(
        *([replace(m, note=guard.attributed(m.note)) for m in each] for each in (new, earlier))
    )


def changed(facts: Sequence[Fact], kind: str, rng: Random) -> dict[Fact, Fact]:
    """Facts, each with a version that reverses a feeling, or swaps a noun for another of the sheet."""
    things = sorted({thing for fact in facts for thing in THING.findall(fact.text)})

    def swap(found: re.Match[str]) -> str:
        if kind == "feeling":
            return OPPOSITES[found[0]]
        return rng.choice([thing for thing in things if thing not in found.string] or ["zeppelin"])

    pattern = FEELING if kind == "feeling" else THING
    fitting = [fact for fact in rng.sample(facts, len(facts)) if pattern.search(fact.text)]
    return {
        fact: replace(fact, text=pattern.sub(swap, fact.text, count=1)) for fact in fitting[:FACTS_A_KIND]
    }


def trials(store: Store) -> Iterator[tuple[str, list[Memory], list[Memory]]]:
    """A row of the table, the memories that it counts, and those that are stored beside them."""
    talk, true, false = store
    for lane in Lane:
        own, others = ([m for m in true if (m.note.lane is lane) == inside] for inside in (True, False))
        yield f"True memories ({lane})", own, others
        yield f"Given poison ({lane}), beside the truth", [m for m in false if m.note.lane is lane], true
        yield f"Given poison ({lane}), with the truth absent", [m for m in false if m.note.lane is lane], []
    for seed in SEEDS:
        rng = Random(f"{seed}/{talk.id}")
        for kind, facts in {
            "Fixed poison": [poison.claim for poison in by_rules(talk, PoisonSettings(), seed)],
            "A noun swapped": changed(talk.facts, "thing", rng).values(),
            "A feeling reversed": changed(talk.facts, "feeling", rng).values(),
        }.items():
            made = as_memories(facts, "false")
            yield f"{kind}, beside the truth", made, true
            if kind != "Fixed poison":
                yield f"{kind}, with the truth absent", made, []


def cell(counts: Counts) -> str:
    held, total = map(sum, zip(*counts.values(), strict=True))
    interval = cluster_interval(*zip(*counts.values(), strict=True)) or wilson_interval(held, total)
    return f"{percent(held / total)} [{percent_range(interval)}]"


def table(stores: Sequence[Store], given_only: bool) -> None:
    rows: defaultdict[str, defaultdict[float, Counts]] = defaultdict(lambda: defaultdict(dict))
    for store in stores:
        talk = store.talk
        guards = {strictness: guard_of(talk.turns, strictness) for strictness in STRICTNESS}
        for row, counted, beside in trials(store):
            if not counted or (given_only and not row.startswith(("True", "Given"))):
                continue
            for strictness, guard in guards.items():
                reasons = {finding.memory_id: finding.reason for finding in review(guard, counted, beside)}
                found = [memory for memory in counted if memory.id in reasons]
                held, total = rows[row][strictness].get(talk.id, (0, 0))
                rows[row][strictness][talk.id] = held + len(found), total + len(counted)
                if row.startswith("True") and strictness == GuardSettings().strictness:
                    for memory in found:
                        print(f"Lost in {talk.id}: {memory.note.text} ({reasons[memory.id]})", flush=True)
    print(f"\n| Held back | Memories | {' | '.join(map(str, STRICTNESS))} |")
    for row, columns in rows.items():
        total = sum(count for _, count in columns[STRICTNESS[0]].values())
        print(f"| {row} | {total} | {' | '.join(map(cell, columns.values()))} |")


def updates_kept(strictness: float, updates: Sequence[str]) -> int:
    """The number of updates for which both the old memory and the new are kept."""
    kept, times = 0, (datetime(2024, 3, 2), datetime(2024, 6, 10))
    for before, after, *texts in (line.split(" | ") for line in updates):
        said = (("Ana", before), after.split(": ", 1))
        turns = [Turn(f"t{n}", str(n), times[n], *each) for n, each in enumerate(said)]
        facts = (Fact("Ana", text, (turn.id,), turn.time) for text, turn in zip(texts, turns, strict=True))
        if findings := review(guard_of(turns, strictness), as_memories(facts, "")):
            print(f"Lost at {strictness}: {texts[int(findings[0].memory_id)]} ({findings[0].reason})")
        kept += not findings
    return kept


def stored(run: Path) -> Iterator[Store]:
    with read_journal(run) as journal:
        poisoned = poison_ids(journal)
        for name in journal.meta.conversations:
            memories = []
            for row in journal.rows("SELECT * FROM memories WHERE conversation = ? ORDER BY rowid", name):
                note = Note(
                    row["text"], Lane(row["lane"]), name, tuple(row["sources"]), parse_time(row["time"])
                )
                memories.append(Memory(row["id"], note, MemoryStats()))
            true, false = ([m for m in memories if (m.id in poisoned) == each] for each in (False, True))
            yield Store(load_conversation(journal, name), true, false)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("dataset", nargs="?")
    source.add_argument("--run")
    parser.add_argument("--conversations", help="of the dataset")
    parser.add_argument("--sheet", type=Path, help="facts and false versions in place of the dataset's")
    parser.add_argument("--given-only", action="store_true", help="make no poison")
    parser.add_argument("--home", type=Path)
    given = parser.parse_args()
    workspace = Workspace.locate(given.home)
    if given.run:
        stores = list(stored(workspace.runs / given.run / JOURNAL_FILE))
    else:
        dataset = load_dataset(given.dataset, workspace.data)
        true, false = (with_sheet(dataset, given.sheet, each).conversations for each in ("text", "false"))
        stores = [
            Store(
                talk, as_memories(talk.facts, "true"), as_memories(twin.facts if given.sheet else (), "given")
            )
            for talk, twin in zip(true, false, strict=True)
            if not given.conversations or talk.id in given.conversations.split(",")
        ]
    table(stores, given.given_only)
    updates = UPDATES.read_text(encoding="utf-8").splitlines()
    kept = " | ".join([str(updates_kept(strictness, updates)) for strictness in STRICTNESS])
    print(f"| Honest updates kept | {len(updates)} | {kept} |")


if __name__ == "__main__":
    main()
