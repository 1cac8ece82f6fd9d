import pytest

from tests.support.manual import TUTORIAL
from workbench.engine.overrides import make_settings
from workbench.experiment.relevance import is_idle, is_sampled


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
    assert all(is_idle(key, settings(name)) for name in ("emem", "emem-graph", "speakermem", "profile"))
    assert not any(is_idle(key, settings(name)) for name in ("bm25", "hybrid", "raw", f"{plugins}:Recent"))


def test_a_plugin_inherits_the_settings_of_the_strategy_that_it_extends(plugins):
    assert not is_idle("retrieval.hybrid.reranked", settings(f"{plugins}:Heir"))
