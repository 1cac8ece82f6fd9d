"""Where runs were set up differently, and which of those differences make a comparison unfair."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from strategies.registry import STRATEGIES
from workbench.analysis.run_result import RunResult
from workbench.config.dotted import differences, flatten
from workbench.config.effects import idle_settings
from workbench.config.overrides import OPERATIONAL, recorded_settings
from workbench.config.phases import LABELS
from workbench.config.settings import UNBUDGETED
from workbench.config.versions import WITH_GUARD
from workbench.grading.graders import model_of
from workbench.memory.encoders import retrieval_as_run
from workbench.plugins.names import label
from workbench.prompts.catalogue import PROMPTS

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
    "exam.protocol": "protocol",
    "exam.grade": "graders",
    "prompts.grader": "graders",
    "prompts.lenient": "graders",
    "prompt: grader": "graders",
    "prompt: strategy": None,
    **{
        f"{key}{name}": None
        for key in ("prompt: ", PROMPTS)
        for each in STRATEGIES.values()
        for name in each.templates
    },
    "prompt: ": "prompts",
    PROMPTS: "prompts",
    "code version: answering": "prompts",
    "show_metadata": "prompts",
    "exam.context": "prompts",
    "exam.memory_tokens": "context budget",
    "retrieval.budget": "context budget",
    "context": "context budget",
    "dataset SHA-256": "dataset",
}
# No bar to being twins: the dataset's hash and each role's model are compared, and a pair has one grader.
_INCIDENTAL = {*OPERATIONAL, "dataset", "model", "graders", "reexam of"}
# By the start of a key: all that is known of how an imported run was set up.
_OF_AN_IMPORT = (
    *("strategy", "models.reader", "dataset", "conversations"),
    *("exam.source", "exam.categories", "exam.errata"),
    *("digest of the grader", *(start for start, what in _CONFOUNDS.items() if what == "graders")),
)


@dataclass(frozen=True, slots=True)
class Difference:
    key: str
    values: dict[str, Any]  # by run
    confound: str | None  # what it makes unequal, if that should be equal


def setup_differences(runs: Sequence[RunResult]) -> list[Difference]:
    """Settings, the dataset's hash, model digests, prompt versions and library versions that differ."""
    settings = {run.name: _settings(run) for run in runs}
    versions = {run.name: _versions(run) for run in runs}
    found = []
    # A model or prompt that a run never used has no version there, which is no difference in itself.
    for setups, absence_counts in ((settings, True), (versions, False)):
        for key in dict.fromkeys(key for setup in setups.values() for key in setup):
            values = {run.name: None if _is_idle(key, run) else setups[run.name].get(key) for run in runs}
            compared = [
                values[run.name]
                for run in runs
                if (absence_counts or values[run.name] is not None) and not _is_idle(key, run)
            ]
            if key.startswith(PROMPTS):  # what counts is the text, not the file that it came from
                compared = [run.templates.fingerprint(key.removeprefix(PROMPTS)) for run in runs]
                files = zip(values.items(), compared, strict=True)
                values = {name: f"{file or 'default'} ({fingerprint})" for (name, file), fingerprint in files}
            elif key == "model" or key.startswith("models."):  # one model may go by several names
                compared = [_identity(name, runs) for name in compared]
            elif (content := runs[0].contents.get(key)) and all(r.contents.get(key) == content for r in runs):
                continue  # copies of one file
            if any(value != compared[0] for value in compared):
                confound = next((what for start, what in _CONFOUNDS.items() if key.startswith(start)), None)
                if key == "retrieval.budget" and all(
                    run.summary.settings["exam"]["memory_tokens"] for run in runs
                ):
                    confound = None  # the reader's budget is the one in tokens
                found.append(Difference(key, values, confound))
    return [each for each in found if not any(_follows_from(each.key, other) for other in found)]


def _follows_from(key: str, other: Difference) -> bool:
    """A prompt's file, which is a setting, also changes the version of that prompt or of its graders."""
    if not (other.key.startswith(PROMPTS) and key.startswith("prompt: ")):
        return False
    name = key.removeprefix("prompt: ")
    if name.startswith("grader "):
        return other.confound == "graders" and bool(model_of(name.removeprefix("grader ")))
    return name == other.key.removeprefix(PROMPTS)


def alike(a: RunResult, b: RunResult, but: tuple[str, ...]) -> bool:
    """Whether two runs were set up the same, but for the keys that start so."""
    return all(
        each.key in _INCIDENTAL or each.key.startswith((*but, "version of "))
        for each in setup_differences((a, b))
    )


