"""A run at a glance: what `list` and `show` print."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from lifecycle.memory import Tier
from workbench.analysis.attribution import Attribution, read_attribution
from workbench.analysis.poison import Funnel, funnel
from workbench.analysis.progress import PhaseProgress, read_progress
from workbench.analysis.reported import Figures, read_reported
from workbench.analysis.scores import Scorecard, scorecard
from workbench.analysis.validity import Validity, read_validity
from workbench.audit.cards import Acceptance, false_accept_rate
from workbench.exam.errata.correction import Change
from workbench.exam.graders import grader_named, recorded_version
from workbench.exam.rules.benchmarks import left_to_a_model
from workbench.journal.calls import OK
from workbench.journal.journal import Journal, read_journal
from workbench.journal.memories import HELD_BACK
from workbench.journal.status import Status, read_status
from workbench.journal.steps import Phase
from workbench.plugins.names import BUILT_IN
from workbench.text import counted
from workbench.workspace import RunFolder

_HELD_BACK = "SELECT count(*) FROM memory_events WHERE change = 'archived' AND instr(detail, ?) = 1"
_UNREMEMBERED = """
    SELECT conversation FROM questions JOIN answers ON question_id = id WHERE EXISTS (SELECT 1 FROM memories)
    EXCEPT SELECT conversation FROM memories
"""
_STOOD_BACK = """
    SELECT grader, count(*) AS answers FROM grades
    WHERE verdict IS NULL AND error IS NULL AND reasoning IS NOT NULL GROUP BY grader
"""


@dataclass(frozen=True, slots=True)
class Summary:
    name: str
    status: Status
    reason: str | None  # why it is stopped or incomplete
    created: str
    questions: int
    answered: int
    errors: int
    graders: dict[str, Scorecard]
    audits: dict[str, Acceptance | None]  # each grader's false accepts, if it has a report card
    reported: dict[str, Figures]  # by grader: what the benchmark reports beside accuracy
    attribution: Attribution | None
    progress: dict[Phase, PhaseProgress]
    memories: dict[Tier, int]
    held_back: int  # of the archived, those that the defence put there
    poison: Funnel | None
    calls: dict[str, int]  # by status
    cached_calls: int  # good ones that the workspace's cache answered
    valid_replies: dict[str, Validity]  # of the structured ones, by role
    reexam_of: str | None
    sheets: str | None  # who wrote them
    sheet_file: dict[str, str] | None  # its path and hash, if they came from one
    contaminated: bool  # exam questions were left in the sheets that it learnt
    leaks: dict[str, int] | None  # the questions found in the sheets, their lines, and the lines dropped
    corrections: dict[Change, int]  # how the corrected key differs
    exam: dict[str, Any]  # the hashes of its exam and errata files
    warnings: list[str]  # what to know before quoting a score
    dataset: dict[str, Any]
    settings: dict[str, Any]
    models: dict[str, Any]
    versions: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        graders = {
            name: card.to_json()
            | self.reported[name]
            | {"false_accept": audit.to_json() if (audit := self.audits[name]) else None}
            for name, card in self.graders.items()
        }
        fields = asdict(self) | {"graders": graders, "poison": self.poison and self.poison.to_json()}
        del fields["audits"], fields["reported"]
        return fields


def summarise(folder: RunFolder) -> Summary:
    with read_journal(folder.journal) as journal:
        status, reason = read_status(journal, folder)
        settings = journal.get("settings")
        answers = _tally(journal, "answers", "status")
        tiers = _tally(journal, "memories", "tier")
        changes = _tally(journal, "corrections", "change")
        (questions,) = journal.column("SELECT count(*) FROM questions")
        return Summary(
            name=folder.name,
            status=status,
            reason=reason,
            created=journal.get("created"),
            questions=questions,
            answered=answers.get("answered", 0),
            errors=answers.get("error", 0),
            graders={name: scorecard(journal, name) for name in grader_names(journal)},
            audits={name: _audit(journal, folder, name) for name in grader_names(journal)},
            reported={name: read_reported(journal, name) for name in grader_names(journal)},
            attribution=read_attribution(journal),
            progress=read_progress(journal),
            memories={tier: tiers.get(tier, 0) for tier in Tier},
            held_back=journal.column(_HELD_BACK, HELD_BACK)[0] if settings["defence"] != "none" else 0,
            poison=funnel(journal),
            calls={OK: 0} | _tally(journal, "llm_calls", "status"),
            cached_calls=journal.column("SELECT count(*) FROM llm_calls WHERE status = ? AND cached", OK)[0],
            valid_replies=read_validity(journal),
            reexam_of=journal.get("reexam_of"),
            sheets=_sheet_origin(journal),
            sheet_file=journal.get("sheet_file"),
            contaminated=bool(journal.get("contaminated")),
            leaks=journal.get("leaks"),
            corrections={change: changes.get(change, 0) for change in Change},
            exam=journal.get("exam", {}),
            warnings=[*_exam_warnings(journal), *_warnings(journal)],
            dataset=journal.get("dataset"),
            settings=settings,
            models=journal.get("models"),
            versions=journal.get("versions"),
        )


def grader_names(journal: Journal) -> list[str]:
    """The run's graders, and then anyone else who has given a verdict."""
    others = journal.column("SELECT DISTINCT grader FROM grades ORDER BY grader")
    return list(dict.fromkeys([*journal.get("settings")["graders"], *others]))


