"""Gathers the forward passes of concurrent calls, so that the weights are read once for all of them."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Generic, TypeVar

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
