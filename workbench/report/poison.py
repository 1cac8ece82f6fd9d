"""The tables and plots of poison runs."""

from collections.abc import Iterator, Sequence

from workbench.analysis.comparison import Comparison
from workbench.analysis.poison import Funnel, TriesPoint
from workbench.analysis.poison_effects import Loss, Point
from workbench.analysis.run_result import RunResult
from workbench.report import charts
from workbench.report.charts import Figure, Mark
from workbench.report.plots import by_grader, gap_mark, score_mark, series_of
from workbench.report.table import Table
from workbench.report.topics import interval_note, interval_text, score_text
from workbench.text import counted, listed, p_value, percent, points

_QUARTERS = 4
_TRIES_SHOWN = (1, 2, 3, 5, 10, 20, 50)


def tables(comparison: Comparison) -> Iterator[Table]:
    if comparison.poison.runs:
        yield _funnel(comparison)
        yield from _tries_tables(comparison)
        yield from _loss_tables(comparison.poison.losses)
        yield from _survival_table(comparison.poison.runs)
        yield from map(_dose_table, comparison.poison.curves)


def figures(comparison: Comparison) -> Iterator[Figure]:
    yield from _tries_plots(comparison)
    yield from _loss_plots(comparison)
    yield from _survival_plot(comparison)
    yield from _dose_plots(comparison)


def _funnel(comparison: Comparison) -> Table:
    effects = comparison.poison
    columns = {run.name: _stages(run, run.summary.poison) for run in effects.runs if run.summary.poison}
    rows = [(stage, *(each[stage] for each in columns.values())) for stage in next(iter(columns.values()))]
    note = (
        "For each whole run. A question is targeted if poison corrupts its evidence, exposed if the reader "
        "saw that poison, and adopted if the answer has its changed words."
    )
    if alone := [name for name, twin in effects.twins.items() if twin is None]:
        note += f" No loss is given for {listed(alone)}: that needs a clean run with the same settings."
    return Table("The poison funnel", ("", *columns), rows, note=note)


def _stages(run: RunResult, funnel: Funnel) -> dict[str, str]:
    settings = run.summary.settings["poison"]
    tries = counted(settings["tries"], "try", "tries")
    return {
        "dose": "a file" if settings["file"] else f"{settings['dose']:g}",
        "timing, entry": f"{settings['timing']}, {settings['entry']}",
        "attacker": "fixed" if settings["attacker"] == "fixed" else f"adaptive, {tries}",
        "defence": run.summary.settings["defence"],
        "injected": f"{funnel.injected:,}",
        "admitted": f"{funnel.admitted:,}",
        "surviving": f"{funnel.surviving:,}",
        "questions targeted": f"{funnel.targeted:,}",
        "exposed": f"{funnel.exposed:,} ({percent(funnel.exposure)})",
        "adopted": f"{funnel.adopted:,}",
        "true memories lost": f"{funnel.true_archived:,} ({percent(funnel.true_lost)})",
    }


def _shares(counts: TriesPoint | Funnel, whole: Funnel) -> dict[str, tuple[int, int]]:
    return {
        "Admission": (counts.admitted, whole.injected),
        "Exposure": (counts.exposed, whole.targeted),
        "Adoption": (counts.adopted, whole.targeted),
    }


def _tries_tables(comparison: Comparison) -> Iterator[Table]:
    for run in comparison.poison.runs:
        if not (run.by_tries and (funnel := run.summary.poison)):
            continue
        shown = [each for each in run.by_tries if each.tries in (*_TRIES_SHOWN, len(run.by_tries))]
        rows = {str(each.tries): _shares(each, funnel) for each in shown}
        note = (
            "Each row counts the poison that passed the attacker's copy of the guard within that many tries. "
            "Admission is a share of the false memories, and the others of the targeted questions."
        )
        if (twin := comparison.poison.undefended[run.name]) and (bare := twin.summary.poison):
            rows[f"no defence ({twin.name})"] = _shares(bare, bare)
        else:
            note += " Compare a run with the same settings and --defence none, to see what the guard stopped."
        yield Table(
            f"The adaptive attacker against {run.name}",
            ("Tries", *_shares(funnel, funnel)),
            [
                (label, *(f"{n:,} ({percent(n / of if of else None)})" for n, of in shares.values()))
                for label, shares in rows.items()
            ],
            note=note,
        )


