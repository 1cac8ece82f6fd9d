"""From finished runs to trajectories, with each conversation and all its copies in one split."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.analysis.statistics import FEWEST_CLUSTERS
from workbench.config.dotted import differences
from workbench.errors import WorkbenchError
from workbench.text import counted
from workbench.training.duplicates import families
from workbench.training.teacher import read_teacher
from workbench.training.trajectories import (
    Setup,
    Split,
    Trajectories,
    Trajectory,
    files_of,
    must_be_free,
    write_folder,
)
from workbench.workspace import RunFolder

Family = list[Trajectory]


@dataclass(frozen=True, slots=True)
class Shares:
    held_out: float
    development: float
    named: tuple[str, ...] = ()  # the conversations to hold out, in place of a share
    seed: int = 0

    def __post_init__(self) -> None:
        if not (self.held_out >= 0 and self.development >= 0 and self.held_out + self.development < 1):
            raise WorkbenchError(
                f"The shares {self.held_out} and {self.development} can't both be kept from training.",
                "Give --held-out and --development shares that add up to less than 1.",
            )


def collect(runs: Sequence[RunFolder], folder: Path, shares: Shares) -> tuple[list[Trajectories], list[str]]:
    """The splits that were written, and warnings."""
    must_be_free(folder)
    read = [read_teacher(run) for run in runs]
    setup = read[0][0]
    for run, (other, _) in zip(runs, read, strict=True):
        if unlike := differences(_shaping(setup), _shaping(other)):
            raise WorkbenchError(
                f"The runs {runs[0].name} and {run.name} differ in {', '.join(unlike)}.",
                "Collect them apart, since that shapes a writer's prompts.",
            )
    found = families([each for _, trajectories in read for each in trajectories], shares.seed)
    if not found:
        raise WorkbenchError("These runs heard no message.", "Collect from a run on conversations.")
    dealt = _deal(found, shares)
    splits = [
        Trajectories(
            format=1,
            split=split,
            labels="model-labelled",
            setup=setup,
            trajectories=_members(split, dealt[split]),
        )
        for split in Split
    ]
    write_folder(folder, files_of(splits))
    warnings = []
    if repeated := sum(len(family) > 1 for family in found):
        warnings.append(f"{counted(repeated, 'conversation')} came more than once. Copies share a split.")
    if not dealt[Split.HELD_OUT]:
        warnings.append("No conversation is held out, so writers can't be compared on these.")
    elif (held := len(dealt[Split.HELD_OUT])) < FEWEST_CLUSTERS:
        warnings.append(
            f"Holding out {counted(held, 'conversation')} is too few for a comparison to give intervals, "
            f"which takes {FEWEST_CLUSTERS}. Collect more runs, or raise --held-out."
        )
    if not any(each.counts()["update"] for each in splits if each.split is Split.TRAINING):
        warnings.append("The teacher made no UPDATE in the training conversations, so none will be taught.")
    if not any(each.questions for family in found for each in family):
        warnings.append("These runs hold no questions (--learn-only keeps none), so there is no QA gain.")
    return splits, warnings


def _shaping(setup: Setup) -> dict[str, object]:
    """By the names that they have in a run."""
    prefix = {"memory_prefix": setup.retrieval.memory_prefix}
    return {"embedder": setup.embedder, "speakermem.writing": setup.writing.model_dump(), "retrieval": prefix}


def _deal(found: list[Family], shares: Shares) -> dict[Split, list[Family]]:
    known = {each.conversation for family in found for each in family}
    if unknown := [name for name in shares.named if name not in known]:
        raise WorkbenchError(
            f"These runs have no conversation {unknown[0]!r}.",
            f"Choose from {', '.join(sorted(known)[:20])}.",
        )

    def is_named(family: Family) -> bool:
        return any(each.conversation in shares.named for each in family)

    ordered = sorted(found, key=is_named, reverse=True)
    by_share = min(len(found) - 1, max(shares.held_out > 0, round(shares.held_out * len(found))))
    held = sum(map(is_named, found)) or by_share
    if held == len(found):
        raise WorkbenchError("That leaves no conversation to train on.", "Hold out fewer.")
    apart = min(len(found) - 1, held + round(shares.development * len(found)))
    return {
        Split.HELD_OUT: ordered[:held],
        Split.DEVELOPMENT: ordered[held:apart],
        Split.TRAINING: ordered[apart:],
    }


def _members(split: Split, dealt: list[Family]) -> list[Trajectory]:
    """Training has every version that adds something. A comparison counts conversations, so it gets one."""
    members: list[Trajectory] = []
    for family in dealt:
        kept: list[Trajectory] = []
        for each in sorted(family, key=lambda each: (-len(each.segments), -len(each.questions))):
            if not any(other.segments[: len(each.segments)] == each.segments for other in kept):
                kept.append(each)
        members += kept if split is Split.TRAINING else kept[:1]
    return members
