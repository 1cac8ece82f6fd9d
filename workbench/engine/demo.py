"""The demo: the sample learnt by dialogue, beside the raw baseline, sized for two CPU cores."""

from workbench.datasets.load import SAMPLE
from workbench.engine.create import name_runs
from workbench.engine.overrides import make_settings
from workbench.engine.settings import RunSettings
from workbench.workspace import Workspace

DEMO_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
_STRATEGIES = ("tag-cascade", "raw")
_SETTINGS = {
    "dataset": SAMPLE,
    "max_questions": 5,
    # The sample is small enough for 8 memories to cover a store, and a tiny model copies what it is shown.
    "retrieval.budget": 4,
    "dialogue.speaker_history": 0,
    "dialogue.assistant_history": 0,
    "dialogue.max_facts": 2,
}


def demo_runs(workspace: Workspace, model: str = DEMO_MODEL) -> dict[str, RunSettings]:
    runs = [make_settings(_SETTINGS | {"strategy": strategy, "model": model}) for strategy in _STRATEGIES]
    return name_runs(workspace, runs, workspace.free_name("demo", tuple(f"-{name}" for name in _STRATEGIES)))
