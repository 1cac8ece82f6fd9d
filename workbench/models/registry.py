"""From `BACKEND:MODEL` to a chat model. Only the back end that is asked for is imported."""

from difflib import get_close_matches
from importlib import import_module

from workbench.errors import WorkbenchError
from workbench.models.chat import ChatModel
from workbench.models.options import ChatOptions

DEFAULT_MODEL = "ollama:gpt-oss:20b"

_COMPATIBLE = "workbench.models.compatible.chat:CompatibleChat"
_BACKENDS = {
    "ollama": "workbench.models.ollama.hosts:OllamaHosts",
    "hf": "workbench.models.hf.chat:InProcessChat",
    "openai": _COMPATIBLE,
    "minimax": _COMPATIBLE,
}


def open_chat(spec: str, options: ChatOptions) -> ChatModel:
    """The model that `spec` names. Nothing is contacted or loaded until its `check()`."""
    backend, name = parse_spec(spec, options)
    module, _, attribute = _BACKENDS.get(backend, _COMPATIBLE).partition(":")
    model: ChatModel = getattr(import_module(module), attribute)(backend, name, options)
    return model


def parse_spec(spec: str, options: ChatOptions) -> tuple[str, str]:
    """The back end or named endpoint, and the model's name there."""
    if taken := sorted(options.endpoints.keys() & _BACKENDS.keys()):
        raise WorkbenchError(
            f"The endpoint {taken[0]!r} has the name of a built-in back end.", "Give it another name."
        )
    known = [*_BACKENDS, *options.endpoints]
    backend, _, name = (part.strip() for part in spec.partition(":"))
    if backend in known and name:
        return backend, name
    if backend in known or not backend:
        raise WorkbenchError(
            f"{spec!r} doesn't name a model.", f"Write it as BACKEND:MODEL, for example {DEFAULT_MODEL}."
        )
    if name and (close := get_close_matches(backend.lower(), known, n=1, cutoff=0.85)):
        guess = f"{close[0]}:{name}"
    else:
        guess = f"hf:{spec}" if "/" in spec and not name else f"ollama:{spec}"
    prefixes = ", ".join(f"{prefix}:" for prefix in known)
    raise WorkbenchError(
        f"The model {spec!r} doesn't start with a known back end ({prefixes}).", f"Did you mean {guess}?"
    )
