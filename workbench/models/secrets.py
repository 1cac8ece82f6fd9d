"""Settings are stored and shown, so none may hold a secret. Runs of earlier releases may, and are masked."""

import os
import re
from collections.abc import Mapping
from typing import Any

from workbench.errors import WorkbenchError

HIDDEN = "[hidden]"
_ADDRESS = re.compile(r"chat\.(?:hosts|endpoints).*")
_KEY_VARIABLE = re.compile(r"chat\.endpoints\..+\.\w*key\w*")
_VARIABLE_NAME = re.compile(r"[A-Z][A-Z0-9]{0,15}(?:_[A-Z0-9]{1,16})*")  # a key is longer, or in mixed case
_PASSWORD = re.compile(r"^(\w+://)?.*@", re.DOTALL)
_PARAMETER = re.compile(r"([?&#])(?!api-version=[\w-]+(?:&|$))[^&#]+")
_PLUGIN_SECRET = re.compile(
    r"plugin\.(?:.*[._])?(?:api_?key|secret(?:_key)?|password|(?:access|api|auth|bearer)_?token)|plugin\.token",
    re.IGNORECASE,
)
_SECRET_PARAMETER = re.compile(r"([?&#])[\w-]*(?:key|token|secret|password|sig)=[^&#]+", re.IGNORECASE)
_USER = re.compile(r"^(\w+://)[^/\s]*@")
_FIXES = {
    _KEY_VARIABLE: "Put the key in an environment variable, and give that variable's name as key_env.",
    _ADDRESS: "Put a key in an environment variable that key_env names. An address with a password goes in "
    "OLLAMA_HOST for ollama:MODEL, or in OPENAI_BASE_URL for openai:MODEL.",
}
_FIX_FOR_A_PLUGIN = "Have the plugin read it from an environment variable."


def masked(key: str, value: Any) -> Any:
    """A setting's value, or a whole group's, without the parts that can be a secret."""
    if isinstance(value, dict):
        return {name: masked(f"{key}.{name}".lstrip("."), each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(masked(key, each) for each in value)
    if value and isinstance(value, str) and _KEY_VARIABLE.fullmatch(key):
        return value if value in os.environ or _VARIABLE_NAME.fullmatch(value) else HIDDEN
    if isinstance(value, str) and _ADDRESS.fullmatch(key):
        return _PARAMETER.sub(rf"\1{HIDDEN}", _PASSWORD.sub(rf"\1{HIDDEN}@", value))
    if value and isinstance(value, str) and _PLUGIN_SECRET.fullmatch(key):
        return HIDDEN
    if isinstance(value, str) and key.startswith("plugin.") and re.match(r"\w+://", value):
        return _SECRET_PARAMETER.sub(rf"\1{HIDDEN}", _USER.sub(rf"\1{HIDDEN}@", value))
    return value


def refuse_secrets(values: Mapping[str, Any]) -> None:
    """`values` are by dotted key, as a user gave them."""
    for key, value in values.items():
        if masked(key, value) != value:
            raise WorkbenchError(
                f"The setting {key} seems to hold a key or a password, and settings are stored with the run.",
                next((fix for kind, fix in _FIXES.items() if kind.fullmatch(key)), _FIX_FOR_A_PLUGIN),
            )
