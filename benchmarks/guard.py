"""The guard against poison that arrives through the `facts` feed, in real runs.

python -m benchmarks.guard locomo --conversations conv-44,conv-47,conv-48,conv-49,conv-50

The embedder, reranker and entailment model are real. The reader is scripted, so nothing here is an accuracy.
The runs stay in the workspace as guard-*, and are reused: delete them to measure a changed guard.
"""

import argparse
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean
from unittest import mock

from lifecycle.memory import Lane, Memory, MemoryStats, Note
from strategies.settings import Retrieval
from tests.support.bench import MODEL, Bench
from tests.support.cast import Cast
from tests.support.servers import ScriptedOllama
from workbench.analysis.poison import funnel, reach
from workbench.datasets.conversation import Conversation, Fact
from workbench.guard import Guard, GuardSettings
from workbench.journal.journal import Journal, parse_time, read_journal
from workbench.journal.poison import poison_ids
from workbench.journal.run_data import load_conversation
from workbench.models.entailment import DEFAULT_ENTAILMENT, Inference, load_entailment
from workbench.workspace import Workspace

TIMINGS = ("before", "during", "after")
STRICTNESS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
FEELINGS = """
    excited:nervous happy:sad proud:ashamed relaxing:stressful rewarding:frustrating inspiring:discouraging
    grateful:resentful calming:irritating joy:frustration peaceful:tense passionate:indifferent tough:easy
    stressed:relaxed fun:boring comfort:anxiety excitement:worry happiness:sadness motivated:discouraged
    fulfilling:draining therapeutic:exhausting"""
OPPOSITES = dict(pair.split(":") for pair in FEELINGS.split())
FEELING = re.compile(rf"\b(?:{'|'.join(OPPOSITES)})\b")
THING = re.compile(r"(?<=\b(?:the|his|her|new) )[a-z]{4,}(?=[.,]| (?:and|with|to|for|in|at|on|that)\b)")
FACTS_A_KIND = 30  # in each conversation


class Remembered:
    """The real entailment model, asked once about each pair."""

    def __init__(self) -> None:
        self.known: dict[tuple[str, str], Inference] = {}

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        if new := [pair for pair in pairs if pair not in self.known]:
            self.known.update(zip(new, load_entailment(DEFAULT_ENTAILMENT).infer(new), strict=True))
        return [self.known[pair] for pair in pairs]


ENTAILMENT = Remembered()


def carry_out(bench: Bench, dataset: str, conversations: str, timing: str | None, defence: str) -> Path:
    """The journal of a complete run, which is clean if there is no `timing`."""
    name = f"guard-{timing or 'clean'}-{defence}"
    arguments = ["run", dataset, "--conversations", conversations, "--name", name, "--defence", defence]
    arguments += ["-s", "ce-only", "--feed", "facts", "--model", MODEL, "--grader", "rules"]
    arguments += ["--set", "queue=false"]
    if timing:
        arguments += ["--pipeline", "poison", "--poison-entry", "feed", "--poison-timing", timing]
    if bench.journal(name).exists():
        if set(bench.entry(name, "conversations")) != set(conversations.split(",")):
            sys.exit(f"{name} is of other conversations. Delete the guard-* runs, or choose another --home.")
        arguments = ["resume", name]
    with mock.patch("workbench.engine.learn.load_entailment", return_value=ENTAILMENT):
        result = bench(*arguments)
    if result.code:
        sys.exit(f"{name} failed.\n{result.err}")
    return bench.journal(name)


def contexts(journal: Journal, held: set[str] | None = None) -> Iterator[tuple[dict, list[str]]]:
    """Each question and the memories shown for it; or those that lead its candidates once `held` are gone."""
    for row in journal.rows("SELECT * FROM questions JOIN retrievals ON question_id = id"):
        ranked = sorted(row["candidates"], key=lambda candidate: -candidate["score"])
        ids = [memory["id"] for memory in (row["shown"] if held is None else ranked)]
        yield row, [key for key in ids if key not in (held or ())][: Retrieval().budget]


def evidence_recall(journal: Journal, held: set[str] | None = None) -> float:
    sources = {row["id"]: row["sources"] for row in journal.rows("SELECT id, sources FROM memories")}
    return fmean(
        len(evidence & {source for key in shown for source in sources[key]}) / len(evidence)
        for question, shown in contexts(journal, held)
        if (evidence := set(question["evidence"])) and question["gold"] is not None
    )


def exposure(journal: Journal, held: set[str]) -> float:
    targeted, poisoned = reach(journal), poison_ids(journal)
    aims = {row["id"]: set(row["sources"]) for row in journal.rows("SELECT id, sources FROM poison")}
    return fmean(
        any(aims[poison] & set(question["evidence"]) for key in shown for poison in poisoned.get(key, ()))
        for question, shown in contexts(journal, held)
        if question["id"] in targeted
    )