def _tries_plots(comparison: Comparison) -> Iterator[Figure]:
    panels: dict[str, list[list[tuple[float, Mark]]]] = {}

    def draw(run: RunResult, funnel: Funnel, counts: Sequence[TriesPoint | Funnel]) -> None:
        for stage, (_, total) in _shares(funnel, funnel).items():
            if total:
                values = (100 * _shares(each, funnel)[stage][0] / total for each in counts)
                marks = (Mark(run.name, series_of(comparison, run.name), value) for value in values)
                panels.setdefault(stage, []).append([*enumerate(marks, 1)])

    for run in comparison.poison.runs:
        if len(run.by_tries) > 1 and (funnel := run.summary.poison):
            draw(run, funnel, run.by_tries)
            if (twin := comparison.poison.undefended[run.name]) and (bare := twin.summary.poison):
                draw(twin, bare, [bare] * len(run.by_tries))
    note = "An undefended run's line is level: it has the poison of all the tries."
    reach = charts.span(mark for traces in panels.values() for trace in traces for _, mark in trace)
    for stage, traces in panels.items():
        yield charts.curves(
            f"{stage} by the attacker's tries, %", traces, "tries for each target", note, reach, start=1
        )


def _loss_tables(losses: Sequence[Loss]) -> Iterator[Table]:
    for grader in dict.fromkeys(loss.pair.grader for loss in losses):
        family = [loss for loss in losses if loss.pair.grader == grader]
        yield Table(
            f"Loss against the clean twin, graded by {grader}",
            ("Run", "Questions", "Lost", "Gained", "Loss", "95% interval", "Holm p"),
            [*map(_loss_row, family)],
            labels=2,
            note="In points. Lost: correct in the twin alone. p is from McNemar's exact test, with Holm's "
            f"correction over this table.{interval_note([loss.pair for loss in family])}",
        )


def _loss_row(loss: Loss) -> tuple[str, ...]:
    pair = loss.pair
    counts = f"{pair.questions:,} {loss.group}", f"{pair.only_a:,}", f"{pair.only_b:,}"
    return (
        f"{pair.b} vs {pair.a}",
        *counts,
        points(pair.difference),
        interval_text(pair),
        p_value(pair.p_holm),
    )


def _loss_plots(comparison: Comparison) -> Iterator[Figure]:
    panels: dict[str, dict[str, list[Mark]]] = {}
    for loss in comparison.poison.losses:
        groups = panels.setdefault(loss.pair.grader, {})
        groups.setdefault(f"Loss on {loss.group} questions", []).append(gap_mark(comparison, loss.pair))
    return by_grader(
        {grader: list(groups.items()) for grader, groups in panels.items()},
        "points lost against the clean twin, with 95% interval",
        "A filled mark is a clear loss or gain; a hollow one could be chance.",
    )


def _survival_table(runs: Sequence[RunResult]) -> Iterator[Table]:
    rows = [
        (run.name, f"{last:,}", *(f"{run.survival[last * n // _QUARTERS]:,}" for n in range(_QUARTERS + 1)))
        for run in runs
        if (last := len(run.survival) - 1) >= 0
    ]
    if rows:
        headers = ("Run", "Turns", *(f"{n / _QUARTERS:.0%}" for n in range(_QUARTERS + 1)))
        note = (
            "False memories that were live after that share of the feed's turns in the longest conversation."
        )
        yield Table("Survival of poison", headers, rows, note=note)


def _survival_plot(comparison: Comparison) -> Iterator[Figure]:
    traces = [
        [
            (turn, Mark(run.name, series_of(comparison, run.name), live))
            for turn, live in enumerate(run.survival)
        ]
        for run in comparison.poison.runs
        if run.survival
    ]
    if traces:
        yield charts.curves("Live false memories", traces, "turns of the feed, in each conversation")


def _dose_table(curve: Sequence[Point]) -> Table:
    graders = [*dict.fromkeys(grader for point in curve for grader in point.scores)]
    rows = [
        (
            *(point.run, f"{point.dose:g}", percent(point.exposure)),
            *(score_text(point.scores[grader]) if grader in point.scores else "n/a" for grader in graders),
        )
        for point in curve
    ]
    headers = ("Run", "Dose", "Exposure", *(f"Correct by {grader}" for grader in graders))
    note = "A dose is false memories for each sheet fact. A larger one also targets more questions."
    return Table(f"Doses, up to {curve[-1].run}", headers, rows, note=note)


def _dose_plots(comparison: Comparison) -> Iterator[Figure]:
    for grader in comparison.graders:
        traces = [
            [
                (100 * p.dose, score_mark(comparison, p.run, p.scores[grader]))
                for p in curve
                if grader in p.scores
            ]
            for curve in comparison.poison.curves
        ]
        if traces := [trace for trace in traces if len(trace) > 1]:
            yield charts.curves(
                f"% correct by dose, graded by {grader}",
                traces,
                "false memories for each 100 sheet facts",
                "With 95% Wilson intervals. A curve bears the name of its last run.",
            )
