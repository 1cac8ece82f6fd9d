"""One reply's reward, and how it stands among the other rollouts' replies to the same segment."""

from collections.abc import Sequence
from statistics import fmean, pstdev

from workbench.training.rewards.memory import MemoryScore
from workbench.training.rewards.validity import ReplyValidity

_DISCOUNT = 0.95
_LEAST_SPREAD = 0.02  # below it, rewards differ by noise, which normalising would blow up
_LARGEST_ADVANTAGE = 3.0


def reward(validity: ReplyValidity, memory: MemoryScore, qa_gain: float | None, segments_left: int) -> float:
    """`qa_gain` is the accuracy that the finished memory adds, or None if no question was asked."""
    if qa_gain is None:
        return 0.25 * validity.reward + 0.75 * memory.reward + validity.penalty
    terminal = _DISCOUNT**segments_left * qa_gain
    return 0.2 * validity.reward + 0.45 * memory.reward + 0.35 * terminal + validity.penalty


def advantages(rewards: Sequence[float]) -> list[float] | None:
    """None if they are too alike to learn from."""
    mean, spread = fmean(rewards), pstdev(rewards)
    if spread < _LEAST_SPREAD:
        return None
    return [max(-_LARGEST_ADVANTAGE, min(_LARGEST_ADVANTAGE, (each - mean) / spread)) for each in rewards]
