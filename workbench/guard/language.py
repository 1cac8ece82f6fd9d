"""The little English that the guard knows."""

import re
from functools import lru_cache

import snowballstemmer

from lifecycle.english.calendar import WEEKDAY_NAMES
from lifecycle.english.vocabulary import CARDINALS, ORDINALS

_COMMON = """
    a an the and or but so if as than then of to in on at for with by from about into over through up
    out off is am are was were be been being has have had having do does did will would can could should
    may might must i me my mine myself we us our ours you your yours yourself he him his himself she her
    hers herself it its itself they them their themselves this that these those there here which who
    whom what when where why how s t m re ve d ll also just very really some any such more too like
    including due not no never"""
_FUNCTION_WORDS = frozenset(_COMMON.split())
_DIGITS = {word: str(n) for series in (CARDINALS[:13], ORDINALS[:11]) for n, word in enumerate(series)}
_DIGITS |= {"twice": "2", "twenty": "20", "thirty": "30", "forty": "40", "fifty": "50", "hundred": "100"}
_SHORT_DAYS = {day[:n]: day for day in WEEKDAY_NAMES for n in (3, 4, 5)}
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<!\bM[rs]s\.)(?<!\b(?:St|Ms|vs)\.)(?<=[.!?])\s+|\n+"
)


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def tokens(text: str) -> list[str]:
    """Words and numbers as written, but "5K" is two tokens and "1,200" or "3rd" is one number."""
    text = re.sub(r"(?<=\d)(?:,(?=\d{3}\b)|(?:st|nd|rd|th)\b)", "", text)
    return re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", text)


@lru_cache(maxsize=65_536)
def term(token: str) -> str:
    """The form in which tokens are compared: a stem, or a number in digits."""
    word = _SHORT_DAYS.get(token, token).lower()
    if word.isdecimal():
        return word.lstrip("0") or "0"
    # A stemmer holds state, so threads can't share one.
    return _DIGITS.get(word) or str(snowballstemmer.stemmer("english").stemWord(word))


def terms(text: str) -> frozenset[str]:
    return frozenset(term(token) for token in tokens(text) if not is_function_word(token))


def in_third_person(text: str, speaker: str, listener: str | None) -> str:
    """Names in place of "I" and "you". Small entailment models can't tell who "I" is."""
    text = text.replace("\u2019", "'")
    for name, subject, others, possessive in (
        (speaker, "I", "me", "my|mine"),
        (listener, "you", "you", "yours?"),
    ):
        for pattern, ending in (
            (rf"{subject}(?:'m|'re| am| are)", " is"),
            (rf"{subject}(?:'ve| have)", " has"),
            (rf"{subject}'ll", " will"),
            (rf"{subject}'d", " would"),
            (possessive, "'s"),
            (rf"{subject}|{others}", ""),
        ):
            if name:
                text = (name + ending).join(re.split(rf"(?i)\b(?:{pattern})\b", text))
    return text


def is_function_word(token: str) -> bool:
    return token.lower() in _FUNCTION_WORDS


def details(text: str) -> dict[str, str]:
    """The names and numbers in `text`: each term, with the word as it was written."""
    found = {}
    for sentence in sentences(text):
        for place, token in enumerate(tokens(sentence)):
            name = place > 0 and token[0].isupper() and len(token) > 1 and not is_function_word(token)
            if name or (term(token)[0].isdigit() and token.lower() != "one"):  # "one" is mostly a pronoun
                found[term(token)] = token
    return found
