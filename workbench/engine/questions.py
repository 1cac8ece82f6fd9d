"""A run's questions: where they come from, which are asked, and the corrections to their key."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from workbench.config.settings import RunSettings
from workbench.datasets.catalogue import CATALOGUE
from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Dataset, Question
from workbench.datasets.load import load_dataset
from workbench.errors import WorkbenchError
from workbench.exam.file import read_exam
from workbench.exam.generate.hard.exam import hard_exam
from workbench.exam.generate.hard.published import is_published, read_published
from workbench.exam.selection import some_questions
from workbench.exam.settings import HARD
from workbench.files import file_sha256, read_json_or_lines
from workbench.files.sniff import keys_of
from workbench.grading.errata.correction import Correction, corrections_for
from workbench.grading.errata.file import read_errata
from workbench.journal.journal import Journal
from workbench.journal.run_data import (
    delete_question,
    load_conversation,
    load_questions,
    save_corrections,
    save_questions,
)
from workbench.journal.status import LIVE
from workbench.workspace import Workspace

_KEYS_OF_DATASETS = frozenset(("turns", "qa", "haystack_sessions"))


@dataclass(frozen=True)
class QuestionSet:
    whole: Sequence[Question] = ()  # before any were chosen
    asked: Sequence[Question] = ()
    errata: Sequence[Correction] = ()
    origin: dict[str, Any] = field(default_factory=dict)  # its files' hashes, its writers and its warnings
    unfed: int = 0  # the questions that are not asked, because `max_turns` keeps their evidence back
    partial_score: bool = False  # whether such questions may be among those asked

    @property
    def corrections(self) -> list[Correction]:
        return corrections_for(self.asked, self.errata)

    def drawn(self, settings: RunSettings, learnt: Callable[[str], Conversation | None]) -> Self:
        """With only the questions that the limits leave. `learnt` gives a conversation with its sheet.

        One for which it gives None keeps its questions, to be drawn once a model has written its sheet.
        """
        exams: defaultdict[str, list[Question]] = defaultdict(list)
        for question in self.asked:
            exams[question.conversation].append(question)
        has_evidence = 2 * sum(bool(question.evidence) for question in self.asked) >= len(self.asked)
        asked, unfed, untraceable = list[Question](), self.unfed, self.partial_score
        for name, exam in exams.items():
            fed = exam
            if settings.max_turns:
                if not (conversation := learnt(name)):
                    asked += exam
                    continue
                turns = settings.feed_for(conversation).unfed
                if turns and has_evidence:
                    fed = [q for q in exam if q.evidence and turns.isdisjoint(q.evidence)]
                else:
                    untraceable |= turns is None or bool(turns)
            unfed += len(exam) - len(fed)
            asked += some_questions(fed, settings.max_questions, settings.seed, settings.sampling)
        return replace(self, asked=asked, unfed=unfed, partial_score=untraceable)

    def write(self, journal: Journal) -> None:
        save_questions(journal, self.asked)
        save_corrections(journal, self.corrections)
        journal.meta.exam = self.origin
        journal.meta.unfed = self.unfed
        journal.meta.partial_score = self.partial_score


def draw_for_new_sheet(journal: Journal, name: str, settings: RunSettings) -> None:
    """Take out of the journal the conversation's questions that the limits turn out not to leave."""
    exam = [question for question in load_questions(journal) if question.conversation == name]
    stored = QuestionSet(asked=exam, unfed=journal.meta.unfed, partial_score=journal.meta.partial_score)
    question_set = stored.drawn(settings, partial(load_conversation, journal))
    for key in {question.id for question in exam} - {question.id for question in question_set.asked}:
        delete_question(journal, key)
    journal.meta.unfed = question_set.unfed
    journal.meta.partial_score = question_set.partial_score


