"""Telling a bad item from a model that has gone away."""

from workbench.models.chat import CallFailed, Failure

_OUTAGES_IN_A_ROW = 5


class GaveUp(Exception):
    """No further call to a model is worth making in this sitting."""


class Patience:
    """Counts the items that failed in a row, each after all its retries."""

    def __init__(self) -> None:
        self._outages = 0

    def succeeded(self) -> None:
        self._outages = 0

    def failed(self, failed: CallFailed) -> None:
        self._outages = self._outages + 1 if failed.failure is Failure.UNAVAILABLE else 0
        if failed.failure is Failure.REFUSED:
            raise GaveUp(str(failed))
        if self._outages >= _OUTAGES_IN_A_ROW:
            raise GaveUp(f"The model was out of reach {self._outages} times in a row. {failed}")
