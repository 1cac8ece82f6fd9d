"""The embedder and the reranker that a run works with."""

from strategies.protocols import Embedder, Reranker
from workbench.engine.settings import NO_RERANKER, RunSettings
from workbench.models.chat import Identity
from workbench.models.encoders import load_embedder, load_reranker
from workbench.workspace import Workspace


class Encoders:
    """Loads those that the strategy needs, so that a missing one stops a run before it starts."""

    def __init__(self, settings: RunSettings, workspace: Workspace) -> None:
        strategy = settings.strategy_class
        reranks = strategy.reranks and settings.reranker != NO_RERANKER
        self._embedder = load_embedder(settings.embedder if strategy.learns else "hash", settings.device)
        self._reranker = load_reranker(settings.reranker, settings.device) if reranks else None
        self.embedder: Embedder = self._embedder
        self.reranker: Reranker | None = self._reranker
        self.identities: dict[str, Identity] = {}
        if strategy.learns:
            self.identities[settings.embedder] = self._embedder.identity
        if self._reranker:
            self.identities[settings.reranker] = self._reranker.identity
        self._cut_before = self._cut()

    @property
    def inputs_cut(self) -> int:
        """How many texts were too long for them."""
        return self._cut() - self._cut_before

    def close(self) -> None:
        pass

    def _cut(self) -> int:
        return self._embedder.truncated + (self._reranker.truncated if self._reranker else 0)
