"""The settings of profile. Sizes are in characters, at 4 for each of Memobase's tokens."""

from typing import Literal

from pydantic import Field, field_validator

from lifecycle.settings import Settings
from strategies.profile.topics import read_topics


class Writing(Settings):
    topics: str = Field(
        "default", description="`default`, `locomo-tailored`, or your own: `work: title, employer; health`."
    )
    buffer_characters: int = Field(4096, ge=100, description="How much of a session goes into one event.")
    items: int = Field(20, ge=1, description="The most gists in an event, and facts drawn from them.")
    item_characters: int = Field(240, ge=20, description="The longest gist or fact.")
    slot_characters: int = Field(512, ge=40, description="A longer slot is summarised to half of this.")
    subtopics: int = Field(15, ge=1, description="A topic with more is reorganised into half as many.")
    tokens: int = Field(2048, ge=16, description="The cap on the writer's reply.")

    @field_validator("topics")
    @classmethod
    def _is_readable(cls, topics: str) -> str:
        read_topics(topics)
        return topics


class ProfileSettings(Settings):
    share: float = Field(0.6, ge=0, le=1, description="The share of the budget that slots may claim.")
    slot_order: Literal["nearest", "latest"] | None = Field(
        None, description="Which slots come first. Unset: `latest` with `paper_budget`, else `nearest`."
    )
    gists: int = Field(60, ge=0, description="The most gists recalled from one person's store.")
    gist_similarity: float = Field(0.2, ge=-1, le=1, description="Less similar gists aren't recalled.")
    gist_days: int | None = Field(
        None, ge=0, description="Gists older than this at the question's date aren't recalled. Unset: any."
    )
    paper_budget: bool = Field(False, description="Show 3,000 tokens a speaker, not `retrieval.budget`.")
    writing: Writing = Writing()

    @property
    def latest_first(self) -> bool:
        return self.slot_order == "latest" if self.slot_order else self.paper_budget
