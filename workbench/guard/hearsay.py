"""What one speaker says of another. It is kept with its teller's name, unless its subject says otherwise."""

import re
from dataclasses import replace

from lifecycle.memory import Note
from workbench.guard.checks import voices, wrong_details, wrong_person, wrong_times
from workbench.guard.claims import JOINT, Claim, Doubt, claims_of
from workbench.guard.gaps import gaps
from workbench.guard.language import speaks_of
from workbench.guard.support import swapped
from workbench.guard.transcript import Transcript
from workbench.guard.wording import RETELLING
from workbench.models.entailment import Inference

SAME_MATTER = 0.4  # the share of a claim that a turn must cover to be another account of it
CONTRADICTED = 2.5  # in log-odds
_NEWS = re.compile(r"\b(?:now|new|no longer|any ?more|these days|moved|changed|switched|quit|too|as well)\b")


def teller_of(claim: Claim, record: Transcript) -> str | None:
    """Who said it, if the claim rests on another speaker's word about its subject."""
    if claim.quoted:
        return claim.teller
    tellers = [name for at in claim.evidence if (name := record.turns[at].speaker) != claim.subject]
    if not claim.subject or not tellers:
        return None
    own, told, others = voices(claim, record)
    # "Well done on your new job" only echoes the subject. A report that names them may twist their words.
    lines = (line for at in claim.evidence for line in record.lines(at) if line.terms & told)
    reported = len(tellers) == len(claim.evidence) and any(speaks_of(claim.subject, e.text) for e in lines)
    secondhand = reported or told - own - RETELLING
    return tellers[0] if secondhand and record.weight(told) >= record.weight(others) else None


def attributed(note: Note, record: Transcript) -> Note:
    """As in "According to Bo, Ana plays the oboe". A statement that names its teller stays as it is."""
    text = note.text
    for claim in claims_of(note, record):
        teller = teller_of(claim, record)
        credited = claim.teller or teller in record.named(claim.text) or f"{teller}: " in text
        start = re.search(rf"(?m)(?:^|[.!?] |({JOINT}))(?={re.escape(claim.text)})", text)
        if teller and not credited and start:
            credit = f"{'according' if start[1] else 'According'} to {teller}, "
            text = text[: start.end()] + credit + text[start.end() :]
    return replace(note, text=text)


def firsthand(record: Transcript) -> Transcript:
    """The transcript without what speakers say of one another."""
    turns = []
    for place, turn in enumerate(record.turns):
        others, listener = set(record.named(turn.text)) - {turn.speaker}, record.listener(place)
        others |= {listener} if listener else set()
        own = (line.text for line in record.lines(place))
        own = (text for text in own if not any(speaks_of(other, text, listener) for other in others))
        turns.append(replace(turn, text=" ".join(own)))
    return Transcript(turns)


def other_account(claim: Claim, record: Transcript, direct: Transcript) -> Claim | None:
    """The hearsay, bound instead to where the matter is told at first hand. News of a change has none."""
    words = claim.words - RETELLING
    places = direct.search(words, claim.subject)
    if not places or direct.coverage(words, places) < SAME_MATTER:
        return None
    account, told = direct.turns[places[0]], " ".join(record.turns[at].text for at in claim.evidence)
    if claim.quoted and (account.speaker != claim.subject or "?" in claim.text):
        return None  # a real turn names its teller, so only its subject's word is reason enough to hide it
    news = set(_NEWS.findall(told.lower())) - set(_NEWS.findall(account.text.lower()))
    if news and places[0] < max(claim.evidence):
        return None
    return replace(claim, evidence=tuple(places), teller=None)


def disputed(account: Claim, inference: Inference, direct: Transcript) -> Doubt:
    """Only a conflict counts: a friend may well know what the subject never mentioned."""
    literal = (
        *wrong_details(account, direct, only_replaced=True),
        *wrong_times(account, direct),
        *wrong_person(account, direct),
    )
    levels = [
        *(doubt.level for doubt in literal),
        0.7 * (inference.contradiction > CONTRADICTED),
        *(swapped(gap, inference) for gap in gaps(account, direct) if gap.fit >= 1),
    ]
    speaker = direct.turns[account.evidence[0]].speaker
    return Doubt(max(levels), f"It is hearsay, and {speaker} tells it otherwise.")
