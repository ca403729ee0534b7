"""A batch of designs as packed arrays, with the moves that tolerancing needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from cascade.optics.source import Source
from cascade.optics.surface import Surface
from cascade.optics.types import Flags, Floats, Rows, Values
from cascade.tracing import columns as col
from cascade.tracing.jit import in_chunks
from cascade.tracing.kernel import trace_batch
from cascade.tracing.packing import pack, unpack

__all__ = ["MIDDLE", "Batch", "Field", "Paths"]


class Field(NamedTuple):
    """One beam of a module. Each number runs from -1 to 1."""

    scan_h: float = 0.0
    scan_v: float = 0.0
    source_h: float = 0.0
    """Its place in a row of channels, or in a receiver's field."""
    source_v: float = 0.0

    @property
    def scan(self) -> tuple[float, float]:
        return self.scan_h, self.scan_v

    @property
    def in_source(self) -> tuple[float, float]:
        return self.source_h, self.source_v


MIDDLE = Field()
"""At mid scan, from the middle of the source, where an even row has no channel."""

_ACROSS = (col.VERTICAL, col.HORIZONTAL)
"""For each axis, the shape whose profile runs across it."""


@lru_cache(maxsize=64)
def _departures(source: Source, fields: tuple[Field, ...]) -> Floats:
    """[field, column]: what each adds to a design's launch."""
    scan, within = np.hsplit(np.array([Field(*field) for field in fields], float), 2)
    added = np.zeros((len(fields), col.LAUNCH_COLUMNS))
    added[:, col.MIRROR : col.MIRROR + 2] = scan
    added[:, col.OFFSET : col.OFFSET + 2] = within * [row.reach_mm for row in source.channels]
    steered_deg = (scan * source.scan_deg + within * source.field_deg) / 2
    added[:, col.STEER : col.STEER + 2] = np.sin(np.radians(steered_deg))
    return added


@dataclass(frozen=True)
class Paths:
    """Rays as they leave surfaces. Each array starts with [design, field, surface]."""

    rows: Floats

    @property
    def position_mm(self) -> Floats:
        """[design, field, surface, (x, y, z), ray]."""
        return self.rows[..., col.X : col.RAY_Z + 1, :]

    @property
    def direction(self) -> Floats:
        """[design, field, surface, (L, M, N), ray]."""
        return self.rows[..., col.L : col.N + 1, :]

    @property
    def optical_path_mm(self) -> Floats:
        """[design, field, surface, ray], up to a constant."""
        return self.rows[..., col.PATH, :]

    @property
    def missed(self) -> Flags:
        """[design, field, surface, ray]: the ray did not reach this surface."""
        return np.isnan(self.rows[..., col.X, :])

    @property
    def totally_reflected(self) -> Flags:
        return np.isnan(self.rows[..., col.N, :]) & ~self.missed

    @property
    def vignetted(self) -> Flags:
        """The ray fell outside the aperture of this surface or of an earlier one."""
        return self.rows[..., col.FILL, :] > 1

    @property
    def passed(self) -> Flags:
        return (self.rows[..., col.N, :] > 0) & ~self.vignetted


