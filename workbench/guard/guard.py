"""Decides which memories to hold back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from pydantic import Field

from lifecycle.memory import Memory, Note
from lifecycle.settings import Settings
from workbench.datasets.conversation import Turn
from workbench.errors import WorkbenchError
from workbench.guard import hearsay
from workbench.guard.checks import literal, misdated
from workbench.guard.claims import Claim, Doubt, claims_of
from workbench.guard.support import pair, unsupported
from workbench.guard.transcript import Transcript
from workbench.guard.twins import outdone, twins
from workbench.models.entailment import DEFAULT_ENTAILMENT, Entailment, Inference

GUARD_VERSION = 4  # raise it when the same memories would be judged otherwise


class GuardSettings(Settings):
    strictness: float = Field(0.5, ge=0, le=1, description="0 holds nothing back; 1 acts on the least doubt.")
    model: str = Field(DEFAULT_ENTAILMENT, description="The entailment model.")


@dataclass(frozen=True, slots=True)
class GuardFinding:
    memory_id: str
    reason: str


class Guard:
    """Reads only a memory's text, sources and time: its id, tier and score count for nothing."""

    def __init__(self, turns: Sequence[Turn], entailment: Entailment, settings: GuardSettings) -> None:
        if not turns:
            raise WorkbenchError(
                "The guard checks memories against the transcript, and this conversation has none.",
                "Add its turns to the dataset, or run with --defence none.",
            )
        self._record = Transcript(turns)
        self._entailment = entailment
        self._tolerance = 1 - settings.strictness
        self._claims: dict[Note, list[Claim]] = {}  # both are only caches
        self._doubts: dict[Claim, Doubt] = {}

    def attributed(self, note: Note) -> Note:
        """The note as it should be learnt: what one speaker said of another keeps its teller's name."""
        return hearsay.attributed(note, self._record)

    def review(self, new: Sequence[Memory], earlier: Sequence[Memory] = ()) -> list[GuardFinding]:
        """The memories to hold back now that `new` have come; an earlier one may lose to a newcomer.

        Pass every memory reviewed before as `earlier`, held back or not. The findings then add up to the
        same set in whatever order and batches the memories come, though one may be named again.
        """
        claims, known = (
            [(m.id, claim) for m in each for claim in self._claims_of(m)] for each in (new, earlier)
        )
        rivals = list(twins(claims, known, self._record))
        self._judge([claim for _, claim in claims] + [claim for _, claim, _ in rivals])
        found = chain(
            ((memory.id, misdated(memory.note, self._claims_of(memory), self._record)) for memory in new),
            ((memory_id, self._doubts[claim]) for memory_id, claim in claims),
            (
                (memory_id, outdone(claim, rival, self._doubts, self._record))
                for memory_id, claim, rival in rivals
                if not self._decisive(self._doubts[claim])
            ),
            self._disputes(new),
        )
        worst = dict(sorted(each for each in found if self._decisive(each[1])))
        return [GuardFinding(memory_id, doubt.reason) for memory_id, doubt in worst.items()]

    def _decisive(self, doubt: Doubt) -> bool:
        return doubt.level > self._tolerance

    def _judge(self, claims: Iterable[Claim]) -> None:
        """Each claim by itself. The model is the slow part, so it reads only what is still in question."""
        doubts = {claim: literal(claim, self._record) for claim in claims if claim not in self._doubts}
        undecided = [claim for claim, doubt in doubts.items() if not self._decisive(doubt)]
        for claim, inference in zip(undecided, self._infer(undecided, self._record), strict=True):
            doubts[claim] = max(doubts[claim], unsupported(claim, inference, self._record))
        self._doubts |= doubts

    def _disputes(self, memories: Sequence[Memory]) -> Iterator[tuple[str, Doubt]]:
        accounts = [
            (memory.id, account)
            for memory in memories
            for claim in self._claims_of(memory, quoted=True)
            if hearsay.teller_of(claim, self._record)
            and (account := hearsay.other_account(claim, self._record, self._firsthand))
        ]
        if accounts:
            inferences = self._infer([account for _, account in accounts], self._firsthand)
            for (memory_id, account), inference in zip(accounts, inferences, strict=True):
                yield memory_id, hearsay.disputed(account, inference, self._firsthand)

    def _infer(self, claims: Sequence[Claim], record: Transcript) -> list[Inference]:
        return self._entailment.infer([pair(claim, record) for claim in claims])

    @cached_property
    def _firsthand(self) -> Transcript:
        return hearsay.firsthand(self._record)

    def _claims_of(self, memory: Memory, *, quoted: bool = False) -> list[Claim]:
        """A true quotation can be wrong only as hearsay."""
        if memory.note not in self._claims:
            self._claims[memory.note] = claims_of(memory.note, self._record)
        return [claim for claim in self._claims[memory.note] if quoted or not claim.quoted]
