"""A real store against the published rules, written out again as plainly as possible."""

from collections import Counter
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from lifecycle.memory import Lane, Outcome
from tests.support.stores import Events, note, open_store, unit

EFFECTS = {"worked": ("0.2", 1), "partial": ("0.05", 0.5), "unknown": ("0", 0.25), "failed": ("-0.3", 0)}


class Model:
    def __init__(self):
        self.tier, self.score, self.success, self.outcomes, self.moves = "working", Fraction("0.5"), 0, [], 0

    def rate(self, outcome):
        score, success = EFFECTS[outcome]
        self.score = min(1, max(0, self.score + Fraction(score)))
        self.success += success
        self.outcomes.append(outcome)
        if self.score < Fraction("0.1"):
            self.move("archived")
        elif self.tier == "working" and self.score >= Fraction("0.7") and len(self.outcomes) >= 2:
            self.move("history")
        elif self.tier == "history" and self.score >= Fraction("0.9") and self.success >= 5:
            self.move("patterns")
        elif self.tier == "patterns" and self.score < Fraction("0.4"):
            self.move("history")

    def move(self, tier):
        self.tier, self.success, self.moves = tier, 0, self.moves + 1


def assert_alike(store, models):
    standings = [memory.standing for memory in store.since(0)]
    assert [(s.tier, s.score, s.uses, s.success, list(s.outcomes)) for s in standings] == [
        (m.tier, float(m.score), len(m.outcomes), m.success, m.outcomes[-10:]) for m in models
    ]
    live = {f"s/m{number}" for number, model in enumerate(models, 1) if model.tier != "archived"}
    assert {memory.id for memory, _ in store.nearest(unit(1, 0), Lane.FACT)} == live


def must_not_rebuild():
    raise AssertionError("the memories should have come from Chroma")


# Outcomes come in streaks, or hardly any memory would reach Patterns.
STREAK = st.tuples(st.integers(0, 3), st.sampled_from(["worked", *EFFECTS]), st.integers(1, 8))
SITTING = st.lists(st.sampled_from(["add", "flush"]) | STREAK | STREAK, min_size=5, max_size=25)
EVERY_THRESHOLD = [
    *((0, "worked", 1), (0, "unknown", 1), (0, "partial", 1)),  # History at exactly 0.7
    *((0, "partial", 4), (0, "worked", 2), (0, "partial", 1), (0, "unknown", 2)),  # Patterns at 0.9 and 5
    *((0, "worked", 1), (0, "failed", 2), (0, "unknown", 7)),  # down past exactly 0.4 and exactly 0.1
]


@given(SITTING, SITTING)
@example(EVERY_THRESHOLD[:5], EVERY_THRESHOLD[5:])
@settings(deadline=None, derandomize=True, max_examples=12, suppress_health_check=list(HealthCheck))
def test_any_adds_and_outcomes_follow_the_rules_and_survive_reopening(first, second):
    models, events = [], Events()
    with TemporaryDirectory() as folder:
        for steps, restore in ((["add", *first], list), (second, must_not_rebuild), ([], must_not_rebuild)):
            with open_store(Path(folder), events, restore=restore) as store:
                assert_alike(store, models)
                for step in steps:
                    if step == "add":
                        store.add(note(f"Note {len(models)}"), unit(1, len(models)))
                        models.append(Model())
                    elif step == "flush":
                        store.flush()
                    else:
                        which, outcome, times = step
                        model, memory = models[which % len(models)], store.since(which % len(models))[0]
                        for _ in range(times):
                            if model.tier != "archived":  # it is never recalled, so never rated
                                model.rate(outcome)
                                store.rate(memory.id, Outcome(outcome))
                                assert_alike(store, models)
    changes = Counter(event.change for event in events)
    assert changes["rated"] == sum(len(model.outcomes) for model in models)
    assert changes["promoted"] + changes["demoted"] + changes["archived"] == sum(m.moves for m in models)
