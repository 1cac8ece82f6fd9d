"""`grade`: score anyone's predictions."""

from pathlib import Path
from typing import Annotated, Any

import typer

from workbench.analysis.scores import Scorecard
from workbench.audit.predictions import Scored
from workbench.cli import audit
from workbench.cli.grader_output import GraderSettings, VerdictsFile, exit_if_ungraded, grading_progress
from workbench.cli.options import GRADER_HELP
from workbench.cli.output import AsJson, Home, out, print_json, say, table
from workbench.config.dotted import parse_assignments
from workbench.datasets.dataset import ADVERSARIAL, UNCATEGORISED
from workbench.engine.batch_grader import BatchGrader, check_destination, grading_settings, save_marks
from workbench.grading.cards import Acceptance, false_accept_rate
from workbench.grading.graders import RULES, left_to_a_model
from workbench.grading.predictions import read_predictions
from workbench.models.pool import ChatModels
from workbench.text import counted, percent, percent_range, plain
from workbench.workspace import Workspace


def grade(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="JSON Lines or JSON of question, gold and answer, or Memobase's results."
        ),
    ],
    grader: Annotated[
        list[str] | None, typer.Option(help=f"{GRADER_HELP} Repeatable. Default: rules.")
    ] = None,
    verdicts: VerdictsFile = None,
    assignments: GraderSettings = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Score a file of predictions, with graders and text metrics."""
    workspace, settings = Workspace.locate(home), grading_settings(parse_assignments(assignments or ()))
    predictions = read_predictions(file)
    rows = predictions.rows
    if verdicts:
        check_destination(verdicts, [file])
    with ChatModels() as chats:
        batch_graders = [BatchGrader(name, settings, chats) for name in dict.fromkeys(grader or [RULES])]
        with grading_progress(len(rows) * len(batch_graders)) as advance:
            scored = Scored(
                rows, {batch_grader.name: batch_grader.mark(rows, advance) for batch_grader in batch_graders}
            )
    audits = {
        each.name: false_accept_rate(workspace, each.name, each.version(rows), each.digest)
        for each in batch_graders
    }
    if as_json:
        print_json(_as_json(scored, batch_graders, audits) | {"warnings": predictions.warnings})
    else:
        _show(scored, audits, predictions.warnings)
    if verdicts:
        save_marks(verdicts, rows, scored.marks)
    exit_if_ungraded(scored.marks)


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
