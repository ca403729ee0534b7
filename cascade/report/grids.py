"""A figure at each place in the scan or in a receiver's field, as lines across it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal, Self

import numpy as np

from cascade.analysis.beam import BeamAt
from cascade.analysis.metric import Figure
from cascade.optics.types import AXES, Floats
from cascade.report.chart import SERIES, Chart, Mark, level
from cascade.report.columns import figure_column
from cascade.report.wording import titled
from cascade.results import Result
from cascade.tracing.batch import Batch, Field

__all__ = ["LINES", "Grid", "figure_chart", "with_mirror_images"]

LINES = ("middle line", "half-way lines", "outer lines")
Over = Literal["scan", "field"]
_Place = tuple[float, float]


def with_mirror_images(
    batch: Batch, fields: Sequence[Field]
) -> Iterator[tuple[int, Field, Floats]]:
    """Of a symmetric module one side is traced. Each beam has its traced twin's row, and signs."""
    for x, y in product(*((-1, 1) if is_even else (1,) for is_even in batch.symmetric_axes)):
        for at, field in enumerate(fields):
            yield at, Field(*(np.multiply(field, (x, y, x, y)) + 0.0).tolist()), np.array([x, y])


@dataclass(frozen=True)
class Grid:
    values: dict[_Place, float]
    along: int
    """The axis that its lines run along."""

    @classmethod
    def of(
        cls, batch: Batch, fields: Sequence[Field], values: Floats, over: Over = "scan",
        worst: Callable[[list[float]], float] = np.max,
    ) -> Self:  # fmt: skip
        """The worst of the `values[field]` at each place."""
        found = defaultdict(list)
        for at, field, _ in with_mirror_images(batch, fields):
            found[field.scan if over == "scan" else field.in_source].append(values[at])
        along = 0 if any(across for across, _ in found) else 1
        return cls({place: worst(found[place]) for place in sorted(found)}, along)

    def marks(self, x_of: Callable[[_Place], float]) -> Iterator[Mark]:
        rows = sorted({place[1 - self.along] for place in self.values}, key=abs)
        for row in rows:
            places = [place for place in self.values if place[1 - self.along] == row]
            x, y = list(map(x_of, places)), [self.values[place] for place in places]
            kind = round(2 * abs(row))
            yield Mark("line", x, y, SERIES[kind], LINES[kind] if len(rows) > 1 else "")
            yield Mark("dots", x, y, SERIES[kind])


def figure_chart(
    result: Result, figure: Figure, beam: BeamAt, over: Over, fields: Sequence[Field]
) -> Chart:
    """Against its target, at the `fields` that are the figure's cases."""
    column, batch = figure_column(result, figure), beam.batch
    values = figure.metric.measure(beam, figure.axis)[0] * column.per_base
    grid = Grid.of(
        batch, fields, values, over, np.min if figure.metric.reports == "least" else np.max
    )
    full_deg = (batch.scan_deg if over == "scan" else batch.source.field_deg)[grid.along]
    marks = (
        *(level(end, label="limit") for end in column.limits),
        *grid.marks(lambda place: place[grid.along] * full_deg / 2),
    )
    return Chart(
        f"{titled(column.name)} across the {over}", f"{AXES[grid.along]} {over} angle (°)",
        column.label, marks, ceilings=(np.inf, column.ceiling),
    )  # fmt: skip
