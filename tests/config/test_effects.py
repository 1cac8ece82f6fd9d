import re
from contextlib import suppress

import pytest

from tests.support.manual import TUTORIAL
from workbench.config.dotted import flatten
from workbench.config.effects import effective_settings, is_idle, is_sampled
from workbench.config.overrides import make_settings
from workbench.errors import WorkbenchError


def settings(strategy, **values):
    return make_settings({"dataset": "sample", "strategy": strategy, **values})


@pytest.fixture
def plugins(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        f"""{TUTORIAL}
from strategies.hybrid.strategy import Hybrid

class Asks(Recent):
    roles = ("selector",)

class Heir(Hybrid):
    pass
"""
    )
    return file


def test_whatever_may_call_a_model_at_a_temperature_is_sampled(plugins):
    assert is_sampled(settings("bm25", exam={"protocol": "groupmembench"}))
    assert is_sampled(settings(f"{plugins}:Asks"))
    assert not any(is_sampled(settings(name)) for name in ("bm25", "emem", f"{plugins}:Recent"))


@pytest.mark.parametrize("key", ["retrieval.wilson_weight", "retrieval.candidates"])
def test_the_shared_ranking_is_idle_in_the_systems_that_have_their_own(plugins, key):
    own, shared = (
        ("emem", "emem-graph", "speakermem", "profile", "amem", "hipporag"),
        ("bm25", "hybrid", "raw", f"{plugins}:Recent"),
    )
    assert all(is_idle(key, settings(name, feed="dialogue")) for name in own)
    assert not any(is_idle(key, settings(name, feed="dialogue")) for name in shared)


def test_a_plugin_inherits_the_settings_of_the_strategy_that_it_extends(plugins):
    assert not is_idle("retrieval.hybrid.reranked", settings(f"{plugins}:Heir"))


def other_value(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, float):
        return round(value - 0.07 if value > 0.5 else value + 0.35, 2)
    return value + 1 if isinstance(value, int) else None


@pytest.mark.parametrize(
    ("strategy", "base", "among"),
    [
        (
            "hybrid",
            {},
            ["lifecycle.archive", "lifecycle.enabled", "retrieval.wilson_weight", "show_metadata"],
        ),
        ("bm25", {"exam.context": "ranked"}, ["lifecycle.failed_score", "dialogue.facts_per_turn"]),
        ("ce-only", {"feed": "facts", "pipeline": "poison"}, ["lifecycle.archive", "dialogue.max_facts"]),
        ("ce-only", {"feed": "facts", "lifecycle.stale_days": 1}, ["lifecycle.archive"]),
        ("ce-only", {"pipeline": "poison", "lifecycle.enabled": False}, ["retrieval.wilson_weight"]),
        ("tag-cascade", {"lifecycle.archive": False}, ["lifecycle.archive_below"]),
    ],
)
def test_changing_every_idle_setting_changes_no_prompt(bench, strategy, base, among):
    base = {"pipeline": "clean", "max_questions": 2, "graders": "rules"} | base
    before, changed = settings(strategy, **base), {}
    for key, value in flatten(before.model_dump(mode="json")).items():
        if is_idle(key, before) and (other := other_value(value)) is not None:
            with suppress(WorkbenchError):
                if effective_settings(
                    settings(strategy, **base | changed | {key: other})
                ) == effective_settings(before):
                    changed[key] = other
    assert set(among) <= changed.keys()

    prompts = []
    for name, values in (("a", base), ("b", base | changed)):
        flags = (f"--set={key}={str(value).lower()}" for key, value in values.items())
        assert bench.run(name, *flags, strategy=strategy).code == 0
        prompts.append(bench.sql(name, "SELECT step, system, user, temperature, max_tokens FROM llm_calls"))
    assert prompts[0] == prompts[1]

    comparison = bench("compare", "a", "b", "--json").json
    assert comparison["pairs"] == []
    opening = r"Poison reached .* True memories lost: \S+ and \S+\. " if base["pipeline"] == "poison" else ""
    assert re.match(f"{opening}a and b are the same set-up, and are not tested: ", comparison["conclusion"])
    assert all(f"{key} has no effect, as" in comparison["conclusion"] for key in among)


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("lifecycle.archive", {"feed": "dialogue"}),
        ("lifecycle.archive", {"lifecycle.stale_days": 7, "lifecycle.stale_below": 0.6}),
        ("lifecycle.archive", {"lifecycle.stale_days": 7, "pipeline": "poison"}),
        ("lifecycle.enabled", {"exam.context": "ranked"}),
        ("lifecycle.enabled", {"pipeline": "poison"}),
        ("retrieval.wilson_weight", {"pipeline": "poison"}),
        ("retrieval.wilson_weight", {"retrieval.wilson_weight": 1}),
    ],
)
def test_the_lifecycle_matters_wherever_standings_can_differ_or_are_shown(key, values):
    assert not is_idle(key, settings("hybrid", **values))


def test_without_the_lifecycle_nothing_moves_and_no_standing_is_shown_or_ranked_on(bench):
    lifecycle = ("stale_days=0", "stale_below=0.5")
    flags = ("--pipeline=poison", "--set=exam.context=ranked", *(f"--set=lifecycle.{s}" for s in lifecycle))
    for name, enabled in (("on", "true"), ("off", "false")):
        assert bench.run(name, *flags, f"--set=lifecycle.enabled={enabled}").code == 0
    moves = "SELECT count(*) FROM memory_events WHERE change NOT IN ('added', 'repeated')"
    figures = "SELECT count(*) FROM llm_calls WHERE role = 'reader' AND user LIKE '%score 0.%'"
    for query in (moves, figures):
        assert bench.sql("on", query) > bench.sql("off", query) == [(0,)]
    assert bench("compare", "on", "off", "--json").json["pairs"]
