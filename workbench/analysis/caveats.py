"""Warnings about a run, to be read before its scores are quoted."""

import json
import shlex
from collections.abc import Iterator

from workbench.analysis.scores import total_scores
from workbench.benchmarks.registry import BENCHMARKS
from workbench.config.phases import Phase
from workbench.datasets.checks import NO_QUESTIONS
from workbench.exam.oracle import ORACLE
from workbench.grading.graders import left_to_a_model
from workbench.grading.matching import matching_warnings
from workbench.journal.answers import (
    answer_counts,
    asked_without_memories,
    categories_under,
    count_shown_extremes,
    count_shown_more_than,
    count_without_evidence,
)
from workbench.journal.calls import models_that_thought
from workbench.journal.grades import correction_counts, left_ungraded
from workbench.journal.journal import Journal
from workbench.journal.memories import store_sizes
from workbench.journal.poison import all_poison
from workbench.plugins.names import BUILT_IN
from workbench.text import counted, listed, percent


def read_caveats(journal: Journal) -> list[str]:
    return [
        *import_caveats(journal),
        *_of_an_early_stop(journal),
        *_of_the_exam(journal),
        *_of_the_benchmarks(journal),
        *_of_the_run(journal),
        *_of_thinking(journal),
    ]


def beyond_budget(journal: Journal) -> int:
    """For how many questions a plugin showed more than the budget, as earlier releases let it."""
    settings = journal.meta.settings
    if settings["strategy"] in BUILT_IN or settings["exam"]["memory_tokens"]:
        return 0
    return count_shown_more_than(journal, settings["retrieval"]["budget"])


def _of_an_early_stop(journal: Journal) -> Iterator[str]:
    if not (record := journal.meta.until_clear):
        return
    if journal.meta.stopped_early:
        yield (
            "It stopped early, after {asked:,} of {questions:,} questions, once {best} was clearly the best "
            "by {grader}. Stopping at a lead overstates the gap, and no interval allows for that. "
            "`workbench reexam RUN` asks them all."
        ).format(**record)
    elif record["open"]:
        yield f"It takes turns at the questions until one of {listed(record['runs'])} is clearly the best."
    elif "best" not in record:
        yield "No run was clearly the best in time to stop early. That doesn't show that they are equal."


def _of_the_exam(journal: Journal) -> Iterator[str]:
    if journal.meta.contaminated and (leaks := journal.meta.leaks):
        leaked = counted(leaks["questions"], "exam question")
        yield f"Contaminated: its sheets held {leaked}, so its scores don't measure memory."
    if journal.meta.partial_score and not journal.meta.imported:
        yield "Its score is partial: it learnt only some turns, and its questions may ask about the rest."
    if unfed := journal.meta.unfed:
        yield f"Not asked: {counted(unfed, 'question')} whose evidence --max-turns kept from the learner."
    if journal.meta.sheet_file:
        yield "Its sheets have no dates or source turns, so recall and misses can't be traced to evidence."
    if (check := journal.meta.grader_check).get("passed") is False:
        yield (
            "{grader} failed its check as a grader, so `rules` leads. It accepted {right_accepted} of "
            "{right} right controls and {wrong_accepted} of {wrong} wrong ones, and left {ungraded} ungraded."
        ).format(**check)
    for row in left_ungraded(journal):
        yield left_to_a_model(**row)
    exam = journal.meta.exam
    yield from exam.get("warnings", ())
    if "errata" in exam and not correction_counts(journal):
        yield "The errata concern none of the questions that it was asked."


def _of_the_benchmarks(journal: Journal) -> Iterator[str]:
    shared = journal.meta.settings["shared_store"] and len(journal.meta.conversations) > 1
    for name, benchmark in BENCHMARKS.items():
        if categories := categories_under(journal, name):
            yield from benchmark.caveats(categories, shared_store=shared)


