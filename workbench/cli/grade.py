"""`grade` and `import`: score anyone's answers, or make a run of them."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

from workbench.analysis.scores import Scorecard
from workbench.audit.predictions import Scored
from workbench.cli import audit
from workbench.cli.grader_output import (
    GraderSettings,
    VerdictsFile,
    exit_if_ungraded,
    grading_progress,
    open_graders,
)
from workbench.cli.options import (
    GRADER_HELP,
    Concurrency,
    Conversations,
    Errata,
    ExamSource,
    NoCache,
    Passes,
    given,
)
from workbench.cli.output import AsJson, Home, keeping_stdout, out, print_json, say, table
from workbench.cli.progress import showing_steps
from workbench.cli.reading import DATASET_HELP, Order, read_dataset
from workbench.cli.work import run_in_foreground
from workbench.datasets.dataset import ADVERSARIAL, UNCATEGORISED, Dataset
from workbench.engine.batch_grader import BatchGrader, check_destination, grading_settings, save_marks
from workbench.engine.importing import create_import
from workbench.engine.runner import execute
from workbench.grading.answer_files import Columns, parse_columns
from workbench.grading.cards import Acceptance, false_accept_rate
from workbench.grading.graders import RULES, left_to_a_model, plan_passes, require_read
from workbench.grading.matching import as_predictions, match_files, matching_warnings
from workbench.grading.predictions import Predictions, read_predictions
from workbench.models.pool import ChatModels
from workbench.text import counted, percent, percent_range, plain
from workbench.workspace import Workspace

Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="Answers in JSON, JSON Lines or CSV, in any common layout."),
]
Graders = Annotated[list[str] | None, typer.Option(help=f"{GRADER_HELP} Repeatable. Default: rules.")]
ColumnNames = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=NAME", help="Name a column, as in answer=prediction. Repeatable."),
]


def import_answers(
    files: Files,
    dataset: Annotated[str, typer.Option(help=f"What they answer: {DATASET_HELP}")],
    name: Annotated[str | None, typer.Option(help="The run's name. Default: the first file's.")] = None,
    grader: Graders = None,
    passes: Passes = 1,
    columns: ColumnNames = None,
    missing_as_wrong: Annotated[
        bool, typer.Option("--missing-as-wrong", help="Count a question without an answer as wrong.")
    ] = False,
    conversations: Conversations = None,
    exam: ExamSource = None,
    errata: Errata = None,
    date_order: Order = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Such as exam.categories or prompts.grader. Repeatable."
        ),
    ] = None,
    concurrency: Concurrency = None,
    no_cache: NoCache = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Make a run from another system's answers, to compare with yours."""
    workspace = Workspace.locate(home)
    folder = workspace.new_run(workspace.free_name(files[0].stem) if name is None else name)
    flags = {
        "graders": grader,
        "conversations": conversations,
        "exam.source": exam,
        "exam.errata": errata,
        "date_order": date_order,
        "concurrency": concurrency,
    }
    values, named = given(flags, assignments, no_cache), parse_columns(columns or ())
    with ChatModels() as chats:
        with showing_steps(), keeping_stdout():
            create_import(
                folder,
                files,
                dataset,
                values,
                chats,
                columns=named,
                passes=passes,
                missing_are_wrong=missing_as_wrong,
            )
        run_in_foreground([folder], lambda _: execute(folder, chats), as_json)


