"""A comparison's measures other than accuracy."""

from collections.abc import Iterator

from workbench.analysis.comparison import Comparison
from workbench.benchmarks.registry import FIGURE_LABELS
from workbench.report.table import Table
from workbench.text import percent

_WHOLE_RUNS = "For each whole run, whatever the overlap."


def tables(comparison: Comparison) -> Iterator[Table]:
    summaries = [run.summary for run in comparison.runs]
    names = [summary.name for summary in summaries]
    for grader in comparison.graders:
        figures = [summary.reported.get(grader, {}) for summary in summaries]
        if rows := [
            (label, *(percent(each.get(key)) for each in figures))
            for key, label in FIGURE_LABELS.items()
            if any(key in each for each in figures)
        ]:
            yield Table(
                f"The benchmark's own figures, graded by {grader}", ("", *names), rows, note=_WHOLE_RUNS
            )
    if rows := [
        (
            summary.name,
            f"{each.questions:,}",
            percent(each.recall),
            f"{each.naming:,}",
            percent(each.precision),
        )
        for summary in summaries
        if (each := summary.attribution)
    ]:
        yield Table(
            "Attribution",
            ("Run", "Golds naming someone", "Recall", "Answers that do", "Precision"),
            rows,
            note=f"Of speakers' names, between answer and gold. {_WHOLE_RUNS}",
        )
    if rows := [
        (summary.name, role, f"{each.requests:,}", percent(each.share))
        for summary in summaries
        for role, each in summary.valid_replies.items()
    ]:
        note = "Valid at the first try. An invalid reply is asked for again, and never used."
        yield Table("Structured replies", ("Run", "Role", "Requests", "Valid"), rows, labels=2, note=note)
