"""The tables that the command line prints, in the dashboard's style."""

from collections.abc import Iterable

from rich.console import Group, RenderableType

from workbench.report.render import as_rich
from workbench.report.table import Table
from workbench.tui.drawing.text import FAINT, MUTED, heading, muted, stack


def draw_tables(tables: Iterable[Table]) -> RenderableType:
    return stack(*map(_draw, tables))


def _draw(table: Table) -> Group:
    drawn = as_rich(table, header_style=MUTED, border_style=FAINT)
    return Group(heading(table.title), drawn, *([muted(table.note)] if table.note else []))
