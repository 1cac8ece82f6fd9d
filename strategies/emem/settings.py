"""The settings of emem and emem-graph."""

from typing import Literal

from pydantic import Field

from lifecycle.settings import Settings


class Writing(Settings):
    segment_characters: int = Field(8000, ge=100, description="How much of a session goes into one call.")
    units: int | None = Field(None, ge=1, description="The most in a reply. Unset: 3 a line, 8 to 100.")
    unit_characters: int = Field(400, ge=20, description="The longest unit, or summary of a passage.")
    assistant: str = Field("assistant", description="The speaker whose long replies are kept as passages.")
    arguments: int = Field(12, ge=1, description="emem-graph: the most arguments of a unit.")
    tokens: int = Field(4096, ge=16, description="The cap on the writer's reply.")


class EmemSettings(Settings):
    candidates: int = Field(30, ge=1, description="The nearest units, which the filter reads.")
    filter: bool = Field(True, description="A model filters the units and arguments. Otherwise all are kept.")
    fill: bool = Field(False, description="emem: units that the filter left out fill what room is left.")
    mentions: int = Field(8, ge=1, description="emem-graph: the most things to look up for a question.")
    arguments_per_mention: int = Field(10, ge=1, description="emem-graph: the nearest, for each of those.")
    argument_filter: Literal["precise", "broad"] = Field(
        "precise", description="emem-graph: the paper has `precise` for LoCoMo and `broad` for LongMemEval."
    )
    seed_arguments: int = Field(30, ge=0, description="emem-graph: the most arguments that start the walk.")
    synonym_similarity: float = Field(
        0.9, gt=0, le=1, description="emem-graph: arguments at least this similar are joined."
    )
    damping: float = Field(0.5, ge=0, le=0.99, description="emem-graph: the chance that the walk goes on.")
    paper_budget: bool = Field(False, description="Show 10 units, not `retrieval.budget`.")
    writing: Writing = Writing()
