"""The words of a claim that its sources don't have in that place."""

from collections.abc import Iterator
from typing import NamedTuple

from workbench.guard.claims import Claim
from workbench.guard.language import Word, content_words
from workbench.guard.times import undated
from workbench.guard.transcript import Transcript
from workbench.guard.wording import RETELLING

_ROOT = 5  # letters. "Injury" and "injured" stem apart, but begin alike


class Gap(NamedTuple):
    word: Word
    fit: float  # how well some word of the sources that the claim left out fits in its place: see `_fit`
    unsaid_nearby: bool
    unsaid_in_context: bool
    said_before: bool  # by the claim's subject, in any session

    @property
    def retells(self) -> bool:
        return self.word.term in RETELLING


def gaps(claim: Claim, record: Transcript) -> Iterator[Gap]:
    circles = (claim.evidence, record.around(claim.evidence), record.context(claim.evidence))
    cited, nearby, context = ({word[:_ROOT] for word in record.held(places)} for places in circles)
    used = {word[:_ROOT] for word in claim.words | record.speaker_terms}
    said = [word for at in claim.evidence for line in record.lines(at) for word in content_words(line.text)]
    unused = [word for word in said if word.term[:_ROOT] not in used]
    for word in content_words(undated(claim.text)):
        root = word.term[:_ROOT]
        if word.term not in claim.words:
            continue
        fit = max((_fit(word, other) for other in unused), default=0)
        if root in cited and (not fit or any(_fit(word, w) >= fit for w in said if w.term[:_ROOT] == root)):
            continue
        before = record.said_by(claim.subject, word.term, max(claim.evidence, default=0))
        yield Gap(word, fit, root not in nearby, root not in context, before)


def _fit(word: Word, other: Word) -> float:
    """How alike the places are that two words stand in: from 0 to 4."""
    left = bool(word.left) and word.left == other.left
    right = bool(word.right) and word.right == other.right
    before, after = word.before == other.before, word.after == other.after
    if not (left or right):
        return 0
    return (left and before) + (right and after) + (left + right + before + after) / 2
