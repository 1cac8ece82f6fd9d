"""`list` and `show`."""

from pathlib import Path

from workbench.analysis.summary import Summary, summarise, summarise_each
from workbench.cli.options import RunName
from workbench.cli.output import AsJson, Home, err, out, print_json, say, table, warn
from workbench.cli.summary import STATUS_STYLES, print_summary, state_of
from workbench.journal.status import UNBEGUN
from workbench.plugins.names import label
from workbench.report.summary import progress_text
from workbench.text import percent, plain
from workbench.workspace import Workspace

_BESIDE_A_NAME = 40  # columns


def list_runs(home: Home = None, as_json: AsJson = False) -> None:
    """List the runs, oldest first."""
    workspace = Workspace.locate(home)
    sound, damaged = summarise_each(workspace.all_runs())
    summaries = sorted(sound.values(), key=lambda summary: summary.created)
    for error in damaged.values():
        warn(str(error))

    if as_json:
        unreadable = [
            {"name": name, "status": "damaged", "reason": str(why)} for name, why in damaged.items()
        ]
        print_json([summary.to_json() for summary in summaries] + unreadable)
    elif not summaries and not damaged:
        say(f"There are no runs in {workspace.runs} yet. Try `workbench demo`.", console=err)
    else:
        listing = table("Run", "Status", "Dataset, strategy", "Correct")
        longest = max(map(len, [*damaged, *(summary.name for summary in summaries)]))
        # Names stay whole, so that they can be copied, unless that leaves no room for the rest.
        listing.collapse_padding, listing.columns[0].no_wrap = True, longest <= out.width - _BESIDE_A_NAME
        for summary in summaries:
            state = ": ".join(filter(None, [state_of(summary), progress_text(summary)]))
            state = "not started" if summary.reason == UNBEGUN else state
            status = plain(state, STATUS_STYLES[summary.status])
            for mark in summary.marks:
                status.append(f", {mark}", "bold red")
            what = f"{Path(summary.dataset['source']).stem}, {label(summary.settings['strategy'])}"
            listing.add_row(plain(summary.name), status, plain(what), plain(_scores(summary)))
        for name in damaged:
            listing.add_row(plain(name), plain("damaged", "red"))
        out.print(listing)


def show(name: RunName, home: Home = None, as_json: AsJson = False) -> None:
    """Show a run's status and scores."""
    summary = summarise(Workspace.locate(home).existing_run(name))
    if as_json:
        print_json(summary.to_json())
    else:
        print_summary(summary)


def _scores(summary: Summary) -> str:
    lines = []
    for grader, card in summary.graders.items():
        if graded := card.total.graded:
            part = f" of {graded}" if graded < summary.questions else ""
            lines.append(f"{percent(card.total.accuracy)}{part} {grader}")
    return "\n".join(lines)
