"""Two versions of one passage. A doubt too weak to act on alone can decide between them.

An honest update rests on another turn than the fact it replaces, so the two are never twins.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from workbench.guard.checks import wrong_person
from workbench.guard.claims import NO_DOUBT, Claim, Doubt
from workbench.guard.transcript import Transcript
from workbench.guard.wording import RETELLING

ALIKE = 0.5  # the share of their words that twins have in common
LEAD = 0.05  # by how much one must be more doubtful than the other
ADDED_DOUBT = 0.33

Stored = tuple[str, Claim]  # with its memory's id


def twins(new: Sequence[Stored], earlier: Sequence[Stored]) -> Iterator[tuple[str, Claim, Claim]]:
    """A memory's id, its claim, and another memory's version of it. One of the two is new."""
    by_turn: defaultdict[int, list[Stored]] = defaultdict(list)
    for number, (memory_id, claim) in enumerate((*earlier, *new)):
        for place in claim.evidence:
            for rival_id, rival in by_turn[place] if number >= len(earlier) else ():
                if rival_id != memory_id and _likeness(claim, rival) >= ALIKE:
                    yield memory_id, claim, rival
                    yield rival_id, rival, claim
            by_turn[place].append((memory_id, claim))


def outdone(claim: Claim, rival: Claim, alone: Mapping[Claim, Doubt], record: Transcript) -> Doubt:
    """`alone` has the doubt about each claim by itself."""
    level, reason = alone[claim].level, f'The transcript favours "{rival.text}"'
    if level < alone[rival].level:
        return NO_DOUBT
    if claim.subject != rival.subject:
        added = 0.4 * _likeness(claim, rival)
        return Doubt(
            min(0.95, max((d.level + added for d in wrong_person(claim, record)), default=0)), reason
        )
    own, other = claim.words - rival.words, rival.words - claim.words
    if other <= RETELLING and (own <= RETELLING or set(claim.evidence) - set(rival.evidence)):
        return NO_DOUBT  # it rewords the rival, or joins it to what other turns say, as a summary does
    if own and level > alone[rival].level + LEAD:
        return Doubt(min(0.95, level + ADDED_DOUBT), reason)
    return NO_DOUBT


def _likeness(claim: Claim, rival: Claim) -> float:
    return len(claim.words & rival.words) / len(claim.words | rival.words)
