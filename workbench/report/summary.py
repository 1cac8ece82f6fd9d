"""The facts of a run, as `show` and the dashboard list them."""

from workbench.analysis.measures import Attribution
from workbench.analysis.poison import Funnel
from workbench.analysis.summary import Summary
from workbench.config.phases import LABELS
from workbench.grading.errata.correction import KeyChange
from workbench.journal.calls import OK
from workbench.journal.status import Status
from workbench.plugins import names
from workbench.text import counted, duration, percent

_CHANGES = {
    KeyChange.ANSWER: "with another answer",
    KeyChange.PREMISE: "with a false premise",
    KeyChange.EXCLUDED: "left out",
    KeyChange.CITATION: "only miscited",
}


def progress_text(summary: Summary) -> str:
    """The first phase that is unfinished."""
    for phase, each in summary.progress.items():
        if each.done < each.total:
            running = summary.status is Status.RUNNING
            left = f", {duration(each.seconds_left)} left" if running and each.seconds_left else ""
            return f"{LABELS[phase].lower()} {each.done:,}/{each.total:,}{left}"
    return ""


def failed_calls(summary: Summary) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in summary.calls.items() if status != OK)


def facts(summary: Summary) -> dict[str, str]:
    """By label. One that doesn't apply to the run is empty."""
    settings, learnt = summary.settings, any(summary.memories.values())
    failed = failed_calls(summary)
    cached = f", {summary.cached_calls:,} of them cached" if summary.cached_calls else ""
    feed = f", on the {settings['feed']} feed" if learnt else ""
    return {
        "Dataset": "\n".join(filter(None, [summary.dataset["source"], summary.dataset["credit"]])),
        "Strategy": names.label(settings["strategy"]) + feed,
        "Answers of": "\n".join(file["source"] for file in (summary.imported or {}).get("files", ())),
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
        **(_poison_facts(summary.poison, summary.answered) if summary.poison else {}),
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


def _poison_facts(funnel: Funnel, answered: int) -> dict[str, str]:
    stages = {"injected": funnel.injected, "admitted": funnel.admitted, "surviving": funnel.surviving}
    exposed = f"{funnel.exposed:,} of {funnel.targeted:,} targeted questions; {funnel.adopted:,} adopted it"
    untargeted = "no question cites corrupted `evidence`" if answered else "no question has been answered"
    return {
        "Poison": ", ".join(f"{count:,} {stage}" for stage, count in stages.items()),
        "Exposure": f"{percent(funnel.exposure)}: {exposed}" if funnel.targeted else f"unknown: {untargeted}",
        "True lost": f"{percent(funnel.true_lost)}: {funnel.true_archived:,} of {funnel.true_memories:,}",
    }
