"""LongMemEval's predictions file, which its own judge can grade, and the figures that it reports."""

from collections.abc import Iterator

from workbench.analysis.measures import read_reported
from workbench.datasets.rubrics import LONGMEMEVAL
from workbench.export.harnesses.harness import Figures, File, Harness, Sitting, answered, grouped, json_lines


def _files(sitting: Sitting) -> Iterator[File]:
    rows = ({"question_id": each.own_id, "hypothesis": each.answer} for each in answered(sitting.results))
    yield (f"{sitting.run}.jsonl",), json_lines(rows)


def _figures(sitting: Sitting) -> Iterator[Figures]:
    reported = read_reported(sitting.journal, sitting.grader)
    types = sorted(grouped(sitting.results, "category").items())
    yield {
        "Run": sitting.run,
        **{kind: sitting.score(results).accuracy for kind, results in types},
        "Mean of types": reported.get("mean_of_types"),
        "Overall": sitting.score(sitting.results).accuracy,
        "Abstention": reported.get("abstention"),
        **sitting.totals(sitting.results),
    }


HARNESS = Harness("LongMemEval", LONGMEMEVAL, _files, _figures)
