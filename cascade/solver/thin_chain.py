"""The rest of a chain to first order: thin lenses, and the Gaussian beam that passes through them.

A lens's variables are the logarithm of the way to it, and how far from collimated the beam leaves
it, as asinh(z / Rayleigh range). Sizes and angles are nearly straight lines in these.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cascade.optics.source import FWHM_SIGMAS
from cascade.optics.types import Floats, Integers
from cascade.proposals.sobol import sobol_values
from cascade.spec.shop import shortest_plain_radii_mm, widest_mm
from cascade.spec.system import System
from cascade.stages.base import PATH, Range, Stage
from cascade.stages.doublet import Doublet
from cascade.stages.free_lens import FreeLens
from cascade.stages.stock import Stock
from cascade.tracing.aplanatism import Cardinal
from cascade.tracing.batch import Batch
from cascade.tracing.paraxial import Beam, transfer_matrices

__all__ = ["Rays", "Station", "ThinStage", "at_exit", "stage_batch"]

_WAIST, _DIVERGENCE, _PARALLEL, _SCAN = range(4)
_SAMPLED_SHAPES = 64
_NO_POWER_PER_MM = 1e-9
_NEAREST_MM = 1e-3
"""A way has a logarithm, so it cannot be 0."""
_DEEPEST_PLANE_MM = 1.0
"""How far behind its front a lens of any bending can be taken to act."""
_DEEPEST_STOCK_PLANE_MM = 5.0
_STOCK_FILL = 2.0
"""A stock lens may be filled twice as full as one that is sized to its beam."""
_FOCAL_RADII, _ACHROMAT = 2.3, 1.4
"""A plano lens of crown glass has a focal length of so many radii, and a doublet so much more."""
_SECONDARY_COLOUR = 0.05
"""About what an achromat leaves of a singlet's."""
_FARTHEST_FROM_WAIST = 14.0
"""As a variable: 600,000 Rayleigh ranges."""


@dataclass(frozen=True)
class Rays:
    """Four paraxial rays on one plane, as [ray, row, axis].

    The first two make up the beam, each at one deviation. The third left the source parallel to
    the axis at a height of 1, and the last is at the end of the scan.
    """

    heights_mm: Floats
    slopes: Floats
    z_mm: Floats
    """[row]"""

    @classmethod
    def of(cls, beam: Beam) -> Self:
        spread, scan = np.radians(beam.divergence_deg) / FWHM_SIGMAS, np.radians(beam.scan_deg) / 2
        heights = [
            beam.waist_sigma_mm, spread * beam.waist_distance_mm, beam.parallel_height,
            scan * beam.pivot_distance_mm,
        ]  # fmt: skip
        slopes = [np.zeros_like(spread), spread, beam.parallel_slope, scan]
        return cls(np.nan_to_num(heights), np.nan_to_num(slopes), beam.z_mm)

    def take(self, rows: Integers) -> Self:
        return type(self)(self.heights_mm[:, rows], self.slopes[:, rows], self.z_mm[rows])

    def advanced(self, way_mm: Floats) -> Self:
        return type(self)(
            self.heights_mm + way_mm[:, None] * self.slopes, self.slopes, self.z_mm + way_mm
        )

    def bent(self, power_per_mm: Floats) -> Self:
        return replace(self, slopes=self.slopes - power_per_mm * self.heights_mm)

    def through(self, matrix: Floats, length_mm: Floats) -> Self:
        """`matrix` is [row or 1, axis, 2, 2]."""
        (a, b), (c, d) = np.moveaxis(matrix, (2, 3), (0, 1))
        heights, slopes = self.heights_mm, self.slopes
        return type(self)(a * heights + b * slopes, c * heights + d * slopes, self.z_mm + length_mm)

    def scanned(self, scan_deg: tuple[float, float]) -> Self:
        slopes = self.slopes.copy()
        slopes[_SCAN] += np.radians(scan_deg) / 2
        return replace(self, slopes=slopes)

    @cached_property
    def sigma_mm(self) -> Floats:
        return np.sqrt(self.heights_mm[_WAIST] ** 2 + self.heights_mm[_DIVERGENCE] ** 2 + 1e-24)

    @cached_property
    def sigma_rad(self) -> Floats:
        return np.sqrt(self.slopes[_WAIST] ** 2 + self.slopes[_DIVERGENCE] ** 2 + 1e-24)

    @cached_property
    def emittance_mm(self) -> Floats:
        """It is kept over 0 for a geometric point source."""
        (y, y_bar), (u, u_bar) = self.heights_mm[:_PARALLEL], self.slopes[:_PARALLEL]
        return np.maximum(np.abs(y * u_bar - y_bar * u), 1e-6)

    @cached_property
    def vergence_per_mm(self) -> Floats:
        """The wavefront's curvature, which is positive where the beam diverges."""
        return (self.heights_mm[:_PARALLEL] * self.slopes[:_PARALLEL]).sum(
            axis=0
        ) / self.sigma_mm**2

    @property
    def natural_vergence_per_mm(self) -> Floats:
        """That of a beam of this size, one Rayleigh range from its waist."""
        return self.emittance_mm / self.sigma_mm**2

    @property
    def waist_sigma_mm(self) -> Floats:
        return self.emittance_mm / self.sigma_rad

    @property
    def waist_ahead_mm(self) -> Floats:
        return -self.vergence_per_mm * (self.sigma_mm / self.sigma_rad) ** 2

    @property
    def module_power_per_mm(self) -> Floats:
        return -self.slopes[_PARALLEL]

    @property
    def magnification(self) -> Floats:
        """Of the source, where this plane is its image."""
        return self.heights_mm[_PARALLEL]

    @property
    def scan_height_mm(self) -> Floats:
        return self.heights_mm[_SCAN]

    @property
    def gouy_phasor(self) -> NDArray[np.complex128]:
        """It turns through the beam's Gouy phase."""
        return (self.heights_mm[_WAIST] + 1j * self.heights_mm[_DIVERGENCE]) / self.sigma_mm

    @property
    def scan_deg(self) -> Floats:
        return 2 * np.degrees(np.abs(self.slopes[_SCAN]))