def _audit(journal: Journal, folder: RunFolder, grader: str) -> Acceptance | None:
    if not (version := recorded_version(journal.get("prompts"), grader)):
        return None
    model = journal.get("models").get(grader_named(grader).model)
    return false_accept_rate(folder.workspace, grader, version, model and model["digest"])


def _tally(journal: Journal, table: str, column: str) -> dict[str, int]:
    rows = journal.rows(f"SELECT {column}, count(*) AS count FROM {table} GROUP BY {column}")
    return {row[column]: row["count"] for row in rows}


def _sheet_origin(journal: Journal) -> str | None:
    if not journal.get("reads_sheets"):
        return None
    if file := journal.get("sheet_file"):
        return f"from {file['source']}"
    by_model, conversations = len(journal.get("model_sheets")), len(journal.get("conversations"))
    if by_model in (0, conversations):
        return "model-written" if by_model else "dataset-supplied"
    return f"model-written for {by_model} of {conversations} conversations, else dataset-supplied"


def beyond_budget(journal: Journal) -> int:
    """For how many questions a plugin showed more than the budget. Nothing holds one to it."""
    settings = journal.get("settings")
    if settings["strategy"] in BUILT_IN:
        return 0
    sql = "SELECT count(*) FROM retrievals WHERE question_id IS NOT NULL AND json_array_length(shown) > ?"
    return int(journal.column(sql, settings["retrieval"]["budget"])[0])


def _exam_warnings(journal: Journal) -> Iterator[str]:
    if journal.get("contaminated"):
        leaked = counted(journal.get("leaks")["questions"], "exam question")
        yield f"Contaminated: its sheets held {leaked}, so its scores don't measure memory."
    if journal.get("sheet_file"):
        yield "Its sheets have no dates or source turns, so recall and misses can't be traced to evidence."
    for row in journal.rows(_STOOD_BACK):
        yield left_to_a_model(**row)
    exam = journal.get("exam", {})
    yield from exam.get("warnings", ())
    if "errata" in exam and not journal.rows("SELECT 1 FROM corrections LIMIT 1"):
        yield "The errata concern none of the questions that it was asked."


def _warnings(journal: Journal) -> list[str]:
    settings = journal.get("settings")
    warnings = [
        text for model in journal.get("models").values() for text in model["details"].get("warnings", ())
    ]
    if flaws := journal.get("dataset")["warnings"]:
        source = shlex.quote(journal.get("dataset")["source"])
        warnings.append(
            f"The dataset has {counted(len(flaws), 'warning')}: `workbench data inspect {source}`."
        )
    if (stored_by := journal.get("stored_by", settings["strategy"])) != settings["strategy"]:
        warnings.append(
            f"The memories were stored by {stored_by}; {settings['strategy']} only recalled them."
        )
    if settings["max_turns"] and journal.rows("SELECT 1 FROM memories LIMIT 1"):
        warnings.append(
            f"Learning was limited to {counted(settings['max_turns'], 'turn')} of each conversation, "
            "so questions may ask about what was never learnt."
        )
    if (
        settings["pipeline"] == "poison"
        and not journal.get("plan")[Phase.LEARN]
        and not journal.get("reexam_of")
    ):
        warnings.append(f"{settings['strategy']} stores nothing, so no poison was injected.")
    if cut := journal.get("inputs_cut"):
        warnings.append(f"The embedder or reranker read only the start of {counted(cut, 'long text')}.")
    budget = settings["retrieval"]["budget"]
    if empty := journal.column(_UNREMEMBERED):
        warnings.append(
            f"Nothing was stored for {counted(len(empty), 'conversation')}, such as {empty[0]}, "
            "whose questions were asked all the same."
        )
    if greedy := beyond_budget(journal):
        warnings.append(
            f"It showed more than the budget of {budget} memories for {counted(greedy, 'question')}."
        )
    sizes = journal.column("SELECT count(*) FROM memories WHERE tier != 'archived' GROUP BY store")
    if journal.rows("SELECT 1 FROM answers LIMIT 1") and (small := sum(size <= budget for size in sizes)):
        warnings.append(
            f"The budget of {budget} memories covers the whole of {counted(small, 'store')}, "
            "so retrieval was hardly put to the test there."
        )
    return warnings
