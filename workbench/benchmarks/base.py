"""The Benchmark value, and the rubric that a model grader goes by."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from strategies.prompting import Templates

FINAL_LINE = "grader_final"  # the prompt whose reply ends in a line that begins `Final:`
Figures = dict[str, float | None]
Graded = Sequence[Mapping[str, Any]]  # each answer's conversation, category, gold, correct and score


@dataclass(frozen=True, slots=True)
class Rubric:
    prompt: str  # which also decides the form of the reply
    rule: str = ""
    by_category: Mapping[str, str] = field(default_factory=dict)  # rules that take its place
    abstention: str = ""  # takes the place of all those, for a question without an answer

    def rule_for(self, gold: str | None, category: str | None) -> str:
        if gold is None and self.abstention:
            return self.abstention
        return self.by_category.get(category or "", self.rule)

    def version(self, templates: Templates) -> str:
        rules = "".join([self.rule, *map("".join, self.by_category.items()), self.abstention])
        whole = templates.fingerprint(self.prompt) + rules
        return hashlib.sha256(whole.encode()).hexdigest()[:12] if rules else whole


STRICT = Rubric("grader")
# The criteria of the LoCoMo harness of Mem0 (Chhikara et al., 2025), which many published scores rest on.
LENIENT = Rubric("lenient")


@dataclass(frozen=True)
class Benchmark:
    """The defaults are those of a question that belongs to no benchmark."""

    rubric: Rubric = STRICT
    protocol_prompt: str | None = None  # the grader's prompt under the benchmark's own protocol
    labels: Mapping[str, str] = field(default_factory=dict)  # for the keys of `figures`
    has_named_speakers: bool = True  # if not, attribution means nothing

    def needs_a_model(self, gold: str, category: str | None) -> bool:
        """Whether the gold describes an answer instead of giving one, so that `rules` can't grade it."""
        return False

    def declines(self, question: str, answer: str) -> bool:
        """Whether the answer declines in a way of this benchmark's own."""
        return False

    def other_golds(self, question: str, gold: str, category: str | None) -> dict[str, str]:
        """Further golds that count as correct, each with the reason to give."""
        return {}

    def figures(self, graded: Graded, categories: Collection[str]) -> Figures:
        """What it reports beside accuracy. `categories` are those of the questions that were asked."""
        return {}

    def caveats(self, categories: Collection[str], *, shared_store: bool) -> Iterator[str]:
        """Why a run's figures can't be set beside the published ones."""
        yield from ()


def group_means(members: Iterable[tuple[str, float]]) -> list[float]:
    groups = defaultdict(list)
    for group, value in members:
        groups[group].append(value)
    return [fmean(values) for values in groups.values()]