def idle_differences(a: RunResult, b: RunResult) -> dict[str, str]:
    """If the runs differ only in settings that can't act: those, each with the reason."""
    if a.summary.imported or b.summary.imported:  # its settings didn't make its answers
        return {}
    ours, theirs = (run.summary.settings for run in (a, b))
    one_store = (a.cost.learnt_in or a.name) == (b.cost.learnt_in or b.name)
    # A setting that the recalling strategy ignores may have shaped another's store.
    if ours["strategy"] != theirs["strategy"] or not (
        one_store or a.stored_by == b.stored_by == ours["strategy"]
    ):
        return {}
    keys = [key for key in differences(ours, theirs) if key not in _INCIDENTAL]
    in_a, in_b = (idle_settings(keys, recorded_settings(each), load_plugin=False) for each in (ours, theirs))
    idle = {key: reason for key, reason in in_a.items() if key in in_b}
    return idle if idle and alike(a, b, but=tuple(idle)) else {}


def _identity(model: str | None, runs: Sequence[RunResult]) -> str | None:
    """Its digest, if all the runs that used it found the same one."""
    digests = {run.summary.models[model]["digest"] for run in runs if model and model in run.summary.models}
    return str(digests.pop()) if len(digests) == 1 and digests != {"unknown"} else model


def _is_idle(key: str, run: RunResult) -> bool:
    """A clean run's poison settings have no effect, nor have the guard's if nothing runs it."""
    settings = run.summary.settings
    if run.summary.imported:
        return not key.startswith(_OF_AN_IMPORT)
    clean = settings["pipeline"] == "clean"
    unguarded = settings["defence"] == "none" and (clean or settings["poison"]["attacker"] == "fixed")
    idle = {"poison": clean, "guard": unguarded}
    return bool(idle.get(key.partition(".")[0]))


def _settings(run: RunResult) -> dict[str, Any]:
    settings = run.summary.settings
    return flatten(settings | {"retrieval": retrieval_as_run(settings, run.summary.models)}) | {
        "graders": sorted(settings["graders"]),
        "context": _context(run),
        "reexam of": run.cost.learnt_in,
        "dataset SHA-256": run.summary.dataset["sha256"],
    }


def _context(run: RunResult) -> str:
    """Two strategies that each go their own way are no more alike for that."""
    strategy = run.summary.settings["strategy"]
    values = flatten(run.summary.settings)
    if strategy == "speakermem" and (messages := values.get("speakermem.messages")):
        return f"{messages} messages and every cell"
    if values.get(f"{(system := strategy.partition('-')[0])}.paper_budget"):
        return f"{system}'s paper's"
    lanes = ("verbatim",) if values["feed"] == "transcript" else ("summary", "fact")
    slots = [values.get(f"retrieval.slots.{lane}") for lane in lanes]
    has_slots = strategy in STRATEGIES and "slots" in STRATEGIES[strategy].retrieval_fields
    if has_slots and None not in slots and (total := sum(filter(None, slots))) < values["retrieval.budget"]:
        return f"{total} slots"
    if run.beyond_budget:
        return f"beyond the budget, by {label(strategy)}"
    return UNBUDGETED.get(strategy, "within the budget")


def _versions(run: RunResult) -> dict[str, Any]:
    settings = run.summary.settings
    digests = {name: model["digest"] for name, model in run.summary.models.items()}
    guards = (version.partition(WITH_GUARD)[2] for version in run.code.values())
    users = {f"the {role}, {name}": name for role, name in settings["models"].items()}
    users |= {name: name for name in digests if name not in users.values()}
    return (
        {f"digest of {user}": digests.get(name) for user, name in users.items()}
        | {f"digest of the grader {name}": run.grader_digest(name) for name in run.verdicts}
        | {f"prompt: {name}": version for name, version in run.prompts.items()}
        | _code_versions(run)
        | {"guard.version": max(guards, default="") or "1"}
        | {f"version of {name}": version for name, version in run.summary.versions.items()}
    )


def _code_versions(run: RunResult) -> dict[str, str]:
    """Learning's, such as "facts 1, repeats 2", has two parts. Two feeds' versions don't compare."""
    versions = {}
    for phase, version in run.code.items():
        for part in version.partition(WITH_GUARD)[0].split(", "):
            name, _, number = part.rpartition(" ")
            what = "rule for repeats" if name == "repeats" else f"{name} feed"
            versions[f"code version: {what if name else LABELS[phase].lower()}"] = number
    return versions
