"""Four kinds of chart. Every mark is named where it stands, so none depends on its colour."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from workbench.report.svg import CHARACTER_WIDTH, WIDTH, Axis, Canvas, colour, shortened

_ROW, _GAP, _TOP, _FOOT, _LEFT = 18, 8, 10, 44, 48

Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Mark:
    label: str
    series: int
    value: float
    interval: Span | None = None  # without one, a row is a bar
    text: str = ""
    hollow: bool = False

    @property
    def extent(self) -> Span:
        return self.interval or (self.value, self.value)


Groups = Sequence[tuple[str, Sequence[Mark]]]  # under their headings


@dataclass(frozen=True, slots=True)
class Figure:
    title: str
    svg: Markup
    note: str = ""


def span(marks: Iterable[Mark]) -> Span:
    """Charts that stand side by side take one span, so that the eye can compare them."""
    ends = [end for mark in marks for end in mark.extent]
    return min(ends, default=0), max(ends, default=0)


def rows(title: str, groups: Groups, reach: Span, axis_name: str, note: str = "") -> Figure:
    """One mark a row, under headings, along an axis that includes zero."""
    marks = [mark for _, members in groups for mark in members]
    bottom = (len(marks) + len(groups)) * _ROW + len(groups) * _GAP
    canvas = Canvas(title, bottom + _FOOT)
    left = 22 + _width([mark.label for mark in marks])
    x = Axis.covering(min(0, *reach), max(0, *reach), left, WIDTH - 62)
    _horizontal_axis(canvas, x, bottom, axis_name)
    y = _TOP
    for heading, members in groups:
        canvas.text("heading", 0, y, heading if len(heading) < 70 else shortened(heading), heading)
        top, y = y + _ROW / 2, y + _ROW
        for tick in x.ticks:
            canvas.line("grid" if tick else "zero", (x(tick), top), (x(tick), top + len(members) * _ROW))
        for mark in members:
            canvas.label("", 10, y, mark.label)
            canvas.text("end value", WIDTH, y, mark.text)
            if mark.interval:
                canvas.line(f"whisker {colour(mark.series)}", *((x(end), y) for end in mark.interval))
                canvas.batch_grader(mark.series, x(mark.value), y, hollow=mark.hollow)
            else:
                canvas.bar(mark.series, x(0), x(mark.value), y)
            y += _ROW
        y += _GAP
    return Figure(title, canvas.markup(), note)


def scatter(
    title: str, points: Sequence[tuple[float, Mark]], reach: Span, axis_name: str, note: str = ""
) -> Figure:
    names = [mark.label for _, mark in points]
    canvas, x, y = _frame(title, names, max(at for at, _ in points), reach, axis_name)
    _name_ends(canvas, x, y, [(mark.label, at, mark.value) for at, mark in points])
    for at, mark in points:
        canvas.line(f"whisker {colour(mark.series)}", *((x(at), y(end)) for end in mark.extent))
        canvas.batch_grader(mark.series, x(at), y(mark.value))
    return Figure(title, canvas.markup(), note)


def lines(title: str, series: Mapping[str, Sequence[int]], axis_name: str, note: str = "") -> Figure:
    """Series of equal length, over their positions. One that never leaves zero is not drawn."""
    drawn = [(n, f"{name} {v[-1]:,}", v) for n, (name, v) in enumerate(series.items()) if any(v)]
    _, names, traces = zip(*drawn, strict=True)
    last = len(traces[0]) - 1
    canvas, x, y = _frame(title, names, last, (0, max(map(max, traces))), axis_name)
    _name_ends(canvas, x, y, [(name, last, values[-1]) for _, name, values in drawn])
    for number, _, values in drawn:
        canvas.line(f"trace dash{number}", *((x(at), y(value)) for at, value in enumerate(values)))
    return Figure(title, canvas.markup(), note)


def curves(
    title: str, traces: Sequence[Sequence[tuple[float, Mark]]], axis_name: str, note: str = ""
) -> Figure:
    """A line through each trace, named and coloured after its last mark. Marks with an interval are drawn."""
    ends = [trace[-1] for trace in traces]
    low, high = span(mark for trace in traces for _, mark in trace)
    names = [mark.label for _, mark in ends]
    canvas, x, y = _frame(title, names, max(at for at, _ in ends), (min(0, low), high), axis_name)
    _name_ends(canvas, x, y, [(mark.label, at, mark.value) for at, mark in ends])
    for trace, (_, last) in zip(traces, ends, strict=True):
        canvas.line(f"trace {colour(last.series)}", *((x(at), y(mark.value)) for at, mark in trace))
        for at, mark in trace:
            if mark.interval:
                canvas.line(f"whisker {colour(last.series)}", *((x(at), y(end)) for end in mark.interval))
                canvas.batch_grader(last.series, x(at), y(mark.value))
    return Figure(title, canvas.markup(), note)


def _frame(
    title: str, names: Sequence[str], widest: float, heights: Span, axis_name: str
) -> tuple[Canvas, Axis, Axis]:
    bottom = _TOP + max(210, len(names) * _ROW)
    canvas = Canvas(title, bottom + _FOOT)
    x = Axis.covering(0, widest, _LEFT, WIDTH - 28 - _width(names))
    y = Axis.covering(*heights, bottom, _TOP)
    _horizontal_axis(canvas, x, bottom, axis_name)
    for tick in y.ticks:
        canvas.line("grid", (x.start, y(tick)), (x.end, y(tick)))
        canvas.text("end faint", x.start - 8, y(tick), _compact(tick))
    return canvas, x, y


def _horizontal_axis(canvas: Canvas, x: Axis, bottom: float, name: str) -> None:
    for tick in x.ticks:
        canvas.text("middle faint", x(tick), bottom + 12, _compact(tick))
    canvas.text("middle faint", (x.start + x.end) / 2, bottom + 32, name)


def _name_ends(canvas: Canvas, x: Axis, y: Axis, points: Sequence[tuple[str, float, float]]) -> None:
    """Names down the right side, pushed apart where they would overlap, each with a line to its point."""
    place = y.end - _ROW
    for rank, (name, at, value) in enumerate(sorted(points, key=lambda point: -point[2])):
        place = min(max(y(value), place + _ROW), y.start - (len(points) - 1 - rank) * _ROW)
        canvas.line("leader", (x(at), y(value)), (x.end + 4, y(value)), (x.end + 20, place))
        canvas.label("", x.end + 24, place, name)


def _width(labels: Sequence[str]) -> float:
    return CHARACTER_WIDTH * max(len(shortened(label)) for label in labels)


def _compact(value: float) -> str:
    size, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / size:g}{suffix}"
