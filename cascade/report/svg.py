"""Charts as inline SVG, which is quick enough to draw every candidate on every run."""

import base64
import math
from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from cascade.optics.types import Floats
from cascade.report.chart import DASHES, GREY, INK, PALE, Chart, Mark, Ring, Span
from cascade.report.shading import png

__all__ = ["svg", "swatch"]

_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 18, 8, 42
"""The margins round the frame, which hold the ticks and the axes' labels."""
_TYPE, _LINE = 11.5, 13
"""The size of the type, and the pitch of its lines."""
_TEXT_GAP = 4
_TICK_PITCH = (50, 24)
"""The least distance between ticks, across and up."""
_PAINT = {
    "line": 'stroke-width="1.8"',
    "thin": 'stroke-width=".8"',
    "dashed": f'stroke-width="1.3" stroke-dasharray="{DASHES[0]} {DASHES[1]}"',
    "area": 'fill-opacity=".35"',
    "dots": 'stroke-width="8" stroke-linecap="round"',
    "specks": 'stroke-width="2" stroke-linecap="round"',
    "crosses": 'stroke-width="2"',
    "rings": 'stroke-width="1.3"',
}
_SYMBOLS = {
    "dots": "h0",
    "specks": "h0",
    "crosses": "m-4-4l8 8m0-8l-8 8",
    "rings": "m0-5a5 5 0 1 0 .1 0",
}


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
    if mark.kind == "area" and steps:
        steps.append("z")
    fill = mark.colour if mark.kind == "area" else "none"
    paint = f'fill="{fill}" {_PAINT[mark.kind]}'
    return f'<path d="{"".join(steps)}" stroke="{mark.colour}" {paint}/>'


def _ticks(span: Span, most: float, ceiling: float) -> list[tuple[float, str]]:
    low, high = span
    decade = 10 ** math.floor(math.log10((high - low) / most))
    step = next(s * decade for s in (1, 2, 5, 10, 20) if s * decade * most >= high - low)
    places = max(0, -math.floor(math.log10(step)))
    counts = range(math.ceil(low / step), math.floor(min(high, ceiling) / step) + 1)
    return [(n * step, f"{n * step:.{places}f}".replace("-", "\N{MINUS SIGN}")) for n in counts]


def _axes(chart: Chart) -> Iterator[str]:
    width, height = chart.frame
    along, up = map(
        _ticks, chart.spans, np.divide(chart.frame, _TICK_PITCH), chart.ceilings, strict=True
    )
    if chart.x_names:
        along = list(enumerate(chart.x_names))
    if not chart.y_label:
        up = []
    xs, ys = chart.pixels([at for at, _ in along], [at for at, _ in up])
    grid = [f"M{x:.1f},0v{height}" for x in xs] + [f"M0,{y:.1f}h{width}" for y in ys]
    yield f'<path d="{"".join(grid)}" stroke="{PALE}"/><g fill="{GREY}">'
    for x, (_, name) in zip(xs, along, strict=True):
        for row, words in enumerate(name.split("\n"), 1):
            yield _text(x, height + _TEXT_GAP + _LINE * row, words)
    for y, (_, name) in zip(ys, up, strict=True):
        yield _text(-_TEXT_GAP, y + _TYPE / 3, name, "end")
    yield f"</g>{_text(width / 2, height + _BOTTOM - _LINE / 2, chart.x_label)}"
    yield f'<g transform="rotate(-90)">{_text(-height / 2, _TYPE - _LEFT, chart.y_label)}</g>'


def _leader(chart: Chart, ring: Ring) -> str:
    (x, y), (right, down) = chart.pixels(*ring.point), ring.shift
    return (
        f'<path class="leader" data-rank="{ring.rank}" stroke="{ring.colour}" fill="{ring.colour}" '
        f'd="M{x - 1.5:.1f},{y - 1.5:.1f}h3v3h-3zm1.5 1.5l{right:.1f},{down:.1f}"/>'
    )


def _ring(chart: Chart, ring: Ring) -> str:
    x, y = np.add(chart.pixels(*ring.point), ring.shift)
    return (
        f'<g data-rank="{ring.rank}" transform="translate({x:.1f} {y:.1f})" color="{ring.colour}" '
        f'font-size="{ring.type_size:.1f}"><title>Design {ring.rank}</title>'
        f'<circle r="{ring.radius:.1f}" fill="#fff" stroke="{ring.colour}" {_PAINT["rings"]}/>'
        f"{_text(0, ring.type_size / 3, str(ring.rank))}</g>"
    )


def _picture(chart: Chart, intensity: Floats) -> str:
    (left, right), (bottom, top) = chart.pixels(*chart.pixel_spans(intensity.shape))
    return (
        f'<image x="{left:.1f}" y="{top:.1f}" width="{right - left:.1f}" '
        f'height="{bottom - top:.1f}" preserveAspectRatio="none" '
        f'href="data:image/png;base64,{base64.b64encode(png(intensity)).decode()}"/>'
    )


def _marks(chart: Chart) -> Iterator[str]:
    if chart.picture is not None:
        yield _picture(chart, chart.picture)
    for mark in chart.marks:
        x, y = chart.pixels(*chart.points(mark))
        if mark.kind == "text":
            indent = _TEXT_GAP if mark.anchor == "start" else 0
            yield _text(x[0] + indent, y[0] - _TEXT_GAP, mark.label, mark.anchor)
        elif mark.kind != "rings":
            yield _path(mark, x, y)
    yield from (_leader(chart, ring) for ring in chart.rings if any(ring.shift))
    yield from (_ring(chart, ring) for ring in chart.rings)


def svg(chart: Chart) -> Markup:
    """The chart's axes and marks. Its title, legend and note are for the page to set as text."""
    width, height = chart.frame
    size = f'width="{width}" height="{height}"'
    box = f"{-_LEFT} {-_TOP} {_LEFT + width + _RIGHT} {_TOP + height + _BOTTOM}"
    return Markup(
        f'<svg viewBox="{box}" role="img" aria-label="{Markup.escape(chart.title)}" '
        f'fill="{INK}" font-size="{_TYPE}" text-anchor="middle">{"".join(_axes(chart))}'
        f"<svg {size}>{''.join(_marks(chart))}</svg>"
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
