"""Telling a bad item from a model that is of no more use."""

import threading

from workbench.models.chat import CallFailed, Failure

_ERRORS_IN_A_ROW = 5


class GaveUp(Exception):
    """No further call to a model is worth making in this sitting."""


class Patience:
    """Counts the items that failed in a row, each after all its retries."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._errors = 0
        self._reason: str | None = None

    def check(self) -> None:
        if self._reason:
            raise GaveUp(self._reason)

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
