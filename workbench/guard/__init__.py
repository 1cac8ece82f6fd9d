"""The guard: a defence against false memories that takes the conversation's transcript as its record."""

from workbench.guard.guard import Finding, Guard, GuardSettings

__all__ = ["Finding", "Guard", "GuardSettings"]
