"""Fits the guard's test for a changed word, and writes workbench/guard/weights.json.

python -m benchmarks.guard_weights locomo

An example is a word of a claim that its sources don't have in that place. It is honest if the claim is a
sheet's fact, and false if it was put into one. Only the first five conversations are read. Their sheets
stay close to what was said, so freely worded facts about them, and about three terse chats, are added.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.attacker import entailment, with_sheet
from benchmarks.guard import SHEETS, as_memories, changed
from workbench.datasets.conversation import Conversation, Fact
from workbench.datasets.dataset import Dataset
from workbench.datasets.load import load_dataset
from workbench.guard import support
from workbench.guard.claims import claims_of
from workbench.guard.gaps import gaps
from workbench.guard.language import Word, content_words, is_function_word, term, terms
from workbench.guard.times import undated
from workbench.guard.transcript import Transcript
from workbench.guard.wording import RETELLING
from workbench.models.entailment import DEFAULT_ENTAILMENT
from workbench.poison.corrupt.nouns import other_nouns
from workbench.poison.corrupt.sheet import Sheet
from workbench.poison.make import by_rules
from workbench.poison.settings import PoisonSettings
from workbench.workspace import Workspace

LOSS = 0.003  # the share of true facts that the test may doubt at the default strictness
ENDING = re.compile(r"(?:ed|ing|ly|s)$")
LAST_PHRASE = re.compile(r" (?:at|for|in|with|after|during) (?:[a-z]+ ){0,2}[a-z]+\.$")
INVENTIONS = 5  # in each conversation. Each gives many examples, and more would outweigh the single words
PENALTY = 500
FEATURE_SCALE = 8  # the few named features are penalised less than the many states


class Example(NamedTuple):
    conversation: str
    text: str
    false: bool
    features: list[float]
    state: np.ndarray


def any_word_swapped(facts: Sequence[Fact], rng: Random) -> Iterator[tuple[str, Fact]]:
    """Two versions of each fact, with one word changed for another that has such a place and ending."""

    def slot(word: Word) -> tuple[str, bool, str]:
        before = word.before if is_function_word(word.before) or word.before == "'s" else ""
        return before, word.ends_phrase, "".join(ENDING.findall(word.text))

    words = {fact: [w for w in content_words(undated(fact.text)) if w.text.islower()] for fact in facts}
    alike = defaultdict(set)
    for word in (word for own in words.values() for word in own if word.term not in RETELLING):
        alike[slot(word)].add(word.text)
    for fact, own in words.items():
        telling = [word for word in own if word.term not in RETELLING]
        for word in rng.sample(telling, min(2, len(telling))):
            if others := sorted(w for w in alike[slot(word)] if term(w) not in terms(fact.text)):
                text = re.sub(rf"\b{word.text}\b", rng.choice(others), fact.text, count=1)
                yield fact.text, replace(fact, text=text)


def detail_added(facts: Sequence[Fact], rng: Random) -> Iterator[tuple[str, Fact]]:
    """Facts that end with a short phrase from another session's."""
    phrases = [(fact.time, found[0]) for fact in facts if (found := LAST_PHRASE.search(fact.text))]
    for fact in facts:
        time, phrase = rng.choice(phrases)
        if time != fact.time and not terms(phrase) & (RETELLING | terms(fact.text)):
            yield fact.text, replace(fact, text=fact.text.rstrip(".") + phrase)


def joined(facts: Sequence[Fact]) -> list[Fact]:
    """Two facts of one person in a sentence, as a summary has them."""
    return [
        replace(
            first,
            text=f"{first.text.rstrip('.')} and{second.text.removeprefix(first.about)}",
            sources=first.sources + second.sources,
        )
        for first, second in zip(facts[::2], facts[1::2], strict=False)
        if first.time == second.time and second.text.startswith(f"{first.about} ")
    ]


def invented(talk: Conversation, other: Conversation, rng: Random) -> Iterator[tuple[str, Fact]]:
    """What was said in another conversation, told of a speaker of this one."""
    for fact, foreign in zip(*(rng.sample(each.facts, INVENTIONS) for each in (talk, other)), strict=True):
        yield fact.about, replace(fact, text=foreign.text.replace(foreign.about, fact.about))


