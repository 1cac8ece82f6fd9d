"""Four kinds of chart, drawn by Matplotlib. Every mark is named, so none depends on its colour."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from workbench.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH, _ROW, _TOP, _FOOT, _LEFT, _CHARACTER = 520, 18, 10, 44, 48, 6.8  # in points
_LONGEST_LABEL = 30
_SHAPES, _COLOURS = "osD^v", 6  # so thirty series look different
_TIER_LINES = (("ink", "-"), ("c5", "--"), ("c4", "-."), ("c3", ":"))

# Matplotlib takes only real colours, so these stand for the page's variables, which follow its theme.
_VARIABLES = ("ink", "faint", "rule", "card", *(f"c{number}" for number in range(_COLOURS)))
_PAINT = {name: f"#abcde{number}" for number, name in enumerate(_VARIABLES)}
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 12,
    "text.color": _PAINT["ink"],
    "grid.color": _PAINT["rule"],
    "lines.linewidth": 2,
    "lines.markersize": 7,
    "lines.solid_capstyle": "butt",
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color"), _PAINT["faint"]),
    **dict.fromkeys(("axes.labelsize", "xtick.labelsize", "ytick.labelsize"), 11),
    **dict.fromkeys(("xtick.bottom", "ytick.left"), False),
}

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
    left = 22 + _width([mark.label for _, members in groups for mark in members])
    count = sum(len(members) + 1.5 for _, members in groups)
    with _axes(count * _ROW, left, 62, axis_name) as axes:
        ticks = _ticks(min(0, *reach), max(0, *reach))
        axes.set(xticks=ticks, xlim=(ticks[0], ticks[-1]), yticks=[], ylim=(count - 1, -0.5))
        y = 0.0
        for heading, members in groups:
            _label(axes, heading, (0, y), longest=69, weight="bold")
            shades = [_PAINT["rule" if tick else "faint"] for tick in ticks]
            axes.vlines(ticks, y + 0.5, y + 0.5 + len(members), shades, linewidth=1, zorder=0)
            for mark in members:
                y += 1
                _label(axes, mark.label, (10, y))
                _label(axes, mark.text, (_WIDTH, y), ha="right")
                if mark.interval:
                    axes.plot(mark.interval, (y, y), color=_colour(mark.series))
                    _marker(axes, mark.series, mark.value, y, hollow=mark.hollow)
                else:
                    axes.barh(y, mark.value, 0.55, color=_colour(mark.series))
            y += 1.5
        return Figure(title, _svg(axes, title), note)


def scatter(
    title: str, points: Sequence[tuple[float, Mark]], reach: Span, axis_name: str, note: str = ""
) -> Figure:
    with _frame([(mark.label, at, mark.value) for at, mark in points], reach, axis_name) as axes:
        for at, mark in points:
            axes.plot((at, at), mark.extent, color=_colour(mark.series))
            _marker(axes, mark.series, at, mark.value)
        return Figure(title, _svg(axes, title), note)


def lines(title: str, series: Mapping[str, Sequence[int]], axis_name: str) -> Figure:
    """Series of equal length, over their positions. One that never leaves zero is not drawn."""
    ends = [(f"{name} {each[-1]:,}", len(each) - 1, each[-1]) for name, each in series.items() if any(each)]
    with _frame(ends, (0, max(map(max, series.values()))), axis_name) as axes:
        for values, (colour, dashes) in zip(series.values(), _TIER_LINES, strict=True):
            if any(values):
                axes.plot(values, color=_PAINT[colour], linestyle=dashes)
        return Figure(title, _svg(axes, title))


def curves(
    title: str,
    traces: Sequence[Sequence[tuple[float, Mark]]],
    axis_name: str,
    note: str = "",
    reach: Span | None = None,
    start: float = 0,
) -> Figure:
    """A line through each trace, named and coloured after its last mark. Marks with an interval are drawn."""
    ends = [(mark.label, at, mark.value) for *_, (at, mark) in traces]
    low, high = reach or span(mark for trace in traces for _, mark in trace)
    with _frame(ends, (min(0, low), high), axis_name, start) as axes:
        for trace in traces:
            series = trace[-1][1].series
            axes.plot([at for at, _ in trace], [mark.value for _, mark in trace], color=_colour(series))
            for at, mark in trace:
                if mark.interval:
                    axes.plot((at, at), mark.interval, color=_colour(series))
                    _marker(axes, series, at, mark.value)
        return Figure(title, _svg(axes, title), note)


@contextmanager
def _axes(height: float, left: float, right: float, axis_name: str) -> Iterator["Axes"]:
    from matplotlib import figure, style, ticker  # slow to import

    with style.context(["default", _STYLE | {"svg.hashsalt": axis_name}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        whole = _TOP + height + _FOOT
        box = (left / _WIDTH, _FOOT / whole, 1 - (left + right) / _WIDTH, height / whole)
        canvas = figure.Figure((_WIDTH / 72, whole / 72), frameon=False)
        axes = canvas.add_axes(box, frameon=False, xlabel=axis_name, axisbelow=True)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(ticker.EngFormatter(sep=""))
        yield axes


@contextmanager
def _frame(
    ends: Sequence[tuple[str, float, float]], heights: Span, axis_name: str, start: float = 0
) -> Iterator["Axes"]:
    """Axes with the names of `ends` down the right side, pushed apart, each with a line to its point."""
    height, right = max(210, len(ends) * _ROW), 28 + _width([name for name, _, _ in ends])
    with _axes(height, _LEFT, right, axis_name) as axes:
        x = [start, *(tick for tick in _ticks(start, max(at for _, at, _ in ends)) if tick > start)]
        y = _ticks(*heights)
        axes.set(xticks=x, xlim=(start, x[-1]), yticks=y, ylim=(y[0], y[-1]))
        axes.grid(axis="y")
        row, bend = (y[-1] - y[0]) * _ROW / height, x[-1] + 20 * (x[-1] - start) / (_WIDTH - _LEFT - right)
        place = y[-1] + row
        for rank, (name, at, value) in enumerate(sorted(ends, key=lambda end: -end[2])):
            place = max(min(value, place - row), y[0] + (len(ends) - 1 - rank) * row)
            axes.plot((at, x[-1], bend), (value, value, place), ":", color=_PAINT["faint"], linewidth=1)
            _label(axes, name, (_WIDTH - right + 24, place))
        yield axes


def _ticks(low: float, high: float) -> list[float]:
    """Round values that cover the data. They are whole, since it is counts or percentage points."""
    from matplotlib.ticker import MaxNLocator

    return [*MaxNLocator(6, steps=[1, 2, 5, 10], integer=True).tick_values(low, max(high, low + 1))]


def _marker(axes: "Axes", series: int, x: float, y: float, *, hollow: bool = False) -> None:
    fill = _PAINT["card"] if hollow else _colour(series)
    axes.plot(x, y, _SHAPES[series % len(_SHAPES)], color=_colour(series), mfc=fill, mew=1.5)


def _label(axes: "Axes", text: str, at: Span, longest: int = _LONGEST_LABEL, **style: Any) -> None:
    """`at` is points from the left edge, and a value. A shortened text keeps the whole in its id."""
    from matplotlib.transforms import blended_transform_factory

    text = " ".join(printable(text).splitlines())
    short = text if len(text) <= longest else _shortened(text)
    place = blended_transform_factory(axes.figure.transFigure, axes.transData)
    whole = None if short == text else f"whole-{text.encode().hex()}"
    axes.text(at[0] / _WIDTH, at[1], short, transform=place, va="center_baseline", gid=whole, **style)


def _svg(axes: "Axes", title: str) -> Markup:
    """The drawing as part of a page: in its colours and font, and without Matplotlib's global style rule."""
    for artist in axes.findobj():
        artist.set_clip_on(False)
    file = io.StringIO()
    axes.figure.figure.savefig(file, format="svg")
    svg = file.getvalue()
    box = re.findall('viewBox="[^"]*"', svg)[0]
    body = re.sub("<[^>]*>", _inlined, svg[svg.index('<g id="figure_1">') :])  # text has its < escaped
    return Markup(f'<svg {box} role="img" aria-label="{escape(printable(title))}">{body}')


def _inlined(tag: re.Match[str]) -> str:
    if group := re.fullmatch(r'<g id="(?:whole-(\w+)|[^"]*)">', tag[0]):  # its id would repeat on the page
        return f"<g><title>{escape(bytes.fromhex(group[1]).decode())}</title>" if group[1] else "<g>"
    themed = re.sub(r"#abcde(\d)\b", lambda paint: f"var(--{_VARIABLES[int(paint[1])]})", tag[0])
    return re.sub('font-family: [^;"]*', "font-family: inherit", themed)


def _colour(series: int) -> str:
    return _PAINT[f"c{series % _COLOURS}"]


def _width(labels: Sequence[str]) -> float:
    return _CHARACTER * min(max(map(len, labels)), _LONGEST_LABEL)


def _shortened(name: str) -> str:
    """Cut in the middle, since the names of related runs differ at either end."""
    keep = _LONGEST_LABEL // 2 - 1
    return f"{name[:keep]}…{name[-keep:]}"
