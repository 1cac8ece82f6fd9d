"""The tables as Markdown and as LaTeX, for a paper or a pull request. Every cell stays text."""

import re
from collections.abc import Callable, Iterator, Sequence

from workbench.analysis.comparison import Comparison
from workbench.report.sections import all_tables
from workbench.report.table import Table
from workbench.text import printable

SIGNATURE = "Written by Memory Workbench, which will overwrite it."
_MARKDOWN_SPECIALS = re.compile(r"[\\`*_\[\]<>|&#~$@]|:(?=//)|(?<=www)\.")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # which `\\`, a rule or a ligature would take
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def markdown(comparison: Comparison) -> str:
    blocks = [f"<!-- {SIGNATURE} -->", f"**{_markdown(comparison.conclusion)}**"]
    blocks += [f"> Warning: {_markdown(warning)}" for warning in comparison.warnings]
    for table in _brief(comparison):
        rule = [":--" if column < table.labels else "--:" for column in range(len(table.headers))]
        header, *body = _cells(table, _markdown, "**%s**")
        lines = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))
        blocks += [f"### {_markdown(table.title)}", lines, _markdown(table.note)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def latex(comparison: Comparison) -> str:
    remarks = [SIGNATURE, r"Needs \usepackage{booktabs}.", comparison.conclusion, *comparison.warnings]
    blocks = ["\n".join(f"% {_one_line(remark)}" for remark in remarks)]
    for table in _brief(comparison):
        header, *body = (" & ".join(row) + r" \\" for row in _cells(table, _latex, r"\textbf{%s}"))
        columns = ("l" * table.labels).ljust(len(table.headers), "r")
        lines = [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\caption{{{_latex(f'{table.title}. {table.note}')}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def _brief(comparison: Comparison) -> Iterator[Table]:
    return (table for table in all_tables(comparison) if not table.detail)


def _cells(table: Table, escape: Callable[[str], str], bold: str) -> Iterator[Sequence[str]]:
    yield [*map(escape, table.headers)]
    for position, row in enumerate(table.rows):
        yield [bold % escape(cell) if cell and table.is_total(position) else escape(cell) for cell in row]


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", _one_line(text))


def _latex(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
