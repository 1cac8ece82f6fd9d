"""Grading against a gold that is a name, a phrase or a list, by the content words they share."""

import re
from collections import Counter
from collections.abc import Set
from itertools import pairwise

from lifecycle.calendar import WEEKDAYS
from workbench.exam.rules.abridged import ITEM_BREAK, asks_impression, gives_the_point
from workbench.exam.rules.english import COLOURS, PRAISE, RELATIVES
from workbench.exam.rules.guesses import guessing
from workbench.exam.rules.refusals import substance
from workbench.exam.rules.spelling import respelt
from workbench.exam.rules.words import affirmed, denials, names, quoted, stem, terms, words
from workbench.exam.verdict import Grade, Verdict

_ASKS_EXPLANATION = re.compile(r"(?:why|how)\b", re.IGNORECASE)
_HYPHENATED = re.compile(r"(?<![\w-])[a-z]+-[a-z]+(?![\w-])", re.IGNORECASE)
_ASKS_SEVERAL = re.compile(r"(?:what|which|who) (?:are|were|(?!does|has|was)\w{3,}s)\b", re.IGNORECASE)
_CLASSES = [{stem(word) for word in group} for group in (COLOURS, RELATIVES, WEEKDAYS)]


def grade_content(question: str, gold: str, answer: str) -> Grade:
    asked, gold_terms = terms(question), terms(gold)
    if not gold_terms or (len(gold) == 1 and gold.isascii()):
        return _grade_literally(gold, answer)
    wanted = _key_words(question, gold)
    if not denials(gold) and not denials(question):
        answer = affirmed(answer)
    said = terms(answer).keys() | respelt(gold, answer)
    found = wanted.keys() & said
    for compound in (terms(match).keys() for match in _HYPHENATED.findall(gold)):
        if any(key in wanted and key not in said for key in compound):
            found -= compound  # "care" is not "self-care"
    missing = [word for key, word in wanted.items() if key not in found]
    if not found:
        return Grade(Verdict.WRONG, f"The answer has none of the gold's key words: {quoted(missing)}.")

    known = asked.keys() | gold_terms.keys() | respelt(answer, gold)
    novel = substance(answer).keys() - known
    items = _list_items(question, gold, wanted.keys())
    open_ended = _ASKS_SEVERAL.match(question) or asks_impression(question)
    spare_items = 2 * len(items) or max(3 if open_ended else 1, len(wanted) - 1)
    if reason := guessing(gold, answer, found, known, spare_items):
        return Grade(Verdict.WRONG, reason)
    if not denials(answer) and found <= terms(" ".join(denials(gold))).keys() - terms(affirmed(gold)):
        return Grade(Verdict.WRONG, "The answer affirms what the gold denies.")
    if items:
        absent = [item for item, keys in items.items() if not keys & found]
        if absent:
            return Grade(Verdict.PARTIAL, f"The answer lacks {quoted(absent)} from the gold's list.")
    if swapped := _swapped(gold, answer, wanted.keys() - found, novel):
        return Grade(
            Verdict.PARTIAL, f"The answer has something else for the gold's {quoted([wanted[swapped]])}."
        )

    if miscounted := _miscounted(gold, answer):
        return Grade(
            Verdict.PARTIAL, f"The answer has {quoted([miscounted])}, which is not the gold's count."
        )

    if not missing:
        return Grade(
            Verdict.CORRECT, f"The answer has the gold's key words: {quoted(list(wanted.values()))}."
        )
    enough = gives_the_point(question, gold, answer, found, wanted.keys() - found, len(novel))
    return Grade(
        Verdict.CORRECT if enough else Verdict.PARTIAL if 4 * len(found) >= len(wanted) else Verdict.WRONG,
        f"The answer has {len(found)} of the gold's {len(wanted)} key words, lacking {quoted(missing)}.",
    )


def _key_words(question: str, gold: str) -> dict[str, str]:
    """The question's own words and mere praise count only when the gold has nothing else."""
    asked = terms(question)
    new = {key: word for key, word in terms(gold).items() if key not in asked} or terms(gold)
    praise = set() if asks_impression(question) else PRAISE.intersection(gold.split())  # not "Great Wall"
    return {key: word for key, word in new.items() if word not in praise} or new


def _list_items(question: str, gold: str, wanted: Set[str]) -> dict[str, set[str]]:
    """The words that set each item apart, if the gold enumerates short things; nothing if it is a phrase."""
    if asks_impression(question) and not _ASKS_SEVERAL.match(question):
        return {}
    items = {
        part.strip(' ."'): keys for part in ITEM_BREAK.split(gold) if (keys := terms(part).keys() & wanted)
    }
    usual_length = 3.5 if "," in gold and not _ASKS_EXPLANATION.match(question) else 1.5
    if len(items) < 2 or sum(len(item.split()) for item in items) > usual_length * len(items):
        return {}
    uses = Counter(key for keys in items.values() for key in keys)
    return {item: {key for key in keys if uses[key] == 1} or keys for item, keys in items.items()}


def _swapped(gold: str, answer: str, missing: Set[str], novel: Set[str]) -> str | None:
    """A missing name, number, colour, relative or weekday for which the answer has another."""
    numbers = {key for key in missing | novel if key[0].isdigit() and key != "1"}
    for kind in (names(gold) | names(answer), numbers, *_CLASSES):
        if kind & missing and kind & novel:
            return min(kind & missing)
    return None


def _miscounted(gold: str, answer: str) -> str | None:
    """A thing that the answer counts otherwise than the gold: "two dogs" for "two cats and a dog"."""
    wanted, given = (
        {
            (count, stem(thing)): thing
            for count, thing in pairwise(words(text))
            if count.isdigit() and len(count) < 4
        }
        for text in (gold, answer)
    )
    things = terms(gold) if wanted and not wanted.keys() <= given.keys() else {}
    return next(
        (f"{key[0]} {thing}" for key, thing in given.items() if key[1] in things and key not in wanted), None
    )


def _grade_literally(gold: str, answer: str) -> Grade:
    """For a gold of symbols or function words alone, such as "+", "A" or "The Who"."""
    wanted, given = (
        list(words(text)) if words(gold) else text.rstrip(".").split() for text in (gold, answer)
    )
    others = [word for word in given if word not in wanted]
    alone = len(terms(" ".join(others))) <= 1 and not any(word == "or" or len(word) == 1 for word in others)
    if wanted and alone and wanted in (given[: len(wanted)], given[-len(wanted) :]):
        return Grade(Verdict.CORRECT, f"The answer has the gold, {quoted([gold])}.")
    return Grade(Verdict.WRONG, f"The answer is not the gold, {quoted([gold])}.")
