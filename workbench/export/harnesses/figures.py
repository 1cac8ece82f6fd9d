"""A harness's figures as one table, in Markdown and as tab-separated values."""

import csv
import io
import re
from collections.abc import Sequence

from workbench.export.harnesses.harness import Figures
from workbench.report.table import Table
from workbench.text import printable

_FITS = 7  # columns
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_])")
_FORMULA = re.compile(r"^(?=[-=+@'\uff0d\uff1d\uff0b\uff20])")


def tabulate(title: str, figures: Sequence[Figures], note: str) -> Table:
    """Rows with one first label stand together, so that runs are side by side."""
    headers: list[str] = []
    for row in figures:  # a column that only some runs have goes before those that follow it there
        place = len(headers)
        for name in reversed(row):
            if name not in headers:
                headers.insert(place, name)
            place = headers.index(name)
    firsts = list(dict.fromkeys(row[headers[0]] for row in figures))
    ordered = sorted(figures, key=lambda row: firsts.index(row[headers[0]]))
    labels = sum(isinstance(value, str) for value in figures[0].values())
    return Table(
        title, headers, [[_cell(row.get(name)) for name in headers] for row in ordered], labels, note=note
    )


def narrowed(table: Table) -> Table:
    """On its side, if that gives a terminal fewer columns to fit."""
    if len(table.rows) + 1 >= len(table.headers) or len(table.headers) <= _FITS:
        return table
    headers = ["", *("\n".join(row[: table.labels]) for row in table.rows)]
    rows = list(zip(table.headers, *table.rows, strict=True))[table.labels :]
    return Table(table.title, headers, rows, note=table.note)


def as_markdown(table: Table) -> str:
    header, *rows = ([_escaped(cell) for cell in row] for row in (table.headers, *table.rows))
    rule = ["---" if column < table.labels else "---:" for column in range(len(header))]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
    return f"# {_escaped(table.title)}\n\n{lines}\n{_escaped(table.note)}\n"


def as_tsv(table: Table) -> str:
    """Text that a spreadsheet might run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    rows = ([_FORMULA.sub("'", _one_line(cell)) for cell in row] for row in (table.headers, *table.rows))
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cell(value: object) -> str:
    return "n/a" if value is None else f"{100 * value:.2f}" if isinstance(value, float) else str(value)


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
