"""What an experiment found, and the files in results/ that say so."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from workbench.analysis.comparison import Comparison, compare_runs, trusted
from workbench.analysis.conclusion import conclude
from workbench.analysis.recall.results import shown_recalls
from workbench.analysis.recall.standings import Standings, standings
from workbench.analysis.summary import Summary, summarise_each
from workbench.config.settings import UNBUDGETED
from workbench.errors import WorkbenchError
from workbench.exam.oracle import ORACLE
from workbench.experiment.plan import Plan
from workbench.experiment.summary import (
    Spread,
    comparable_groups,
    result_tables,
    seed_remarks,
    spreads,
)
from workbench.journal.status import UNBEGUN, Status
from workbench.report.render import as_text
from workbench.report.table import Table

NOT_STARTED = "not started"


@dataclass
class Results:
    name: str
    runs: dict[str, Summary | None]  # None if it could not be created, or read
    failures: dict[str, str]  # why each run that isn't complete isn't
    seeds: list[Spread]
    recall: dict[str, float | None]  # of the evidence, in what each run's reader was shown
    damaged: list[str]
    by_recall: dict[Path, Standings] = field(default_factory=dict)  # by report
    comparisons: dict[Path, Comparison] = field(default_factory=dict)  # by report
    problems: list[str] = field(default_factory=list)  # with the reports

    @property
    def complete(self) -> bool:
        return not (self.failures or self.problems)

    def tables(self) -> list[Table]:
        return list(result_tables(self.name, self.runs, self.seeds, self.recall))

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "status": Status.COMPLETE if self.complete else Status.INCOMPLETE,
            "runs": [
                run.to_json() | {"evidence_recall": self.recall[name]}
                if run
                else {
                    "name": name,
                    "status": "damaged" if name in self.damaged else NOT_STARTED,
                    "reason": self.failures[name],
                }
                for name, run in self.runs.items()
            ],
            "seeds": [asdict(spread) for spread in self.seeds],
            "comparisons": [
                each.to_json()
                | {"runs": [run.name for run in each.runs], "report": str(path)}
                | {"evidence_recall": asdict(self.by_recall[path])}
                for path, each in self.comparisons.items()
            ],
            "problems": self.problems,
        }


def conclude_experiment(plan: Plan, failures: Mapping[str, str]) -> Results:
    """Compare the runs, and write the reports and the summary."""
    from workbench.report.write import write_report  # Jinja is too slow to import for every command

    cells, name = list(plan.names), plan.folder.name
    read, damaged = summarise_each(run for run in map(plan.run, cells) if run.journal.is_file())
    summaries = {cell: read[plan.run(cell)] for cell in cells if plan.run(cell) in read}
    failures = {**failures, **{run: str(error) for run, error in damaged.items()}}
    runs = {plan.names[cell]: summaries.get(cell) for cell in cells}
    unfinished = {
        run: failures.get(run) or (summary and summary.reason) or UNBEGUN
        for run, summary in runs.items()
        if not summary or summary.status is not Status.COMPLETE
    }
    shown = {plan.names[cell]: shown_recalls(plan.run(cell)) for cell in summaries}
    recall = {run: fmean(each.values()) if each else None for run, each in shown.items()}
    results = Results(name, runs, unfinished, list(spreads(name, cells, summaries)), recall, list(damaged))
    out = plan.folder.workspace.results / name
    for stem, comparable in comparable_groups(cells, "report").items():
        absent = [plan.names[cell] for cell in comparable if cell not in summaries]
        if len(absent) == len(comparable):
            continue
        try:
            comparison = _beside_oracle(compare_runs([plan.run(c) for c in comparable if c in summaries]))
            ceilings = [run.name for run in comparison.runs if run.summary.settings["strategy"] in UNBUDGETED]
            by_recall = standings({run.name: shown[run.name] for run in comparison.runs}, ceilings)
            if by_recall.conclusion:
                conclusion = f"{comparison.conclusion} By evidence recall, {by_recall.conclusion}."
                comparison = replace(comparison, conclusion=conclusion)
            remarks = [
                *seed_remarks(name, results.seeds),
                *(f"{run} is missing. {unfinished[run]}" for run in absent),
            ]
            page = replace(comparison, warnings=[*remarks, *comparison.warnings])
            path = write_report(page, out / f"{stem}.html")["html"]
            results.comparisons[path], results.by_recall[path] = comparison, by_recall
        except WorkbenchError as error:
            results.problems.append(f"{stem}.html was not written. {error}")
    _write_summary(results, out)
    return results


def _beside_oracle(comparison: Comparison) -> Comparison:
    """That the reader does best when it is handed the evidence is no news."""
    oracles = {run.name for run in comparison.runs if run.summary.settings["strategy"] == ORACLE}
    pairs = [pair for pair in comparison.pairs if oracles.isdisjoint((pair.a, pair.b))]
    if not (oracles and pairs):
        return comparison
    unfinished = any(run.summary.status is not Status.COMPLETE for run in comparison.runs)
    rest = conclude(trusted(pairs, comparison.runs), unfinished=unfinished, confounds=())
    return replace(comparison, conclusion=f"{comparison.conclusion} Without the oracle: {rest}")


def _write_summary(results: Results, out: Path) -> None:
    paragraphs = [
        *map(as_text, results.tables()),
        *(f"{path.name}: {comparison.conclusion}" for path, comparison in results.comparisons.items()),
        *(f"{run} is not complete. {why}" for run, why in results.failures.items()),
        *results.problems,
    ]
    texts = {
        "summary.txt": "\n\n".join(paragraphs),
        "summary.json": json.dumps(results.to_json(), indent=2, default=str, allow_nan=False),
    }
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (out / name).write_text(text + "\n", encoding="utf-8", errors="replace")
    except OSError as error:
        results.problems.append(f"The summary can't be written to {out}: {error.strerror}.")
