"""Recall scores: means at each depth and by category, and paired tests between strategies."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from statistics import fmean
from typing import Any

from lifecycle.memory import Memory
from workbench.analysis.misses import Cause, Provenance
from workbench.analysis.recall.longmemeval import reported
from workbench.analysis.recall.metrics import Scores, places, score, within
from workbench.analysis.recall.rankings import Depth, Rankings, left_out, scorable
from workbench.analysis.recall.standings import (
    PairedRecall,
    Recalls,
    Standings,
    paired_as,
    paired_tests,
    standings,
)
from workbench.config.settings import UNBUDGETED
from workbench.datasets.dataset import ADVERSARIAL, Question
from workbench.exam.oracle import ORACLE
from workbench.journal.answers import answered_questions
from workbench.journal.journal import read_journal
from workbench.workspace import RunFolder

METRICS = tuple(each.name for each in fields(Scores))


@dataclass
class Result:
    """One trial at one k."""

    trial: Rankings
    k: int
    scores: dict[str, Scores]  # by question id; empty where the memories have no provenance
    tokens: int
    recall_within_tokens: float | None
    versus: list[PairedRecall] = field(default_factory=list)

    @property
    def recalls(self) -> Recalls:
        return _paired(self.trial, {key: scores.recall for key, scores in self.scores.items()})

    def to_json(self) -> dict[str, Any]:
        trial, asked = self.trial, list(filter(scorable, self.trial.questions))
        categories = {
            category: self._means([q.id for q in asked if q.category == category])
            for category in sorted({q.category for q in asked})
        }
        return {
            "strategy": trial.settings.strategy,
            "feed": trial.settings.feed,
            "run": trial.run,
            "label": trial.label,
            "k": self.k,
            **self._means([q.id for q in asked]),
            "tokens": self.tokens,
            "recall_within_tokens": self.recall_within_tokens,
            "seconds_per_query": trial.seconds / len(asked),
            "inputs_reused": trial.inputs_reused,
            "inputs_cut": trial.inputs_cut,
            "left_out": {
                reason: sum(left_out(q) == reason for q in trial.questions)
                for reason in ("unanswerable", "no_evidence")
            }
            | {"unfed": trial.unfed},
            "exam": dict(trial.exam),
            "categories": categories,
            **(
                reported(asked, trial.rankings, trial.sessions, self.k)
                if trial.sessions.of_turn and self.scores
                else dict.fromkeys(("longmemeval", "longmemeval_user"))
            ),
            "versus": list(map(asdict, self.versus)),
        }

    def _means(self, ids: Collection[str]) -> dict[str, float | None]:
        return {"questions": len(ids)} | {
            metric: fmean(getattr(self.scores[id], metric) for id in ids) if self.scores else None
            for metric in METRICS
        }


def summarise(trials: Sequence[Rankings], depth: Depth) -> list[Result]:
    results = [_result(trial, k, depth.tokens) for trial in trials for k in depth.ks]
    for k in depth.ks:
        own = {n: (each.trial.label, each.recalls) for n, each in enumerate(results) if each.k == k}
        for number, versus in paired_tests(own).items():
            results[number].versus = versus
    return results


def _result(trial: Rankings, k: int, tokens: int) -> Result:
    scores, fitting = {}, []
    for question in filter(scorable, trial.questions if trial.has_provenance else ()):
        ranking = trial.rankings[question.id]
        evidence = {(question.conversation, turn) for turn in question.evidence}
        scores[question.id] = score(places(ranking), evidence, k)
        fitting.append(_found(question, within(ranking, tokens)))
    return Result(trial, k, scores, tokens, fmean(fitting) if fitting else None)


def _found(question: Question, memories: Sequence[Memory]) -> float:
    evidence = {(question.conversation, turn) for turn in question.evidence}
    return len(evidence.intersection(places(memories))) / len(evidence)


def _paired(trial: Rankings, recalls: Mapping[str, float]) -> Recalls:
    return {paired_as(q.id, q.text, q.evidence): recalls[q.id] for q in trial.questions if q.id in recalls}


@dataclass(frozen=True)
class Ranked:
    """Trials on one exam, in order at each k and by what a reader would be shown."""

    results: list[Result]
    at_k: dict[int, Standings]
    shown: Standings

    def to_json(self) -> list[dict[str, Any]]:
        """Best first at each k."""
        shown, rows = {row.label: asdict(row) for row in self.shown.rows}, []
        for k, ranking in self.at_k.items():
            own = {result.trial.label: result for result in self.results if result.k == k}
            tests = {row.label: {"rank": row.rank, "versus": asdict(row)["versus"]} for row in ranking.rows}
            for label in dict.fromkeys([*tests, *own]):
                cell = {"cell": dict(own[label].trial.cell), "rank": None, "shown": shown.get(label)}
                rows.append(own[label].to_json() | cell | tests.get(label, {}))
        return rows


def rank(trials: Sequence[Rankings], depth: Depth) -> Ranked:
    results = [_result(trial, k, depth.tokens) for trial in trials for k in depth.ks]
    oracles = [trial.label for trial in trials if trial.settings.strategy == ORACLE]
    at_k = {
        k: standings({each.trial.label: each.recalls for each in results if each.k == k}, oracles)
        for k in depth.ks
    }
    shown = {
        trial.label: _paired(
            trial, {q.id: _found(q, trial.shown[q.id]) for q in trial.questions if q.id in trial.shown}
        )
        for trial in trials
    }
    unbudgeted = [trial.label for trial in trials if trial.settings.strategy in UNBUDGETED]
    return Ranked(results, at_k, standings(shown, unbudgeted))


def shown_recalls(folder: RunFolder) -> Recalls:
    """For the answered questions that `recall` would score, where memories can be traced to their turns."""
    recalls = {}
    with read_journal(folder.journal) as journal:
        provenance = Provenance(journal)
        for row in answered_questions(journal):
            answerable = row["gold"] is not None and row["category"] != ADVERSARIAL
            if (
                answerable
                and provenance.is_traceable(row["conversation"])
                and (stages := provenance.stages_reached(row))
            ):
                shown = sum(fate is Cause.MISREAD for fate in stages.values())  # the last stage of the way
                recalls[paired_as(row["id"], row["text"], row["evidence"])] = shown / len(stages)
    return recalls
