"""The settings of emem and emem-graph."""

from pydantic import Field

from lifecycle.settings import Settings


class EmemSettings(Settings):
    paper_budget: bool = Field(False, description="Show as much as its paper does, not `retrieval.budget`.")
