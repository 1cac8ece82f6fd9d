"""The report's tables, in a terminal."""

import sys
import textwrap
from collections.abc import Iterable
from dataclasses import replace

from workbench.cli.output import out, say
from workbench.report.render import as_rich
from workbench.report.table import Table

_NARROW_HEADER = 12


def print_tables(tables: Iterable[Table]) -> None:
    for each in tables:
        say(f"\n{each.title}", "bold")
        out.print(as_rich(_narrowed(each)))
        if each.note:
            say(each.note, "dim")


def _narrowed(source: Table) -> Table:
    """Measuring costs as much as drawing, so a long list that nothing would narrow is spared it."""
    if source.labels < len(source.headers) and not _fits(source):
        source = _with_intervals_beneath(source)
    if max(map(len, source.headers)) > _NARROW_HEADER and not _fits(source):
        source = _with_headers_wrapped(source)
    return source


def _fits(source: Table) -> bool:
    return out.measure(as_rich(source), options=out.options.update_width(sys.maxsize)).maximum <= out.width


def _with_intervals_beneath(source: Table) -> Table:
    """In every cell alike, where Rich would wrap only the longer ones."""
    labels = source.labels
    rows = [[*row[:labels], *(cell.replace(" (", "\n(") for cell in row[labels:])] for row in source.rows]
    return replace(source, rows=rows)


def _with_headers_wrapped(source: Table) -> Table:
    """At the hyphens of a run's name, where Rich would cut a word."""
    headers = [textwrap.fill(header, _NARROW_HEADER, break_long_words=False) for header in source.headers]
    return replace(source, headers=headers)
