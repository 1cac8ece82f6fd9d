"""The settings that strategies share."""

from typing import Final, Literal

from pydantic import Field

from lifecycle.settings import Settings
from strategies.hybrid.settings import HybridSettings

ProtocolName = Literal["common", "groupmembench"]
COMMON: Final = "common"
# Fields of `Retrieval`: those that every strategy reads, and those of one that ranks a pool of candidates.
BASIC_FIELDS = frozenset(("budget", "query_prefix", "memory_prefix"))
POOL_FIELDS = frozenset(("candidates", "wilson_weight"))


class Retrieval(Settings):
    budget: int = Field(8, ge=1, description="Memories shown to a model, over all lanes.")
    candidates: int = Field(40, ge=1, description="Memories that each lane hands to the reranker.")
    wilson_weight: float = Field(
        0, ge=0, le=1, description="The share of the Wilson lower bound in the ranking score."
    )
    query_tags: int = Field(
        8, ge=1, description="tag-cascade: how many of a query's tags count, longest first."
    )
    shortest_tag: int = Field(3, ge=1, description="tag-cascade: shorter tags are never matched.")
    chunk_characters: int = Field(500, ge=50, description="raw: the size of a chunk.")
    query_prefix: str | None = Field(
        None,
        description="Put before a query for the embedder, such as `query:` for E5. Unset: its own prompt.",
    )
    memory_prefix: str | None = Field(
        None, description="Put before a memory for the embedder, such as `passage:`. Unset: its own prompt."
    )
    protocol: ProtocolName = Field(
        COMMON, description="bm25, dense: `groupmembench` indexes content alone and searches with the asker."
    )
    hybrid: HybridSettings = HybridSettings()
