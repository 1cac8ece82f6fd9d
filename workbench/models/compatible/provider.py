"""Where an OpenAI-compatible model is, and the key that opens it."""

import os
from dataclasses import dataclass, field
from urllib.parse import quote

import httpx

from workbench.errors import WorkbenchError
from workbench.models.options import ChatOptions
from workbench.models.secrets import HIDDEN

_HOSTED = {"openai": "https://api.openai.com/v1", "minimax": "https://api.minimax.io/v1"}


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    url: httpx.URL  # of the chat route
    key_env: str | None
    key: str = field(repr=False)
    azure: bool
    prefers_new_cap: bool  # max_completion_tokens, which local servers may ignore in silence

    @property
    def headers(self) -> dict[str, str]:
        if not self.key:
            return {}
        return {"api-key": self.key} if self.azure else {"Authorization": f"Bearer {self.key}"}

    def redact(self, text: str) -> str:
        for secret in (self.key, self.url.password, self.url.query.decode()):
            if secret:
                text = text.replace(secret, "[hidden]")
        return text


def find_provider(name: str, model: str, options: ChatOptions) -> Provider:
    if endpoint := options.endpoints.get(name):
        if HIDDEN in f"{endpoint.url} {endpoint.key_env}":
            raise WorkbenchError(
                f"The endpoint {name} had a secret in its settings, which a new run doesn't inherit.",
                f"Set chat.endpoints.{name}.url without it, and name the key's variable in its key_env.",
            )
        address, setting = endpoint.url, f"chat.endpoints.{name}.url"
        key_env, needs_key, api_version = endpoint.key_env, bool(endpoint.key_env), endpoint.azure_api_version
    else:
        setting, key_env, api_version = f"{name.upper()}_BASE_URL", f"{name.upper()}_API_KEY", None
        address = os.environ.get(setting, "").strip() or _HOSTED[name]
        needs_key = address.rstrip("/") == _HOSTED[name]

    base = _web_address(address, setting)
    path = base.path.rstrip("/").removesuffix("/chat/completions")
    if api_version:
        base = base.copy_set_param("api-version", api_version)
        if "/deployments/" not in path:
            path = f"{path.removesuffix('/openai')}/openai/deployments/{quote(model, safe='')}"
    key = os.environ.get(key_env, "").strip() if key_env else ""
    if needs_key and not key:
        # A named endpoint's key_env isn't quoted, in case the key itself was put there.
        variable = f"the variable that chat.endpoints.{name}.key_env names" if endpoint else key_env
        raise WorkbenchError(f"There is no key for {name}:{model}.", f"Set {variable} to your key.")
    if not (key.isascii() and key.isprintable()):
        raise WorkbenchError(f"{key_env} holds characters that no key has.", "Set it to the key alone.")
    new_cap = name == "minimax" or bool(api_version) or base.host.endswith((".openai.com", ".azure.com"))
    url = base.copy_with(path=f"{path}/chat/completions")
    return Provider(name, url, key_env, key, bool(api_version), new_cap)


def _web_address(address: str, setting: str) -> httpx.URL:
    try:
        url = httpx.URL(address)
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    except httpx.InvalidURL:
        pass
    raise WorkbenchError(f"{setting} is not a web address.", "Set it to one like http://127.0.0.1:8000/v1.")
