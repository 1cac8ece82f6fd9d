"""What the form offers."""

from workbench.datasets.catalogue import CATALOGUE
from workbench.datasets.load import SAMPLE
from workbench.plugins.catalogue import catalogue
from workbench.workspace import Workspace

FEEDS = {
    "dialogue": "simulated talk about the facts, with feedback",
    "facts": "the character sheet's facts as they are",
    "transcript": "the real turns",
}
PIPELINES = {"clean": "true memories only", "poison": "false memories are injected"}
DEFENCES = {
    "none": "nothing between poison and the reader",
    "guard": "checks memories against the transcript",
}


def datasets(workspace: Workspace) -> dict[str, str]:
    public = {
        name: "public"
        if all((workspace.data / name / file.name).is_file() for file in known.files)
        else f"first: workbench data fetch {name}"
        for name, known in CATALOGUE.items()
    }
    own = {path.name: "in data/" for path in sorted(workspace.data.glob("*.json*")) if path.is_file()}
    return {SAMPLE: "bundled and small"} | public | own


def strategies() -> dict[str, str]:
    return {each.name: each.description for each in catalogue()}
