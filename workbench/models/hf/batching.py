"""Batching the forward passes of concurrent calls, packed end to end without padding."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Generic, TypeVar

import torch
from transformers import AttentionInterface, DynamicCache

Job = TypeVar("Job")
Result = TypeVar("Result")


class Batcher(Generic[Job, Result]):
    """Only one member runs at a time, and gives way only in `submit`, so what they share needs no lock."""

    def __init__(self, run: Callable[[Sequence[Job]], Sequence[Result]], largest: int) -> None:
        self._run = run
        self._places = threading.Semaphore(largest)
        self._floor = threading.Condition()
        self._members: set[int] = set()
        self._waiting: dict[Future[Result], Job] = {}

    @contextmanager
    def joined(self) -> Iterator[None]:
        with self._places:
            self._members.add(threading.get_ident())  # before asking for the floor, so that it is given up
            with self._floor:
                try:
                    yield
                finally:
                    self._members.remove(threading.get_ident())
                    self._floor.notify_all()

    def submit(self, job: Job) -> Result:
        """The last member to submit runs the whole batch."""
        outcome: Future[Result] = Future()
        self._waiting[outcome] = job
        self._floor.wait_for(lambda: outcome.done() or len(self._waiting) >= len(self._members))
        if not outcome.done():
            batch, self._waiting = self._waiting, {}
            try:
                for each, result in zip(batch, self._run(list(batch.values())), strict=True):
                    each.set_result(result)
            except BaseException as error:
                for each in batch:
                    each.set_exception(error)
            self._floor.notify_all()
        return outcome.result()


ATTENTION = "packed"


@dataclass(frozen=True)
class Pass:
    """Add `tokens` to `cache`, and give the logits that follow each of the last `rows`."""

    tokens: list[int]
    cache: DynamicCache
    rows: int


def run_packed(model: Any, passes: Sequence[Pass]) -> Sequence[torch.Tensor]:
    def tensor(values: Sequence[object]) -> torch.Tensor:
        return torch.tensor(values, device=model.device)

    positions: list[int] = []
    masks = []
    for each in passes:
        known = each.cache.get_seq_length()
        places = torch.arange(known + len(each.tokens), device=model.device)
        positions += range(known, len(places))
        masks.append(places <= places[known:, None])
    ends = accumulate(len(each.tokens) for each in passes)
    kept = [row for each, end in zip(passes, ends, strict=True) for row in range(end - each.rows, end)]
    output = model(
        tensor([[token for each in passes for token in each.tokens]]),
        position_ids=tensor([positions]),
        use_cache=False,
        logits_to_keep=tensor(kept),
        texts=[(each.cache, mask) for each, mask in zip(passes, masks, strict=True)],
    )
    logits: Sequence[torch.Tensor] = output.logits[0].float().cpu().split([each.rows for each in passes])
    return logits


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    scaling: float,
    texts: Sequence[tuple[DynamicCache, torch.Tensor]],
    **_: object,
) -> tuple[torch.Tensor, None]:
    outputs, start = [], 0
    for cache, mask in texts:
        own = slice(start, start := start + len(mask))
        keys, values = cache.update(key[:, :, own], value[:, :, own], module.layer_idx)
        outputs.append(
            torch.nn.functional.scaled_dot_product_attention(
                query[:, :, own], keys, values, mask, scale=scaling, enable_gqa=True
            )
        )
    return torch.cat(outputs, dim=2).transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attend)
