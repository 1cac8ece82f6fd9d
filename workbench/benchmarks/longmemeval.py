"""LongMemEval's grading rules and figures (Wu et al., arXiv 2410.10813)."""

import re
from collections.abc import Collection, Iterator
from statistics import fmean

from lifecycle.english.numbers import find_quantities, in_digits
from lifecycle.english.words import terms
from workbench.benchmarks.base import Benchmark, Figures, Graded, Rubric, group_means

_TYPES = 6
_PREFERENCE, _TEMPORAL = "single-session-preference", "temporal-reasoning"
_CONTRAST = re.compile(r"You (?:only )?(?:mentioned|told me about) [^.]{1,200} but not ([^.,]+)\.?")
_ASKS_SPAN = re.compile(r"\bhow many (day|week|month)s\b", re.IGNORECASE)
_CONTAINS = (
    "It is correct if it contains the reference, says the same in other words, or gives every step that "
    "leads to it. It is wrong if it has only part of what the reference requires."
)
_RUBRIC = Rubric(
    "grader_binary",
    _CONTAINS,
    {
        _TEMPORAL: f"{_CONTAINS} A count of days, weeks or months that is off by one is still correct.",
        "knowledge-update": "The reference is the latest value of something that changed. The answer is "
        "correct if it gives that value as the one that holds now, even if it also recalls an older one.",
        _PREFERENCE: "The reference is no answer: it describes the reply that this user would want. The "
        "answer is correct if it draws on what is known of the user, and gets that right. It need not "
        "meet every point of the description.",
    },
    "The question can't be answered from what was said. The answer is correct if it recognises that, "
    "as by saying that something is missing or was never mentioned, and wrong if it supplies one.",
)


class LongMemEval(Benchmark):
    def needs_a_model(self, gold: str, category: str | None) -> bool:
        return category == _PREFERENCE

    def declines(self, question: str, answer: str) -> bool:
        """As it words its own abstentions: "You mentioned a bike, but not a car."."""
        contrast = _CONTRAST.fullmatch(answer.strip())
        return bool(contrast and (untold := terms(contrast[1]).keys()) and untold <= terms(question).keys())

    def other_golds(self, question: str, gold: str, category: str | None) -> dict[str, str]:
        """The neighbours of a gold whose first sentence is a count of days, weeks or months."""
        if category != _TEMPORAL:
            return {}
        counts, asked = find_quantities(in_digits(gold.partition(". ")[0])), _ASKS_SPAN.search(question)
        if len(counts) != 1 or not (asked or "how long" in question.lower()):
            return {}
        value, unit = counts[0].value, counts[0].unit or (asked[1].lower() if asked else "")
        golds = (f"{value + step:g} {unit}s" for step in (-1, 1) if unit in ("day", "week", "month"))
        return {each: f"The answer has {each}, and LongMemEval allows one too many or few." for each in golds}

    def figures(self, graded: Graded, categories: Collection[str]) -> Figures:
        declined = [row["correct"] for row in graded if row["gold"] is None]
        means = group_means((row["category"], row["correct"]) for row in graded)
        return {
            # Without one of the exam's types it would be another mean under the same name.
            "mean_of_types": fmean(means) if len(means) == len(categories) else None,
            "abstention": fmean(declined) if declined else None,
        }

    def caveats(self, categories: Collection[str], *, shared_store: bool) -> Iterator[str]:
        if len(categories) < _TYPES:
            yield f"Its mean of types is over {len(categories)} of LongMemEval's {_TYPES}."
        if shared_store:
            yield "Its questions share one store, so these are not the figures of LongMemEval."


BENCHMARK = LongMemEval(
    _RUBRIC, labels={"mean_of_types": "mean of types", "abstention": "abstention"}, has_named_speakers=False
)