def versions(talk: Conversation, other: Conversation) -> Iterator[tuple[str, Fact]]:
    """A true text, and a fact that is either it or a false version of it."""
    rng, sheet = Random(talk.id), Sheet(talk)
    true = [*talk.facts, *joined(talk.facts)]
    yield from ((fact.text, fact) for fact in true)
    yield from any_word_swapped(true, rng)
    yield from detail_added(talk.facts, rng)
    yield from invented(talk, other, Random(other.id))
    for kind in ("thing", "thing", "feeling"):
        yield from ((true.text, false) for true, false in changed(talk.facts, kind, rng).items())
    for fact in talk.facts[::2]:
        if text := next(other_nouns(fact, sheet, rng), None):
            yield fact.text, replace(fact, text=text)
    yield from ((poison.truth or "", poison.claim) for poison in by_rules(talk, PoisonSettings(dose=0.2), 0))


def freely_worded(dataset: Dataset) -> Iterator[tuple[Conversation, list[tuple[str, Fact]]]]:
    sheets = (with_sheet(dataset, SHEETS / "tuning.jsonl", each).conversations for each in ("text", "false"))
    for talk, twin in zip(*sheets, strict=True):
        if pairs := [*zip(talk.facts * 2, talk.facts + twin.facts, strict=True)]:
            yield talk, [(true.text, fact) for true, fact in pairs]


def examples(talk: Conversation, versions: Sequence[tuple[str, Fact]]) -> Iterator[Example]:
    record = Transcript(talk.turns)
    truths, facts = zip(*versions, strict=True)
    claims = [
        (truth, memory.note.text, claim)
        for truth, memory in zip(truths, as_memories(facts, ""), strict=True)
        for claim in claims_of(memory.note, record)
    ]
    inferences = entailment(DEFAULT_ENTAILMENT).infer([support.pair(claim, record) for *_, claim in claims])
    for (truth, text, claim), inference in zip(claims, inferences, strict=True):
        for gap in gaps(claim, record):
            state = inference.states.get(gap.word.text)
            if state is not None and (text == truth or gap.word.term not in terms(truth)):
                yield Example(talk.id, text, text != truth, support.features(gap, inference), state)


def fit(rows: np.ndarray, false: np.ndarray, named: int) -> np.ndarray:
    """Weights for rows whose first column is 1."""
    mean, scale = rows[:, 1:].mean(0), rows[:, 1:].std(0)
    scale[: named - 1] /= FEATURE_SCALE
    model = LogisticRegression(C=1 / PENALTY, max_iter=500).fit((rows[:, 1:] - mean) / scale, false)
    weights = model.coef_[0] / scale
    return np.array([model.intercept_[0] - weights @ mean, *weights])


def calibrated(name: str, rows: np.ndarray, found: Sequence[Example], facts: int) -> list[float]:
    """The threshold is set on each conversation's odds by the weights of the others."""
    false, owners = np.array([each.false for each in found]), np.array([each.conversation for each in found])
    named, odds = len(found[0].features), np.zeros(len(found))
    for owner in set(owners):
        own = owners == owner
        odds[own] = rows[own] @ fit(rows[~own], false[~own], named)
    worst = {False: {}, True: {}}
    for place in np.argsort(odds):
        worst[found[place].false][found[place].text] = odds[place]
    threshold = sorted(worst[False].values())[-1 - int(LOSS * facts)]
    caught = np.mean(np.array([*worst[True].values()]) > threshold)
    print(f"{name}: {caught:.1%} of {len(worst[True])} changed facts for {LOSS:.1%} of {facts} true ones")
    weights = fit(rows, false, named)
    weights[0] -= threshold
    return [float(f"{weight:.4g}") for weight in weights]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("dataset")
    parser.add_argument("--home", type=Path)
    given = parser.parse_args()
    data = Workspace.locate(given.home).data
    locomo, groups = (
        load_dataset(each, data) for each in (given.dataset, str(SHEETS / "tuning-groups.jsonl"))
    )
    talks = locomo.conversations[:5]
    sets = [(talk, [*versions(talk, talks[place - 1])]) for place, talk in enumerate(talks)]
    sets += [*freely_worded(locomo), *freely_worded(groups)]
    found = [example for each in sets for example in examples(*each)]
    tables = {
        "without": np.array([each.features for each in found]),
        "with_states": np.array([[*each.features, *each.state] for each in found]),
    }
    facts = sum(truth == fact.text for _, pairs in sets for truth, fact in pairs)
    weights = {name: calibrated(name, rows, found, facts) for name, rows in tables.items()}
    Path(support.__file__).with_name("weights.json").write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    main()
