"""A lens family in the optical terms that its Glow models work in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cascade.optics.source import Source
from cascade.optics.types import Flags, Floats, Rows, SurfaceAxis
from cascade.tracing.batch import Field
from cascade.tracing.paraxial import Beam
from cascade.tracing.spots import Spots

__all__ = [
    "Allocation",
    "Columns",
    "Confine",
    "Layout",
    "Term",
    "Terms",
    "Variant",
    "joined",
    "paper_source",
]

Columns = Mapping[str, Floats]
Confine = Callable[[str, Floats], Floats]
"""Brings a named parameter within its stage's bounds."""

_PAPER_NM, _PAPER_FWHM_DEG = 1550, 0.23


def joined(parts: Sequence[Columns]) -> dict[str, Floats]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def paper_source(vertical_deg: float = _PAPER_FWHM_DEG, scan_deg: float = 0.0) -> Source:
    """The paper's phased array, whose beam is narrow on the horizontal axis. Angles are FWHM."""
    return Source.gaussian(_PAPER_NM, _PAPER_FWHM_DEG, vertical_deg, scan_deg=scan_deg)


@dataclass(frozen=True)
class Term:
    name: str
    low: float
    high: float
    log: bool = False

    def holds(self, values: Floats) -> Flags:
        return (self.low <= values) & (values <= self.high)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        if self.log:
            return np.exp(rng.uniform(np.log(self.low), np.log(self.high), count))
        return rng.uniform(self.low, self.high, count)


@dataclass(frozen=True)
class Layout:
    """A stage's part in a first-order layout of the rest of the chain. Each is [proposal]."""

    place_mm: Floats
    """From the previous vertex to where it acts, as a thin lens."""
    power_per_mm: Floats
    """On the axes that it has power on."""
    flattens: Flags
    """It is to turn a Gaussian profile into a flat one."""
    is_scan_lens: bool = False
    """It is to focus a scanned beam on a plane."""


@dataclass(frozen=True)
class Allocation:
    """What one stage is asked for. Each array is [proposal, axis]; divergences are FWHM."""

    least_divergence_deg: Floats
    most_divergence_deg: Floats
    scan_deg: Floats

    def take(self, rows: Rows) -> Allocation:
        return Allocation(*(values[rows] for values in vars(self).values()))


@dataclass(frozen=True)
class Variant:
    """A shipped model: the ranges that it is trained over.

    One with a `material` and a `source` serves that case alone; one without is conditional.
    """

    name: str
    axis: SurfaceAxis
    features: tuple[Term, ...]
    labels: tuple[Term, ...]
    conditions: tuple[Term, ...] = ()
    material: str | None = None
    source: Source | None = None


@dataclass(frozen=True)
class Terms(ABC):
    """Translates between a stage's parameters and a model's columns, for a stage on `axis`.

    `scale` multiplies every length of the model's lens, which leaves its angles as they are.
    """

    variants: ClassVar[tuple[Variant, ...]]
    blocks: ClassVar[int]
    fields: ClassVar[tuple[Field, ...]] = (Field(),)

    axis: SurfaceAxis

    def along(self, spread: Floats) -> int:
        """The axis that it works on: for a revolved lens, that with the larger `spread`."""
        if self.axis == "both":
            return int(np.nanmean(spread[:, 1]) > np.nanmean(spread[:, 0]))
        return int(self.axis == "vertical")

    @abstractmethod
    def behind_mm(self, beam: Beam) -> Floats:
        """How far behind the previous vertex the first feature, `distance_mm`, starts."""

    @abstractmethod
    def conditions(self, beam: Beam, index: Floats, scale: Floats) -> Columns:
        """What the lens is given."""

    @abstractmethod
    def ask(
        self, allocation: Allocation, beam: Beam, scale: Floats, rng: np.random.Generator
    ) -> Columns:
        """Labels, and any branch, drawn from within the stage's allocation."""

    @abstractmethod
    def prescribe(
        self, features: Columns, beam: Beam, index: Floats, scale: Floats, confine: Confine
    ) -> Columns:
        """The stage's parameters."""

    @abstractmethod
    def source(self, conditions: Mapping[str, float]) -> Source:
        """The source that a conditional model's `source_...` conditions describe."""

    def draw_features(self, variant: Variant, rng: np.random.Generator, count: int) -> Columns:
        return {term.name: term.draw(rng, count) for term in variant.features}

    @abstractmethod
    def observe(self, spots: Spots, beam: Beam) -> tuple[Columns, Floats, Flags]:
        """From a trace: labels and any branch, a figure to even the data over, and rows to keep."""
