"""Bars, intervals and curves, drawn to whatever width they are given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from workbench.analysis.scores import Score, Scorecard
from workbench.datasets.dataset import ADVERSARIAL
from workbench.text import percent
from workbench.tui.drawing.text import FAINT, line, muted, stack

_EIGHTHS = " ▁▂▃▄▅▆▇█"
Span = tuple[float, float]


@dataclass(frozen=True)
class Fitted:
    """Whatever `draw` makes of the width that there is."""

    draw: Callable[[int], RenderableType]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.draw(max(options.max_width, 1))


def bar(share: float, width: int, colour: str) -> Text:
    filled = min(width, max(round(share * width), share > 0))
    return Text.assemble(("━" * filled, colour), ("─" * (width - filled), FAINT))


def interval(value: float, span: Span, axis: Span, width: int, colour: str = "blue") -> Text:
    """`├──●──┤` on an axis, with a line at zero if the axis crosses it."""

    def place(number: float) -> int:
        return max(0, min(width - 1, round((number - axis[0]) / (axis[1] - axis[0]) * (width - 1))))

    low, high = map(place, span)
    cells = [("─", colour) if low < at < high else ("·", FAINT) for at in range(width)]
    cells[low], cells[high] = ("├", colour), ("┤", colour)
    if axis[0] < 0 < axis[1]:
        cells[place(0)] = ("┼" if span[0] <= 0 <= span[1] else "│", "")
    cells[place(value)] = ("●", colour)
    return Text.assemble(*cells)


def score_bar(score: Score, axis: Span = (0, 1), colour: str = "blue") -> RenderableType:
    accuracy, span = score.accuracy, score.interval
    if accuracy is None or span is None:
        return Text()
    return Fitted(lambda width: interval(accuracy, span, axis, width, colour))


def scale(left: str, right: str, middle: str = "") -> Fitted:
    def draw(width: int) -> Text:
        centred = (" " * round((width - 1) / 2) + middle).ljust(width)
        return muted(left + centred[len(left) : width - len(right)] + right)

    return Fitted(draw)


def area(values: Sequence[int], width: int, height: int, colour: str) -> Text:
    """From zero to the largest of `values`, with a little room above. Anything above zero shows."""
    top = max(values, default=0) or 1
    picked = [values[((at + 1) * len(values) - 1) // width] for at in range(width)] if values else []
    levels = [max(round(value / top * (height * 8 - 2)), value > 0) for value in picked]
    rows = (
        "".join(_EIGHTHS[max(0, min(8, level - 8 * row))] for level in levels)
        for row in reversed(range(height))
    )
    return Text("\n".join(rows), colour, no_wrap=True)


def track(shares: Sequence[float], width: int, height: int, colour: str) -> Text:
    """A dot for each of `shares`, from 0 to 1, and a line on to the next. Of too many, the last show."""
    stride = max(1, min(6, width // len(shares)))
    levels = [round(share * (height - 1)) for share in shares[-width:]]
    here, empty = ("●".ljust(stride, "─"), colour), ("·".ljust(stride), FAINT)
    rows = (
        Text.assemble(*(here if at == row else empty for at in levels)) for row in reversed(range(height))
    )
    return Text("\n", no_wrap=True).join(rows)


def chart(rows: Sequence[Sequence[RenderableType]], gap: int = 1) -> Table:
    """Each row is a label, a drawing that takes the spare width, and figures."""
    table = Table.grid(padding=(0, gap), expand=True)
    table.add_column(overflow="fold", max_width=32)
    table.add_column(ratio=1, no_wrap=True)
    for _ in range(max(map(len, rows), default=2) - 2):
        # Rich draws an empty column one cell wide. Unless told so, it takes that cell from the labels.
        table.add_column(justify="right", no_wrap=True, min_width=1)
    for row in rows:
        table.add_row(*row)
    return table


def accuracy_chart(card: Scorecard) -> Fitted:
    """Each category's share correct, with its 95% interval."""
    totals = {"all": card.total}
    if ADVERSARIAL in card.categories:
        totals["but adversarial"] = card.without_adversarial

    def draw(width: int) -> Table:
        def rows(scores: Mapping[str, Score], style: str) -> list[list[RenderableType]]:
            return [
                [line(name, style), score_bar(score), Text(percent(score.accuracy), style)]
                + [muted(f"{score.correct:,}/{score.graded:,}")] * (width >= 48)
                for name, score in scores.items()
            ]

        axis: list[list[RenderableType]] = [[Text(), scale("0", "100%")]] if width >= 48 else []
        return chart(rows(totals, "bold") + rows(card.categories, "") + axis)

    return Fitted(draw)


def beside(left: RenderableType, right: RenderableType, requirements: int) -> Fitted:
    """In two columns where the width is at least `needs`, and else one above the other."""

    def draw(width: int) -> RenderableType:
        if width < requirements:
            return stack(left, right)
        table = Table.grid(padding=(0, 3), expand=True)
        table.add_column(ratio=1, overflow="fold")
        table.add_column(ratio=1, overflow="fold")
        table.add_row(left, right)
        return table

    return Fitted(draw)