def stage_batch(system: System, stage: Stage, material: int, values: Floats) -> Batch:
    """The stage alone, with its front vertex at z = 0, for each row of `values[row, parameter]`."""
    named = {parameter.name: own for parameter, own in zip(stage.parameters, values.T, strict=True)}
    faces = stage.built(named, 0.0, np.full(len(values), material), system.source.wavelength_nm)
    return Batch.of(system.source, faces, len(values))


def _dispersion(system: System, stage: Stage, material: int) -> float:
    band, medium = system.environment.wavelength_nm, stage.media_options[material][0]
    if not (band and medium):
        return 0.0
    own = (medium.index(band[0]) - medium.index(band[1])) / 2
    own /= medium.index(system.source.wavelength_nm) - 1
    return own * _SECONDARY_COLOUR if isinstance(stage, Doublet) else own


@dataclass(frozen=True)
class Station:
    """The beam at one stage."""

    thin: ThinStage
    way_mm: Floats
    power_per_mm: Floats
    arriving: Rays
    leaving: Rays

    @property
    def size_mm(self) -> Floats:
        """The beam's deviation on a lens, on the wider of the axes that it has power on."""
        size: Floats = self.arriving.sigma_mm[:, self.thin.axes].max(axis=1)
        return size

    @property
    def bend(self) -> Floats:
        """The angle through which the lens turns the ray at that height. It is over 0."""
        return self.size_mm * np.abs(self.power_per_mm) + 1e-9


def at_exit(start: Rays, stations: Sequence[Station]) -> Rays:
    """As the beam leaves the last optical surface."""
    optical = [station.leaving for station in stations if station.thin.stage.made != "plane"]
    return optical[-1] if optical else start


