"""A table for a terminal, and as plain text, Markdown, LaTeX or tab-separated values. Cells stay text."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import rich.table
from rich import box

from workbench.report.table import Table
from workbench.text import plain, printable

# An underscore inside a word is no markup, and names such as multi_hop should stay searchable.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&#~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # which `\\`, a rule or a ligature would take
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_FORMULA = re.compile(r"^(?=[-=+@'\uff0d\uff1d\uff0b\uff20])")


def as_rich(table: Table, **style: Any) -> rich.table.Table:
    drawn = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, **style
    )
    for position, header in enumerate(table.headers):
        drawn.add_column(
            plain(header), justify="left" if position < table.labels else "right", overflow="fold"
        )
    for position, row in enumerate(table.rows):
        drawn.add_row(*map(plain, row), style="bold" if table.is_total(position) else "")
    return drawn


def as_text(table: Table) -> str:
    rows = [[*map(printable, row)] for row in (table.headers, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            (str.ljust if at < table.labels else str.rjust)(row[at], width) for at, width in enumerate(widths)
        )
        for row in rows
    ]
    return "\n".join(filter(None, [printable(table.title), *lines, table.note]))


def as_markdown(table: Table, heading: str = "#") -> str:
    rule = ["---" if column < table.labels else "---:" for column in range(len(table.headers))]
    header, *body = _cells(table, escape_markdown, "**%s**")
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))
    blocks = f"{heading} {escape_markdown(table.title)}", lines, escape_markdown(table.note)
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_latex(table: Table) -> str:
    header, *body = (" & ".join(row) + r" \\" for row in _cells(table, _escape_latex, r"\textbf{%s}"))
    columns = ("l" * table.labels).ljust(len(table.headers), "r")
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{_escape_latex(f'{table.title}. {table.note}')}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_tsv(table: Table) -> str:
    """Text that a spreadsheet might run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    rows = ([_FORMULA.sub("'", one_line(cell)) for cell in row] for row in (table.headers, *table.rows))
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _escape_latex(text: str) -> str:
    return one_line(text).translate(_LATEX)


def _cells(table: Table, escape: Callable[[str], str], bold: str) -> Iterator[Sequence[str]]:
    yield [*map(escape, table.headers)]
    for position, row in enumerate(table.rows):
        yield [bold % escape(cell) if cell and table.is_total(position) else escape(cell) for cell in row]
