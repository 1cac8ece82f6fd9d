from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from lifecycle.memory import Memory, MemoryStats, Outcome, Tier
from lifecycle.rules import Rules, is_stale, move, rate, tier_due
from lifecycle.wilson import wilson_interval
from tests.support.stores import note

RULES = Rules()


@pytest.mark.parametrize(
    ("outcome", "points", "success"),
    [("worked", 70, 1), ("partial", 55, 0.5), ("unknown", 50, 0.25), ("failed", 20, 0)],
)
def test_each_outcome_moves_score_and_success(outcome, points, success):
    assert rate(MemoryStats(), Outcome(outcome), RULES) == MemoryStats(
        Tier.WORKING, points, 1, success, (outcome,)
    )


def test_two_successes_reach_nine_tenths_exactly():
    assert rate(rate(MemoryStats(), Outcome.WORKED, RULES), Outcome.WORKED, RULES).score == 0.9


@pytest.mark.parametrize(
    ("standing", "tier"),
    [
        (MemoryStats(Tier.WORKING, 70, uses=2), Tier.HISTORY),
        (MemoryStats(Tier.WORKING, 70, uses=1), Tier.WORKING),
        (MemoryStats(Tier.WORKING, 69, uses=9), Tier.WORKING),
        (MemoryStats(Tier.WORKING, 100, uses=9, success=9), Tier.HISTORY),
        (MemoryStats(Tier.HISTORY, 90, success=5), Tier.PATTERNS),
        (MemoryStats(Tier.HISTORY, 89, success=5), Tier.HISTORY),
        (MemoryStats(Tier.HISTORY, 90, success=4.75), Tier.HISTORY),
        (MemoryStats(Tier.HISTORY, 10), Tier.HISTORY),
        (MemoryStats(Tier.PATTERNS, 40), Tier.PATTERNS),
        (MemoryStats(Tier.PATTERNS, 39), Tier.HISTORY),
        (MemoryStats(Tier.PATTERNS, 9), Tier.ARCHIVED),
        (MemoryStats(Tier.WORKING, 9), Tier.ARCHIVED),
    ],
)
def test_the_first_rule_that_applies_makes_the_one_move(standing, tier):
    assert tier_due(standing, RULES) is tier


@pytest.mark.parametrize(
    ("rules", "tier"), [(RULES, Tier.WORKING), (Rules(unknown_score=-0.05), Tier.ARCHIVED)]
)
def test_nine_irrelevant_recalls_archive_only_under_the_published_rule(rules, tier):
    standing = MemoryStats()
    for _ in range(9):
        standing = rate(standing, Outcome.UNKNOWN, rules)
    assert tier_due(standing, rules) is tier


@settings(derandomize=True, max_examples=100)
@given(
    st.integers(10, 100),
    st.lists(st.sampled_from([each for each in Outcome if each != "failed"]), max_size=40),
)
def test_only_a_failure_can_archive(points, outcomes):
    standing = MemoryStats(points=points)
    for outcome in outcomes:
        standing = rate(standing, outcome, RULES)
        assert tier_due(standing, RULES) is not Tier.ARCHIVED


def test_archiving_can_be_switched_off():
    assert tier_due(MemoryStats(points=0), Rules(archive=False)) is Tier.WORKING


def test_a_move_resets_success_and_keeps_uses():
    assert move(MemoryStats(points=90, uses=2, success=2), Tier.HISTORY) == MemoryStats(
        Tier.HISTORY, 90, uses=2
    )


@pytest.mark.parametrize(
    ("rules", "points", "day", "stale"),
    [
        (RULES, 15, 31, False),
        (Rules(stale_days=7), 15, 8, True),
        (Rules(stale_days=7), 15, 7, False),
        (Rules(stale_days=7), 20, 31, False),
        (Rules(stale_days=7, archive=False), 15, 31, False),
    ],
)
def test_age_archives_only_old_low_memories_and_only_on_request(rules, points, day, stale):
    memory = Memory("m", note("x", day=1), MemoryStats(points=points))
    assert is_stale(memory, datetime(2024, 1, day), rules) is stale


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(Outcome), max_size=40))
def test_any_history_keeps_a_standing_in_bounds(outcomes):
    standing = MemoryStats()
    for outcome in outcomes:
        standing = rate(standing, outcome, RULES)
    assert 0 <= standing.points <= 100
    assert 0 <= standing.wilson <= 1
    assert standing.uses == len(outcomes)
    assert list(standing.outcomes) == outcomes[-10:]


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (1, 1), (3, 10), (1522, 1986)])
def test_wilson_agrees_with_scipy(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson_interval(successes, trials) == pytest.approx(tuple(expected))
