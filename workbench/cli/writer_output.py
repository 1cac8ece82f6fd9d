"""What the `writer` commands print."""

import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

from workbench.analysis.statistics import FEWEST_CLUSTERS
from workbench.cli.output import err, out, print_json, say, table, warn
from workbench.cli.progress import SECONDS_BETWEEN_LINES
from workbench.cli.tables import print_tables
from workbench.text import counted, duration, listed, plain
from workbench.training import report
from workbench.training.evaluate import MEASURES
from workbench.training.folder import Progress as TrainingProgress
from workbench.training.rewards.memory import MemoryScore
from workbench.training.trajectories import Trajectories

_HEADINGS = dict(zip(MEASURES, ("Valid replies", "SpeakerLevenshtein", "Chain", "Accuracy"), strict=True))
_SHOWN = ("loss", "reward", "valid", "kl")


@contextmanager
def showing_steps() -> Iterator[TrainingProgress]:
    """On stderr: bars in a terminal, a line now and then in a log."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(30), MofNCompleteColumn()
    bars = Progress(*columns, TextColumn("{task.fields[note]}"), console=err, disable=not err.is_terminal)
    begun: dict[str, tuple[TaskID, int, float]] = {}
    said_at = 0.0

    def show(name: str, done: int, total: int, measured: Mapping[str, Any]) -> None:
        nonlocal said_at
        now = time.monotonic()
        if name not in begun:
            begun[name] = bars.add_task(name, total=total, note=""), done, now
        task, first, since = begun[name]
        notes = [f"{key} {measured[key]:.3f}" for key in _SHOWN if measured.get(key) is not None]
        if first < done < total:
            notes.append(f"{duration((now - since) / (done - first) * (total - done))} left")
        bars.update(task, completed=done, note=", ".join(notes))
        if not err.is_terminal and (done in (first, total) or now - said_at > SECONDS_BETWEEN_LINES):
            say(", ".join([f"{name} {done:,}/{total:,}", *notes]), console=err)
            said_at = now

    with bars:
        yield show


def print_splits(
    folder: Path, splits: Sequence[Trajectories], warnings: Sequence[str], as_json: bool
) -> None:
    labels, teachers = splits[0].labels, sorted({one.teacher for each in splits for one in each.trajectories})
    for warning in warnings:
        warn(warning)
    if as_json:
        described = {
            each.split: each.counts() | {"ids": [one.conversation for one in each.trajectories]}
            for each in splits
        }
        about = {"folder": str(folder.resolve()), "labels": labels, "teachers": teachers}
        print_json(about | {"splits": described, "warnings": warnings})
        return
    listing = table(
        "Split", "Conversations", "Segments", "Questions", "ADD", "UPDATE", "NOOP", numeric=range(1, 7)
    )
    for each in splits:
        listing.add_row(each.split, *(f"{count:,}" for count in each.counts().values()))
    out.print(listing)
    if labels == "model-labelled":
        say(f"The actions are {labels}, by {listed(teachers)}. Each split's file names its conversations.")
    else:
        say(f"The actions are known {labels}.")
    say(f"Train on them with `workbench writer train {shlex.quote(str(folder))}`.")


def print_training(summary: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(summary)
        return
    say(f"{summary['folder']}: {summary['status']}", "bold")
    if summary["reason"]:
        say(summary["reason"], "yellow")
    say(report.material(summary))
    print_tables([report.stages_table(summary)])
    for warning in report.training_warnings(summary):
        say(warning, "yellow")
    if summary["status"] == "stopped":
        folder = shlex.quote(summary["folder"])
        say(f"Continue with `workbench writer resume {folder}`.{report.repeated_steps(summary)}")
    for purpose, command in report.ways_to_use(summary).items():
        say(f"{purpose + ':':<12}{command}")


def print_score(score: MemoryScore, has_updates: bool, as_json: bool) -> None:
    parts = {
        "speaker_levenshtein": score.speaker_levenshtein,
        "mean": score.mean,
        "worst": score.worst,
        "chain": score.chain,
        "memory_reward": score.reward,
    }
    if as_json:
        print_json(parts | {"owners": score.owners})
        return
    owners = table("Owner", "Soft F1", numeric=range(1, 2))
    for owner, value in score.owners.items():
        owners.add_row(plain(owner), f"{value:.4f}")
    out.print(owners)
    say(
        f"SpeakerLevenshtein {score.speaker_levenshtein:.4f} (mean {score.mean:.4f}, worst {score.worst:.4f})"
    )
    say(f"Update chains      {score.chain:.4f}{'' if has_updates else ' (neither side has updates)'}")
    say(f"Memory reward      {score.reward:.4f}")


def print_comparison(comparison: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(comparison)
        return
    exam, writers = comparison["exam"], comparison["writers"]
    sizes = (counted(comparison[f"{noun}s"], noun) for noun in ("conversation", "segment", "question"))
    say(
        f"{comparison['split'].capitalize()}: {', '.join(sizes)}. References: {comparison['labels']}.", "bold"
    )
    if exam:
        say(f"Reader {exam['reader']}, grader {exam['grader'] or exam['reader']}.")
    if comparison["conversations"] < FEWEST_CLUSTERS:
        warn(f"Under {FEWEST_CLUSTERS} conversations give no intervals, and no test can succeed.")
    measures = [measure for measure in MEASURES if any(writer[measure] for writer in writers)]
    listing = table("Writer", *map(_HEADINGS.__getitem__, measures))
    for writer in writers:
        name = "\n".join(filter(None, (writer["writer"], writer["decoding"])))
        listing.add_row(plain(name), *(_cell(writer[each]) for each in measures))
    out.print(listing)
    for (a, b, decoding), tests in groupby(comparison["pairs"], itemgetter("a", "b", "decoding")):
        say(f"\n{a} less {b}, {decoding}", "bold")
        pairs = table("Measure", "Difference", "p", "Holm", numeric=range(2, 4))
        for pair in tests:
            pairs.add_row(
                _HEADINGS[pair["measure"]],
                f"{pair['difference']:+.2f} {_interval(pair['interval'])}",
                *(f"{pair[key]:.3f}" if pair[key] >= 0.001 else "<0.001" for key in ("p", "p_holm")),
            )
        out.print(pairs)
    say(
        "\nConstrained decoding holds a reply to its schema, as a run does, and so hides broken JSON. "
        "Intervals (95%) and tests resample whole conversations.",
        "dim",
    )


def _cell(estimate: Mapping[str, Any] | None) -> str:
    if not estimate:
        return ""
    mean = "n/a" if estimate["mean"] is None else f"{estimate['mean']:.2f}"
    errors = estimate["errors"] and counted(estimate["errors"], "error")
    return "\n".join(filter(None, (mean, _interval(estimate["interval"]), errors)))


def _interval(interval: tuple[float, float] | None) -> str:
    return f"[{interval[0]:.2f}, {interval[1]:.2f}]" if interval else ""
