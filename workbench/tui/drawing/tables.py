"""The tables that the command line prints, in the dashboard's style."""

from collections.abc import Iterable

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table as Drawn

from workbench.report.table import Table
from workbench.text import plain
from workbench.tui.drawing.text import FAINT, MUTED, heading, muted, stack


def draw_tables(tables: Iterable[Table]) -> RenderableType:
    return stack(*map(_draw, tables))


def _draw(table: Table) -> Group:
    drawn = Drawn(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style=MUTED, border_style=FAINT
    )
    drawn.collapse_padding = True
    for position, header in enumerate(table.headers):
        drawn.add_column(
            plain(header), justify="left" if position < table.labels else "right", overflow="fold"
        )
    for position, row in enumerate(table.rows):
        drawn.add_row(*map(plain, row), style="bold" if table.is_total(position) else "")
    return Group(heading(table.title), drawn, *([muted(table.note)] if table.note else []))
