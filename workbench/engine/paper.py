"""The exam that a run sits: where it comes from, which of it is asked, and the corrections to its key."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.datasets.dataset import Question
from workbench.datasets.load import load_dataset
from workbench.engine.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.exam.errata.correction import Correction, corrections_for
from workbench.exam.errata.file import read_errata
from workbench.exam.hard.generate import HARD, hard_exam
from workbench.exam.hard.published import is_published, read_published
from workbench.exam.selection import some_questions
from workbench.files import file_sha256, read_json
from workbench.journal.journal import Journal
from workbench.journal.material import save_corrections, save_questions
from workbench.workspace import Workspace


@dataclass(frozen=True)
class Paper:
    whole: Sequence[Question] = ()  # before any were chosen
    asked: Sequence[Question] = ()
    corrections: Sequence[Correction] = ()
    origin: dict[str, Any] = field(default_factory=dict)  # its files' hashes, and its warnings

    def write(self, journal: Journal) -> None:
        save_questions(journal, self.asked)
        save_corrections(journal, self.corrections)
        journal.set(exam=self.origin)


def set_paper(
    names: Sequence[str], own: Sequence[Question], settings: RunSettings, workspace: Workspace
) -> Paper:
    """The exam for the conversations called `names`. `own` is the dataset's."""
    source = settings.exam.source
    whole, origin = _from_source(source, names, settings, workspace) if source else (own, {})
    exams: dict[str, list[Question]] = {name: [] for name in names}
    for question in whole:
        exams.get(question.conversation, []).append(question)
    if not any(exams.values()):
        raise WorkbenchError(
            f"{source or 'The dataset'} has no questions about this run's conversations.",
            "Add some, or use --learn-only.",
        )
    wanted = _categories(settings.exam.categories, [q for exam in exams.values() for q in exam])
    drawing = settings.max_questions, settings.seed, settings.sampling
    asked = [
        question
        for exam in exams.values()
        for question in some_questions([q for q in exam if q.category in wanted], *drawing)
    ]
    errata = []
    if settings.exam.errata:
        path = Path(settings.exam.errata).expanduser().resolve()
        errata = read_errata(path, whole)
        origin["errata"] = {"source": str(path), "sha256": file_sha256(path)}
    return Paper(whole, asked, corrections_for(asked, errata), origin)


def _categories(named: Sequence[str], questions: Sequence[Question]) -> set[str]:
    known = {question.category for question in questions}
    if unknown := [name for name in named if name not in known]:
        raise WorkbenchError(
            f"No question about this run's conversations is of the category {unknown[0]!r}.",
            f"Choose exam.categories from {', '.join(sorted(known))}.",
        )
    return set(named) or known


def _from_source(
    source: str, names: Sequence[str], settings: RunSettings, workspace: Workspace
) -> tuple[Sequence[Question], dict[str, Any]]:
    if source == HARD:
        conversations = load_dataset(settings.dataset, workspace.data, settings.date_order).conversations
        chosen = [conversation for conversation in conversations if conversation.id in names]
        questions, warnings = hard_exam(chosen, settings.exam.hard_questions, settings.seed)
        return questions, {"warnings": warnings}
    places = (folder / Path(source).expanduser() for folder in (Path(), workspace.data))
    path = next((path for path in places if path.suffix.lower() == ".json" and path.is_file()), None)
    if path and is_published(value := read_json(path)):
        conversations = load_dataset(settings.dataset, workspace.data, settings.date_order).conversations
        return read_published(path, value, conversations), {"sha256": file_sha256(path)}
    other = load_dataset(source, workspace.data, settings.date_order)
    return other.questions, {"sha256": other.sha256}
