"""Collecting an experiment's errors, so that they are all reported at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from workbench.errors import WorkbenchError

_LISTED = 20


@dataclass
class ValidationErrors:
    source: str
    _found: dict[tuple[str, str], str] = field(default_factory=dict)  # where each was first seen

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, place: str, cause: str, fix: str) -> None:
        self._found.setdefault((cause, fix), place)

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except WorkbenchError as error:
            self.add(place, error.cause, error.fix)

    def refuse_any(self) -> None:
        found = [(f"{place}: " * bool(place) + cause, fix) for (cause, fix), place in self._found.items()]
        if len(found) == 1:
            raise WorkbenchError(f"{self.source}: {found[0][0]}", found[0][1])
        if found:
            lines = [f"- {cause} {fix}" for cause, fix in found[:_LISTED]]
            raise WorkbenchError(
                f"{self.source} has {len(found)} mistakes, so nothing was run.", "\n".join(lines)
            )
