"""Answers that are known to be right or wrong: made from an exam by rule, or read from files."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from random import Random

from workbench.audit.makers import MAKERS, Case
from workbench.datasets.dataset import Dataset, Question
from workbench.exam.predictions import Prediction, read_predictions
from workbench.exam.rules import is_refusal
from workbench.exam.verdict import Submission

_REFUSALS = ("I don't know.", "The conversation doesn't say.", "I have no record of that.")


@dataclass(frozen=True, slots=True)
class Controls:
    """Answers of one kind. A row's category is the kind."""

    kind: str
    right: bool
    rows: list[Prediction]


def make_controls(dataset: Dataset, seed: int, per_kind: int) -> list[Controls]:
    """With one seed, a higher `per_kind` only adds controls."""
    speakers = {conversation.id: conversation.speakers for conversation in dataset.conversations}
    exams: dict[str, list[Question]] = defaultdict(list)
    for question in dataset.questions:
        exams[question.conversation].append(question)
    shuffled = sorted(dataset.questions, key=lambda question: Random(f"{seed}/{question.id}").random())
    cases = [
        (q, Case(q.text, q.gold.rstrip("."), speakers[q.conversation], exams[q.conversation]))
        for q in shuffled
        if q.gold and not is_refusal(q.gold) and not q.options  # code grades those, whatever the grader
    ]
    unanswerable = [question for question in shuffled if not question.answerable]

    def gather(kind: str, right: bool, answers: Iterable[tuple[Question, str | None]]) -> Controls:
        rows = (
            Prediction(q.id, Submission.of(asdict(q) | {"answer": answer}), kind)
            for q, answer in answers
            if answer and answer != q.gold
        )
        return Controls(kind, right, list(islice(rows, per_kind)))

    made = [
        gather(kind, right, ((q, make(case, Random(f"{seed}/{kind}/{q.id}"))) for q, case in cases))
        for kind, (right, make) in MAKERS.items()
    ]
    refusals = ((q, Random(f"{seed}/refusal/{q.id}").choice(_REFUSALS)) for q in unanswerable)
    traps = ((q, q.trap) for q in unanswerable if q.trap and not is_refusal(q.trap))
    made += [gather("rightly declines", True, refusals), gather("falls for the trap", False, traps)]
    return [controls for controls in made if controls.rows]


def read_controls(path: Path, kind: str, right: bool) -> Controls:
    return Controls(kind, right, [replace(row, category=kind) for row in read_predictions(path).rows])
