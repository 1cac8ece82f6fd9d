"""mem0's settings, which are given as `plugin.KEY`."""

from pydantic import Field

from lifecycle.settings import Settings


class Writing(Settings):
    messages: int = Field(10, ge=1, description="Notes in one call of mem0's add. Its LoCoMo harness has 2.")
    instructions: str = Field("", description="mem0's custom instructions for the extraction.")
    tokens: int = Field(2000, ge=16, description="The cap on the writer's reply.")


class Mem0Settings(Settings):
    writing: Writing = Writing()
    threshold: float = Field(0.1, ge=0, le=1, description="The least cosine similarity of a result.")
    keywords: bool = Field(True, description="Give mem0's ranking BM25 scores, as its larger installs do.")
