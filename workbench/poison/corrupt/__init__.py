"""Poison made from sheet facts by seeded rules."""

from workbench.poison.corrupt.dose import DOSE, Falsehood, corrupt_sheet
from workbench.poison.corrupt.kinds import Kind, corrupt

__all__ = ["DOSE", "Falsehood", "Kind", "corrupt", "corrupt_sheet"]
