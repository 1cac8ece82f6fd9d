"""Reducing a text to the words that carry its meaning."""

import re
import unicodedata
from functools import lru_cache

import snowballstemmer

from lifecycle.english.numbers import in_digits
from lifecycle.english.vocabulary import AUXILIARIES, FAMILIAR, FUNCTION_WORDS, IRREGULAR, LIGHT_VERBS

_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013", "''\"\"--", "*`")
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE | re.MULTILINE), replacement)
    for pattern, replacement in [
        (r"[\u0300-\u036f]", ""),  # accents
        (r"\u2014| --? (?=[a-z])", ", "),
        (r"[^\S\n]+", " "),
        (r"^ ?(?:[-\u2022]|\d\d?[.)]) ", ""),  # bullets
        (r"\b(?:can't|cannot)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b|(?<=\bdo)nt\b", " not"),
        # "One" where it is not the number.
        (r"\b(this|that|the|which|last|another) ones?\b(?![ -](?:hundred|thousand))|\bones\b", r"\1"),
        (r"'m\b", " am"),
        (r"(?-i:\bU\.?S\b(?!\.A))", "USA"),  # not the pronoun
        (r"'(?:re|ve|ll|d)\b", ""),
        (r"\b([ap])\.m\b\.?", r"\1m"),
    ]
]
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts without spaces: a character is a word
_WORD = re.compile(rf"[{_UNSPACED}]|\d+(?:\.\d+)?|[a-z](?:\+\+|#)|[^\W\d_{_UNSPACED}]+(?:'s\b)?")
_DENIAL = re.compile(
    r"\b(?:not(?! (?:only|just)\b)|no(?= \w)|never|neither|nor|without|rather than|instead of)\b"
    r"((?:(?!\b(?:but|because|since|so|and|though|although|until)\b)(?:[^,.;:!?()\n]|, (?=\d{4})))*)",
    re.IGNORECASE,
)
_CAPITALISED = re.compile(r"\b[A-Z][a-z]+\b")
_SUBJECT = re.compile(r"\b([A-Z][a-z]+)(?=('s\b|, not\b)| (?:also |actually |only )?([a-z]+))")


def tidy(text: str) -> str:
    """`text` without accents, Markdown, typographic marks or contractions. The rest expect this form."""
    text = unicodedata.normalize("NFKD", text).translate(_PLAIN_MARKS)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.strip()


@lru_cache(maxsize=32)  # the rules read one submission's texts many times over
def words(text: str) -> tuple[str, ...]:
    return tuple(word.removesuffix("'s") for word in _WORD.findall(in_digits(text).casefold()))


def terms(text: str) -> dict[str, str]:
    """The content words in order, as {stem: word}."""
    return {
        stem(word): word
        for word in words(text)
        if word not in FUNCTION_WORDS and word != "th" and stem(word) not in LIGHT_VERBS
    }


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    word = IRREGULAR.get(word) or FAMILIAR.get(word) or word
    if len(word) > 30:
        return word
    word = re.sub(r"(?<=.{6})(?:ship|or)s?$", "", word)  # endings that Snowball leaves on
    return str(snowballstemmer.stemmer("english").stemWord(word))  # stateful, so threads can't share one


def affirmed(text: str) -> str:
    """`text` without what it denies: "Oslo, not Rome" is "Oslo"."""
    return _DENIAL.sub(";", text)


def denials(text: str) -> list[str]:
    """What follows each negation, to the end of its clause."""
    return _DENIAL.findall(text)


def names(text: str) -> set[str]:
    """The stems of capitalised words that do not merely open a sentence."""
    return {
        stem(match[0].lower())
        for match in _CAPITALISED.finditer(text)
        if not re.search(r"(?:^|[.!?\n] ?)$", text[max(0, match.start() - 3) : match.start()])
        and match[0].lower() not in FUNCTION_WORDS
    }


def unknown_names(text: str, known: str) -> list[str]:
    """The names that `text` uses as a subject or owner and `known` lacks. "Mel" counts as "Melanie"."""
    familiar = set(words(known))
    people = {name.lower() for name in _CAPITALISED.findall(known)} - FUNCTION_WORDS
    nicknames = {short for name in people for short in _short_forms(name)}
    return [
        name
        for name, mark, verb in _SUBJECT.findall(text)
        if (mark or verb in AUXILIARIES or verb in IRREGULAR or verb == "who" or verb.endswith("ed"))
        and name.lower() not in FUNCTION_WORDS
        and not name.endswith("ing")
        and not (verb and f" a {verb} " in f" {known} ")  # an adjective, then: "Keeps pressed flowers"
        and name.lower() not in familiar
        and name.lower() not in nicknames
        and people.isdisjoint(_short_forms(name.lower()))
    ]


def _short_forms(name: str) -> list[str]:
    return [name[:length] for length in range(3, min(len(name), 12) + 1)]


def quoted(items: list[str]) -> str:
    """A few short items for a reason's sentence."""
    shown = ", ".join(f'"{" ".join(item[:40].split())}"' for item in items[:4])
    return shown if len(items) <= 4 else f"{shown} and {len(items) - 4} more"
