"""A stage's checkpoints. One counts only once it is marked whole, so a kill at any moment is survived."""

import shutil
from dataclasses import dataclass
from pathlib import Path

_WHOLE = "whole"


@dataclass(frozen=True, slots=True)
class Checkpoints:
    folder: Path

    def at(self, step: int) -> Path:
        return self.folder / f"checkpoint-{step}"  # as transformers' Trainer names them

    def last_step(self) -> int:
        marks = self.folder.glob(f"checkpoint-*/{_WHOLE}")
        return max((int(mark.parent.name.rpartition("-")[2]) for mark in marks), default=0)

    def latest(self) -> Path | None:
        """It holds the adapter, in PEFT's format."""
        return self.at(step) if (step := self.last_step()) else None

    def finish(self, step: int) -> None:
        """Mark this one whole, and delete the others."""
        (self.at(step) / _WHOLE).touch()
        for other in set(self.folder.glob("checkpoint-*")) - {self.at(step)}:
            shutil.rmtree(other)
