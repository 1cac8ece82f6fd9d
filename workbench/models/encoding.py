"""What every embedder and reranker back end takes and returns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lifecycle.memory import Vector
from workbench.errors import WorkbenchError
from workbench.models.chat import Identity

Input = tuple[str, ...]  # a text, an embedder's own prompt and a text, or a query and a passage


class Output(NamedTuple):
    values: Vector  # an embedding of unit length, or one logit
    cut: bool = False  # the input was longer than the model reads


class TooLong(WorkbenchError):
    """A text that a server refuses to embed, and that it must not cut."""

    def __init__(self, cause: str, text: str) -> None:
        super().__init__(
            cause,
            "Start a new run with an embedder that reads more, or with an in-process one, "
            "which cuts long texts and counts them.",
        )
        self.text = text


class EncoderModel(ABC):
    identity: Identity
    probe: Output | None = None  # a fresh result for PROBE, from a model that no digest identifies

    @abstractmethod
    def encode(self, inputs: Sequence[Input]) -> list[Output]:
        """Any number of inputs, from any thread."""

    def close(self) -> None:  # noqa: B027 (most hold nothing that needs closing)
        pass


PROBE: Input = ("A short sentence about the weather, to tell one model from another.",)


def finite(name: str, values: Any) -> Vector:
    array: Vector = np.asarray(values, dtype=np.float32)
    if not np.isfinite(array).all():
        raise WorkbenchError(
            f"{name} gave numbers that aren't finite.", "Run it on the CPU, or choose another model."
        )
    return array


def unit_rows(name: str, values: Any) -> Vector:
    vectors = finite(name, values)
    with np.errstate(invalid="ignore", divide="ignore"):
        return finite(name, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
