"""A run at a glance: the cells of its row, and the blocks of its preview."""

from rich.console import Group, RenderableType
from rich.text import Text

from workbench.analysis.poison import Funnel
from workbench.analysis.scores import Score
from workbench.analysis.summary import Summary
from workbench.journal.calls import OK
from workbench.journal.status import Status
from workbench.journal.steps import LABELS
from workbench.text import counted, duration, percent, percent_range, plain
from workbench.tui.drawing.charts import Fitted, accuracy_chart, bar, chart
from workbench.tui.drawing.text import (
    KEY,
    MUTED,
    dotted,
    fields,
    line,
    muted,
    problem,
    section,
    stack,
    state,
    warnings,
)
from workbench.tui.runs.entries import Entry


def run_name(name: str, summary: Summary | None) -> Text:
    """No score of a contaminated run is shown without this mark."""
    leak = bool(summary and summary.contaminated)
    return Text.assemble(("LEAK" * leak, "bold reverse red"), " " * leak, line(name))


def run_title(run: Entry) -> Text:
    leak = ", contaminated" if run.summary and run.summary.contaminated else ""
    return Text.assemble(run_name(run.name, run.summary), "  ", state(run.state), (leak, "bold red"))


def progress_cell(run: Entry) -> Text:
    if not run.phase:
        return muted(counted(run.summary.answered, "answer") if run.summary else "")
    label, phase = run.phase
    share = phase.done / phase.total
    return Text.assemble(f"{label:<10}", bar(share, 5, _colour(run.status)), f"{int(100 * share):3}%")


def time_left(run: Entry) -> str:
    """For the phase that it is in: the later ones have no pace to go by yet."""
    seconds = run.phase[1].seconds_left if run.phase and run.status is Status.RUNNING else None
    return " ".join(duration(seconds).split()[: 3 if seconds >= 3600 else 2]) if seconds else ""


def score_cell(run: Entry) -> Text:
    """One grader's score is all that fits, so it is marked if another's interval lies apart from its own."""
    score = run.score
    if not (run.summary and score.interval):
        return Text()
    low, high = score.interval
    spans = filter(None, (card.total.interval for card in run.summary.graders.values()))
    marks = "≠" * any(span[1] < low or span[0] > high for span in spans) + "*" * bool(without_verdict(score))
    return Text.assemble((percent(score.accuracy), "bold"), (marks.ljust(2), "magenta"))


def phases(summary: Summary) -> RenderableType:
    rows = []
    for name, each in summary.progress.items():
        colour = "green" if each.done == each.total else _colour(summary.status)
        left = each.seconds_left if summary.status is Status.RUNNING else None
        figures = Text(f"{each.done:,}/{each.total:,}"), muted(f"{duration(left)} left" if left else "")
        rows.append((muted(LABELS[name]), share_bar(each.done / each.total, colour), *figures))
    return chart(rows)


def phases_in_brief(run: Entry, summary: Summary) -> RenderableType:
    """One line: a bar for the current phase, and a sign for each of the others."""
    others = [
        Text(f"✓ {label}", "green") if each.done == each.total else muted(f"○ {label}")
        for name, each in summary.progress.items()
        if (label := LABELS[name].lower()) != (run.phase and run.phase[0])
    ]
    if not run.phase:
        return Text("  ").join(others)
    label, phase = run.phase
    left = muted(f"{time_left(run)} left" if time_left(run) else "")
    count, drawn = f"{phase.done:,}/{phase.total:,}", share_bar(phase.done / phase.total, _colour(run.status))
    return chart([(Text(label.title(), "bold"), drawn, count, left, Text("  ").join(others))], gap=2)


def share_bar(share: float, colour: str) -> Fitted:
    return Fitted(lambda width: bar(share, width, colour))


def failed_calls(summary: Summary) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in summary.calls.items() if status != OK)


def trouble(run: Entry, log_lines: int = 0) -> RenderableType | None:
    """Why it isn't going on, and the end of its logs."""
    if run.error:
        return problem(run.error)
    if not (run.summary and run.summary.reason):
        return None
    running = run.status is Status.RUNNING
    reason = plain(run.summary.reason, str(state(run.state).style))
    logs = [line(text, MUTED) for tail in run.logs.values() for text in tail[-log_lines:]]
    advice = Text.assemble("  ", ("r", KEY), muted(" resumes it.")) if not running else Text()
    return Group(Text.assemble(reason, advice), *(logs if log_lines and not running else ()))


def facts(run: Entry, summary: Summary) -> RenderableType:
    stored = ", ".join(f"{count:,} {tier}" for tier, count in summary.memories.items() if count)
    failed = failed_calls(summary)
    return fields(
        {
            "Dataset": run.dataset,
            "Strategy": run.strategy + (f", on the {summary.settings.get('feed')} feed" if stored else ""),
            "Store of": summary.reexam_of,
            "Sheets": summary.sheets,
            "Reader": run.reader,
            "Started": run.started,
            "Memories": stored,
            "Guard": f"held back {summary.held_back:,}" if summary.settings.get("defence") == "guard" else "",
            "Poison": poison_funnel(summary.poison) if summary.poison else "",
            "Calls": f"{summary.calls[OK]:,} good" + (f"; failed: {failed}" if failed else ""),
        }
    )


def poison_funnel(funnel: Funnel) -> str:
    exposure = f"; shown for {funnel.exposed:,} of {counted(funnel.targeted, 'targeted question')}"
    return (
        f"{funnel.injected:,} injected, {funnel.admitted:,} admitted, {funnel.surviving:,} surviving"
        f"{exposure * bool(funnel.targeted)}; true memories lost: {percent(funnel.true_lost)}"
    )


def without_verdict(score: Score) -> str:
    gaps = {"not asked yet": score.pending, "ungraded": score.ungraded, "with an error": score.errors}
    return ", ".join(f"{count:,} {why}" for why, count in gaps.items() if count)


def scores(summary: Summary) -> list[Text]:
    """A line for each grader that has given a verdict."""
    totals = {grader: card.total for grader, card in summary.graders.items() if card.total.graded}
    return [
        dotted(
            Text.assemble((percent(score.accuracy), "bold"), " by ", line(grader)),
            percent_range(score.interval),
            without_verdict(score),
        )
        for grader, score in totals.items()
    ]


def preview(run: Entry) -> RenderableType:
    """What matters most comes first, since a small terminal shows only that."""
    if not (summary := run.summary):
        return trouble(run) or muted("Reading…")
    cards = {grader: card for grader, card in summary.graders.items() if card.total.graded}
    lead = [trouble(run, log_lines=3), phases(summary) if run.phase else None, *scores(summary)]
    return stack(
        Group(*filter(None, lead)) if any(lead) else None,
        facts(run, summary),
        *(section("Accuracy", accuracy_chart(card), f"by {grader}") for grader, card in cards.items()),
        warnings(summary.warnings),
    )


def _colour(status: Status | None) -> str:
    return "cyan" if status is Status.RUNNING else "yellow"
