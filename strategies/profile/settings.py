"""The settings of profile."""

from pydantic import Field

from lifecycle.settings import Settings


class ProfileSettings(Settings):
    paper_budget: bool = Field(False, description="Show as much as its paper does, not `retrieval.budget`.")
