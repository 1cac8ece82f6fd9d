"""`questions` and `agreement`: one run's answers, looked at closely."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from workbench.analysis.agreement import agreements
from workbench.analysis.detail import NO_PROMPT, QuestionDetail, SeenMemory, read_detail
from workbench.analysis.misses import MEANINGS, Cause
from workbench.analysis.questions import (
    OUTCOMES,
    QuestionResult,
    choose_grader,
    read_results,
    select,
)
from workbench.analysis.scores import grader_names
from workbench.cli.options import RunName
from workbench.cli.output import AsJson, Home, print_json, say
from workbench.cli.tables import print_tables
from workbench.errors import WorkbenchError
from workbench.journal.journal import read_journal
from workbench.report.table import Table
from workbench.report.topics import causes, confusion
from workbench.text import counted
from workbench.workspace import Workspace

_NO_GOLD = "(none: the right reply is to decline)"
_BEST_CANDIDATES = 10


def questions(
    name: RunName,
    question_id: Annotated[
        str | None, typer.Argument(metavar="QUESTION_ID", help="Show this question in full.")
    ] = None,
    grader: Annotated[str | None, typer.Option(help="Whose verdicts. Default: the run's first.")] = None,
    category: Annotated[str | None, typer.Option(help="Only this category.")] = None,
    conversation: Annotated[str | None, typer.Option(help="Only this conversation.")] = None,
    verdict: Annotated[str | None, typer.Option(help=f"Only {', '.join(OUTCOMES)}.")] = None,
    cause: Annotated[str | None, typer.Option(help=f"Only misses: {', '.join(Cause)}.")] = None,
    disagreement: Annotated[
        bool, typer.Option("--disagreement", help="Only where the graders' verdicts differ.")
    ] = False,
    prompt: Annotated[
        bool, typer.Option("--prompt", help="Print the exact prompt that the reader got for one question.")
    ] = False,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """List a run's answers, with the cause of each miss."""
    folder = Workspace.locate(home).existing_run(name)
    with read_journal(folder.journal) as journal:
        grader = choose_grader(journal, grader)
        if question_id is not None:
            if category or conversation or verdict or cause or disagreement:
                raise WorkbenchError(
                    "Filters don't apply to one question.", "Leave out the id or the filters."
                )
            detail = read_detail(journal, question_id, grader)
            if as_json:
                return print_json(asdict(detail))
            return _print_prompt(detail) if prompt else _print_detail(detail)
        if prompt:
            raise WorkbenchError("--prompt is for one question.", "Give its id after the run's name.")
        results = read_results(journal, grader)

    cause = _known("cause", cause and cause.replace("-", " "), list(Cause))
    chosen = select(
        results,
        grader,
        category=_known("category", category, {result.category: None for result in results}),
        conversation=_known("conversation", conversation, {result.conversation: None for result in results}),
        outcome=_known("verdict", verdict, OUTCOMES),
        cause=Cause(cause) if cause else None,
        disputed=disagreement,
    )
    counts = Counter(result.cause for result in chosen)
    breakdown = {each: counts[each] for each in Cause}
    if as_json:
        listing = [asdict(result) for result in chosen]
        return print_json({"name": folder.name, "grader": grader, "causes": breakdown, "questions": listing})
    for result in chosen:
        _print_result(result, grader)
    say(f"{len(chosen):,} of {counted(len(results), 'question')}, graded by {grader}.")
    return print_tables(causes(grader, {folder.name: breakdown}))


def agreement(
    name: RunName,
    grader: Annotated[
        list[str] | None, typer.Option(help="Give two or more to choose them. Default: all of the run's.")
    ] = None,
    home: Home = None,
    as_json: AsJson = False,
) -> None:
    """Show how far a run's graders agree with each other."""
    with read_journal(Workspace.locate(home).existing_run(name).journal) as journal:
        graders = [choose_grader(journal, each) for each in dict.fromkeys(grader or grader_names(journal))]
        results = read_results(journal)
    if len(graders) < 2:
        raise WorkbenchError(
            f"Agreement needs two graders, and there is only {graders[0]}.",
            f"Name another --grader, or add one with `workbench regrade {name} --grader GRADER`.",
        )
    pairs = agreements(results, graders)
    if as_json:
        print_json([pair.to_json() for pair in pairs])
    else:
        print_tables(map(confusion, pairs))
        say(f"\n`workbench questions {name} --disagreement` lists the disputed answers.", "dim")


