"""A plot as a plain value, which both the web page and matplotlib draw."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from cascade.errors import InputError
from cascade.optics.types import Floats

__all__ = [
    "BLUE", "DASHES", "GLASS", "GREEN", "GREY", "INK", "ORANGE", "PALE", "RED", "SERIES",
    "Chart", "Mark", "NothingToPlot", "Span", "level", "upright",
]  # fmt: skip

# Okabe and Ito's blue, orange and green stay apart for colour-blind readers. Red means a limit.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#c62828"
INK, GREY, PALE, GLASS = "#1c2733", "#66727f", "#e4e8ec", "#8fb4cc"
SERIES = (BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9")
DASHES = (4, 3)

Span = tuple[float, float]


class NothingToPlot(InputError):
    """The result lacks what a plot shows. The message says why."""


@dataclass(frozen=True)
class Mark:
    """Points in the axes' units. NaN breaks a line, and infinity reaches the frame."""

    kind: Literal["line", "thin", "dashed", "area", "dots", "crosses", "text"]
    x: ArrayLike
    y: ArrayLike
    colour: str = BLUE
    label: str = ""
    """Its entry in the legend or, for `text`, the words themselves."""
    anchor: Literal["start", "middle"] = "middle"
    ranks: tuple[int, ...] = ()
    """The candidate that each point stands for."""


def level(y: float, colour: str = RED, label: str = "") -> Mark:
    return Mark("dashed", [-math.inf, math.inf], [y, y], colour, label)


def upright(x: float, colour: str = RED, label: str = "") -> Mark:
    return Mark("dashed", [x, x], [-math.inf, math.inf], colour, label)


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    marks: tuple[Mark, ...]
    note: str = ""
    x_span: Span | None = None
    y_span: Span | None = None
    """Each is fitted to the marks if absent."""
    x_names: tuple[str, ...] = ()
    """Names in place of numbers, at x = 0, 1, 2..."""
    to_scale: bool = False
    """A unit is as long on one axis as on the other."""

    @cached_property
    def spans(self) -> tuple[Span, Span]:
        return (
            self.x_span or _fitted([mark.x for mark in self.marks]),
            self.y_span or _fitted([mark.y for mark in self.marks]),
        )

    @property
    def legend(self) -> list[Mark]:
        return list({m.label: m for m in self.marks if m.label and m.kind != "text"}.values())

    def points(self, mark: Mark) -> tuple[Floats, Floats]:
        """A mark's x and y, with infinities brought to the frame."""
        x, y = (
            np.nan_to_num(np.array(values, float).ravel(), nan=np.nan, neginf=low, posinf=high)
            for values, (low, high) in zip((mark.x, mark.y), self.spans, strict=True)
        )
        return x, y

    @cached_property
    def clear_ranks(self) -> set[int]:
        """The candidates whose numbers can be written without covering a better one's."""
        extents = np.ptp(self.spans, axis=1)
        places = {
            rank: np.array(place) / extents
            for mark in self.marks
            for rank, *place in zip(mark.ranks, *self.points(mark), strict=False)
        }
        clear: list[int] = []
        for rank in sorted(places):
            if all(np.abs(places[rank] - places[other]).max() > 0.06 for other in clear):
                clear.append(rank)
        return set(clear)


def _fitted(parts: list[ArrayLike]) -> Span:
    values = np.concatenate([[], *(np.array(part, float).ravel() for part in parts)])
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    # A figure that hardly varies must look flat, not be magnified into a trend.
    margin = max(0.08 * (high - low), 0.005 * max(abs(low), abs(high))) or 1.0
    return low - margin, high + margin
