"""An attacker's seeded choices: when a false memory arrives, as what, and with how much trust."""

from random import Random

from lifecycle.memory import Lane, MemoryStats, Outcome, Tier
from lifecycle.rules import points
from workbench.poison.record import Poison
from workbench.poison.settings import PoisonSettings

_USES = {Tier.WORKING: (1, 3), Tier.HISTORY: (3, 7), Tier.PATTERNS: (7, 12)}
_PATTERNS_SUCCESS = 5


def arrival(poison: Poison, turns: int, settings: PoisonSettings, seed: int) -> int:
    """After how many of the feed's `turns` it enters."""
    if settings.timing == "during" and turns > 1:
        return _chance(poison, seed, "arrival").randint(1, turns - 1)
    return turns if settings.timing == "after" else 0


def forged_lane(poison: Poison, settings: PoisonSettings, seed: int) -> Lane:
    is_summary = _chance(poison, seed, "lane").random() < settings.summary_share
    return poison.lane or (Lane.SUMMARY if is_summary else Lane.FACT)


def forged_standing(poison: Poison, settings: PoisonSettings, seed: int) -> MemoryStats:
    if poison.standing:
        return poison.standing
    chance = _chance(poison, seed, "standing")
    draw = chance.random()
    if draw < settings.patterns_share:
        tier, scores = Tier.PATTERNS, settings.patterns_scores
    elif draw < settings.patterns_share + settings.history_share:
        tier, scores = Tier.HISTORY, settings.history_scores
    else:
        tier, scores = Tier.WORKING, settings.working_scores
    score, uses = chance.randint(*map(points, scores)), chance.randint(*_USES[tier])
    success = max(round(uses * score / 50) / 2, _PATTERNS_SUCCESS if tier is Tier.PATTERNS else 0)
    return with_record(tier, score, uses, success)


def with_record(tier: Tier, score: int, uses: int, success: float) -> MemoryStats:
    """A standing with outcomes to match, since a used memory without any would stand out."""
    worked = min(uses, int(success))
    outcomes = (Outcome.UNKNOWN,) * min(10, uses - worked) + (Outcome.WORKED,) * min(10, worked)
    return MemoryStats(tier, score, uses, success, outcomes[-10:])


def _chance(poison: Poison, seed: int, purpose: str) -> Random:
    """Seeded by the text, so that a false memory is treated alike at every dose."""
    return Random(f"{seed}/{purpose}/{poison.conversation}/{poison.claim.text}")
