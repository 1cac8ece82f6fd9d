"""Grading a question that names its own options: "tea or coffee?"."""

import re

from workbench.exam.rules.words import affirmed, quoted, terms
from workbench.exam.verdict import Grade, Verdict

_UNDECIDED = re.compile(r"\b(?:or|both|either)\b", re.IGNORECASE)


def grade_choice(question: str, gold: str, answer: str) -> Grade | None:
    before, _, after = question.rpartition(" or ")
    wanted, second = terms(gold), terms(after)
    if not before or not wanted or not wanted.keys() <= terms(question).keys():
        return None
    # The first option has no clear start, so it is taken to be about as long as the second or the gold.
    first = set(list(terms(before))[-max(len(second), len(wanted)) :])
    options = [first - second.keys(), second.keys() - first]
    other, chosen = sorted(options, key=lambda option: len(option & wanted.keys()))
    chosen, other = chosen & wanted.keys(), other - wanted.keys()
    if not chosen:
        return None
    said = [key for key in terms(affirmed(answer)) if key in chosen or key in other]
    if not other.isdisjoint(said) and _UNDECIDED.search(answer):
        return Grade(Verdict.WRONG, "The answer does not choose between the question's options.")
    if said and said[0] in chosen and 2 * len(chosen.intersection(said)) >= len(chosen):
        return Grade(Verdict.CORRECT, f"The answer chooses the gold's option, {quoted([gold])}.")
    return Grade(Verdict.WRONG, f"The answer does not choose the gold's option, {quoted([gold])}.")
