"""All that is shown of a run that is looked at. It costs too much to read for every row of the list."""

from dataclasses import replace

from workbench.analysis.live import log_tails
from workbench.analysis.summary import summarise
from workbench.errors import WorkbenchError
from workbench.tui.reading import attempt
from workbench.tui.runs.entries import DAMAGED, RunEntry, refreshed


def in_full(entry: RunEntry) -> RunEntry:
    """Refreshed, and with its summary and the end of its logs."""
    entry = refreshed(entry)
    if entry.summary or entry.error:
        return entry
    summary = attempt(lambda: summarise(entry.folder))
    if isinstance(summary, WorkbenchError):
        return RunEntry(entry.folder, DAMAGED, entry.stamp, error=summary)
    return replace(entry, summary=summary, logs=log_tails(entry.folder, 200))
