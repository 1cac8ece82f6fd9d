"""Runs as the dashboard lists them. Each is read again only if it may have changed."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from workbench.analysis.progress import PhaseProgress
from workbench.analysis.scores import Score
from workbench.analysis.summary import Summary, summarise
from workbench.errors import WorkbenchError
from workbench.journal.journal import read_journal
from workbench.journal.status import Status
from workbench.journal.steps import LABELS
from workbench.manage.watch import log_tails
from workbench.plugins.names import label
from workbench.tui.reading import attempt
from workbench.workspace import RunFolder

READING, DAMAGED, DIED = "reading", "damaged", "died"
Stamp = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Entry:
    folder: RunFolder
    state: str = READING  # the status, told more finely
    stamp: Stamp = ()
    summary: Summary | None = None
    error: WorkbenchError | None = None
    started: str = ""  # in local time
    dataset: str = ""
    strategy: str = ""
    reader: str = ""
    logs: dict[str, list[str]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def status(self) -> Status | None:
        return self.summary.status if self.summary else None

    @property
    def grader(self) -> str:
        return next(iter(self.summary.graders), "") if self.summary else ""

    @property
    def score(self) -> Score:
        """By the run's first grader."""
        return self.summary.graders[self.grader].total if self.summary and self.grader else Score()

    @property
    def phase(self) -> tuple[str, PhaseProgress] | None:
        """The first that is unfinished."""
        phases = self.summary.progress.items() if self.summary else ()
        return next(((LABELS[name].lower(), each) for name, each in phases if each.done < each.total), None)


def refreshed(entry: Entry) -> Entry:
    stamp = _stamp(entry.folder)
    # A process that is killed changes no file, so only a look at its lock can tell.
    if stamp == entry.stamp and entry.state != READING and entry.status is not Status.RUNNING:
        return entry
    found = attempt(lambda: _read(entry.folder))
    if isinstance(found, WorkbenchError):
        found = Entry(entry.folder, DAMAGED, error=found)
    return replace(found, stamp=stamp, logs=log_tails(entry.folder, 200))


def _read(folder: RunFolder) -> Entry:
    summary = summarise(folder)
    settings = summary.settings
    return Entry(
        folder,
        _state(folder, summary),
        summary=summary,
        started=f"{datetime.fromisoformat(summary.created).astimezone():%Y-%m-%d %H:%M}",
        dataset=Path(summary.dataset["source"]).stem,
        strategy=label(settings["strategy"]) + " +poison" * bool(summary.poison),
        reader=settings["models"]["reader"],
    )


def _state(folder: RunFolder, summary: Summary) -> str:
    if summary.status is Status.RUNNING and summary.reason:
        return "waiting"
    if summary.status is Status.STOPPED:
        with read_journal(folder.journal) as journal:
            if journal.get("pid") is None:
                return "not started"
            if journal.get("status") == Status.RUNNING:
                return DIED
    return summary.status


def _stamp(folder: RunFolder) -> Stamp:
    stamps = []
    for path in (folder.journal, folder.journal.with_name(f"{folder.journal.name}-wal"), folder.output):
        try:
            if (stat := path.stat()).st_size:  # a mere reader leaves an empty WAL behind
                stamps.append((stat.st_mtime_ns, stat.st_size))
        except OSError:
            continue
    return tuple(stamps)
