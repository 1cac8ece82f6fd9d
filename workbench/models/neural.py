"""The embedder and the cross-encoder of sentence-transformers."""

import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from lifecycle.memory import Vector
from workbench.errors import WorkbenchError
from workbench.models.chat import Identity
from workbench.models.encoding import EncoderModel, Input, Output, finite, unit_rows
from workbench.models.hub import ModelFiles
from workbench.models.runtime import choose_device, encodable, loading, pack_linear_layers

_GPU_BATCH_TOKENS = 8192  # bounded, since a GPU is shared with the chat model
_CPU_BATCH_TOKENS = 1024


class _Neural(EncoderModel):
    def __init__(self, kind: type, role: str, name: str, files: ModelFiles, device: str) -> None:
        device = choose_device(device)
        dtype = "float16" if device.startswith("cuda") else "float32"
        with loading(name, role):
            self._model: Any = kind(
                str(files.folder), device=device, local_files_only=True, model_kwargs={"dtype": dtype}
            )
        self._name = name
        self._limit: int = self._model.max_seq_length
        self._on_cpu = device == "cpu"
        if self._on_cpu and self._model[0].auto_model.config.model_type == "bert":
            pack_linear_layers(self._model)  # some other architectures read their layers' weights themselves
        self._lock = threading.Lock()  # a tokenizer's truncation settings are shared state
        self.identity = Identity(
            files.digest(), {"device": device, "dtype": dtype, "max_tokens": self._limit}
        )

    def encode(self, inputs: Sequence[Input]) -> list[Output]:
        inputs = [tuple(map(encodable, texts)) for texts in inputs]
        outputs: dict[int, Output] = {}
        with self._lock:
            columns = map(list, zip(*inputs, strict=True))
            tokens = self._model.tokenizer(*columns, truncation=False, verbose=False)["input_ids"]
            for batch in self._batches([len(row) for row in tokens]):
                for place, values in zip(batch, self._run([inputs[place] for place in batch]), strict=True):
                    outputs[place] = Output(values, len(tokens[place]) > self._limit)
        return [outputs[place] for place in range(len(inputs))]

    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """On a CPU, only inputs of one length: padding wastes time, and makes results depend on the batch."""
        room = _CPU_BATCH_TOKENS if self._on_cpu else _GPU_BATCH_TOKENS
        batch: list[int] = []
        for place in sorted(range(len(lengths)), key=lengths.__getitem__):
            full = (len(batch) + 1) * min(lengths[place], self._limit) > room
            if batch and (full or (self._on_cpu and lengths[place] != lengths[batch[0]])):
                yield batch
                batch = []
            batch.append(place)
        yield from filter(None, [batch])

    @abstractmethod
    def _run(self, batch: Sequence[Input]) -> Vector: ...


class NeuralEmbedder(_Neural):
    def __init__(self, name: str, files: ModelFiles, device: str) -> None:
        super().__init__(SentenceTransformer, "an embedder", name, files, device)
        self.identity.details["dimensions"] = self._model.get_embedding_dimension()

    def _run(self, batch: Sequence[Input]) -> Vector:
        vectors = self._model.encode(
            [text for (text,) in batch], batch_size=len(batch), show_progress_bar=False
        )
        return unit_rows(self._name, vectors)  # here, since fp16 would leave the length inexact


class NeuralReranker(_Neural):
    def __init__(self, name: str, files: ModelFiles, device: str) -> None:
        # The library would give an embedder a scoring head of random weights, and only log it.
        config = files.folder / "config.json"
        scores = config.is_file() and any(
            head in config.read_text(encoding="utf-8")
            for head in ("ForSequenceClassification", "ForCausalLM")
        )
        if scores:
            super().__init__(CrossEncoder, "a reranker", name, files, device)
        if not scores or self._model.num_labels != 1:
            raise WorkbenchError(
                f"{name} is not a cross-encoder that gives one score to a pair of texts.",
                "Choose a reranker such as cross-encoder/ms-marco-MiniLM-L6-v2.",
            )

    def _run(self, batch: Sequence[Input]) -> Vector:
        logits = self._model.predict(
            list(batch), batch_size=len(batch), activation_fn=torch.nn.Identity(), show_progress_bar=False
        )
        return finite(self._name, logits).reshape(-1, 1)
