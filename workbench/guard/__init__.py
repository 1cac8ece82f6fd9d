"""The guard: a defence against false memories that takes the conversation's transcript as its record."""

from workbench.guard.guard import Guard, GuardFinding, GuardSettings

__all__ = ["Guard", "GuardFinding", "GuardSettings"]
