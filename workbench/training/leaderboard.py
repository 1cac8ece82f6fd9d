"""An evaluation's figures. Intervals and tests are over conversations, since their parts are alike."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from workbench.analysis.statistics import cluster_interval, holm, sign_flip_p
from workbench.training.evaluate import MEASURES, Decoding, WriterResult

Values = list[Sequence[float | None]]  # for each conversation


def standings(results: Sequence[WriterResult]) -> dict[str, Any]:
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
