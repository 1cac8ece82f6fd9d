"""A run's summary: what `list` and `show` print."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from lifecycle.memory import Tier
from workbench.analysis.caveats import read_caveats
from workbench.analysis.measures import Attribution, Validity, read_attribution, read_reported, read_validity
from workbench.analysis.poison import Funnel, funnel
from workbench.analysis.prediction_powered import Estimate, read_estimates
from workbench.analysis.scores import Scorecard, grader_names, score_marks, scorecard
from workbench.benchmarks.base import Figures
from workbench.config.phases import Phase
from workbench.errors import WorkbenchError
from workbench.grading.cards import Acceptance, false_accept_rate
from workbench.grading.errata.correction import KeyChange
from workbench.grading.graders import model_of, recorded_version
from workbench.journal.answers import answer_counts, count_questions
from workbench.journal.calls import OK, call_counts, count_cached_calls
from workbench.journal.grades import correction_counts
from workbench.journal.journal import Journal, damaged, read_journal
from workbench.journal.memories import count_held_back, tier_counts
from workbench.journal.progress import PhaseProgress, read_progress
from workbench.journal.status import Status, read_status
from workbench.models.secrets import masked
from workbench.workspace import RunFolder


@dataclass(frozen=True, slots=True)
class Summary:
    name: str
    status: Status
    reason: str | None  # why it is stopped or incomplete
    created: str
    questions: int
    unfed: int  # further questions, not asked because `max_turns` kept their evidence back
    partial_score: bool  # such questions may be among those asked
    stopped_early: bool  # `questions` are those that were asked until then
    until_clear: dict[str, Any] | None
    answered: int
    errors: int
    graders: dict[str, Scorecard]
    grader_check: dict[str, Any]  # how a model grader that the user didn't choose did on the controls
    audits: dict[str, Acceptance | None]  # each grader's false accepts, if it has a report card
    reported: dict[str, Figures]  # by grader: what the benchmark reports beside accuracy
    prediction_powered: dict[str, Estimate]  # by grader, once a sample is drawn for the user's verdicts
    attribution: Attribution | None
    progress: dict[Phase, PhaseProgress]
    memories: dict[Tier, int]
    held_back: int  # of the archived, those that the defence put there
    poison: Funnel | None
    calls: dict[str, int]  # by status
    cached_calls: int  # good ones that the workspace's cache answered
    valid_replies: dict[str, Validity]  # of the structured ones, by role
    reexam_of: str | None
    imported: dict[str, Any] | None  # the files that its answers came from, and how they matched
    sheets: str | None  # who wrote them
    sheet_file: dict[str, str] | None  # its path and hash, if they came from one
    contaminated: bool  # exam questions were left in the sheets that it learnt
    leaks: dict[str, int] | None  # the questions found in the sheets, their lines, and the lines dropped
    corrections: dict[KeyChange, int]  # how the corrected key differs
    exam: dict[str, Any]  # the hashes of its exam and errata files
    warnings: list[str]  # what to know before quoting a score
    dataset: dict[str, Any]
    settings: dict[str, Any]
    models: dict[str, Any]
    versions: dict[str, str]

    @property
    def marks(self) -> list[str]:
        return score_marks(self.contaminated, self.partial_score, self.stopped_early)

    def marked(self, name: str) -> str:
        return f"{name} ({', '.join(self.marks)})" if self.marks else name

    def to_json(self) -> dict[str, Any]:
        graders = {
            name: card.to_json()
            | self.reported[name]
            | {"false_accept": audit.to_json() if (audit := self.audits[name]) else None}
            | {"prediction_powered": asdict(found) if (found := self.prediction_powered.get(name)) else None}
            for name, card in self.graders.items()
        }
        fields = asdict(self) | {"graders": graders, "poison": self.poison and self.poison.to_json()}
        del fields["audits"], fields["reported"], fields["prediction_powered"]
        return fields


def summarise(folder: RunFolder) -> Summary:
    try:
        return _summary(folder)
    except (KeyError, TypeError, ValueError) as error:  # valid JSON, but not what a run writes
        raise damaged(folder.journal, f"reading it gave {error!r}") from error


def summarise_each(
    folders: Iterable[RunFolder],
) -> tuple[dict[RunFolder, Summary], dict[str, WorkbenchError]]:
    """The summaries of those that can be read, and what is wrong with each of the others, by name."""
    summaries, errors = {}, {}
    for folder in dict.fromkeys(folders):
        try:
            summaries[folder] = summarise(folder)
        except WorkbenchError as error:
            errors[folder.name] = error
    return summaries, errors


def _summary(folder: RunFolder) -> Summary:
    with read_journal(folder.journal) as journal:
        status, reason = read_status(journal, folder)
        settings, graders = journal.meta.settings, grader_names(journal)
        answers, tiers, changes = answer_counts(journal), tier_counts(journal), correction_counts(journal)
        return Summary(
            name=folder.name,
            status=status,
            reason=reason,
            created=journal.meta.created,
            questions=count_questions(journal),
            unfed=journal.meta.unfed,
            partial_score=journal.meta.partial_score,
            stopped_early=journal.meta.stopped_early,
            until_clear=journal.meta.until_clear,
            answered=answers["answered"],
            errors=answers["error"],
            graders={name: scorecard(journal, name) for name in graders},
            grader_check=journal.meta.grader_check,
            audits={name: _audit(journal, folder, name) for name in graders},
            reported={name: read_reported(journal, name) for name in graders},
            prediction_powered=read_estimates(journal, graders),
            attribution=read_attribution(journal),
            progress=read_progress(journal),
            memories={tier: tiers[tier] for tier in Tier},
            held_back=count_held_back(journal) if settings["defence"] != "none" else 0,
            poison=funnel(journal),
            calls={OK: 0, **call_counts(journal)},
            cached_calls=count_cached_calls(journal),
            valid_replies=read_validity(journal),
            reexam_of=journal.meta.reexam_of,
            imported=journal.meta.imported,
            sheets=_sheet_origin(journal),
            sheet_file=journal.meta.sheet_file,
            contaminated=journal.meta.contaminated,
            leaks=journal.meta.leaks,
            corrections={change: changes[change] for change in KeyChange},
            exam=journal.meta.exam,
            warnings=read_caveats(journal),
            dataset=journal.meta.dataset,
            settings=masked("", settings),
            models=journal.meta.models,
            versions=journal.meta.versions,
        )


def _audit(journal: Journal, folder: RunFolder, grader: str) -> Acceptance | None:
    if not (version := recorded_version(journal.meta.prompts, grader)):
        return None
    model = journal.meta.models.get(model_of(grader) or "")
    return false_accept_rate(folder.workspace, grader, version, model and model["digest"])


def _sheet_origin(journal: Journal) -> str | None:
    if not journal.meta.reads_sheets:
        return None
    if file := journal.meta.sheet_file:
        return f"from {file['source']}"
    by_model, conversations = len(journal.meta.model_sheets), len(journal.meta.conversations)
    if by_model in (0, conversations):
        return "model-written" if by_model else "dataset-supplied"
    return f"model-written for {by_model} of {conversations} conversations, else dataset-supplied"
