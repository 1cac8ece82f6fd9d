"""The little English that the guard knows."""

import re
from functools import lru_cache
from typing import NamedTuple

from lifecycle.english.calendar import WEEKDAY_NAMES
from lifecycle.english.vocabulary import CARDINALS, ORDINALS
from lifecycle.english.words import denials, stem, tidy

_COMMON = """
    a an the and or but so if as than then of to in on at for with by from about into over through up
    out off is am are was were be been being has have had having do does did will would can could should
    may might must i me my mine myself we us our ours you your yours yourself he him his himself she her
    hers herself it its itself they them their themselves this that these those there here which who
    whom what when where why how s t m re ve d ll also just very really some any such more too like
    including due not no never"""
_FUNCTION_WORDS = frozenset(_COMMON.split())
_DIGITS = {word: str(n) for series in (CARDINALS, ORDINALS) for n, word in enumerate(series)}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred")
_DIGITS |= {word: f"{n}0" for n, word in enumerate(_TENS, 2)} | {"twice": "2", "dozen": "12"}
_SHORT_DAYS = {day[:n]: day for day in WEEKDAY_NAMES for n in (3, 4, 5)}
_SHORTHAND = {"fam": "family", "edu": "education", "comp": "competition", "ok": "okay", "bday": "birthday"}
_SHORTHAND |= {"convo": "conversation", "biz": "business", "uni": "university", "fave": "favorite"}
_SHORTHAND |= {"xmas": "Christmas", "yday": "yesterday", "tmrw": "tomorrow", "tmr": "tomorrow"}
_SHORTHAND |= {"tues": "Tuesday", "weds": "Wednesday", "thurs": "Thursday", "fri": "Friday"}
_SHORTHAND |= {"hrs": "hours", "mins": "minutes", "yrs": "years", "im": "I'm", "ive": "I've"}
_NO_APOSTROPHE = re.compile(r"(?i)\b((?:ca|wo|do|does|did|is|are|was|were|has|have|had|[cw]ould|should)n)t\b")
_ALIKE = dict.fromkeys(("my", "your", "his", "her", "its", "our", "their", "s"), "'s") | {"an": "a"}
_NEGATIVE = re.compile(
    r"(?i)\b(?:no(?:pe|ne|thing|body)?\b|nah|hardly|barely|only|yet|hate|lack|avoid|stop|quit|fail|miss"
    r"|used to|(?:un|dis)\w{4}|\w{3,}less\b|allergic|gave up)\w*"
)
_ENDING = re.compile(r"(?i)\b(?:(?:broke|split) up|left|lost|sold|ended|dropped|swapped)")
# As in "I can't wait to see it" and "I'll never forget it".
_EMPHATIC = re.compile(
    r" (?:\w+ )?(?:wait|believe|forget|help|imagine|stop|give up|get enough|doubt|\w+er)\b"
)
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<!\bM[rs]s\.)(?<!\b(?:St|Ms|vs)\.)(?<=[.!?])\s+|\n+"
)


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def spelt_out(text: str) -> str:
    """Chat's shorthand as a memory would write it."""
    text = re.sub(r"\b[a-z]+\b", lambda word: _SHORTHAND.get(word[0], word[0]), text)
    return _NO_APOSTROPHE.sub(r"\1't", text)


def tokens(text: str) -> list[str]:
    """Words and numbers as written, but "5K" is two tokens and "1,200", "3rd" or "9:30" is one number."""
    text = re.sub(r"(?<=\d)(?:,(?=\d{3}\b)|(?:st|nd|rd|th)\b|[:.]00(?!\d))", "", text)
    text = re.sub(r"(?<=\d):(?=\d\d)", ".", text)
    return re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", text)


@lru_cache(maxsize=65_536)
def term(token: str) -> str:
    """The form in which tokens are compared: a stem, or a number in digits."""
    word = _SHORT_DAYS.get(token, token).lower()
    if word.isdecimal():
        return word.lstrip("0") or "0"
    return _DIGITS.get(word) or stem(_SHORTHAND.get(word, word).lower())


def terms(text: str) -> frozenset[str]:
    return frozenset(term(token) for token in tokens(text) if not is_function_word(token))


class Word(NamedTuple):
    """A content word in its place."""

    text: str
    term: str
    before: str  # the tokens beside it
    after: str
    left: str  # the terms of the nearest content words
    right: str

    @property
    def follows_determiner(self) -> bool:
        return self.before in ("a", "the", "new", "some", "this", "that", "'s")

    @property
    def ends_phrase(self) -> bool:
        return not self.after or is_function_word(self.after)


def content_words(sentence: str) -> list[Word]:
    written = ["", *(token for part in re.split(r"[,;:]\s", sentence) for token in (*tokens(part), ""))]
    beside = [_ALIKE.get(token.lower(), token.lower()) for token in written]
    places = [at for at, token in enumerate(written) if token and not is_function_word(token)]
    found = ["", *(term(written[at]) for at in places), ""]
    return [
        Word(written[at], found[n + 1], beside[at - 1], beside[at + 1], found[n], found[n + 2])
        for n, at in enumerate(places)
    ]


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


def speaks_of(person: str, sentence: str, listener: str | None = None) -> bool:
    # In "Thanks, Ana!" and "Hi Ana, I moved", Ana is only addressed.
    named = re.search(rf"(?<!, )(?<!\w){re.escape(person)}(?:['\u2019]s)? (?!I\b)\w", sentence)
    return bool(named or (person == listener and re.search(r"(?i)\byour?s?\b", sentence)))


def negates(text: str) -> bool:
    return bool(denials(tidy(text)))


def denied(text: str) -> frozenset[str]:
    return terms(" ".join(part for part in denials(tidy(text)) if not _EMPHATIC.match(part)))


def sounds_negative(text: str) -> bool:
    """Whether an honest retelling might have a "not"."""
    return negates(text) or bool(_NEGATIVE.search(text))


def tells_an_ending(text: str) -> bool:
    """Whether an honest retelling might have a "no longer"."""
    return bool(_ENDING.search(text))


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
