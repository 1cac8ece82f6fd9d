"""A drawing surface. Colours come from the page's style sheet, and text can only ever be text."""

from dataclasses import dataclass
from math import ceil, floor, log10
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup

from workbench.text import printable

WIDTH = 520
CHARACTER_WIDTH = 6.8
_LONGEST_LABEL = 30
_SHAPES = (
    "a4.5 4.5 0 1 0 .01 0z",
    "m-4 .5h8v8h-8z",
    "m0 -1l5.5 5.5l-5.5 5.5l-5.5 -5.5z",
    "m0 -1l5.5 9.5h-11z",
    "m0 10l5.5 -9.5h-11z",
)
_COLOURS = 6  # with five shapes, thirty series look different


@dataclass(frozen=True, slots=True)
class Axis:
    """Round values that cover the data, and where each value falls between two pixels."""

    ticks: list[float]
    start: float
    end: float

    @classmethod
    def covering(cls, low: float, high: float, start: float, end: float) -> "Axis":
        """No step is below 1, since what is plotted is counts or percentage points."""
        rough = max((high - low) / 5, 1)
        unit = 10 ** floor(log10(rough))
        step = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= rough)
        first = floor(low / step)
        return cls([n * step for n in range(first, max(ceil(high / step), first + 1) + 1)], start, end)

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return self.start + share * (self.end - self.start)


class Canvas:
    def __init__(self, description: str, height: float) -> None:
        attributes = {"viewBox": f"0 0 {WIDTH} {height}", "role": "img", "aria-label": printable(description)}
        self._root = Element("svg", attributes)

    def line(self, style: str, *points: tuple[float, float]) -> None:
        self._add("polyline", style, points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points))

    def bar(self, series: int, left: float, right: float, y: float) -> None:
        self._add("path", f"mark {colour(series)}", d=f"M{left:.1f} {y - 5:.1f}H{right:.1f}v10H{left:.1f}z")

    def batch_grader(self, series: int, x: float, y: float, *, hollow: bool = False) -> None:
        style = f"mark {colour(series)}" + " hollow" * hollow
        self._add("path", style, d=f"M{x:.1f} {y - 4.5:.1f}{_SHAPES[series % len(_SHAPES)]}")

    def text(self, style: str, x: float, y: float, words: str, full: str | None = None) -> None:
        element = self._add("text", style, x=f"{x:.1f}", y=f"{y + 4:.1f}")
        element.text = printable(words)
        if full not in (None, words):
            SubElement(element, "title").text = printable(str(full))

    def label(self, style: str, x: float, y: float, name: str) -> None:
        self.text(style, x, y, shortened(name), name)

    def markup(self) -> Markup:
        return Markup(tostring(self._root, encoding="unicode"))

    def _add(self, tag: str, style: str, **attributes: str) -> Element:
        return SubElement(self._root, tag, {"class": style, **attributes})


def colour(series: int) -> str:
    return f"c{series % _COLOURS}"


def shortened(name: str) -> str:
    """Cut in the middle, since the names of related runs differ at either end."""
    keep = _LONGEST_LABEL // 2 - 1
    return name if len(name) <= _LONGEST_LABEL else f"{name[:keep]}…{name[-keep:]}"
