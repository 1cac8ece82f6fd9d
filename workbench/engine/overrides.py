"""Settings by dotted key, as `--set` gives them and as two runs' are compared."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from lifecycle.settings import Settings
from strategies.base import Strategy
from workbench.engine.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.files import describe_invalid
from workbench.plugins.load import forget_if_changed
from workbench.plugins.names import BUILT_IN, anchor, require_findable
from workbench.plugins.options import PREFIX, require_taken, taken

_LIST_THEM = "`workbench settings` lists the settings."

# These say how patiently and where the work is done, not what it is, so a resume may change them.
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


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`key=value` pairs. A value is text, unless it is `null` or a JSON list or object."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise WorkbenchError(f"--set {assignment!r} is not of the form key=value.", _LIST_THEM)
        try:
            values[key] = json.loads(text) if text == "null" or text.startswith(("[", "{")) else text
        except json.JSONDecodeError as error:
            raise WorkbenchError(
                f"The value of {key} is not JSON: {error.msg}.", "Check its quotes."
            ) from None
    return values


def make_settings(values: Mapping[str, Any]) -> RunSettings:
    """Settings from dotted keys; of two that overlap, the later wins. A plugin is loaded to check its own."""
    if isinstance(name := values.get("strategy"), str):
        require_findable(name := anchor(name))
        forget_if_changed(name)
    settings = recorded_settings(values)
    require_taken([settings.strategy], flatten(settings.plugin, PREFIX))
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
            f"The setting {describe_invalid(error).replace('`', f'`{PREFIX}', 1)}",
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
    tree: dict[str, Any] = {}
    for key, value in flatten(values).items():
        *groups, name = key.split(".")
        branch = tree
        for group in groups:
            if not isinstance(branch.get(group), dict):
                branch[group] = {}
            branch = branch[group]
        branch[name] = value
    try:
        return RunSettings.model_validate(tree)
    except ValidationError as error:
        raise _explain(error, values) from None


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        # A plugin's option that is an empty object would vanish, and its default come back.
        is_group = isinstance(value, dict) and (value or not f"{prefix}{key}".startswith(PREFIX))
        flat |= flatten(value, f"{prefix}{key}.") if is_group else {f"{prefix}{key}": value}
    return flat


def differences(a: Mapping[str, Any], b: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    left, right = flatten(a), flatten(b)
    return {key: (left.get(key), right.get(key)) for key in left | right if left.get(key) != right.get(key)}


def all_settings(group: type[BaseModel] = RunSettings, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for name, field in group.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from all_settings(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name, field


def _explain(error: ValidationError, values: Mapping[str, Any]) -> WorkbenchError:
    problem = error.errors()[0]
    if problem["type"] != "extra_forbidden":
        return WorkbenchError(f"The setting {describe_invalid(error)}", _LIST_THEM)
    place = ".".join(map(str, problem["loc"]))
    key = next((key for key in flatten(values) if key.startswith(f"{place}.")), place)
    known = [name for name, _ in all_settings()]
    close = [name for name in known if name.endswith(f".{key}")] or get_close_matches(key, known, n=1)
    hint = f"Did you mean {close[0]}? " if close else ""
    return WorkbenchError(f"There is no setting {key!r}.", hint + _LIST_THEM)
