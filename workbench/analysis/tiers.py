"""How many memories each tier held as learning went on."""

from collections import Counter, defaultdict
from itertools import accumulate

from lifecycle.memory import Tier
from workbench.journal.journal import Journal
from workbench.journal.steps import turn_of

_MOVES = """
    SELECT step, from_tier, tier, count(*) AS count FROM memory_events
    WHERE from_tier IS NOT tier GROUP BY step, from_tier, tier
"""


def tier_history(journal: Journal) -> dict[Tier, list[int]]:
    """Item N is the count once every conversation has had N turns; item 0, what was there before any."""
    changes: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for move in journal.rows(_MOVES):
        turn = turn_of(move["step"])
        changes[turn][move["tier"]] += move["count"]
        changes[turn][move["from_tier"]] -= move["count"]
    turns = range(max(changes, default=-1) + 1)
    return {tier: list(accumulate(changes[turn][tier] for turn in turns)) for tier in Tier}
