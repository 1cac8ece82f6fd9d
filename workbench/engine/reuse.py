"""What may change between the run that filled a store and another that recalls from it."""

from strategies.prompting import Templates
from workbench.config.dotted import PLUGIN, differences, flatten
from workbench.config.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.journal.journal import Journal
from workbench.journal.memories import has_memories
from workbench.models.encoders import HASH_EMBEDDER
from workbench.prompts.catalogue import PROMPTS


def changed_since(journal: Journal, settings: RunSettings, templates: Templates) -> list[str]:
    """The keys that differ from the run's. An option that only one of two plugins has is no change."""
    old, new = flatten(journal.meta.settings), flatten(settings.model_dump(mode="json"))
    keys = (key for key in differences(old, new) if not key.startswith(PLUGIN) or (key in old and key in new))
    reworded = (name for name, text in journal.meta.templates.items() if templates[name] != text)
    return [*(key for key in keys if not key.startswith(PROMPTS)), *(PROMPTS + name for name in reworded)]


def require_recallable(run: str, journal: Journal, settings: RunSettings) -> None:
    """Refuse a strategy that needs something which the run didn't store."""
    strategy, fix = settings.strategy_class, f"Start a new run with -s {settings.strategy}."
    if not strategy.learns:
        return
    if lacking := [name for name in settings.structures if name not in journal.meta.structures]:
        raise WorkbenchError(f"The run {run} stored no {lacking[0]}, which {settings.strategy} needs.", fix)
    protocol = journal.meta.settings["retrieval"]["protocol"]
    if settings.retrieval.protocol != protocol and (
        strategy.embeds or settings.embedder in journal.meta.models
    ):
        raise WorkbenchError(f"The run {run} embedded its memories under the {protocol} protocol.", fix)
    has_vectors = settings.embedder in journal.meta.models or settings.embedder == HASH_EMBEDDER
    if strategy.embeds and not has_vectors and has_memories(journal):
        raise WorkbenchError(f"The run {run} stored no embeddings, which {settings.strategy} needs.", fix)
