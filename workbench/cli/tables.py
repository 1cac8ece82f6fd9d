"""The report's tables, in a terminal."""

from collections.abc import Iterable

from workbench.cli.output import out, say, table
from workbench.report.table import Table
from workbench.text import plain


def print_tables(tables: Iterable[Table]) -> None:
    for each in tables:
        say(f"\n{each.title}", "bold")
        drawn = table(*each.headers, numeric=range(each.labels, len(each.headers)))
        drawn.collapse_padding = True
        for position, row in enumerate(each.rows):
            drawn.add_row(*map(plain, row), style="bold" if each.is_total(position) else "")
        out.print(drawn)
        if each.note:
            say(each.note, "dim")
