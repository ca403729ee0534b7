"""The trade-off between two of the figures by which candidates are compared."""

from dataclasses import replace

from cascade.errors import InputError
from cascade.report.chart import BLUE, RED, Chart, Mark
from cascade.report.columns import OBJECTIVE_AS_BUILT, Column, columns
from cascade.report.wording import titled
from cascade.results import Result

__all__ = ["trade_off_chart", "trade_off_charts"]

_TELLING = 0.01
"""Candidates differ in a figure if they are this share apart."""
_MARGIN = 0.08
"""Room for the numbered rings on each side of a trade-off, as a share of its range."""
_FRAME = (380, 210)


def _most_telling(result: Result, known: dict[str, Column]) -> str:
    """The first figure in which the candidates differ."""
    for name in (OBJECTIVE_AS_BUILT, "insertion_loss", "yield", "cost", "worst_vertical"):
        if name in known:
            values = [known[name].read(candidate) or 0.0 for candidate in result.candidates]
            if min(values) < (1 - _TELLING) * max(values):
                return name
    return next(name for name in known if name != "length")


def trade_off_chart(result: Result, x: str = "length", y: str | None = None) -> Chart:
    known = columns(result)
    y = y or _most_telling(result, known)
    for name in {x, y} - known.keys():
        raise InputError(f"this result has no figure {name!r}. Choose from {', '.join(known)}")
    marks = []
    for meets in (True, False):
        points = [
            (across, up, candidate.rank)
            for candidate in result.candidates
            if candidate.meets_targets == meets
            and (across := known[x].read(candidate)) is not None
            and (up := known[y].read(candidate)) is not None
        ]
        if points:
            xs, ys, ranks = zip(*points, strict=True)
            colour, label = (BLUE, "meets the targets") if meets else (RED, "misses")
            marks.append(Mark("rings", xs, ys, colour, label, ranks=ranks))
    title = f"{titled(known[y].name)} against {known[x].name}"
    chart = Chart(title, known[x].label, known[y].label, tuple(marks), frame=_FRAME)
    x_span, y_span = (
        (low - _MARGIN * (high - low), high + _MARGIN * (high - low)) for low, high in chart.spans
    )
    ceilings = known[x].ceiling, known[y].ceiling
    chart = replace(chart, x_span=x_span, y_span=y_span, ceilings=ceilings)
    if any(any(ring.shift) for ring in chart.rings):
        return replace(chart, note="In a crowd, a line ties each ring to its design's point.")
    return chart


def trade_off_charts(result: Result) -> list[Chart]:
    """Each figure against the length, the most telling first."""
    known = columns(result)
    names = dict.fromkeys([_most_telling(result, known), *known])
    return [trade_off_chart(result, y=name) for name in names if name != "length"]
