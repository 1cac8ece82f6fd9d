"""Grading against a gold that is a name, a phrase or a list, by the content words they share."""

import re
from collections import Counter
from collections.abc import Set
from itertools import pairwise

from lifecycle.english.calendar import WEEKDAYS
from lifecycle.english.vocabulary import AUXILIARIES, COLOURS, FUNCTION_WORDS, PRAISE, RELATIVES
from lifecycle.english.words import affirmed, denials, names, quoted, stem, terms, words
from workbench.grading.rules.refusals import substance
from workbench.grading.verdict import Grade, Verdict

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


_WRITTEN = re.compile(r"\b[A-Za-z][a-z]+\b")
_ACRONYM = re.compile(r"\b[A-Z]{2,5}\b")
_LONG_NAME = re.compile(r"\b(?!(?:The|In|At|To|From) )[A-Z][a-z]+(?: (?:of )?[A-Z][a-z]+){1,4}\b")
_ROOT = 5  # letters that a word must have to be recognised at the start of a longer one
_MISTYPABLE = range(7, 31)  # shorter words are too often one letter from another word


def respelt(text: str, other: str) -> set[str]:
    """The stems in `text` that `other` has with other spacing, a longer ending, a slip or as initials."""
    mine, theirs = words(text), words(other)
    whole = {stem(word) for word in theirs}
    joined = {stem(left + right) for left, right in pairwise(theirs)}
    split = {word for pair in pairwise(mine) if stem("".join(pair)) in whole for word in pair}
    found = {stem(word) for word in mine if word.isalpha() and (word in split or stem(word) in joined)}

    written = set(_WRITTEN.findall(other))
    shortened = {short for word in written for short in _shortened(word)}
    for word in set(_WRITTEN.findall(text)):
        if word in shortened or not written.isdisjoint(_shortened(word)):
            found.add(stem(word.lower()))

    found |= {stem(letters.lower()) for letters, _ in _abbreviations(text, other)}
    return found.union(*(terms(name) for _, name in _abbreviations(other, text)))


def _shortened(word: str) -> list[str]:
    """Its forms with a letter dropped, and its roots: "photo" for "photograph"."""
    if len(word) not in _MISTYPABLE:
        return []
    slips = [word[:i] + word[i + 1 :] for i in range(1, len(word))] if len(word) - 1 in _MISTYPABLE else []
    if word[0].isupper():  # names differ in their endings: Alexandra is not Alexandria
        return slips[:-3]
    return [*slips, *(word[:length] for length in range(_ROOT, len(word) - 1))]


def _abbreviations(short: str, long: str) -> list[tuple[str, str]]:
    """Each acronym in `short` with the name in `long` that it stands for: NYC for New York (City)."""
    spelt_out = {"".join(filter(str.isupper, name)): name for name in _LONG_NAME.findall(long)}
    return [
        (letters, name)
        for letters in _ACRONYM.findall(short)
        if (name := spelt_out.get(letters) or spelt_out.get(letters[:-1]))
    ]


_SENTENCE_BREAK = re.compile(r"[.!?](?!\S)")
_SEPARATOR = re.compile(r"(\b(?:or|maybe|perhaps|possibly)\b|/(?!\d))|[,;\n&]|\band\b", re.IGNORECASE)
_OR = re.compile(r"\bor\b|/", re.IGNORECASE)
_SHORT = 2  # content words in a bare list item


def guessing(gold: str, answer: str, found: Set[str], known: Set[str], spare_items: int) -> str | None:
    """Why the answer is a guess, if so. `found` holds the gold's terms in it, `known` all expected terms."""
    if not _OR.search(gold) and any(_hedges(part, found, known) for part in _SENTENCE_BREAK.split(answer)):
        return "The answer offers the gold as one of several alternatives."
    extras = sum(_is_extra_item(piece, known) for piece in _SEPARATOR.split(answer)[::2])
    if extras > spare_items:
        return f"The answer lists {extras} other things beside the gold."
    novel = len(terms(answer).keys() - known)
    is_prose = 5 * sum(word in FUNCTION_WORDS for word in words(answer)) >= novel or "," in answer
    if novel > (30 + 6 * len(found) if is_prose else 3 + 3 * len(found)):
        return f"The answer buries the gold among {novel} other words."
    return None


def _is_extra_item(piece: str, known: Set[str]) -> bool:
    said = substance(piece).keys()
    return 0 < len(said) <= _SHORT and said.isdisjoint(known) and AUXILIARIES.isdisjoint(words(piece))


def _hedges(sentence: str, found: Set[str], known: Set[str]) -> bool:
    """Whether most of what matched stands on one side of an "or", and something else on the other."""
    parts = _SEPARATOR.split(sentence)
    pieces = [
        (list(terms(text)), bool(link)) for text, link in zip(parts[::2], [None, *parts[1::2]], strict=True)
    ]
    options: list[list[str]] = []
    for said, after_or in pieces:
        if after_or and said:
            options.append(said[: _SHORT + 1])
            matched = {key for option in options for key in option if key in found}
            rival = any(found.isdisjoint(option) and set(option) - known for option in options)
            if rival and 2 * len(matched) > len(found):
                return True
            options = options[-2:]
        elif said:
            # A long piece opens a new list, to which only its last words belong.
            options = [said[-_SHORT:]] if len(said) > _SHORT + 1 else [*options[-5:], said]
    return False


ITEM_BREAK = re.compile(r"[,;\n]|\band\b|&")
_ASKS_IMPRESSION = re.compile(
    r"^why\b|\b(?:feel|felt|describe|think|say|(?:like|love|enjoy) about|find \w+ing"
    r"|reaction|attitude|opinion|impression)\b",
    re.IGNORECASE,
)
_INDEFINITE = re.compile(
    r"(?:some(?:thing|one|where)?|various|several|a (?:few|couple|variety|mix|kind|type|sort))\b", re.I
)
_ELABORATION = re.compile(r" (with|for|of|to|in|at|from|by|about|on|that|which|who|where|because|so) ")
_SENTENCE = 6  # words in a gold that nobody would repeat exactly


def asks_impression(question: str) -> bool:
    """A feeling, opinion or reason has no countable items: "calm and relaxed" says one thing twice."""
    return bool(_ASKS_IMPRESSION.search(question))


def gives_the_point(
    question: str, gold: str, answer: str, found: Set[str], missing: Set[str], novel: int
) -> bool:
    """`found` and `missing` divide the gold's key words, and `novel` counts the answer's own."""
    if _INDEFINITE.match(answer):
        return False
    share = len(found) / (len(found) + len(missing))
    if share >= 2 / 3:
        return True
    if novel > len(found) + 1:
        return False

    def has(part: str) -> bool:
        return not found.isdisjoint(terms(part)) and missing.isdisjoint(terms(part))

    parts = [part for part in ITEM_BREAK.split(gold) if terms(part).keys() & (found | missing)]
    if asks_impression(question) and 2 * sum(map(has, parts)) >= len(parts):
        return True
    if novel >= max(2, len(found)) and names(gold) & missing:  # "a novel by some famous author"
        return False
    link = _ELABORATION.search(gold)
    if link and len(parts) == 1 and has(gold[: link.start()]):
        # "A shed" passes for "a shed with a stove", and "a shed with a sink" does not.
        if link[1] not in words(answer):
            return True
        if novel and found.isdisjoint(terms(gold[link.end() :])):
            return False
    # The less of the gold it covers, the less else it may say.
    if len(words(gold)) < _SENTENCE:
        return share >= 0.5 and (len(found) > 1 or not novel)
    return share >= 0.4 or (share >= 0.25 and novel <= max(1, len(found) - 1))
