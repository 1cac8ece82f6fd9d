"""What a strategy ranked for each question, and which questions can be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lifecycle.memory import Memory
from strategies.prompting import Templates
from workbench.analysis.recall.longmemeval import Sessions
from workbench.analysis.recall.metrics import places, within
from workbench.config.settings import RunSettings
from workbench.datasets.dataset import ADVERSARIAL, Question
from workbench.plugins import names


@dataclass(frozen=True, slots=True)
class Depth:
    """How far down a ranking is scored."""

    ks: Sequence[int]
    tokens: int

    def reached_by(self, memories: Sequence[Memory], sessions: Sessions) -> bool:
        # The shortest of the rankings that are scored.
        ranked = sessions.of(sessions.users_own(places(memories)))
        return len(ranked) >= max(self.ks) and len(within(memories, self.tokens)) < len(memories)


@dataclass
class Rankings:
    settings: RunSettings
    templates: Templates
    questions: Sequence[Question]  # all of them, scorable or not
    run: str | None = None
    name: str | None = None  # of an experiment's cell
    cell: Mapping[str, Any] = field(default_factory=dict)  # the settings that set that cell apart
    unfed: int = 0  # further questions, whose evidence `max_turns` kept back
    exam: Mapping[str, Any] = field(default_factory=dict)  # as in RunMetadata
    rankings: dict[str, list[Memory]] = field(default_factory=dict)  # by question id
    shown: dict[str, list[Memory]] = field(default_factory=dict)  # what a reader would get, likewise
    sessions: Sessions = field(default_factory=Sessions)  # where they are scored too
    has_provenance: bool = True
    seconds: float = 0.0
    inputs_cut: int = 0
    inputs_reused: int = 0

    @property
    def label(self) -> str:
        strategy = names.label(self.settings.strategy)
        return self.name or (f"{self.run} ({strategy})" if self.run else strategy)


def left_out(question: Question) -> str | None:
    """Why a question isn't scored. An adversarial one has a false premise, even if its gold is "No"."""
    if not question.answerable or question.category == ADVERSARIAL:
        return "unanswerable"
    return None if question.evidence else "no_evidence"


def scorable(question: Question) -> bool:
    return left_out(question) is None