def grade(
    files: Files,
    grader: Graders = None,
    dataset: Annotated[
        str | None, typer.Option(help=f"Take the questions and golds from it: {DATASET_HELP}")
    ] = None,
    columns: ColumnNames = None,
    passes: Passes = 1,
    verdicts: VerdictsFile = None,
    date_order: Order = None,
    assignments: GraderSettings = None,
    concurrency: Concurrency = None,
    no_cache: NoCache = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Score a file of predictions, with graders and text metrics."""
    workspace, names = Workspace.locate(home), grader or [RULES]
    values, named = given({"concurrency": concurrency}, assignments, no_cache), parse_columns(columns or ())
    reading = {key: values.pop(key) for key in values.keys() & {"date_order"}}
    settings = grading_settings(values)
    planned = plan_passes(names, passes)
    exam = read_dataset(dataset, home, date_order, reading) if dataset else None
    predictions, matched = (
        _matched(files, named, exam) if exam else (read_predictions(*files, columns=named), {})
    )
    rows = predictions.rows
    require_read(settings.prompts, names, [row.submission for row in rows], settings.exam)
    if verdicts:
        check_destination(verdicts, [*files, *([Path(exam.source)] if exam else [])])
    with (
        open_graders(names, settings, workspace) as batch_graders,
        grading_progress(len(rows) * sum(planned.values())) as advance,
    ):
        marks = {
            each.name: [each.mark(rows, advance, number) for number in range(1, planned[each.name] + 1)]
            for each in batch_graders
        }
    first, later = {name: marks[name][0] for name in marks}, {name: marks[name][1:] for name in marks}
    scored = Scored(rows, first, later)
    audits = {
        each.name: false_accept_rate(workspace, each.name, each.version(rows), each.digest)
        for each in batch_graders
    }
    if as_json:
        print_json(_as_json(scored, batch_graders, audits) | matched | {"warnings": predictions.warnings})
    else:
        _show(scored, audits, predictions.warnings)
    if verdicts:
        save_marks(verdicts, rows, scored.marks)
    exit_if_ungraded({name: list(chain(*each)) for name, each in scored.passes.items()})


def _matched(files: list[Path], columns: Columns, dataset: Dataset) -> tuple[Predictions, dict[str, Any]]:
    matching = match_files(files, columns, dataset.questions, dataset.questions)
    record = matching.to_json()
    warnings = list(matching_warnings(record))
    if matching.findings["missing"]:
        covered = f"{len(matching.answers):,} of the dataset's {len(dataset.questions):,}"
        warnings.append(f"The scores are partial: they cover {covered} questions.")
    return Predictions(as_predictions(matching, dataset.questions), warnings), {"matching": record}


def _as_json(
    scored: Scored, batch_graders: list[BatchGrader], audits: dict[str, Acceptance | None]
) -> dict[str, Any]:
    result = scored.to_json()
    for batch_grader in batch_graders:
        audited = audits[batch_grader.name]
        result["graders"][batch_grader.name] |= {
            "version": batch_grader.version(scored.rows),
            "digest": batch_grader.digest,
            "false_accept": audited and audited.to_json(),
        }
    return result


def _show(scored: Scored, audits: dict[str, Acceptance | None], warnings: list[str]) -> None:
    say(counted(len(scored.rows), "prediction"), "bold")
    categories = [] if scored.categories == [UNCATEGORISED] else scored.categories
    for grader, audited in audits.items():
        say(f"\nGraded by {grader}", "bold")
        _show_verdicts(scored.scorecard(grader), categories)
        if audited:
            say(
                f"It accepted {audit.acceptance_text(audited)} of the wrong answers in its audit on "
                f"{audited.measured_on}."
            )
    say("\nText metrics", "bold")
    metrics = table("", "F1", "BLEU-1", "Exact match", numeric=range(1, 4))
    for category in (*categories, None):
        cells = (category or "all", *map(percent, scored.metrics(category).values()))
        metrics.add_row(*map(plain, cells), style="" if category else "bold")
    out.print(metrics)
    notes = list(warnings)
    if scored.blank:
        notes.append(f"Blank or null predictions are counted as wrong: {scored.blank:,} here.")
    for grader, marks in scored.marks.items():
        if left := sum(not (mark.verdict or mark.error) for mark in marks):
            notes.append(left_to_a_model(grader, left))
    if scored.unanswerable:
        notes.append(f"The text metrics leave out {counted(scored.unanswerable, 'question')} without a gold.")
    for note in notes:
        say(f"\nNote: {note}", "yellow")


def _show_verdicts(card: Scorecard, categories: list[str]) -> None:
    result = table("", "Correct", "95% interval", "Partial", "Wrong", "Ungraded", numeric=range(1, 6))
    result.collapse_padding = True
    rows = [(category, card.categories[category], "") for category in categories]
    rows.append(("all", card.total, "bold"))
    if ADVERSARIAL in categories:
        rows.append(("all but adversarial", card.without_adversarial, "bold"))
    for label, score, style in rows:
        share = f"{score.correct}/{score.graded} {percent(score.accuracy):>6}"
        cells = (label, share, percent_range(score.interval), score.partial, score.wrong, score.ungraded)
        result.add_row(*map(plain, cells), style=style)
    out.print(result)
    if card.spread:
        mean, deviation = card.spread
        say(f"Over {len(card.passes)} passes: {percent(mean)} ± {100 * deviation:.1f} points.")
