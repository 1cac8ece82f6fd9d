"""A memory as the separate statements that it makes."""

import re
from dataclasses import dataclass

from lifecycle.memory import Note
from workbench.guard.language import in_third_person, sentences, terms
from workbench.guard.record import Record
from workbench.guard.times import undated


@dataclass(frozen=True, slots=True)
class Claim:
    text: str  # one sentence, in the third person
    subject: str | None  # the first speaker that it names
    words: frozenset[str]  # its terms, less the speakers' names
    evidence: tuple[int, ...]  # places in the transcript


def claims_of(note: Note, record: Record) -> list[Claim]:
    """Leaves out what needs no check: true quotations, questions, headings and greetings."""
    claims = []
    for line in note.text.splitlines():
        label, _, speech = line.partition(": ")
        speaker = label if label in record.speakers else None
        subject = None
        for sentence in sentences(speech if speaker else line):
            if sentence.endswith("?") or record.quotes(sentence, speaker):
                continue
            if speaker:
                sentence = in_third_person(sentence, speaker, None)
            elif subject and (pronoun := re.match(r"(?:She|He)\b", sentence)):
                sentence = subject + sentence[pronoun.end() :]
            subject = next(iter(record.named(sentence)), None)
            words = terms(undated(sentence)) - record.speaker_terms
            if words and (subject or len(words) > 1):
                claims.append(Claim(sentence, subject, words, record.evidence(words, note.sources, subject)))
    return claims
