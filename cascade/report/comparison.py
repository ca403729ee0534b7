"""The figures by which candidates are compared, and the trade-off between two of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cascade.errors import InputError
from cascade.optics.types import AXES
from cascade.report.beam import Width
from cascade.report.chart import BLUE, RED, Chart, Mark
from cascade.results import Candidate, Result

__all__ = ["Column", "columns", "trade_off_chart"]


@dataclass(frozen=True)
class Column:
    name: str
    unit: str
    read: Callable[[Candidate], float | None]
    form: str = "#.4g"

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    def text(self, candidate: Candidate) -> str:
        value = self.read(candidate)
        return "-" if value is None else format(value, self.form)


def _width(width: Width, worst: bool) -> Column:
    name = f"{'worst ' * worst}{AXES[width.axis]}"
    return Column(name, width.label, lambda c: width.of(c.metrics, worst=worst))


def _scan(key: str) -> Column:
    return Column(key.removesuffix("_deg").replace("_", " "), "°", lambda c: c.metrics.get(key))


def _yield(candidate: Candidate) -> float | None:
    making = candidate.manufacturability
    return 100 * making.yield_ if making.trials else None


def columns(result: Result) -> dict[str, Column]:
    """Those that mean something for this result, by the names that `plots.trade_off` takes."""
    system = result.system
    found: dict[str, Column] = {}
    for axis in (1, 0):
        found[AXES[axis]] = _width(Width(system, axis), False)
        if any(system.scan_deg):
            found[f"worst_{AXES[axis]}"] = _width(Width(system, axis), True)
    for name, extent in zip(("scan", "vertical_scan"), system.scan_deg, strict=True):
        if extent:
            found[name] = _scan(f"{name}_deg")
    found["length"] = Column("length", "mm", lambda c: c.length_mm, ".2f")
    if any(candidate.manufacturability.trials for candidate in result.candidates):
        found["yield"] = Column("yield", "%", _yield, ".2f")
    found["cost"] = Column("relative cost", "", lambda c: c.manufacturability.cost, ".1f")
    return found


def _most_telling(result: Result, known: dict[str, Column]) -> str:
    """The first figure on which the candidates differ by over 1%."""
    for name in ("yield", "cost", "worst_vertical"):
        values = [known[name].read(c) or 0.0 for c in result.candidates] if name in known else [0.0]
        if min(values) < 0.99 * max(values):
            return name
    return "vertical"


def trade_off_chart(result: Result, x: str = "length", y: str | None = None) -> Chart:
    known = columns(result)
    y = y or _most_telling(result, known)
    for name in {x, y} - known.keys():
        raise InputError(f"this result has no figure {name!r}. Choose from {', '.join(known)}")
    marks = []
    for meets in (False, True):
        points = [
            (across, up, candidate.rank)
            for candidate in reversed(result.candidates)
            if candidate.meets_targets == meets
            and (across := known[x].read(candidate)) is not None
            and (up := known[y].read(candidate)) is not None
        ]
        if points:
            xs, ys, ranks = zip(*points, strict=True)
            colour, label = (BLUE, "meets the targets") if meets else (RED, "misses")
            marks.append(Mark("dots" if meets else "crosses", xs, ys, colour, label, ranks=ranks))
    title = f"{known[y].name.capitalize()} against {known[x].name}"
    chart = Chart(title, known[x].label, known[y].label, tuple(marks))
    low, high = chart.spans[1]
    high = min(high, 100.0) if y == "yield" else high
    return replace(chart, y_span=(low, high + 0.1 * (high - low)))  # room for the numbers