def _of_the_run(journal: Journal) -> list[str]:
    settings = journal.meta.settings
    warnings = [
        text for model in journal.meta.models.values() for text in model["details"].get("warnings", ())
    ]
    if set(flaws := journal.meta.dataset["warnings"]) - {NO_QUESTIONS}:  # a run's exam makes up for that
        order = ("--date-order", settings["date_order"]) if settings.get("date_order") else ()
        source = shlex.join((journal.meta.dataset["source"], *order))
        warnings.append(
            f"The dataset has {counted(len(flaws), 'warning')}: `workbench data inspect {source}`."
        )
    if (stored_by := journal.meta.stored_by) != settings["strategy"]:
        warnings.append(
            f"The memories were stored by {stored_by}; {settings['strategy']} only recalled them."
        )
    if settings["pipeline"] == "poison" and not journal.meta.plan[Phase.LEARN] and not journal.meta.reexam_of:
        warnings.append(f"{settings['strategy']} stores nothing, so no poison was injected.")
    if aimless := [
        each.claim.text for each in all_poison(journal).values() if not (each.truth or each.targets)
    ]:
        warnings.append(
            f"No fact matches {counted(len(aimless), 'entry', 'entries')} of the poison file, such as "
            f"{listed([*map(repr, aimless[:3])])}. Without `sources`, such an entry targets no question."
        )
    if settings["strategy"] == ORACLE and (bare := count_without_evidence(journal)):
        warnings.append(
            f"The oracle has no evidence to show for {counted(bare, 'question')} with an answer, "
            "and is no ceiling there."
        )
    if cut := journal.meta.inputs_cut:
        warnings.append(f"The embedder or reranker read only the start of {counted(cut, 'long text')}.")
    budget = settings["retrieval"]["budget"]
    if empty := asked_without_memories(journal):
        warnings.append(
            f"Nothing was stored for {counted(len(empty), 'conversation')}, such as {empty[0]}, "
            "whose questions were asked all the same."
        )
    if greedy := beyond_budget(journal):
        warnings.append(
            f"It showed more than the budget of {budget} memories for {counted(greedy, 'question')}."
        )
    if tokens := settings["exam"]["memory_tokens"]:
        warnings += _of_a_token_budget(journal, tokens)
    elif answer_counts(journal) and (small := sum(size <= budget for size in store_sizes(journal))):
        warnings.append(
            f"The budget of {budget} memories covers the whole of {counted(small, 'store')}, "
            "so retrieval was hardly put to the test there."
        )
    return warnings


def _of_a_token_budget(journal: Journal, tokens: int) -> Iterator[str]:
    shown = count_shown_extremes(journal)
    if shown["nothing"]:
        yield f"No memory fitted the budget of {tokens} tokens for {counted(shown['nothing'], 'question')}."
    if shown["everything"]:
        yield (
            f"The budget of {tokens} tokens covered the whole store for "
            f"{counted(shown['everything'], 'question')}, so retrieval was hardly put to the test there."
        )


def _of_thinking(journal: Journal) -> Iterator[str]:
    for change in journal.meta.changes:
        before, after = json.dumps(change["before"]), json.dumps(change["after"])
        yield f"After {counted(change['calls'], 'call')}, {change['what']} changed from {before} to {after}."
    if journal.meta.settings["chat"]["think"] == "off":
        for model in models_that_thought(journal):
            yield f"{model} thought although chat.think is off."


def import_caveats(journal: Journal) -> Iterator[str]:
    if not (imported := journal.meta.imported):
        return
    yield from matching_warnings(imported)
    if not (missing := len(imported["missing"])):
        return
    if imported["missing_are_wrong"]:
        yield "The missing answers are counted as wrong."
        return
    total = imported["matched"] + missing
    floors = [
        f"{percent(score.correct / total)} by {grader}"
        for grader, score in total_scores(journal).items()
        if score.graded == imported["matched"]
    ]
    floor = f" With the missing answers counted as wrong, it is {listed(floors)}." if floors else ""
    yield f"Its score is partial: it covers {imported['matched']:,} of {total:,} questions.{floor}"