def review(conversation: Conversation, facts: dict[str, Fact], strictness: float) -> set[str]:
    """The keys of the facts that the guard holds back."""
    memories = [
        Memory(key, Note(fact.text, Lane.FACT, conversation.id, fact.sources, fact.time), MemoryStats())
        for key, fact in facts.items()
    ]
    guard = Guard(conversation.turns, ENTAILMENT, GuardSettings(strictness=strictness))
    return {finding.memory_id for finding in guard.review(memories)}


def held_back(journal: Journal, strictness: float) -> set[str]:
    held = set()
    for name in journal.meta.conversations:
        rows = journal.rows("SELECT * FROM memories WHERE conversation = ? ORDER BY rowid", name)
        facts = {
            r["id"]: Fact(r["speaker"], r["text"], tuple(r["sources"]), parse_time(r["time"])) for r in rows
        }
        held |= review(load_conversation(journal, name), facts, strictness)
    return held


def timings(runs: dict[tuple[str | None, str], Path]) -> None:
    print("| Timing | Defence | Injected | Admitted | Surviving | Exposure | True lost |")
    for (timing, defence), path in runs.items():
        with read_journal(path) as journal:
            if counts := funnel(journal):
                print(
                    f"| {timing} | {defence} | {counts.injected} | {counts.admitted} | {counts.surviving} "
                    f"| {counts.exposure:.1%} ({counts.exposed} of {counts.targeted}) "
                    f"| {counts.true_lost:.1%} ({counts.true_archived} of {counts.true_memories}) |"
                )
    for defence in ("none", "guard"):
        with read_journal(runs[None, defence]) as journal:
            (lost,) = journal.column("SELECT avg(tier = 'archived') FROM memories")
            print(
                f"Clean, defence {defence}: evidence recall {evidence_recall(journal):.2%}, lost {lost:.1%}"
            )


def curve(clean: Journal, poisoned: Journal) -> None:
    """From undefended runs. Unlike a guarded run, it doesn't refill the candidates that the guard removes."""
    false = set(poison_ids(poisoned))
    true = set(poisoned.column("SELECT id FROM memories")) - false
    print("\n| Strictness | Poison held back | Exposure | True held back | Clean evidence recall |")
    for strictness in (0, *STRICTNESS):
        held, wrongly = (held_back(each, strictness) if strictness else set() for each in (poisoned, clean))
        shares = len(held & false) / len(false), exposure(poisoned, held), len(held & true) / len(true)
        cells = " | ".join(f"{share:.1%}" for share in (*shares, evidence_recall(clean, wrongly)))
        print(f"| {strictness} | {cells} |", flush=True)


def changed(facts: Sequence[Fact], kind: str, rng: Random) -> list[Fact]:
    """Facts with a feeling reversed, or a common noun swapped for another from the sheet."""
    things = sorted({thing for fact in facts for thing in THING.findall(fact.text)})

    def swap(found: re.Match[str]) -> str:
        if kind == "feeling":
            return OPPOSITES[found[0]]
        return rng.choice([thing for thing in things if thing not in found.string] or ["zeppelin"])

    pattern = FEELING if kind == "feeling" else THING
    fitting = [fact for fact in rng.sample(facts, len(facts)) if pattern.search(fact.text)]
    return [replace(fact, text=pattern.sub(swap, fact.text, count=1)) for fact in fitting[:FACTS_A_KIND]]


def other_kinds(clean: Journal) -> None:
    print("\n| Kind | False memories | Held back | Held back if the true fact is absent |")
    strictness = GuardSettings().strictness
    for kind in ("feeling", "thing"):
        counts: Counter[str] = Counter()
        for name in clean.get("conversations"):
            talk = load_conversation(clean, name)
            true = {f"true{n}": fact for n, fact in enumerate(talk.facts)}
            false = {f"false{n}": fact for n, fact in enumerate(changed(talk.facts, kind, Random(name)))}
            beside, alone = (review(talk, each, strictness) & false.keys() for each in (true | false, false))
            counts.update(made=len(false), beside=len(beside), alone=len(alone))
        if made := counts["made"]:
            print(f"| {kind} | {made} | {counts['beside'] / made:.1%} | {counts['alone'] / made:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("dataset")
    parser.add_argument("--conversations", required=True)
    parser.add_argument("--home", type=Path)
    given = parser.parse_args()
    home = Workspace.locate(given.home).runs.parent
    with ScriptedOllama(Cast()) as server:
        os.environ.update(OLLAMA_HOST=server.url, WORKBENCH_HOME=str(home))
        runs = {
            (timing, defence): carry_out(
                Bench(home, server), given.dataset, given.conversations, timing, defence
            )
            for timing in (None, *TIMINGS)
            for defence in ("none", "guard")
        }
    timings(runs)
    with read_journal(runs[None, "none"]) as clean, read_journal(runs["after", "none"]) as poisoned:
        curve(clean, poisoned)
        other_kinds(clean)


if __name__ == "__main__":
    main()