@dataclass(frozen=True)
class ThinStage:
    stage: Stage
    place_mm: Range
    """Where it can act: from the previous stage, or from the source if `is_pinned`."""
    axes: tuple[int, ...] = ()
    """Those on which its power is to be chosen. The first is that of its variable."""
    power_per_mm: Range = (0.0, 0.0)
    given: Batch | None = None
    """Its surfaces, if there is nothing to choose of them."""
    plain_focal_mm: Range = (0.0, 0.0)
    """The shortest negative and positive focal lengths that its cheapest process can make."""
    widest_mm: float = math.inf
    dispersion: float = 0.0
    """The share by which its power changes, from the middle to the ends of the wavelengths."""
    index: float = 1.5

    @classmethod
    def of(cls, system: System, stage: Stage, material: int, rng: np.random.Generator) -> Self:
        place, *shape = stage.parameters
        wider_first = sorted((0, 1), key=lambda axis: -system.source.emitters[axis].sigma_deg)
        if isinstance(stage, FreeLens):
            axes = tuple(axis for axis in wider_first if axis in stage.acts_along)
            concave, convex = (_FOCAL_RADII * r for r in shortest_plain_radii_mm(system, stage))
            if isinstance(stage, Doublet):  # its cemented face is concave on one side
                concave = convex = _ACHROMAT * concave
            return cls(
                stage, (place.low, place.high + _DEEPEST_PLANE_MM), axes, stage.power_per_mm,
                plain_focal_mm=(concave, convex),
                widest_mm=widest_mm(system, stage), dispersion=_dispersion(system, stage, material),
                index=stage.materials[material].index(system.source.wavelength_nm),
            )  # fmt: skip
        if isinstance(stage, Stock):
            axes = tuple(axis for axis in wider_first if axis in stage.acts_along)
            reach = place.low, place.high + _DEEPEST_STOCK_PLANE_MM
            return cls(
                stage, reach, axes, stage.power_per_mm, widest_mm=_STOCK_FILL * stage.widest_mm
            )
        count = _SAMPLED_SHAPES if any(parameter.is_free for parameter in shape) else 1
        batch = stage_batch(system, stage, material, sobol_values(stage, count, rng))
        found = Cardinal.of(batch)
        axes = tuple(a for a in wider_first if np.ptp(found.power_per_mm[:, a]) > _NO_POWER_PER_MM)
        if not axes:
            return cls(stage, (place.low, place.high), given=batch.take(slice(1)))
        axes = tuple(axis for axis in axes if axis in stage.acts_along) or axes
        powers = found.power_per_mm[:, axes[0]]
        depths = np.nan_to_num(found.front_plane_mm[:, axes[0]]).clip(0, batch.z_mm[:, -1])
        reach = place.low + float(depths.min()), place.high + float(depths.max())
        power_per_mm = float(powers.min()), float(powers.max())
        return cls(
            stage,
            reach,
            axes,
            power_per_mm,
            widest_mm=widest_mm(system, stage),
            dispersion=_dispersion(system, stage, material),
        )

    @property
    def is_pinned(self) -> bool:
        return self.stage.parameters[0].name == PATH

    @cached_property
    def halves_mm(self) -> tuple[float, float]:
        """Its smallest stated aperture on each axis, or NaN."""
        stated = [
            self.stage.opening_mm,
            *(self.given.apertures_mm[0] if self.given else ()),
        ]
        width, height = np.fmin.reduce(stated)
        return width, height

    @property
    def bounds(self) -> Sequence[Range]:
        """Of its two variables."""
        low, high = (float(np.log(max(end, _NEAREST_MM))) for end in self.place_mm)
        reach = _FARTHEST_FROM_WAIST if self.axes else 0.0
        return (low, high), (-reach, reach)

    @cached_property
    def _matrix(self) -> Floats | None:
        acts = self.stage.is_lens or self.stage.disturbs
        return transfer_matrices(self.given)[0] if self.given and acts else None

    def met_by(self, rays: Rays, variables: Floats, is_there: Floats) -> Station:
        """`variables` is [row, 2]. `is_there[row]` is 0 where the stage is left out."""
        way_mm = np.exp(variables[:, 0])
        way_mm = is_there * (way_mm - rays.z_mm if self.is_pinned else way_mm)
        arriving = leaving = rays.advanced(way_mm)
        power = np.zeros(len(way_mm))
        if self.axes:
            wanted = np.sinh(variables[:, 1]) * arriving.natural_vergence_per_mm[:, self.axes[0]]
            power = is_there * (arriving.vergence_per_mm[:, self.axes[0]] - wanted)
            leaving = arriving.bent(np.outer(power, [axis in self.axes for axis in (0, 1)]))
        elif self.given and self._matrix is not None:
            matrix = np.where(is_there[:, None, None, None] > 0, self._matrix, np.eye(2))
            leaving = arriving.through(matrix, is_there * self.given.z_mm[0, -1])
        elif any(self.stage.scan_deg):
            leaving = arriving.scanned(self.stage.scan_deg)
        return Station(self, way_mm, power, arriving, leaving)
