"""A run's summary as text."""

from collections.abc import Sequence

from rich.table import Table

from workbench.analysis.measures import Attribution
from workbench.analysis.poison import Funnel
from workbench.analysis.scores import Score, Scorecard
from workbench.analysis.summary import Summary
from workbench.benchmarks.registry import FIGURE_LABELS
from workbench.cli.output import out, say, table
from workbench.config.phases import LABELS
from workbench.datasets.dataset import ADVERSARIAL
from workbench.grading.errata.correction import KeyChange
from workbench.journal.calls import OK
from workbench.journal.status import Status
from workbench.models.chat import Failure
from workbench.plugins import names
from workbench.text import counted, duration, percent, percent_range, plain

STATUS_STYLES = {
    Status.RUNNING: "cyan",
    Status.STOPPED: "yellow",
    Status.INCOMPLETE: "red",
    Status.COMPLETE: "green",
}
_CHANGES = {
    KeyChange.ANSWER: "with another answer",
    KeyChange.PREMISE: "with a false premise",
    KeyChange.EXCLUDED: "left out",
    KeyChange.CITATION: "only miscited",
}


def print_summary(summary: Summary) -> None:
    out.print()
    marks = (plain(mark, "bold red") for mark in summary.marks)
    out.print(plain(summary.name, "bold"), plain(summary.status, STATUS_STYLES[summary.status]), *marks)
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim")
    grid.add_column(overflow="fold")
    for label, text in _facts(summary).items():
        if text:
            grid.add_row(label, plain(text))
    out.print(grid)
    for grader, card in summary.graders.items():
        if summary.answered or summary.errors:
            say(f"\nGraded by {grader}", "bold")
            if audit := summary.audits[grader]:
                say(f"False accepts: {percent(audit.rate)} of {audit.n:,} ({audit.measured_on})")
            out.print(_score_table(card))
            if figures := summary.reported[grader].items():
                own = ", ".join(f"{FIGURE_LABELS[key]} {percent(value)}" for key, value in figures)
                say(f"The benchmark's own figures: {own}")
            if card.spread:
                mean, deviation = card.spread
                sampled = summary.settings["exam"]["pass_temperature"]
                say(
                    f"Over {len(card.passes)} passes: {percent(mean)} ± {100 * deviation:.1f} points. "
                    f"The table shows the first; the others were sampled at temperature {sampled:g}."
                )
    if summary.warnings or summary.reason:
        out.print()
    for warning in summary.warnings:
        say(f"Note: {warning}", "yellow")
    if summary.reason:
        say(summary.reason, STATUS_STYLES[summary.status])
    if summary.status is Status.INCOMPLETE and Failure.OVERFLOW in summary.calls:
        say("A resume would send the prompts that didn't fit again. Those need a new run or a reexam.")
    elif summary.status in (Status.STOPPED, Status.INCOMPLETE):
        say(f"Continue with `workbench resume {summary.name}`.")


def print_side_by_side(summaries: Sequence[Summary]) -> None:
    if not any(summary.answered for summary in summaries):
        return
    result = table("Grader", "Run", "Correct", "95% interval", "No verdict", numeric=range(2, 5))
    result.collapse_padding, result.columns[1].no_wrap = True, True
    for grader in summaries[0].graders:
        for position, summary in enumerate(each for each in summaries if grader in each.graders):
            score = summary.graders[grader].total
            missing = score.ungraded + score.errors + score.pending
            name = summary.marked(summary.name)
            cells = ("" if position else grader, name, _share(score), percent_range(score.interval))
            result.add_row(*map(plain, (*cells, missing)))
    say("\nSide by side", "bold")
    out.print(result)


def progress_text(summary: Summary) -> str:
    """The first phase that is unfinished."""
    for phase, each in summary.progress.items():
        if each.done < each.total:
            running = summary.status is Status.RUNNING
            left = f", {duration(each.seconds_left)} left" if running and each.seconds_left else ""
            return f"{LABELS[phase].lower()} {each.done:,}/{each.total:,}{left}"
    return ""


