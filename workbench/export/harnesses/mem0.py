"""The results file of the LoCoMo harness of Mem0 and Memobase, and its score stage."""

import json
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from workbench.analysis.questions import QuestionResult
from workbench.datasets.dataset import ADVERSARIAL
from workbench.datasets.formats.locomo import CATEGORIES
from workbench.export.harnesses.harness import Figures, File, GradedRun, Harness, answered, grouped
from workbench.grading.metrics import bleu1, token_f1

_IDS = {name: str(number) for number, name in CATEGORIES.items()}


def _scored(graded: GradedRun) -> list[QuestionResult]:
    """The harness skips category 5, and its metrics need a gold."""
    return [each for each in graded.results if each.category != ADVERSARIAL and each.gold is not None]


def _files(graded: GradedRun) -> Iterator[File]:
    conversations = grouped(_scored(graded), "conversation")
    results = {
        str(index): [_row(graded, result) for result in answered(conversations.get(name, ()))]
        for index, name in enumerate(graded.journal.meta.conversations)
    }
    yield (f"{graded.run}.json",), json.dumps(results, indent=2) + "\n"


def _row(graded: GradedRun, result: QuestionResult) -> dict[str, Any]:
    gold, answer, correct = str(result.gold), str(result.answer), graded.is_correct(result)
    return {
        "question": result.question,
        "answer": gold,
        "response": answer,
        "category": _IDS.get(result.category, result.category),
        "bleu_score": bleu1(gold, answer),
        "f1_score": token_f1(gold, answer),
        "llm_score": None if correct is None else int(correct),
        "id": result.id,
    }


def _figures(graded: GradedRun) -> Iterator[Figures]:
    scored = _scored(graded)
    categories = sorted(grouped(scored, "category").items(), key=lambda each: _IDS.get(each[0], each[0]))
    for name, results in [*categories, ("all", scored)]:
        rows = [_row(graded, result) for result in answered(results)]
        yield {
            "Category": f"{_IDS[name]} {name}" if name in _IDS else name,
            "Run": graded.run,
            "F1": fmean(row["f1_score"] for row in rows) if rows else None,
            "BLEU-1": fmean(row["bleu_score"] for row in rows) if rows else None,
            "Judge": graded.score(results).accuracy,
            **graded.totals(results),
        }


HARNESS = Harness("The Mem0 harness", None, _files, _figures)
