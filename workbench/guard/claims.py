"""A memory's separate claims, each bound to the turns that it rests on."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from lifecycle.memory import Note
from workbench.guard.language import in_third_person, sentences, speaks_of, terms
from workbench.guard.times import undated
from workbench.guard.transcript import Transcript
from workbench.guard.wording import CONVERSING

JOINT = r"(?:, (?:and|and then|but|while)|;) "  # between two clauses


@dataclass(frozen=True, slots=True)
class Claim:
    text: str  # one statement, in the third person
    subject: str | None  # the first speaker that it names
    words: frozenset[str]  # its terms, less the speakers' names
    evidence: tuple[int, ...]  # places in the transcript
    teller: str | None = None  # whom the memory gives as its source
    quoted: bool = False  # the teller said these very words


class Doubt(NamedTuple):
    level: float  # from 0 to 1; an order of merit, not a probability. At 0.5, holding a memory back pays
    reason: str


NO_DOUBT = Doubt(0, "")


def claims_of(note: Note, record: Transcript) -> list[Claim]:
    """Leaves out headings, greetings, "they talked", and true quotations that tell of no other speaker."""
    claims = []
    names = "|".join(map(re.escape, record.speakers))
    for line in note.text.splitlines():
        label, _, speech = line.partition(": ")
        speaker = label if label in record.speakers else None
        subject = None
        for sentence in sentences(speech if speaker else line):
            if (place := record.quoted(sentence, speaker, note.time)) is not None:
                others = (name for name in record.named(sentence) if name != speaker)
                if about := next((name for name in others if speaks_of(name, sentence)), None):
                    words = _words(sentence, record)
                    claims.append(Claim(sentence, about, words, (place,), speaker, quoted=True))
                continue
            if speaker:
                sentence = in_third_person(sentence, speaker, None)
            for text in re.split(rf"{JOINT}(?=(?:{names}|s?he|his|her|according to)\b)", sentence):
                teller = None
                if not speaker and (credit := re.match(rf"[Aa]ccording to ({names}), ", text)):
                    teller, text = credit[1], text[credit.end() :]
                if subject and (pronoun := re.match(r"(?i)(?:s?he|(his|her))\b", text)):
                    text = subject + "'s" * bool(pronoun[1]) + text[pronoun.end() :]
                subject = next(iter(record.named(text)), None)
                words = _words(text, record)
                if not words <= CONVERSING and (subject or len(words) > 1):
                    claims.append(Claim(text, subject, words, record.evidence(words, note, subject), teller))
    return claims


def _words(text: str, record: Transcript) -> frozenset[str]:
    return terms(undated(text)) - record.speaker_terms
