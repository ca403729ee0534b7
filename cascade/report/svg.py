"""Charts as inline SVG, which is quick enough to draw every candidate on every run."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from cascade.optics.types import Floats
from cascade.report.chart import DASHES, GREY, INK, PALE, Chart, Mark, Span

__all__ = ["svg", "swatch"]

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 14, 8, 42
_LINE = 13
_PAINT = {
    "line": 'stroke-width="1.8"',
    "thin": 'stroke-width=".8"',
    "dashed": f'stroke-width="1.3" stroke-dasharray="{DASHES[0]} {DASHES[1]}"',
    "area": 'fill-opacity=".35"',
    "dots": 'stroke-width="8" stroke-linecap="round"',
    "crosses": 'stroke-width="2"',
}
_SYMBOLS = {"dots": "h0", "crosses": "m-4-4l8 8m0-8l-8 8"}


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    placed = "" if anchor == "middle" else f' text-anchor="{anchor}"'
    return f'<text x="{x:.0f}" y="{y:.0f}"{placed}>{Markup.escape(words)}</text>'


def _path(mark: Mark, x: Floats, y: Floats) -> str:
    steps, drawing, symbol = [], False, _SYMBOLS.get(mark.kind, "")
    for across, down in zip(x.round(1).tolist(), y.round(1).tolist(), strict=True):
        found = math.isfinite(across + down)
        if found:
            steps.append(f"{' ' if drawing else 'M'}{across:g},{down:g}{symbol}")
        drawing = found and not symbol
    closed = "z" * (mark.kind == "area" and bool(steps))
    fill = mark.colour if mark.kind == "area" else "none"
    paint = f'fill="{fill}" {_PAINT[mark.kind]}'
    return f'<path d="{"".join(steps)}{closed}" stroke="{mark.colour}" {paint}/>'


def _ticks(span: Span, most: float) -> list[tuple[float, str]]:
    low, high = span
    decade = 10 ** math.floor(math.log10((high - low) / most))
    step = next(s * decade for s in (1, 2, 5, 10, 20) if s * decade * most >= high - low)
    places = max(0, -math.floor(math.log10(step)))
    counts = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [(n * step, f"{n * step:.{places}f}".replace("-", "\N{MINUS SIGN}")) for n in counts]


@dataclass(frozen=True)
class _Frame:
    """The plotting area, with its origin at the top left."""

    chart: Chart
    width: int
    height: int

    def place(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        (left, right), (bottom, top) = self.chart.spans
        return self.width * (x - left) / (right - left), self.height * (top - y) / (top - bottom)

    def axes(self) -> Iterator[str]:
        chart, (x_span, y_span) = self.chart, self.chart.spans
        along = list(enumerate(chart.x_names)) or _ticks(x_span, self.width / 42)
        up = _ticks(y_span, self.height / 24) if chart.y_label else []
        xs, ys = self.place(*(np.array([at for at, _ in ticks]) for ticks in (along, up)))
        grid = [f"M{x:.1f},0v{self.height}" for x in xs] + [f"M0,{y:.1f}h{self.width}" for y in ys]
        yield f'<path d="{"".join(grid)}" stroke="{PALE}"/><g fill="{GREY}">'
        for x, (_, name) in zip(xs, along, strict=True):
            for row, words in enumerate(name.split("\n")):
                yield _text(x, self.height + 16 + _LINE * row, words)
        for y, (_, name) in zip(ys, up, strict=True):
            yield _text(-6, y + 4, name, "end")
        yield f"</g>{_text(self.width / 2, self.height + 35, chart.x_label)}"
        label = _text(-self.height / 2, 12 - _LEFT, chart.y_label)
        yield f'<g transform="rotate(-90)">{label}</g>'

    def marks(self) -> Iterator[str]:
        for mark in self.chart.marks:
            x, y = self.place(*self.chart.points(mark))
            if mark.kind == "text":
                yield _text(x[0] + 4 * (mark.anchor == "start"), y[0] - 4, mark.label, mark.anchor)
            elif mark.ranks:
                for at, rank in enumerate(mark.ranks):
                    opacity = int(rank in self.chart.clear_ranks)
                    yield (
                        f'<g data-rank="{rank}"><title>Design {rank}</title>'
                        f'<circle cx="{x[at]:.1f}" cy="{y[at]:.1f}" r="8" fill-opacity="0"/>'
                        f"{_path(mark, x[at : at + 1], y[at : at + 1])}"
                        f'<g opacity="{opacity}">{_text(x[at], y[at] - 11, str(rank))}</g></g>'
                    )
            else:
                yield _path(mark, x, y)


def svg(chart: Chart) -> Markup:
    """The chart's axes and marks. Its title, legend and note are for the page to set as text."""
    (left, right), (bottom, top) = chart.spans
    width = 540 if chart.to_scale else 270
    height = round(width * (top - bottom) / (right - left)) if chart.to_scale else 176
    frame, size = _Frame(chart, width, height), f'width="{width}" height="{height}"'
    box = f"{-_LEFT} {-_TOP} {_LEFT + width + _RIGHT} {_TOP + height + _BOTTOM}"
    return Markup(
        f'<svg viewBox="{box}" role="img" aria-label="{Markup.escape(chart.title)}" '
        f'fill="{INK}" font-size="11.5" text-anchor="middle">{"".join(frame.axes())}'
        f"<svg {size}>{''.join(frame.marks())}</svg>"
        f'<rect {size} fill="none" stroke="{GREY}" stroke-width=".7"/></svg>'
    )


def swatch(mark: Mark) -> Markup:
    """A sample of the mark for a legend."""
    x, y = [1, 19], [6, 6]
    if mark.kind in _SYMBOLS:
        x, y = [10], [6]
    elif mark.kind == "area":
        x, y = [3, 17, 17, 3], [1, 1, 11, 11]
    return Markup(f'<svg width="20" height="12">{_path(mark, np.array(x), np.array(y))}</svg>')
