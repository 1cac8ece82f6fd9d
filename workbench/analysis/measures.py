"""Measures other than accuracy: a benchmark's own figures, valid replies, and attribution."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from workbench.benchmarks.base import Figures
from workbench.benchmarks.registry import BENCHMARKS, benchmark_named
from workbench.grading.options import chosen
from workbench.journal.answers import answered_questions, categories_under
from workbench.journal.calls import first_tries
from workbench.journal.grades import graded_benchmark_answers
from workbench.journal.journal import Journal
from workbench.journal.run_data import speakers_of
from workbench.models.client import BAD_REPLIES


def read_reported(journal: Journal, grader: str) -> Figures:
    rows, figures = graded_benchmark_answers(journal, grader), Figures()
    for name, benchmark in BENCHMARKS.items():
        if own := [row for row in rows if row["rubric"] == name]:
            figures |= benchmark.figures(own, categories_under(journal, name))
    return figures


@dataclass(frozen=True, slots=True)
class Validity:
    requests: int
    valid: int
    share: float


def read_validity(journal: Journal) -> dict[str, Validity]:
    """By role."""
    return {
        row["role"]: Validity(row["requests"], row["valid"], row["valid"] / row["requests"])
        for row in first_tries(journal, BAD_REPLIES)
    }


_PARTS = {"user", "assistant", "system"}  # speakers that are no one's name


@dataclass(frozen=True, slots=True)
class Attribution:
    questions: int  # answered, and with a speaker's name in the gold
    recall: float  # the share of the gold's people that an answer names
    naming: int  # of those answers, the ones that name anyone
    precision: float | None  # over these: the share of an answer's people that the gold names


class Roster:
    """Finds names as whole words, so that User_1 is not in User_12, nor Ana in Ana Maria."""

    def __init__(self, speakers: Iterable[str]) -> None:
        self._names = {name.strip() for name in speakers if name.strip().lower() not in {"", *_PARTS}}
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<!\w)(?:{longest_first or '(?!)'})(?!\w)", re.IGNORECASE)

    def named_in(self, text: str) -> set[str]:
        """In a text that has capitals, "will" is not Will."""
        return {
            found.lower()
            for found in self._pattern.findall(text)
            if found in self._names or text.islower() or not (found.isalpha() and found.islower())
        }


def read_attribution(journal: Journal) -> Attribution | None:
    """Recall alone would reward naming everyone. None if no gold names a speaker."""
    rosters: dict[str, Roster] = {}
    recalls, precisions = [], []
    for row in answered_questions(journal):
        if row["gold"] is None or not benchmark_named(row["rubric"]).has_named_speakers:
            continue
        name, options = row["conversation"], row["options"]
        if name not in rosters:
            rosters[name] = Roster(speakers_of(journal, name))
        if not (wanted := rosters[name].named_in(row["gold"])):
            continue
        answer = (
            "; ".join(options[letter] for letter in chosen(row["answer"], options))
            if options
            else row["answer"]
        )
        given = rosters[name].named_in(answer)
        recalls.append(len(wanted & given) / len(wanted))
        if given:
            precisions.append(len(wanted & given) / len(given))
    if not recalls:
        return None
    return Attribution(
        len(recalls), fmean(recalls), len(precisions), fmean(precisions) if precisions else None
    )
