"""Chooses a reply's tokens: seeded, and held to the request's schema by llguidance."""

from typing import Any

import torch
from llguidance import LLMatcher, LLTokenizer

from workbench.models.chat import CallFailed, Failure, Request

_TOP_K = 40
_REPETITION_PENALTY = 1.1  # on the reply's own tokens only, so that quoting the prompt costs nothing


class Sampler:
    def __init__(self, request: Request, vocabulary: LLTokenizer, penalises_repeats: bool = True) -> None:
        self._penalty = _REPETITION_PENALTY if penalises_repeats else 1.0
        self._temperature = request.temperature
        self._random = torch.Generator().manual_seed(request.seed % 2**63)
        self._chosen: list[int] = []
        self._matcher = None
        if request.schema is not None:
            # Free whitespace lets a small model pad for ever; these spaces are the ones it has seen most.
            grammar = LLMatcher.grammar_from_json_schema(
                _closed(request.schema),
                {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "},
            )
            self._matcher = LLMatcher(vocabulary, grammar, log_level=0)
            self._consume([])

    @property
    def complete(self) -> bool:
        return self._matcher is not None and self._matcher.is_stopped()

    def forced(self) -> list[int]:
        """Take the tokens that must come next, which need no model."""
        tokens = self._matcher.compute_ff_tokens() if self._matcher and not self.complete else []
        self._consume(tokens)
        return tokens

    def choose(self, logits: torch.Tensor) -> int:
        forced = self._matcher.compute_ff_tokens() if self._matcher else []
        if forced:  # exactly as if `forced` had taken it: no draw and no penalty
            token = forced[0]
        else:
            token = self._draw(logits)
            self._chosen.append(token)
        self._consume([token])
        return token

    def _draw(self, logits: torch.Tensor) -> int:
        scores = logits.clone()
        repeats = scores[self._chosen]
        scores[self._chosen] = torch.minimum(repeats / self._penalty, repeats * self._penalty)
        if self._matcher:
            allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
            scores = scores[: len(allowed)]  # a model's vocabulary may be padded
            scores = scores.masked_fill(allowed[: len(scores)] == 0, -torch.inf)
        if self._temperature == 0:
            return int(scores.argmax())
        best, tokens = scores.topk(min(_TOP_K, len(scores)))
        chances = torch.softmax(best / self._temperature, dim=0)
        return int(tokens[torch.multinomial(chances, 1, generator=self._random)])

    def _consume(self, tokens: list[int]) -> None:
        if self._matcher is None:
            return
        if tokens:
            self._matcher.consume_tokens(tokens)
        if self._matcher.is_error():
            reason = self._matcher.get_error().splitlines()[0]
            raise CallFailed(Failure.INVALID, f"The reply couldn't be held to its schema: {reason}.")


def _closed(schema: Any) -> Any:
    """JSON Schema allows unlisted keys unless told otherwise, and a small model invents them without end."""
    if isinstance(schema, list):
        return [_closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    closed = {key: _closed(value) for key, value in schema.items()}
    lists_keys = schema.get("type") == "object" and "properties" in schema
    return {"additionalProperties": False, **closed} if lists_keys else closed
