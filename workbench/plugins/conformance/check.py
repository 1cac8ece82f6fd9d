"""The conformance check: every promise, tried on one strategy."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from strategies.base import Strategy
from workbench.engine.overrides import flatten, make_settings, plugin_options, recorded_settings
from workbench.errors import WorkbenchError
from workbench.models.chat import CallFailed
from workbench.plugins.blame import answerable, describe
from workbench.plugins.conformance.lessons import sample_lessons
from workbench.plugins.conformance.promises import PROMISES, Inapplicable, Trial
from workbench.plugins.conformance.subject import Broken, Subject
from workbench.plugins.load import built_in_name, require_strategy
from workbench.plugins.names import label


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    promise: str
    status: Literal["passed", "failed", "skipped"]
    detail: str | None = None


@dataclass(frozen=True, slots=True)
class Conformance:
    strategy: str
    passed: bool
    checks: list[Finding]


def check_strategy(strategy: str | type[Strategy], values: Mapping[str, Any], *, remote: bool) -> Conformance:
    """`values` are settings by dotted key. With `remote`, a strategy may write to its service."""
    subject = _subject(strategy, flatten(values))
    name = label(strategy) if isinstance(strategy, str) else strategy.__name__
    if subject.kind.remote and not remote:
        raise WorkbenchError(
            f"{name} reaches a service, where the check would leave a few dozen small stores.",
            "Point it at a mock or a test account, and add --remote (in Python, remote=True).",
        )
    trial = Trial(subject, sample_lessons())
    checks = [_try(promise, trial) for promise in PROMISES]
    return Conformance(name, all(check.status != "failed" for check in checks), checks)


def _subject(strategy: str | type[Strategy], values: dict[str, Any]) -> Subject:
    """A class is taken as it is, so that a test can check one that it has just made."""
    if isinstance(strategy, str):
        settings = make_settings(values | {"dataset": "sample", "strategy": strategy})
        return Subject(settings.strategy_class, settings.options, settings.retrieval)
    if name := built_in_name(strategy):
        return _subject(name, values)
    name = getattr(strategy, "__name__", repr(strategy))
    require_strategy(strategy, name)
    settings = recorded_settings(values | {"dataset": "sample", "strategy": "no-memory"})
    files = [Path(file) for file in [getattr(inspect.getmodule(strategy), "__file__", None)] if file]
    options = plugin_options(strategy, settings.plugin)
    return Subject(answerable(strategy, name, files, None), options, settings.retrieval)


def _try(promise: Callable[[Trial], None], trial: Trial) -> Finding:
    name, words = promise.__name__.replace("_", "-"), promise.__doc__ or ""
    try:
        promise(trial)
    except Inapplicable as why:
        return Finding(name, words, "skipped", str(why))
    except WorkbenchError as error:
        return Finding(name, words, "failed", error.cause)
    except (Broken, CallFailed) as fault:
        return Finding(name, words, "failed", str(fault))
    except Exception as error:  # from a built-in strategy, or from what a plugin put in the store
        return Finding(name, words, "failed", describe(error, ()))
    return Finding(name, words, "passed")
