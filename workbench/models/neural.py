"""The embedder and the cross-encoder of sentence-transformers, behind the strategies' protocols."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from lifecycle.memory import Vector
from workbench.errors import WorkbenchError
from workbench.models.chat import Identity
from workbench.models.hub import ModelFiles
from workbench.models.runtime import choose_device, encodable, loading

# A GPU is shared with the chat model, so its batches are bounded. On a CPU, small ones waste less on padding.
_GPU_BATCH = 32
_CPU_BATCH = 16


class _Encoder:
    def __init__(self, kind: type, role: str, name: str, files: ModelFiles, device: str) -> None:
        device = choose_device(device)
        dtype = "float16" if device.startswith("cuda") else "float32"
        with loading(name, role):
            self._model: Any = kind(
                str(files.folder), device=device, local_files_only=True, model_kwargs={"dtype": dtype}
            )
        self._name = name
        self._limit: int = self._model.max_seq_length
        self._batch = _CPU_BATCH if device == "cpu" else _GPU_BATCH
        self._lock = threading.Lock()  # a tokenizer's truncation settings are shared state
        self.identity = Identity(
            files.digest(), {"device": device, "dtype": dtype, "max_tokens": self._limit}
        )
        self.truncated = 0

    def _count_cut(self, *columns: list[str]) -> None:
        rows = self._model.tokenizer(*columns, truncation=False, verbose=False)["input_ids"]
        self.truncated += sum(len(row) > self._limit for row in rows)

    def _finite(self, values: Any) -> Vector:
        array: Vector = np.asarray(values, dtype=np.float32)
        if not np.isfinite(array).all():
            raise WorkbenchError(
                f"{self._name} gave numbers that aren't finite.",
                "Run it on the CPU, or choose another model.",
            )
        return array


class NeuralEmbedder(_Encoder):
    def __init__(self, name: str, files: ModelFiles, device: str) -> None:
        super().__init__(SentenceTransformer, "an embedder", name, files, device)
        self._dimensions: int = self._model.get_embedding_dimension()
        self.identity.details["dimensions"] = self._dimensions

    def embed(self, texts: Sequence[str]) -> Vector:
        if not texts:
            return np.zeros((0, self._dimensions), dtype=np.float32)
        inputs = [encodable(text) for text in texts]
        with self._lock:
            self._count_cut(inputs)
            vectors = self._finite(
                self._model.encode(inputs, batch_size=self._batch, show_progress_bar=False)
            )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)  # here, since fp16 would leave it inexact
        return vectors


class NeuralReranker(_Encoder):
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

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        if not passages:
            return []
        queries, texts = [encodable(query)] * len(passages), [encodable(passage) for passage in passages]
        with self._lock:
            self._count_cut(queries, texts)
            logits = self._model.predict(
                list(zip(queries, texts, strict=True)),
                batch_size=self._batch,
                activation_fn=torch.nn.Identity(),
                show_progress_bar=False,
            )
        return [float(logit) for logit in self._finite(logits)]
