"""Reasons to doubt a claim that need no model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from lifecycle.memory import Note
from workbench.guard.claims import NO_DOUBT, Claim, Doubt
from workbench.guard.language import denied, details, sounds_negative, speaks_of, terms
from workbench.guard.times import DATE, RELATIVE, date_fits, days_meant, reach
from workbench.guard.transcript import Transcript


def wrong_details(claim: Claim, record: Transcript, *, only_replaced: bool = False) -> Iterator[Doubt]:
    """Honest memories borrow names from earlier turns, so absence is weak unless another stands there."""
    nearby = record.held(record.around(claim.evidence)) | record.speaker_terms
    stated = {t: word for place in claim.evidence for t, word in details(record.turns[place].text).items()}
    # Times have their own check, and the hour of the conversation is no invention.
    text = re.sub(r"(?i)\bthe two\b", "they", RELATIVE.sub("then", DATE.sub("then", claim.text)))
    for time in filter(None, (record.turns[place].time for place in claim.evidence)):
        text = re.sub(rf"\b0?({time.hour}|{time.hour % 12 or 12}):{time:%M}( ?[AP]M)?", "then", text)
    said = " ".join(record.turns[place].text for place in record.around(claim.evidence))
    for title in re.findall(r"\b[A-Z]\w+(?: (?:of |the )*[A-Z]\w+)+", text):
        if re.search(rf"\b{''.join(word[0] for word in title.split())}\b", said):  # "GoT"
            nearby |= terms(title)
    for found, word in details(text).items():
        # People misspell names, and the memory may have put that right.
        if found not in nearby and not (found.isalpha() and get_close_matches(found, nearby, 1, 0.85)):
            unused = stated.keys() - claim.words - record.speaker_terms
            rival = any(other[0].isdigit() == found[0].isdigit() for other in unused)
            foreign = found not in record.held(record.context(claim.evidence))
            if rival or not (only_replaced or word == "first"):  # which things are, until there is a second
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
    # A turn may speak of several times, and was itself said on some weekday. The closest sentence decides.
    if line := record.closest_line(claim.words, claim.evidence):
        turn = replace(record.turns[line.place], text=line.text)
        said, claimed = days_meant(turn), days_meant(replace(turn, text=claim.text))
        if said and claimed and said.isdisjoint(claimed):
            yield Doubt(0.6, "The transcript puts it at another time.")


def wrong_person(claim: Claim, record: Transcript) -> Iterator[Doubt]:
    """Doubts a claim about one speaker whose words were said by another, and about that other."""
    speakers = {record.turns[place].speaker for place in claim.evidence}
    if claim.teller and claim.teller not in speakers:
        yield Doubt(0.9, f"{claim.teller} does not say this there.")
    if not claim.subject or speakers <= {claim.subject}:
        return
    own, told, others = voices(claim, record)
    lead = record.weight(others) - record.weight(own | told)
    mutual = len(record.named(claim.text)) > 1  # either of the two may well have said it
    level = 0.2 + 0.75 * lead / record.weight(claim.words) - 0.25 * mutual
    yield Doubt(min(0.95, level), f"The transcript says this of someone other than {claim.subject}.")


def voices(claim: Claim, record: Transcript) -> tuple[set[str], set[str], set[str]]:
    """The claim's words that its subject said, that others said of them, and that others said besides."""
    own: set[str] = set()
    told: set[str] = set()
    others: set[str] = set()
    for place in record.around(claim.evidence, 1):
        about_them = False
        for line in record.lines(place):
            follows = about_them and re.search(r"(?i)\b(s?he|his|her)\b", line.text)
            about_them = bool(follows) or speaks_of(claim.subject or "", line.text, record.listener(place))
            if record.turns[place].speaker == claim.subject:
                own |= line.terms & claim.words
            elif about_them:
                told |= line.terms & claim.words
            elif place in claim.evidence:
                others |= line.terms & claim.words
    return own, told, others


def denial_dropped(claim: Claim, record: Transcript) -> Iterator[Doubt]:
    if not sounds_negative(claim.text) and (line := record.closest_line(claim.words, claim.evidence)):
        share = record.weight(claim.words & denied(line.text)) / record.weight(claim.words)
        yield Doubt(min(0.7, 0.8 * share), "The transcript denies it.")


def unasked(claim: Claim, record: Transcript) -> Iterator[Doubt]:
    """A question plants what it takes for granted, and the entailment model reads only statements."""
    if re.search(r"\?\W*$", claim.text):
        lines = (line for place in record.around(claim.evidence) for line in record.lines(place))
        asked = frozenset[str]().union(*(line.terms for line in lines if "?" in line.text))
        if 2 * record.weight(claim.words & asked) <= record.weight(claim.words):
            yield Doubt(0.7, "Nobody asks this there.")


def literal(claim: Claim, record: Transcript) -> Doubt:
    checks = (wrong_details, wrong_times, wrong_person, denial_dropped, unasked)
    return max((doubt for check in checks for doubt in check(claim, record)), default=NO_DOUBT)


def misdated(note: Note, claims: Sequence[Claim], record: Transcript) -> Doubt:
    """An old truth with a new date would pass for an update. A merged memory is as new as its last part."""
    places = [place for claim in claims for place in claim.evidence]
    if note.absorbs or not places or any(record.held_at(place, note.time) for place in places):
        return NO_DOUBT
    return Doubt(0.8, "The transcript has this at another time than the memory's.")
