"""LongMemEval's predictions file, which its own judge can grade, and the figures that it reports."""

from collections.abc import Iterator

from workbench.analysis.measures import read_reported
from workbench.datasets.rubrics import LONGMEMEVAL
from workbench.export.harnesses.harness import (
    Figures,
    File,
    GradedRun,
    Harness,
    answered,
    grouped,
    json_lines,
)


def _files(graded: GradedRun) -> Iterator[File]:
    rows = ({"question_id": each.own_id, "hypothesis": each.answer} for each in answered(graded.results))
    yield (f"{graded.run}.jsonl",), json_lines(rows)


def _figures(graded: GradedRun) -> Iterator[Figures]:
    reported = read_reported(graded.journal, graded.grader)
    types = sorted(grouped(graded.results, "category").items())
    yield {
        "Run": graded.run,
        **{kind: graded.score(results).accuracy for kind, results in types},
        "Mean of types": reported.get("mean_of_types"),
        "Overall": graded.score(graded.results).accuracy,
        "Abstention": reported.get("abstention"),
        **graded.totals(graded.results),
    }


HARNESS = Harness("LongMemEval", LONGMEMEVAL, _files, _figures)
