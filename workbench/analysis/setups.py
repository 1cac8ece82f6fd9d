"""Where runs were set up differently, and which of those differences make a comparison unfair."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workbench.analysis.entrant import Entrant
from workbench.engine.overrides import flatten

# By the start of a key: what the exam should hold equal, unless it is the very thing under study.
_CONFOUNDS = {
    "models.reader": "reader",
    "digest of the reader": "reader",
    "chat.think": "reader's limits",
    "chat.context_tokens": "reader's limits",
    "exam.answer_tokens": "reader's limits",
    "graders": "graders",
    "digest of the grader": "graders",
    "exam.source": "exam",
    "exam.grade": "graders",
    "prompt: grader": "graders",
    "prompt: ": "prompts",
    "show_metadata": "prompts",
    "retrieval.budget": "context budget",
    "context": "context budget",
    "dataset SHA-256": "dataset",
}
_UNBUDGETED = {"full-context": "the whole store", "oracle": "the evidence"}


@dataclass(frozen=True, slots=True)
class Difference:
    key: str
    values: dict[str, Any]  # by run
    confound: str | None  # what it makes unequal, if that should be equal


def setup_differences(runs: Sequence[Entrant]) -> list[Difference]:
    """Settings, the dataset's hash, model digests, prompt versions and library versions that differ."""
    settings = {run.name: _settings(run) for run in runs}
    versions = {run.name: _versions(run) for run in runs}
    found = []
    # A model or prompt that a run never used has no version there, which is no difference in itself.
    for setups, absence_counts in ((settings, True), (versions, False)):
        for key in dict.fromkeys(key for setup in setups.values() for key in setup):
            values = {name: setup.get(key) for name, setup in setups.items()}
            compared = [value for value in values.values() if absence_counts or value is not None]
            if any(value != compared[0] for value in compared):
                confound = next((what for start, what in _CONFOUNDS.items() if key.startswith(start)), None)
                found.append(Difference(key, values, confound))
    return found


def _settings(run: Entrant) -> dict[str, Any]:
    settings = run.summary.settings
    return flatten(settings) | {
        "graders": sorted(settings["graders"]),
        "context": _UNBUDGETED.get(settings["strategy"], "within the budget"),
        "reexam of": run.cost.learnt_in,
        "dataset SHA-256": run.summary.dataset["sha256"],
    }


def _versions(run: Entrant) -> dict[str, Any]:
    settings = run.summary.settings
    digests = {name: model["digest"] for name, model in run.summary.models.items()}
    users = {f"the {role}, {name}": name for role, name in settings["models"].items()}
    users |= {name: name for name in digests if name not in users.values()}
    return (
        {f"digest of {user}": digests.get(name) for user, name in users.items()}
        | {f"digest of the grader {name}": run.grader_digest(name) for name in run.verdicts}
        | {f"prompt: {name}": version for name, version in run.prompts.items()}
        | {f"version of {name}": version for name, version in run.summary.versions.items()}
    )
