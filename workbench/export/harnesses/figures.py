"""A harness's figures as one table."""

from collections.abc import Sequence

from workbench.export.harnesses.harness import Figures
from workbench.report.table import Table

_FITS = 7  # columns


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


def _cell(value: object) -> str:
    return "n/a" if value is None else f"{100 * value:.2f}" if isinstance(value, float) else str(value)
