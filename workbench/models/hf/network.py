"""A causal language model that remembers recent prompts, so that a shared beginning is computed once."""

import copy
import inspect
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, DynamicCache, DynamicLayer

from workbench.models.runtime import choose_device, pack_linear_layers

_PACKABLE = ("llama", "mistral", "qwen2", "qwen3")  # some others read their layers' weights themselves
_SLOTS = 8
_REMEMBERED_TOKENS = 6000  # over all slots; the newest is kept whatever its length
_PASS_TOKENS = 1024  # bounds the memory that attention takes on a long prompt


class Network:
    def __init__(self, folder: Path) -> None:
        self.device = choose_device()
        # fp32 on a CPU, where rounding is too fine for the state of the cache to sway a reply.
        model: Any = AutoModelForCausalLM.from_pretrained(
            folder, dtype="float32" if self.device == "cpu" else "auto", trust_remote_code=False
        )
        self._model = model.to(self.device)
        self.dtype = str(model.dtype).removeprefix("torch.")
        if self.device == "cpu" and model.config.model_type in _PACKABLE:
            pack_linear_layers(model)

        ends = model.generation_config.eos_token_id
        self.end_tokens: list[int | None] = ends if isinstance(ends, list) else [ends]
        self.trained_context: int | None = getattr(
            model.config.get_text_config(), "max_position_embeddings", None
        )
        # A sliding window or a recurrent state can't be taken back to an earlier token.
        self.can_rewind = all(type(layer) is DynamicLayer for layer in self.new_cache().layers)
        renamed = "cache" in inspect.signature(model.forward).parameters  # within transformers 5
        self._cache_keyword = "cache" if renamed else "past_key_values"
        self._slots: dict[str, Reading] = {}

    def new_cache(self) -> DynamicCache:
        return DynamicCache(config=self._model.config)

    def begin(self, prompt: list[int], slot: str) -> "Reading":
        """A reading that starts from the remembered one that is most like `prompt`, and then fills `slot`."""
        if not self.can_rewind:
            return Reading(self, [], self.new_cache())
        nearest = max(self._slots.values(), key=lambda old: _shared(old.tokens, prompt), default=None)
        reading = nearest.fork() if nearest else Reading(self, [], self.new_cache())
        self._slots.pop(slot, None)
        while len(self._slots) >= _SLOTS or (
            self._slots
            and len(prompt) + sum(len(old.tokens) for old in self._slots.values()) > _REMEMBERED_TOKENS
        ):
            del self._slots[next(iter(self._slots))]
        self._slots[slot] = reading
        return reading

    def run(self, tokens: list[int], cache: DynamicCache, rows: int) -> torch.Tensor:
        """Add `tokens` to `cache`, and return the logits that follow each of the last `rows`."""
        ids = torch.tensor([tokens], device=self.device)
        output = self._model(ids, use_cache=True, logits_to_keep=rows, **{self._cache_keyword: cache})
        logits: torch.Tensor = output.logits[0, -rows:].float().cpu()
        return logits


class Reading:
    """Tokens that the network has read, with their keys and values."""

    def __init__(self, network: Network, tokens: list[int], cache: DynamicCache) -> None:
        self.tokens = tokens
        self._network = network
        self._cache = cache

    def fork(self) -> "Reading":
        return Reading(self._network, self.tokens, copy.deepcopy(self._cache))

    @torch.inference_mode()
    def logits(self, text: list[int], guess: list[int]) -> torch.Tensor:
        """One row for what follows `text`, and one for what follows each token of `guess`."""
        kept = _shared(self.tokens, text[:-1])
        # Held aside until the pass ends, so that an interrupted one leaves no half-written cache behind.
        cache, surplus = self._cache, len(self.tokens) - kept
        self._cache, self.tokens = self._network.new_cache(), []
        if surplus:
            cache.crop(-surplus)
        unread = text[kept:]
        while len(unread) > _PASS_TOKENS:
            self._network.run(unread[:_PASS_TOKENS], cache, rows=1)
            unread = unread[_PASS_TOKENS:]
        rows = self._network.run(unread + guess, cache, rows=len(guess) + 1)
        self._cache, self.tokens = cache, text + guess
        return rows


def _shared(first: list[int], second: list[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