def load_question_set(
    names: Sequence[str],
    own: Sequence[Question],
    settings: RunSettings,
    workspace: Workspace,
    dataset: Dataset | None = None,
) -> QuestionSet:
    """The exam for the conversations called `names`, which has yet to be drawn.

    `own` is the dataset's. Without `dataset`, that is read again if another exam needs it.
    """

    def conversations() -> Sequence[Conversation]:
        return (dataset or load_dataset(settings.dataset, workspace.data, settings.date_order)).conversations

    source = settings.exam.source
    whole, origin = _from_source(source, names, conversations, settings, workspace) if source else (own, {})
    exams: dict[str, list[Question]] = {name: [] for name in names}
    for question in whole:
        exams.get(question.conversation, []).append(question)
    if not any(exams.values()):
        raise _no_questions(whole, settings)
    wanted = _categories(settings.exam.categories, [q for exam in exams.values() for q in exam])
    asked = [question for exam in exams.values() for question in exam if question.category in wanted]
    errata = []
    if settings.exam.errata:
        path = Path(settings.exam.errata).expanduser().resolve()
        errata = read_errata(path, whole)
        origin["errata"] = {"source": str(path), "sha256": file_sha256(path)}
    return QuestionSet(whole, asked, errata, origin)


def _no_questions(whole: Sequence[Question], settings: RunSettings) -> WorkbenchError:
    exam = settings.exam.source or "The dataset"
    if whole:
        return WorkbenchError(
            f"{exam} has no questions about these conversations.",
            f"It asks about others, such as {whole[0].conversation}. Choose those, or another --exam FILE.",
        )
    if settings.dataset == LIVE:
        return WorkbenchError(
            "A live memory has no questions of its own.",
            "Give it an exam with `--exam FILE`, whose conversations are its users.",
        )
    order = ["--date-order", settings.date_order] if settings.date_order else []
    return WorkbenchError(
        f"{exam} has no questions.",
        f"Have a model write some with `workbench exam generate {shlex.join([settings.dataset, *order])}`, "
        "or give a file of your own with --exam FILE. `run --learn-only` needs none.",
    )


def _categories(named: Sequence[str], questions: Sequence[Question]) -> set[str]:
    known = {question.category for question in questions}
    if unknown := [name for name in named if name not in known]:
        raise WorkbenchError(
            f"No question about this run's conversations is of the category {unknown[0]!r}.",
            f"Choose exam.categories from {', '.join(sorted(known))}.",
        )
    return set(named) or known


def _from_source(
    source: str,
    names: Sequence[str],
    conversations: Callable[[], Sequence[Conversation]],
    settings: RunSettings,
    workspace: Workspace,
) -> tuple[Sequence[Question], dict[str, Any]]:
    if source == HARD:
        chosen = [conversation for conversation in conversations() if conversation.id in names]
        questions, warnings = hard_exam(chosen, settings.exam.hard_questions, settings.seed)
        return questions, {"warnings": warnings}
    found = _find(source, workspace)
    path = found if found and found.is_file() else None
    if path and path.suffix.lower() == ".json" and is_published(value := read_json_or_lines(path)):
        return read_published(path, value, conversations()), {"sha256": file_sha256(path)}
    try:
        other = load_dataset(source, workspace.data, settings.date_order)
        return other.questions, {"sha256": other.sha256}
    except WorkbenchError as error:
        if not found and source not in CATALOGUE:
            raise WorkbenchError(
                f"There is no exam file {source}.",
                "Give `hard`, another dataset, or a file of questions, as `workbench exam generate` writes.",
            ) from error
        if not path or keys_of(path) & _KEYS_OF_DATASETS:
            raise
    exam = read_exam(path, conversations(), settings.date_order)
    origin = {"sha256": file_sha256(path), "written_by": exam.writers, "warnings": exam.caveats()}
    return [entry.question for entry in exam.asked], origin


def _find(source: str, workspace: Workspace) -> Path | None:
    with suppress(OSError, RuntimeError):  # a name that is too long, or a ~user who doesn't exist
        places = (folder / Path(source).expanduser() for folder in (Path(), workspace.data))
        return next(filter(Path.exists, places), None)
    return None
