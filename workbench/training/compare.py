"""A training's writers beside their base model, on unseen conversations. Tests are over conversations."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from workbench.analysis.statistics import cluster_interval, holm, sign_flip_p
from workbench.errors import WorkbenchError
from workbench.models.encoders import load_embedder
from workbench.training.duplicates import copies
from workbench.training.evaluate import MEASURES, Decoding, Evaluation, WriterResult
from workbench.training.examiner import Examiner, open_frozen
from workbench.training.folder import Progress, WriterFolder
from workbench.training.overrides import changed
from workbench.training.settings import Stage
from workbench.training.trajectories import Split, Trajectory, read_split
from workbench.workspace import Workspace

Values = list[Sequence[float | None]]  # for each conversation


def compare_results(results: Sequence[WriterResult]) -> dict[str, Any]:
    """Each writer is tested against the one before it, under the same decoding."""
    writers = [
        {"writer": each.writer, "model": each.model, "decoding": each.decoding}
        | {measure: _estimate(_values(each, measure)) for measure in MEASURES}
        for each in results
    ]
    pairs: list[dict[str, Any]] = [
        {"a": a.writer, "b": b.writer, "decoding": decoding, "measure": measure} | tested
        for decoding in Decoding
        for b, a in pairwise(each for each in results if each.decoding is decoding)
        for measure in MEASURES
        if (tested := _test(_values(a, measure), _values(b, measure)))
    ]
    adjusted = holm([pair["p"] for pair in pairs])
    return {
        "writers": writers,
        "pairs": [pair | {"p_holm": p} for pair, p in zip(pairs, adjusted, strict=True)],
    }


def _values(result: WriterResult, measure: str) -> Values:
    return [outcome.values.get(measure, ()) for outcome in result.outcomes]


def _estimate(values: Values) -> dict[str, Any] | None:
    if not any(values):
        return None
    sums, sizes = _totals(values)
    return {
        "mean": sum(sums) / sum(sizes) if sizes else None,
        "interval": cluster_interval(sums, sizes),
        "count": sum(sizes),
        "errors": sum(map(len, values)) - sum(sizes),
    }


def _test(ours: Values, theirs: Values) -> dict[str, Any] | None:
    """On the items that both have a value for."""
    leads: Values = [
        [a - b for a, b in zip(*both, strict=True) if a is not None and b is not None]
        for both in zip(ours, theirs, strict=True)
    ]
    if not (estimate := _estimate(leads)):
        return None
    return {
        "difference": estimate["mean"],
        "interval": estimate["interval"],
        "p": sign_flip_p(_totals(leads)[0]),
    }


def _totals(values: Values) -> tuple[list[Any], list[int]]:
    known = [kept for items in values if (kept := [item for item in items if item is not None])]
    return list(map(sum, known)), list(map(len, known))


_MAY_CHANGE = ("exam.", "chat.", "concurrency", "device")


@dataclass(frozen=True, slots=True)
class ComparisonOptions:
    source: Path | None  # None: where the training's trajectories came from
    split: Split
    decodings: Sequence[Decoding]
    others: Sequence[str]  # more models, such as the teacher
    asks: bool  # whether the questions are put
    changes: Mapping[str, Any]


def compare(
    folder: WriterFolder, options: ComparisonOptions, workspace: Workspace, progress: Progress
) -> dict[str, Any]:
    state = folder.state()
    settings = changed(state.settings, options.changes)
    if fixed := [key for key in options.changes if not key.startswith(_MAY_CHANGE)]:
        raise WorkbenchError(
            f"The setting {fixed[0]} has no part in a comparison.",
            "Set exam.*, chat.*, concurrency or device.",
        )
    trained = {
        str(stage): f"hf:{folder.model(stage).resolve()}" for stage in Stage if stage in state.exported
    }
    if not trained:
        raise WorkbenchError(
            f"{folder.path} has no finished stage.", f"Go on with `workbench writer resume {folder.path}`."
        )
    writers = {"untrained": f"hf:{settings.base}", **trained, **{model: model for model in options.others}}
    if not (options.source or Path(state.data).exists()):
        raise WorkbenchError(
            f"The trajectories are no longer in {state.data}.", "Name their folder with --data."
        )
    data = read_split(options.source or Path(state.data), options.split)
    _must_be_unseen(data.trajectories, folder.trajectories().trajectories)

    with (
        open_frozen(settings.chat, settings.concurrency, workspace) as frozen,
        closing(load_embedder(data.setup.embedder, settings.device, None, settings.chat)) as embedder,
    ):
        for model in options.others:  # now, and not after the others have had their turns
            frozen.models.identify(model, settings.chat)
        asks = options.asks and any(each.questions for each in data.trajectories)
        examiner = Examiner(settings.exam, frozen) if asks else None
        results = Evaluation(data, embedder, frozen, progress).run(writers, options.decodings, examiner)
    return {
        "split": options.split,
        "labels": data.labels,
        **{key: data.counts()[key] for key in ("conversations", "segments", "questions")},
        "embedder": data.setup.embedder,
        "exam": settings.exam.model_dump() if asks else None,
        **compare_results(results),
    }


def _must_be_unseen(tested: Sequence[Trajectory], taught: Sequence[Trajectory]) -> None:
    both = [*tested, *taught]
    for first, second in copies(both):
        if first < len(tested) <= second:
            name, twin = both[first].conversation, both[second].conversation
            raise WorkbenchError(
                f"The conversation {name} was trained on{'' if name == twin else f', as {twin}'}.",
                "Compare on the held-out conversations that were collected with the training's own.",
            )
