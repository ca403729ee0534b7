"""What every metric provides, and the figures that are taken of one."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from cascade.analysis.beam import BeamAt
from cascade.analysis.observers import FarField, Observer
from cascade.optics.measures import Measure
from cascade.optics.source import Source
from cascade.optics.types import AXES, Floats

__all__ = [
    "DB",
    "DEG",
    "FRACTION",
    "MM",
    "MRAD",
    "RATIO",
    "UM",
    "Figure",
    "Margins",
    "Metric",
    "Place",
    "Shown",
    "Unit",
]

Place = Literal["sink", "plane", "exit", "range", "far field"]
"""A fibre or a detector, a `plane`, the last optical vertex, `environment.range_m`, or far away."""

Shown = Literal["listed", "headline", "stored", "never"]
"""Reports list a metric by its label; or give it tables and charts of its own, and at every corner
of the environment; or keep it in `metrics` alone; or leave it out."""


@dataclass(frozen=True)
class Unit:
    suffix: str
    """As a key ends."""
    symbol: str
    per_base: float = 1.0
    """How many of it make one of the metric's first unit."""


DEG, MRAD = Unit("deg", "°"), Unit("mrad", "mrad", math.radians(1000))
MM, UM = Unit("mm", "mm"), Unit("um", "µm")
DB = Unit("db", "dB")
RATIO, FRACTION = Unit("", ""), Unit("", "%")
"""A fraction is written as a part of 1, and shown in per cent."""


@dataclass(frozen=True)
class Margins:
    """The solver steers for `aim` inside a limit, and accepts a design that is `safe` inside it.

    Both are fractions of the figure if `relative`, and otherwise in its unit. `weight` sets a miss
    of this figure against misses of others, for which 0.01 is 1% of a width.
    """

    safe: float = 0.005
    aim: float = 0.015
    weight: float = 1.0
    relative: bool = True


class Metric(ABC):
    """One kind of figure. A subclass in `cascade/analysis/metrics/` is found by its `key`.

    It then is a target of the system file, an entry of `metrics`, and a row of every report.
    """

    key: ClassVar[str]
    """Without axis or unit."""
    label: ClassVar[str]
    units: ClassVar[tuple[Unit, ...]] = (RATIO,)
    """`measure` gives the first. A target may use any."""
    place: ClassVar[Place] = "far field"
    per_axis: ClassVar[bool] = False
    is_width: ClassVar[bool] = False
    """It depends on the observer's measure of width, which a target names as its `width`."""
    margins: ClassVar[Margins] = Margins()
    targets: ClassVar[Literal["any", "signed", "ceiling", "none"]] = "any"
    """Which it takes: positive figures, figures of either sign, a `max` alone, or none."""
    shown: ClassVar[Shown] = "listed"
    reports: ClassVar[Literal["centre", "least", "most"]] = "centre"
    """Which of its cases a report gives."""
    diffracts: ClassVar[bool] = False
    """It reads a profile's width or shape, on which rays and waves can differ."""
    has_quick_waves: ClassVar[bool] = True
    """If it `diffracts`, it does so in the quick trace too, and not only in a proof."""
    is_geometry: ClassVar[bool] = False
    """It is of the parts and not the beam, so it is taken once, as prescribed."""
    is_of_one_beam: ClassVar[bool] = True
    """Each channel of an array has a figure of its own."""
    is_calibrated: ClassVar[bool] = False
    """Its quick figure is scaled to agree with a design's proof, for that design's builds too."""
    asks_for_focus: ClassVar[bool] = False
    """A target on it allows a focus outside the module."""
    advice: ClassVar[str] = ""
    """What a miss means, where the figure does not say it."""
    when_absent: ClassVar[str] = "no beam leaves to be measured"

    def __eq__(self, other: object) -> bool:
        """One metric can be taken in several ways, which its `Figure`s tell apart."""
        return isinstance(other, Metric) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    @abstractmethod
    def measure(self, beam: BeamAt, axis: int) -> Floats:
        """[design, case]. A case is a field or a part: whatever a limit must hold for.

        Those at the scan's centre come first. `axis` is 0 unless the metric is `per_axis`.
        """

    def stem(self, axis: int) -> str:
        return f"{AXES[axis]}_{self.key}" if self.per_axis else self.key

    def name(self, axis: int, unit: Unit | None = None) -> str:
        """Its key in a system file and in a report."""
        return f"{self.stem(axis)}_{(unit or self.units[0]).suffix}".removesuffix("_")

    def applies(self, scan_deg: tuple[float, float], axis: int) -> bool:
        """Whether a system with that scan has such a figure to report."""
        return True

    def suits(self, source: Source, axis: int) -> bool:
        """Whether that source gives such a figure."""
        return True

    def case_words(self, beam: BeamAt, case: int) -> str:
        """What one of its cases is of, if a miss should say so."""
        return ""

    def reported(self, beam: BeamAt, axis: int) -> dict[str, Floats]:
        """Its entries in a report's `metrics`, each [design]. There is none without a case."""
        cases = self.measure(beam, axis)
        if not cases.size:
            return {}
        if self.reports == "centre":
            return {self.name(axis): cases[:, 0]}
        extreme = np.min if self.reports == "least" else np.max
        return {self.name(axis): extreme(cases, axis=1)}

    def reported_measures(self, measure: Measure, axis: int) -> dict[str, Measure]:
        """The measure of each of those entries that has one."""
        return {self.name(axis): measure} if self.is_width else {}


@dataclass(frozen=True)
class Figure:
    """One metric on one axis, as one observer sees it."""

    metric: Metric
    axis: int = 0
    observer: Observer = FarField()  # noqa: RUF009 (it is frozen)
    where: Literal["centre", "everywhere"] = "everywhere"

    def _identity(self) -> tuple[object, ...]:
        return type(self.metric), vars(self.metric), self.axis, self.observer, self.where

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Figure) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash((self.metric.key, self.axis))  # it is looked up often, and observers are deep

    @property
    def measure(self) -> Measure | None:
        return self.observer.measures[self.axis] if self.metric.is_width else None
