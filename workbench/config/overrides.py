"""Making and checking a run's settings from dotted keys, a plugin's own included."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from lifecycle.settings import Settings
from strategies.base import Strategy
from workbench.config.dotted import LIST_THEM, PLUGIN, all_settings, did_you_mean, flatten, nested
from workbench.config.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.files import describe_invalid
from workbench.plugins.load import forget_if_changed, strategy_named
from workbench.plugins.names import BUILT_IN, anchor, label, require_findable


def takes(strategy: str, key: str) -> bool:
    """Whether the setting applies to this strategy, as all but other plugins' options do."""
    if not key.startswith(PLUGIN):
        return True
    return strategy not in BUILT_IN and key.split(".")[1] in _options(strategy)


def taken(strategy: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if takes(strategy, key)}


def require_taken(strategies: Iterable[str], keys: Iterable[str]) -> None:
    """Refuse an option that is none of these strategies'."""
    plugins = [name for name in dict.fromkeys(strategies) if name not in BUILT_IN]
    for key in keys:
        if key.startswith(PLUGIN) and not any(takes(name, key) for name in plugins):
            offers = [
                f"{label(name)} takes {', '.join(PLUGIN + each for each in _options(name)) or 'no options'}."
                for name in plugins
            ]
            raise WorkbenchError(
                f"There is no setting {key!r}.",
                " ".join(offers) or "Such settings are for a plugin, and -s names none.",
            )


def _options(strategy: str) -> list[str]:
    return list(strategy_named(anchor(strategy)).Options.model_fields)


# These set deadlines, retries and hardware, and change no result, so a resume may change them.
OPERATIONAL = frozenset(
    (
        "device",
        "concurrency",
        "cache",
        "queue",
        "chat.outage_minutes",
        "chat.hosts",
        "chat.attempts",
        "chat.retry_seconds",
        "chat.first_token_seconds",
        "chat.idle_seconds",
        "chat.total_seconds",
    )
)


def make_settings(values: Mapping[str, Any]) -> RunSettings:
    """Settings from dotted keys; of two that overlap, the later wins. A plugin is loaded to check its own."""
    if isinstance(name := values.get("strategy"), str):
        require_findable(name := anchor(name))
        forget_if_changed(name)
    settings = recorded_settings(values)
    require_taken([settings.strategy], flatten(settings.plugin, PLUGIN))
    if settings.strategy in BUILT_IN:
        return settings
    kind = settings.strategy_class
    options = plugin_options(kind, settings.plugin)
    with suppress(ValueError):
        if kind.Options.model_validate(stored := options.model_dump(mode="json")) == options:
            return settings.model_copy(update={"plugin": stored})
    raise WorkbenchError(
        f"The options of {kind.__name__} are stored with the run as JSON, and would come back changed.",
        "Keep to plain values without aliases, and read secrets from the environment.",
    )


def plugin_options(kind: type[Strategy], values: Mapping[str, Any]) -> Settings:
    try:
        return kind.Options.model_validate(values)
    except ValidationError as error:
        raise WorkbenchError(
            f"The setting {describe_invalid(error).replace('`', f'`{PLUGIN}', 1)}",
            f"`workbench settings -s STRATEGY` lists the options of {kind.__name__}.",
        ) from None


def settings_for_each(strategies: Sequence[str], values: Mapping[str, Any]) -> list[RunSettings]:
    """A run for each distinct strategy. A plugin's option goes to those that have it."""
    names, values = list(dict.fromkeys(map(anchor, strategies))), flatten(values)
    for name in names:
        forget_if_changed(name)
    require_taken(names, values)
    return [make_settings(taken(name, values) | {"strategy": name}) for name in names]


def amended(stored: Mapping[str, Any], changes: Mapping[str, Any]) -> RunSettings:
    """A run's settings with changes. Another strategy inherits only the plugin's options that it has too."""
    strategy = changes.get("strategy", stored["strategy"])
    inherited = taken(strategy, flatten(stored)) if isinstance(strategy, str) else flatten(stored)
    return make_settings(inherited | dict(changes))


def recorded_settings(values: Mapping[str, Any]) -> RunSettings:
    """Settings as a journal has them, which load no plugin."""
    try:
        return RunSettings.model_validate(nested(values))
    except ValidationError as error:
        raise _explain(error, values) from None


def default_settings(model: str) -> dict[str, Any]:
    """By dotted key and as a journal would have them, for a run of `model`."""
    fields = ((key, field) for key, field in all_settings(RunSettings) if not field.is_required())
    defaults = flatten({key: to_jsonable_python(field.default) for key, field in fields})
    return defaults | {key: model for key in defaults if key.startswith("models.")}


def _explain(error: ValidationError, values: Mapping[str, Any]) -> WorkbenchError:
    problem = error.errors()[0]
    if problem["type"] != "extra_forbidden":
        return WorkbenchError(f"The setting {describe_invalid(error)}", LIST_THEM)
    place = ".".join(map(str, problem["loc"]))
    key = next((key for key in flatten(values) if key.startswith(f"{place}.")), place)
    return WorkbenchError(f"There is no setting {key!r}.", did_you_mean(key, RunSettings) + LIST_THEM)