def _facts(summary: Summary) -> dict[str, str]:
    settings, learnt = summary.settings, any(summary.memories.values())
    failed = ", ".join(f"{count:,} {status}" for status, count in summary.calls.items() if status != OK)
    cached = f", {summary.cached_calls:,} of them cached" if summary.cached_calls else ""
    feed = f", on the {settings['feed']} feed" if learnt else ""
    return {
        "Dataset": "\n".join(filter(None, [summary.dataset["source"], summary.dataset["credit"]])),
        "Strategy": names.label(settings["strategy"]) + feed,
        "Store of": summary.reexam_of or "",
        "Sheets": summary.sheets or "",
        "Leaks": _leak_facts(summary.leaks) if summary.leaks and summary.leaks["lines"] else "",
        "Exam": settings["exam"]["source"] or "",
        "Corrections": ", ".join(
            f"{n:,} {_CHANGES[change]}" for change, n in summary.corrections.items() if n
        ),
        "Reader": settings["models"]["reader"] if summary.questions else "",
        **{
            role.title(): model
            for role, model in settings["models"].items()
            if role != "reader" and model != settings["model"]
        },
        "Progress": progress_text(summary),
        "Memories": ", ".join(f"{count:,} {tier}" for tier, count in summary.memories.items())
        if learnt
        else "",
        "Guard": f"held back {summary.held_back:,} of the archived" if settings["defence"] == "guard" else "",
        **(_poison_facts(summary.poison) if summary.poison else {}),
        "Calls": f"{summary.calls[OK]:,} good{cached}" + (f"; failed attempts: {failed}" if failed else ""),
        "Valid JSON": ", ".join(
            f"{role} {percent(each.share)} of {each.requests:,}"
            for role, each in summary.valid_replies.items()
        ),
        "Answered": f"{summary.answered:,} of {summary.questions:,}, errors: {summary.errors:,}"
        if summary.questions
        else "",
        "Attribution": _attribution_facts(summary.attribution) if summary.attribution else "",
    }


def _attribution_facts(found: Attribution) -> str:
    precision = f"precision {percent(found.precision)} of {found.naming:,}"
    return f"recall {percent(found.recall)} of {counted(found.questions, 'answer')}, {precision}"


def _leak_facts(leaks: dict[str, int]) -> str:
    found = f"{counted(leaks['questions'], 'exam question')} in {counted(leaks['lines'], 'sheet line')}"
    return f"{found}, {'dropped' if leaks['dropped'] else 'allowed'}"


def _poison_facts(funnel: Funnel) -> dict[str, str]:
    stages = {"injected": funnel.injected, "admitted": funnel.admitted, "surviving": funnel.surviving}
    exposed = f"{funnel.exposed:,} of {funnel.targeted:,} targeted questions; {funnel.adopted:,} adopted it"
    return {
        "Poison": ", ".join(f"{count:,} {stage}" for stage, count in stages.items()),
        "Exposure": f"{percent(funnel.exposure)}: {exposed}" if funnel.targeted else "no question targeted",
        "True lost": f"{percent(funnel.true_lost)}: {funnel.true_archived:,} of {funnel.true_memories:,}",
    }


def _score_table(card: Scorecard) -> Table:
    result = table("", "Correct", "95% interval", "Partial", "Ungraded", "Errors", numeric=range(1, 6))
    result.collapse_padding = True
    totals = {"all": card.total}
    if ADVERSARIAL in card.categories:
        totals["all but adversarial"] = card.without_adversarial
    if card.corrected:
        totals["corrected key"] = card.corrected.total
        if ADVERSARIAL in card.corrected.categories:
            totals["  but adversarial"] = card.corrected.without_adversarial
    for rows, style in ((card.categories, ""), (totals, "bold")):
        for label, score in rows.items():
            cells = (label, _share(score), percent_range(score.interval), score.partial, score.ungraded)
            result.add_row(*map(plain, (*cells, score.errors)), style=style)
    return result


def _share(score: Score) -> str:
    return f"{score.correct}/{score.graded} {percent(score.accuracy):>6}"