def _known(kind: str, value: str | None, choices: Collection[str]) -> str | None:
    """A slip in a filter must not look like an empty result."""
    if value is not None and value not in choices:
        some = ", ".join(list(choices)[:20]) + (", …" if len(choices) > 20 else "")
        fix = f"Choose from {some}." if choices else "The run has no questions."
        raise WorkbenchError(f"There is no {kind} {value!r}.", fix)
    return value


def _print_result(result: QuestionResult, grader: str) -> None:
    outcome = result.outcome(grader) + (f": {result.cause}" if result.cause else "")
    say(f"{result.id}  {result.category}  {outcome}", "bold")
    _print_exchange(result)
    if result.disputed:
        _field("Verdicts", "; ".join(f"{name}: {result.outcome(name)}" for name in result.grades))
    say("")


def _print_exchange(result: QuestionResult) -> None:
    _field("Question", result.question)
    _field("Gold", _NO_GOLD if result.gold is None else result.gold)
    _field("Answer", result.answer)
    _field("Error", result.error)


def _field(label: str, text: str | None) -> None:
    if text is not None:
        say(f"  {label:<10}{' '.join(text.split())}")


def _print_prompt(detail: QuestionDetail) -> None:
    if not detail.prompt:
        raise WorkbenchError(NO_PROMPT, "If the run is unfinished, use `workbench resume`.")
    say(f"{detail.prompt.system}\n---\n{detail.prompt.user}")


def _print_detail(detail: QuestionDetail) -> None:
    result = detail.result
    say(f"{result.id}  {result.category}  {result.status}", "bold")
    _print_exchange(result)
    _field("Options", detail.listed_options)
    _field("Trap", detail.trap)
    _field("Cause", result.cause and f"{result.cause}. {MEANINGS[result.cause]}")
    print_tables(table for table in _detail_tables(detail) if table.rows)


def _detail_tables(detail: QuestionDetail) -> Iterator[Table]:
    result = detail.result
    rows: Sequence[Sequence[str]] = [
        (name, result.outcome(name), grade.error or grade.reasoning or "")
        for name, grade in result.grades.items()
    ]
    yield Table("Verdicts", ("Grader", "Verdict", "Reasoning"), rows, labels=3)
    rows = [(turn.id, turn.fate or "", f"{turn.speaker}: {turn.text}") for turn in detail.evidence]
    yield Table("Evidence", ("Turn", "Fate", "Text"), rows, labels=3)
    made = {memory.id: memory for turn in detail.evidence for memory in turn.memories}
    yield _memories("Memories from the evidence", list(made.values()))
    yield _memories("Shown to the reader", detail.shown)
    yield Table("Also told to the reader", ("Remark",), [(remark,) for remark in detail.remarks])
    for lane, ranked in detail.candidates.items():
        rows = [
            (
                str(each.rank),
                f"{each.score:.3f}",
                f"{each.similarity:.3f}",
                " ".join(["shown"] * each.shown + ["evidence"] * each.memory.from_evidence),
                each.memory.text,
            )
            for each in ranked
            if each.rank <= _BEST_CANDIDATES or each.shown or each.memory.from_evidence
        ]
        others = f"Left out: {len(ranked) - len(rows):,} more, neither shown nor evidence. --json has all."
        headers, note = ("Rank", "Score", "Cosine", "", "Text"), others * (len(rows) < len(ranked))
        yield Table(f"Candidates in the {lane} lane", headers, rows, labels=5, note=note)


def _memories(title: str, memories: Sequence[SeenMemory]) -> Table:
    rows = [(m.id, f"{m.lane}, {m.tier}" + ", evidence" * m.from_evidence, m.text) for m in memories]
    return Table(title, ("Memory", "Kind", "Text"), rows, labels=3)
