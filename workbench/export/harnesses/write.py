"""Writing runs in a harness's layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from workbench.analysis.caveats import import_caveats
from workbench.analysis.questions import choose_grader, read_results
from workbench.errors import WorkbenchError
from workbench.export.harnesses import groupmembench, longmemeval, mem0
from workbench.export.harnesses.harness import Figures, File, GradedRun, answered, tabulate
from workbench.files import save_text
from workbench.journal.journal import read_journal
from workbench.report.render import as_markdown, as_tsv
from workbench.report.table import Table
from workbench.text import counted
from workbench.workspace import RunFolder

HARNESSES = {"groupmembench": groupmembench.HARNESS, "longmemeval": longmemeval.HARNESS, "mem0": mem0.HARNESS}


@dataclass(frozen=True, slots=True)
class Written:
    format: str
    path: Path
    runs: list[str]
    grader: str
    files: list[Path]
    figures: list[Figures]
    warnings: list[str]

    @property
    def table(self) -> Table:
        note = f"In per cent, graded by {self.grader}. What has no verdict is in no accuracy."
        return tabulate(HARNESSES[self.format].title, self.figures, note)


def suits(format: str, folder: RunFolder) -> bool:
    rubric = HARNESSES[format].rubric
    with read_journal(folder.journal) as journal:
        return bool(journal.rows("SELECT 1 FROM questions WHERE ?1 IS NULL OR rubric = ?1 LIMIT 1", rubric))


def write_results(
    folders: Sequence[RunFolder], path: Path, format: str, grader: str | None = None
) -> Written:
    """One grader serves for all, by default the first run's first. Nothing is written until all are read."""
    harness, path = HARNESSES[format], path.expanduser().resolve()
    runs = {folder.name: folder for folder in folders}
    if path.is_file():
        raise WorkbenchError(f"{path} is a file.", "Name a folder: it gets several files.")
    files: list[File] = []
    figures: list[Figures] = []
    warnings: list[str] = []
    for name, folder in runs.items():
        if not suits(format, folder):
            raise WorkbenchError(
                f"The run {name} has no questions for --{format}.", "Leave it out, or export it as tables."
            )
        with read_journal(folder.journal) as journal:
            try:
                grader = choose_grader(journal, grader)
            except WorkbenchError:
                raise WorkbenchError(
                    f"The run {name} has no grader {grader!r}.",
                    f"Name another --grader, or add it: `workbench regrade {name} --grader {grader}`.",
                ) from None
            graded = GradedRun(name, grader, read_results(journal), journal)
            files += harness.files(graded)
            figures += harness.figures(graded)
            warnings += _warnings(graded)
    written = Written(format, path, list(runs), str(grader), [], figures, warnings)
    files += [(("accuracy.md",), as_markdown(written.table)), (("accuracy.tsv",), as_tsv(written.table))]
    for parts, text in files:
        written.files.append(path.joinpath(*map(_file_name, parts)))
        save_text(written.files[-1], text)
    return written


def _warnings(graded: GradedRun) -> Iterator[str]:
    answers = answered(graded.results)
    if missing := len(graded.results) - len(answers):
        yield f"{graded.run} has no answer to {counted(missing, 'question')}, which its files leave out."
    if ungraded := len(answers) - graded.score(answers).graded:
        yield f"{graded.run} has {counted(ungraded, 'answer')} without a verdict by {graded.grader}."
    if graded.journal.meta.imported:
        yield from (f"{graded.run}: {caveat}" for caveat in import_caveats(graded.journal))
    elif graded.journal.meta.partial_score:
        yield f"{graded.run} has a partial score: it learnt only some turns, and was asked about the rest."
    if graded.journal.meta.stopped_early:
        yield f"{graded.run} stopped early, so its files hold only part of the exam and its score is biased."
    if graded.journal.meta.contaminated:
        yield f"{graded.run} is contaminated: it learnt exam questions, so its scores don't measure memory."


def _file_name(name: str) -> str:
    """A dataset's names may hold anything, and must not lead out of the folder."""
    quoted = quote(name, safe=" ,=+@")
    return f"%2E{quoted[1:]}" if quoted.startswith(".") else quoted