@dataclass(frozen=True)
class Batch:
    """Designs with the same sequence of surface axes, behind one source.

    >>> from cascade.optics.surface import Pose
    >>> plate = [Surface(Pose(1.0)).into(1.5), Surface(Pose(3.0))]
    >>> batch = Batch.of(Source.gaussian(1550, 1, 1), plate)
    >>> paths = batch.trace(np.array([[0.0], [0.0], [0.0], [0.6]]))
    >>> paths.direction[0, 0, :, 1, 0].round(12).tolist()
    [0.4, 0.6]
    """

    source: Source
    table: Floats
    aim: Floats
    """[design, column]: each design's own launch at the centre of the scan."""

    @classmethod
    def of(cls, source: Source, surfaces: Sequence[Surface[Values]], count: int = 1) -> Self:
        aim = np.zeros((count, col.LAUNCH_COLUMNS))
        aim[:, col.ANGLE_SCALE : col.SIZE_SCALE + 2] = 1.0
        aim[:, col.WAIST_Z : col.WAIST_Z + 2] = [e.waist_z_mm for e in source.emitters]
        aim[:, col.WAVELENGTH] = source.wavelength_nm
        return cls(source, pack(surfaces, count), aim)

    def __len__(self) -> int:
        return len(self.table)

    def take(self, designs: Rows) -> Self:
        return replace(self, table=self.table[designs], aim=self.aim[designs])

    def joined(self, others: Sequence[Self]) -> Self:
        parts = [self, *others]
        table, aim = np.vstack([p.table for p in parts]), np.vstack([p.aim for p in parts])
        return replace(self, table=table, aim=aim)

    def repeated(self, times: int) -> Self:
        """Each design `times` times in a row."""
        return self.take(np.arange(len(self)).repeat(times))

    def toward(self, other: Self, share: float) -> Self:
        """That share of the way to `other`, whose designs are these with small changes."""
        radii = [col.RADIUS, col.SWEEP]
        ends = [self.table.copy(), other.table.copy()]
        for end in ends:
            end[..., radii] = 1 / end[..., radii]
        table = ends[0] + share * (ends[1] - ends[0])
        with np.errstate(divide="ignore"):
            table[..., radii] = 1 / table[..., radii]
        return replace(self, table=table, aim=self.aim + share * (other.aim - self.aim))

    def up_to(self, surface: int, *, in_its_frame: bool = False) -> Self:
        """The modules as far as `surface`, where -1 is the source's plane.

        In its frame, the rays that leave it are taken along its own axes, with its vertex's z.
        """
        if surface < 0:
            return replace(self, table=pack([Surface()], len(self)))
        if surface + 1 == self.table.shape[1] and not in_its_frame:
            return self
        table = self.table[:, : surface + 1].copy()
        table[:, -1, col.OWN_FRAME] = in_its_frame
        return replace(self, table=table)

    def in_own_frames(self) -> Self:
        """Its rays are recorded along each surface's own axes, with that vertex's z."""
        table = self.table.copy()
        table[..., col.OWN_FRAME] = True
        return replace(self, table=table)

    def only(self, surfaces: Flags | slice) -> Self:
        if isinstance(surfaces, np.ndarray) and surfaces.all():
            return self
        return replace(self, table=np.ascontiguousarray(self.table[:, surfaces]))

    def surfaces(self, design: int) -> tuple[Surface[float], ...]:
        return tuple(map(unpack, self.table[design].tolist()))

    @property
    def z_mm(self) -> Floats:
        """[design, surface]: the vertices."""
        return self.table[..., col.Z]

    @property
    def wavelength_nm(self) -> float:
        return float(self.aim[0, col.WAVELENGTH])

    @property
    def index_after(self) -> Floats:
        return self.table[..., col.INDEX]

    @property
    def apertures_mm(self) -> Floats:
        """[design, surface, axis]: half widths and half heights."""
        return self.table[..., col.HALF_WIDTH : col.HALF_HEIGHT + 1]

    def span_mm(self, lens: slice) -> Floats:
        """[design]: the largest clear dimension of those surfaces."""
        span: Floats = 2 * self.apertures_mm[:, lens].max(axis=(1, 2))
        return span

    def thickness_mm(self, lens: slice) -> Floats:
        """[design]: along the axis, from their first vertex to their last."""
        return self.z_mm[:, lens.stop - 1] - self.z_mm[:, lens.start]

    def with_apertures(self, apertures_mm: Floats) -> Self:
        table = self.table.copy()
        table[..., col.HALF_WIDTH : col.HALF_HEIGHT + 1] = apertures_mm
        return replace(self, table=table)

    @property
    def curvatures(self) -> Floats:
        """[design, surface, axis]: vertex curvatures in 1/mm."""
        profile, sweep = 1 / self.table[..., col.RADIUS], 1 / self.table[..., col.SWEEP]
        shape = self.table[..., col.SHAPE]
        return np.stack([np.where(shape == other, sweep, profile) for other in _ACROSS], axis=-1)

    @property
    def reflects(self) -> Flags:
        """[surface]"""
        return self.table[0, :, col.REFLECTS] != 0

    @property
    def bends(self) -> Flags:
        """[surface]: the axis turns there, in some design."""
        return np.asarray(self.table[..., col.BEND_X : col.BEND_Y + 1].any(axis=(0, 2)))

    @property
    def is_folded(self) -> bool:
        return bool(self.table[..., col.BEND_X : col.BEND_Y + 1].any())

    @property
    def has_radius(self) -> Flags:
        """[design, surface]"""
        return np.isfinite(self.table[..., col.RADIUS])

    @property
    def is_aspheric(self) -> Flags:
        """[design, surface]: the profile is neither flat nor a circle."""
        conic = (self.table[..., col.CONIC] != 0) & self.has_radius
        aspheric: Flags = conic | self.table[..., col.ASPHERIC :].any(axis=-1)
        return aspheric

    @property
    def is_toroidal(self) -> Flags:
        return np.isfinite(self.table[..., col.SWEEP])

    @property
    def mirror_scan_deg(self) -> Floats:
        """[surface, axis]: the optical scan of each mirror, and 0 for the other surfaces."""
        scans: Floats = self.table[0, :, col.SCAN_H : col.SCAN_V + 1]
        return scans

    @property
    def scan_deg(self) -> tuple[float, float]:
        """The full ranges that the array or mirror scans, before any lens widens them."""
        x, y = self.mirror_scan_deg.sum(axis=0) + self.source.scan_deg
        return float(x), float(y)

    @property
    def symmetric_axes(self) -> tuple[bool, bool]:
        """Whether the modules are their own mirror images in x, and in y."""
        moved = self.table[..., col.DECENTRE_X : col.TWIST + 1].any(axis=(0, 1))
        along_x, along_y, about_x, about_y, twisted = np.asarray(moved)
        aimed_x, aimed_y = (self.aim[:, axis : col.WAIST_Z : 2].any() for axis in range(2))
        return (
            not (twisted or along_x or about_y or aimed_x),
            not (twisted or along_y or about_x or aimed_y),
        )

    def launch(self, fields: Sequence[Field]) -> Floats:
        """[design, field, column], for the kernels."""
        return self.aim[:, None] + _departures(self.source, tuple(fields))

    def launch_directions(self, rays: Floats, fields: Sequence[Field]) -> Floats:
        """[design, field, (L, M, N), ray], as the rays leave the source."""
        return self.up_to(-1).trace(rays, fields).direction[:, :, 0]

    def trace(
        self, rays: Floats, fields: Sequence[Field] = (MIDDLE,), *, exit_only: bool = False
    ) -> Paths:
        """Trace `rays[4, ray]` (x, y, sin a_x, sin a_y), keeping every surface or only the last."""
        launch, rays = self.launch(fields), np.ascontiguousarray(rays, float)
        kept, count = (1 if exit_only else self.table.shape[1]), rays.shape[1]
        out = np.empty((len(self), len(fields), kept, col.PATH + 1, count))
        in_chunks(
            lambda part: trace_batch(self.table[part], launch[part], rays, out[part]),
            len(self),
            math.prod(out.shape[1:3]) * count,
        )
        return Paths(out)
