"""Limits on a run's calls: how many are in flight, how long an outage is waited for, and when to give up."""

import heapq
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from itertools import count

from workbench.models.chat import CallFailed, ChatModel, Failure, Reply, Request, Unreachable
from workbench.models.options import ChatOptions
from workbench.models.rules import PROBE
from workbench.text import duration

_LONGEST_PAUSE = 15


class Halted(Exception):
    """The run is stopping, so the current step is abandoned."""


class CallLimiter:
    def __init__(
        self,
        slots: int = 1,
        announce: Callable[[str | None], None] = lambda _: None,
        replied: Callable[[str, ChatModel], None] = lambda *_: None,
    ) -> None:
        """`announce` is told why the run is waiting, and None when it goes on.

        `replied` is told of each model that has generated, with its name, once the reply is stored.
        """
        self.replied = replied
        self._free = slots
        self._queue: list[tuple[int, int]] = []
        self._tickets = count()
        self._changed = threading.Condition()
        self._announce = announce
        self._halted = threading.Event()
        self._watch = threading.Lock()
        self._back_at: dict[ChatModel, float] = {}
        self._lost: dict[ChatModel, str] = {}

    def halt(self) -> None:
        self._halted.set()

    def pause(self, seconds: float = 0) -> None:
        if self._halted.wait(seconds):
            raise Halted

    @contextmanager
    def slot(self, priority: int = 0) -> Iterator[None]:
        """A free slot goes to the highest priority, and among equals to the first that came."""
        with self._changed:
            heapq.heappush(self._queue, ticket := (-priority, next(self._tickets)))
            self._changed.wait_for(lambda: self._free and self._queue[0] == ticket)
            heapq.heappop(self._queue)
            self._free -= 1
            self._changed.notify_all()
        try:
            self.pause()
            yield
        finally:
            with self._changed:
                self._free += 1
                self._changed.notify_all()

    def complete(self, model: ChatModel, request: Request, cut_offs: int = 0) -> Reply:
        """Call the model on a thread of its own, which a halt can walk away from."""
        if model in self._lost:
            raise CallFailed(Failure.REFUSED, self._lost[model])
        outcome: Future[Reply] = Future()

        def call() -> None:
            try:
                outcome.set_result(model.complete(request, cut_offs))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        while not wait([outcome], timeout=0.1).done:
            self.pause()
        return outcome.result()

    def wait_for_server(
        self, model: ChatModel, failed: Unreachable, since: float, options: ChatOptions
    ) -> bool:
        """Wait for a server that was gone for a call begun at `since`. False if it is there after all,
        which means that the fault lies with that call."""
        with self._watch:  # one caller watches, and the others wait for it
            if self._back_at.get(model, 0) > since or model in self._lost:
                return True
            if self._answers(model):
                return False
            limit, pause = options.outage_minutes * 60, max(options.retry_seconds, 0.05)
            self._announce(f"Waiting up to {duration(limit)} for the model's server to come back. {failed}")
            deadline = time.monotonic() + limit
            while not self._answers(model):
                if time.monotonic() >= deadline:
                    waited = f"The model's server stayed away for {duration(limit)}. " if limit else ""
                    self._lost[model] = f"{waited}{failed}"
                    break
                self.pause(pause)
                pause = min(_LONGEST_PAUSE, pause * 1.5)
            self._back_at[model] = time.monotonic()
            self._announce(None)
            return True

    def _answers(self, model: ChatModel) -> bool:
        """Health is checked by generating, since a server can hang while it still lists its models."""
        try:
            self.complete(model, PROBE)
        except CallFailed as failed:
            return not isinstance(failed, Unreachable)
        return True


_ERRORS_IN_A_ROW = 5


class CircuitOpen(Exception):
    """The model has failed too often, and is not called again until a resume."""


class CircuitBreaker:
    """Counts the items that failed in a row, each after all its retries."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._errors = 0
        self._reason: str | None = None

    def check(self) -> None:
        if self._reason:
            raise CircuitOpen(self._reason)

    def succeeded(self) -> None:
        with self._lock:
            self._errors = 0

    def failed(self, failed: CallFailed) -> None:
        with self._lock:
            self._errors = self._errors + 1 if failed.failure is Failure.UNAVAILABLE else 0
            if failed.failure is Failure.REFUSED:
                self._reason = str(failed)
            elif self._errors >= _ERRORS_IN_A_ROW:
                self._reason = f"The model's server failed {self._errors} times in a row. {failed}"
        self.check()
