"""How alike two texts are, and two sets of them. Despite the paper's name, no edit distance is involved."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import TypeVar

Item = TypeVar("Item")
LEAST_SIMILARITY = 0.5  # a pair below it is no match at all

_CHINESE = "\u3400-\u9fff"
# The paper's words are [a-z0-9]+, which leaves Greek or Hindi with none. Latin text is cut as it is there.
_WORD = re.compile(rf"[a-z0-9]+|[^\W\x00-\u036f\u1e00-\u1eff{_CHINESE}\uff00-\uffef]+")
_CHARACTER = re.compile(f"[{_CHINESE}]")


@lru_cache(maxsize=65_536)
def similarity(predicted: str, reference: str) -> float:
    ours, theirs = _tokens(predicted), _tokens(reference)
    if not (ours and theirs):
        return 0.0
    overlap = 2 * len(set(ours) & set(theirs)) / (len(set(ours)) + len(set(theirs)))
    return 0.6 * overlap + 0.4 * SequenceMatcher(None, " ".join(ours), " ".join(theirs)).ratio()


def soft_f1(
    predicted: Sequence[Item], reference: Sequence[Item], alike: Callable[[Item, Item], float]
) -> float:
    """F1, where the true positives are the total similarity of the best one-to-one matching."""
    from scipy.optimize import linear_sum_assignment

    if not (predicted and reference):
        return float(not predicted and not reference)
    weights = [[_counted(alike(ours, theirs)) for theirs in reference] for ours in predicted]
    pairs = zip(*linear_sum_assignment(weights, maximize=True), strict=True)
    return 2 * sum(weights[row][column] for row, column in pairs) / (len(predicted) + len(reference))


def _counted(weight: float) -> float:
    return weight if weight >= LEAST_SIMILARITY else 0.0


def _tokens(text: str) -> list[str]:
    return [*_WORD.findall(text.lower()), *_CHARACTER.findall(text)]
