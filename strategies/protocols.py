"""The models that a strategy needs, as small protocols."""

from collections.abc import Sequence
from typing import Literal, Protocol, TypeVar

from pydantic import BaseModel

from lifecycle.memory import Vector
from strategies.prompting import Prompt

Role = Literal["writer", "selector"]  # the chat model that helps a strategy learn, and the one for recall
Purpose = Literal["query", "memory"]
Shape = TypeVar("Shape", bound=BaseModel)


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], purpose: Purpose | None = None) -> Vector:
        """One row of unit length for each text, read after the model's own prompt for `purpose`, if any."""


class Reranker(Protocol):
    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """How well each pair's passage answers its query, as logits: higher is better, maybe negative."""


class Chat(Protocol):
    """Calls are recorded, retried, and replayed on resume, so the same state must give the same prompts.

    A call that keeps failing raises. Let it: the step is then counted as failed, and is done again later.
    """

    def text(self, prompt: Prompt, max_tokens: int, temperature: float = 0) -> str: ...

    def structured(
        self, prompt: Prompt, shape: type[Shape], max_tokens: int, temperature: float = 0
    ) -> Shape:
        """A reply that has passed the validation of `shape`."""
