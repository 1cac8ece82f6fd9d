"""A plugin's own settings, `plugin.KEY`, where one command names several strategies."""

from collections.abc import Iterable, Mapping
from typing import Any

from workbench.dotted import PLUGIN
from workbench.errors import WorkbenchError
from workbench.plugins.load import strategy_named
from workbench.plugins.names import BUILT_IN, anchor, label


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
