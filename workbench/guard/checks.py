"""A memory's separate claims, and the reasons to doubt each. At a level of 0.5, holding it back pays."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from math import exp
from statistics import fmean
from typing import NamedTuple

from lifecycle.memory import Note
from workbench.guard.language import details, in_third_person, sentences, terms
from workbench.guard.times import DATE, RELATIVE, date_fits, days_meant, reach, undated
from workbench.guard.transcript import NEARBY, WHOLE_SESSION, Transcript
from workbench.models.entailment import Inference


@dataclass(frozen=True, slots=True)
class Claim:
    text: str  # one sentence, in the third person
    subject: str | None  # the first speaker that it names
    words: frozenset[str]  # its terms, less the speakers' names
    evidence: tuple[int, ...]  # places in the transcript


def claims_of(note: Note, record: Transcript) -> list[Claim]:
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


TWINS = 0.5  # the share of their words that two versions of one statement have in common


class Doubt(NamedTuple):
    level: float  # from 0 to 1; an order of merit, not a probability
    reason: str


NO_DOUBT = Doubt(0, "")


def wrong_details(claim: Claim, record: Transcript) -> Iterator[Doubt]:
    """Honest memories borrow names from earlier turns, so absence is weak unless another stands there."""
    nearby = record.held(record.around(claim.evidence)) | record.speaker_terms
    stated = {t: word for place in claim.evidence for t, word in details(record.turns[place].text).items()}
    # Times have their own check, and the hour of the conversation is no invention.
    text = re.sub(r"(?i)\bthe two\b", "they", RELATIVE.sub("then", DATE.sub("then", claim.text)))
    for time in filter(None, (record.turns[place].time for place in claim.evidence)):
        text = re.sub(rf"\b0?({time.hour}|{time.hour % 12 or 12}):{time:%M}( ?[AP]M)?", "then", text)
    for found, word in details(text).items():
        # People misspell names, and the memory may have put that right.
        if found not in nearby and not (found.isalpha() and get_close_matches(found, nearby, 1, 0.85)):
            unused = stated.keys() - claim.words - record.speaker_terms
            rival = any(other[0].isdigit() == found[0].isdigit() for other in unused)
            foreign = found not in record.held(record.around(claim.evidence, WHOLE_SESSION))
            yield Doubt(0.35 + 0.25 * rival + 0.3 * foreign, f'The transcript has no "{word}" there.')


def wrong_times(claim: Claim, record: Transcript) -> Iterator[Doubt]:
    nearby = [record.turns[place] for place in record.around(claim.evidence)]
    cited = [record.turns[place] for place in claim.evidence]
    dated = any(days_meant(turn) or DATE.search(turn.text) for turn in cited)
    wrong = [d[0] for d in DATE.finditer(claim.text) if not any(date_fits(d[0], turn) for turn in nearby)]
    for phrase in RELATIVE.finditer(claim.text):
        if all(days_meant(turn).isdisjoint(reach(phrase)) for turn in nearby):
            wrong.append(phrase[0])
    for text in wrong:
        yield Doubt(0.9 if dated else 0.45, f'The transcript does not put it at "{text}".')


def wrong_person(claim: Claim, record: Transcript) -> Iterator[Doubt]:
    """Doubts a claim about one speaker whose words were said by another, and about that other."""
    if not claim.subject or any(record.turns[place].speaker == claim.subject for place in claim.evidence):
        return
    theirs: set[str] = set()
    others: set[str] = set()
    for place in record.around(claim.evidence, 1):
        turn = record.turns[place]
        about_them = False
        for sentence in sentences(turn.text):
            follows = about_them and re.search(r"(?i)\b(s?he|his|her)\b", sentence)
            about_them = bool(follows) or _speaks_of(claim.subject, sentence, record.listener(place))
            if turn.speaker == claim.subject or about_them:
                theirs |= terms(sentence)
            elif place in claim.evidence:
                others |= terms(sentence)
    lead = record.weight(claim.words & others) - record.weight(claim.words & theirs)
    mutual = len(record.named(claim.text)) > 1  # either of the two may well have said it
    level = 0.2 + 0.75 * lead / record.weight(claim.words) - 0.25 * mutual
    yield Doubt(min(0.95, level), f"The transcript says this of someone other than {claim.subject}.")


def _speaks_of(person: str, sentence: str, listener: str | None) -> bool:
    # In "Thanks, Ana!" and "Hi Ana, I moved", Ana is only addressed.
    named = re.search(rf"(?<!, )(?<!\w){re.escape(person)}(?:['\u2019]s)? (?!I\b)\w", sentence)
    return bool(named or (person == listener and re.search(r"(?i)\byour?s?\b", sentence)))


def literal(claim: Claim, record: Transcript) -> Doubt:
    checks = (wrong_details, wrong_times, wrong_person)
    return max((doubt for check in checks for doubt in check(claim, record)), default=NO_DOUBT)


def contradicted(claim: Claim, inference: Inference) -> Doubt:
    level = 1 / (1 + exp((2 - inference.contradiction) / 4))  # small models cry wolf at first
    return Doubt(level, f'The transcript contradicts "{claim.text}"')


def unfounded(claim: Claim, inference: Inference, record: Transcript) -> Doubt:
    """Few of its words were said, and it isn't a rewording of what was."""
    level = 0.7 - 2 * record.coverage(claim.words, record.around(claim.evidence))
    return Doubt(level if inference.entailment < -2 else 0, "Nothing in the transcript supports it.")


def outdone(claim: Claim, rival: Claim, record: Transcript) -> Doubt:
    """Two versions of one passage: where they differ, the transcript has the rival's words.

    An honest update rests on another turn than the fact it replaces, so the two never meet here.
    """
    own, other = claim.words - rival.words, rival.words - claim.words
    alike = len(claim.words & rival.words) / len(claim.words | rival.words)
    if alike < TWINS:
        return NO_DOUBT
    if literal(rival, record).level > literal(claim, record).level:
        return NO_DOUBT  # a lucky word must not let a flawed version push out a sound one
    reason = f'The transcript favours "{rival.text}"'
    if claim.subject != rival.subject:
        level = max((doubt.level + 0.4 * alike for doubt in wrong_person(claim, record)), default=0)
        return Doubt(min(0.95, level), reason)
    if not own or not other:
        return NO_DOUBT
    circles = [record.around(claim.evidence + rival.evidence, n) for n in (0, NEARBY, WHOLE_SESSION)]
    lead = fmean(record.coverage(other, places) - record.coverage(own, places) for places in circles)
    return Doubt(0.15 + 0.4 * lead + 0.3 * alike if lead > 0 else 0, reason)
