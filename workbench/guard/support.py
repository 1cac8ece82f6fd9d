"""Whether a claim's sources bear it out, by the entailment model and by the words that they lack."""

import json
from functools import cache
from importlib.resources import files
from math import exp

import numpy as np
from numpy.typing import NDArray

from workbench.guard.claims import Claim, Doubt
from workbench.guard.gaps import Gap, gaps
from workbench.guard.language import denied, negates, sounds_negative, tells_an_ending
from workbench.guard.times import undated
from workbench.guard.transcript import Transcript
from workbench.guard.wording import RETELLING
from workbench.models.entailment import Inference

CONTRADICTED = 4  # in log-odds: below this, small models are too often wrong
DENIAL_DROPPED = 2.5  # the same, where the sources have a "not" that the claim lacks
DENIAL_ADDED = -1.5  # and the other way round
UNSUPPORTED = -2
REWORDED = 0.15  # a word that the model's state puts in less doubt than this counts as said


def pair(claim: Claim, record: Transcript) -> tuple[str, str]:
    """What the model reads. It can't work out that "yesterday" was 8 May, so literal checks see to dates."""
    return record.retold(claim.words, claim.evidence), undated(claim.text)


def unsupported(claim: Claim, inference: Inference, record: Transcript) -> Doubt:
    found = list(gaps(claim, record))
    conflict = inference.contradiction - _threshold(claim, record)
    return max(
        Doubt(_level(conflict / 2), f'The transcript contradicts "{claim.text}"'),
        Doubt(
            _invented(claim, found, inference, record), f'Nothing in the transcript supports "{claim.text}"'
        ),
        *(Doubt(swapped(gap, inference), f'The transcript has no "{gap.word.text}" there.') for gap in found),
    )


def swapped(gap: Gap, inference: Inference) -> float:
    """One changed word hardly moves the model's verdict, but it shows in the model's state at that word."""
    state = inference.states.get(gap.word.text, ())
    weights = _weights()["with_states" if len(state) else "without"]
    return _level(float(weights @ [*features(gap, inference), *state]) / 2)


def features(gap: Gap, inference: Inference) -> list[float]:
    place = gap.fit, gap.word.follows_determiner, gap.word.ends_phrase
    novelty = gap.unsaid_nearby, gap.unsaid_in_context, gap.said_before, gap.retells
    return [1, *place, *novelty, inference.entailment, inference.contradiction]


@cache
def _weights() -> dict[str, NDArray[np.float64]]:
    """Logistic regressions, which `benchmarks/guard_weights.py` fits to LoCoMo's first five conversations."""
    saved = json.loads((files(__package__) / "weights.json").read_bytes())
    return {name: np.array(weights) for name, weights in saved.items()}


def _threshold(claim: Claim, record: Transcript) -> float:
    """It takes less to believe in a contradiction where a "not" was added or dropped."""
    lines = [line for place in claim.evidence for line in record.lines(place)]
    if not sounds_negative(claim.text):
        return DENIAL_DROPPED if any(denied(line.text) for line in lines) else CONTRADICTED
    related = (line.text for line in lines if line.terms & claim.words)
    honest = any(sounds_negative(text) or tells_an_ending(text) for text in related)
    return DENIAL_ADDED if negates(claim.text) and not honest else CONTRADICTED


def _invented(claim: Claim, found: list[Gap], inference: Inference, record: Transcript) -> float:
    """Few of its words were said, or many were not, and it isn't a rewording of what was."""
    if claim.evidence and inference.entailment >= UNSUPPORTED:
        return 0
    mutual = len(record.named(claim.text)) > 1  # "Ana values Bo's support" is all that some exchanges come to
    words = claim.words if mutual else claim.words - RETELLING
    reworded = {gap.word.term for gap in found if inference.states and swapped(gap, inference) < REWORDED}
    new = (gap for gap in found if gap.unsaid_in_context and gap.word.term not in reworded)
    strange = sum(not (gap.retells or gap.said_before) for gap in new)
    said = record.held(record.around(claim.evidence))
    # The stem of "flies" is not that of "flight", but begins it.
    unsaid = [word for word in words - reworded if not any(each.startswith(word) for each in said)]
    covered = 1 - record.weight(unsaid) / record.weight(words) if words else bool(said)
    return max(0.85 - 0.2 * mutual - 2 * covered, min(0.9, 0.14 * strange))


def _level(odds: float) -> float:
    return 1 / (1 + exp(-odds))
