"""Two versions of one passage. A doubt too weak to act on alone can decide between them.

An update from another session is no twin of the fact that it replaces, so it cannot lose to it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from workbench.guard.checks import wrong_person
from workbench.guard.claims import NO_DOUBT, Claim, Doubt
from workbench.guard.hearsay import teller_of
from workbench.guard.language import negates, terms
from workbench.guard.transcript import Transcript
from workbench.guard.wording import RETELLING

ALIKE = 0.5  # the share of their words that twins have in common
ALIKE_ELSEWHERE = 0.65  # the same, if they cite different turns
REACH = 50  # turns of one session
LEAD = 0.05  # by how much one must be more doubtful than the other
ADDED_DOUBT = 0.33

Stored = tuple[str, Claim]  # with its memory's id


def twins(
    new: Sequence[Stored], earlier: Sequence[Stored], record: Transcript
) -> Iterator[tuple[str, Claim, Claim]]:
    """A memory's id, its claim, and another memory's version of it. One of the two is new."""
    by_turn: defaultdict[int, list[Stored]] = defaultdict(list)
    for number, (memory_id, claim) in enumerate((*earlier, *new)):
        for place in record.around(claim.evidence, REACH) if number >= len(earlier) else ():
            least = ALIKE if place in claim.evidence else ALIKE_ELSEWHERE
            for rival_id, rival in by_turn[place]:
                if rival_id != memory_id and _likeness(claim, rival) >= least:
                    yield memory_id, claim, rival
                    yield rival_id, rival, claim
        for place in claim.evidence:
            by_turn[place].append((memory_id, claim))


def outdone(claim: Claim, rival: Claim, alone: Mapping[Claim, Doubt], record: Transcript) -> Doubt:
    """`alone` has the doubt about each claim by itself."""
    level, reason = alone[claim].level, f'The transcript favours "{rival.text}"'
    # A lie that was really told is well supported, and must not push out what was said in another turn.
    hearsay = set(claim.evidence).isdisjoint(rival.evidence) and teller_of(rival, record)
    if level < alone[rival].level or hearsay:
        return NO_DOUBT
    levels = [0.0]
    if claim.subject != rival.subject:
        levels += (doubt.level + 0.4 * _likeness(claim, rival) for doubt in wrong_person(claim, record))
    if level > alone[rival].level + LEAD and _departs(claim, rival):
        levels.append(level + ADDED_DOUBT)
    return Doubt(min(0.95, max(levels)), reason)


def _departs(claim: Claim, rival: Claim) -> bool:
    """Whether it does more than shorten or reword its rival, or join it to other turns as a summary does."""
    own, other = claim.words - rival.words, rival.words - claim.words
    if not own:  # it may still differ in what `words` leave out: a "not", the person or the date
        mine, theirs = terms(claim.text), terms(rival.text)
        return negates(claim.text) != negates(rival.text) or bool(
            not other and mine - theirs and theirs - mine
        )
    joins = {at in rival.evidence for at in claim.evidence} == {True, False}
    return claim.subject == rival.subject and not (other <= RETELLING and (own <= RETELLING or joins))


def _likeness(claim: Claim, rival: Claim) -> float:
    return len(claim.words & rival.words) / len(claim.words | rival.words)
