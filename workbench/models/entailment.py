"""A model that tells whether one text follows from another. torch is imported only when one is loaded."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from workbench.errors import WorkbenchError
from workbench.models.chat import Identity
from workbench.models.hub import fetch

DEFAULT_ENTAILMENT = "cross-encoder/nli-deberta-v3-xsmall@a150876415327c80daeff35ca6f68f5ed8cf5c24"
_LABELS = ("entailment", "contradiction", "neutral")
_BATCH = 16
_LAYERS = (8, 10, 12)
_WORD = re.compile(r"[^\W\d_]+")


class Inference(NamedTuple):
    """The log-odds of each relation against the other two."""

    entailment: float
    contradiction: float
    # The hidden states at each word of the hypothesis. Only the default model gives them, since nothing
    # has been fitted to another's.
    states: Mapping[str, NDArray[np.float32]] = {}


class Entailment(Protocol):
    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """What each premise makes of its hypothesis."""


class NeuralEntailment:
    def __init__(self, name: str, device: str) -> None:
        files = fetch(name)  # first, so that a wrong name fails before the slow import
        from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

        from workbench.models.runtime import choose_device, loading, pack_linear_layers

        device = choose_device(device)
        with loading(name, "an entailment model"):
            names = AutoConfig.from_pretrained(files.folder).id2label
        columns = {label.lower(): int(column) for column, label in names.items()}
        if columns.keys() != set(_LABELS):
            raise WorkbenchError(
                f"{name} doesn't label pairs of texts as entailment, neutral or contradiction.",
                f"Choose an NLI model such as {DEFAULT_ENTAILMENT.partition('@')[0]}.",
            )
        with loading(name, "an entailment model"):
            self._tokenizer: Any = AutoTokenizer.from_pretrained(files.folder)
            model: Any = AutoModelForSequenceClassification.from_pretrained(files.folder, dtype="float32")
            self._model = model.to(device).requires_grad_(False)
        if device == "cpu":
            pack_linear_layers(self._model)
        self._name = name
        self._gives_states = DEFAULT_ENTAILMENT.endswith(f"@{files.revision}")
        self._columns = [columns[label] for label in _LABELS]
        self._limit = min(512, self._tokenizer.model_max_length)
        self._lock = threading.Lock()  # a tokenizer's truncation settings are shared state
        self.identity = Identity(files.digest(), {"device": device, "max_tokens": self._limit})

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        from workbench.models.runtime import in_free_memory, on_few_threads

        distinct = sorted(set(pairs), key=lambda pair: (len(pair[0]) + len(pair[1]), pair))  # less padding
        found: dict[tuple[str, str], Inference] = {}
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            inferences = on_few_threads(partial(in_free_memory, self._name, self._read, batch))
            found.update(zip(batch, inferences, strict=True))
        return [found[pair] for pair in pairs]

    def _read(self, pairs: Sequence[tuple[str, str]]) -> Iterator[Inference]:
        import torch

        from workbench.models.runtime import encodable

        premises, hypotheses = ([encodable(text) for text in column] for column in zip(*pairs, strict=True))
        with self._lock:
            inputs = self._tokenizer(
                premises,
                hypotheses,
                padding=True,
                truncation=True,
                max_length=self._limit,
                return_tensors="pt",
            )
            output = self._model(**inputs.to(self._model.device), output_hidden_states=self._gives_states)
        for row, (yes, no, neither) in enumerate(output.logits[:, self._columns].tolist()):
            states: dict[str, NDArray[np.float32]] = {}
            if self._gives_states:
                hidden = torch.cat([output.hidden_states[layer][row] for layer in _LAYERS], dim=1).cpu()
                for word in _WORD.finditer(hypotheses[row]):
                    if (token := inputs.char_to_token(row, word.start(), sequence_index=1)) is not None:
                        states.setdefault(word[0], hidden[token].numpy().copy())
            yield Inference(yes - np.logaddexp(no, neither), no - np.logaddexp(yes, neither), states)


@cache
def load_entailment(name: str, device: str = "auto") -> NeuralEntailment:
    return NeuralEntailment(name, device)
