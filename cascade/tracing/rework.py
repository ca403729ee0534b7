"""Changing a batch's arrays: what manufacturing errors, alignment and temperature do to it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cascade.optics.surface import ASPHERIC_POWERS
from cascade.optics.surface.pose import rotations
from cascade.optics.types import Floats, Values
from cascade.tracing import columns as col
from cascade.tracing.batch import Batch
from cascade.tracing.legs import Legs

__all__ = ["AT_THE_SOURCE", "Datum", "Rework", "Surfaces"]

Surfaces = slice | list[int]

_ALONG = (col.DECENTRE_X, col.DECENTRE_Y, col.Z)


@dataclass(frozen=True)
class Datum:
    """What a move is measured from: a surface's vertex, with its leg's axes or its face's."""

    surface: int
    on_its_face: bool = False


AT_THE_SOURCE = Datum(-1)


def _each(amount: Values) -> Floats:
    return np.reshape(amount, (-1, 1))


class Rework:
    """A private copy of a batch, changed in place. Each amount is one number, or one per design."""

    def __init__(self, batch: Batch) -> None:
        self._table, self._aim = batch.table.copy(), batch.aim.copy()
        self.batch = replace(batch, table=self._table, aim=self._aim)
        self._is_straight = not batch.is_folded

    @cached_property
    def _legs(self) -> Legs:
        """They are the housing's, so moving a part leaves them where they are."""
        return Legs.of(self.batch)

    @property
    def vertices_mm(self) -> Floats:
        """[design, surface, (x, y, z)], in the source's frame."""
        return self._legs.vertices_mm

    def _direction(self, datum: Datum, axis: int) -> Floats:
        """[design, (x, y, z)]: one of its axes, in the source's frame."""
        axes = self._legs.axes[:, max(datum.surface, 0)]
        if datum.on_its_face:
            axes = axes @ rotations(*self._table[:, datum.surface, col.TILT_X : col.TWIST + 1].T)
        return axes[..., axis]

    def _on_own_legs(self, surfaces: Surfaces, vectors: Floats) -> Floats:
        """[design, surface, (x, y, z)]: from the source's frame to that of each surface's leg."""
        own: Floats = (vectors[..., None, :] @ self._legs.axes[:, :-1][:, surfaces])[..., 0, :]
        return own

    def _datum_of(self, surfaces: Surfaces) -> Datum:
        return Datum(int(np.arange(self._table.shape[1])[surfaces][0]))

    def displace(self, surfaces: Surfaces, mm: Floats) -> None:
        """Move surfaces by `mm[design, surface or 1, (x, y, z)]`, given in the source's frame."""
        for column, own in zip(
            _ALONG, self._on_own_legs(surfaces, mm).transpose(2, 0, 1), strict=True
        ):
            self._table[:, surfaces, column] += own

    def shift(self, surfaces: Surfaces, axis: int, mm: Values, datum: Datum | None = None) -> None:
        """Move surfaces together along x, y or z (`axis` 0, 1 or 2), by default the first one's."""
        if self._is_straight:
            self._table[:, surfaces, _ALONG[axis]] += _each(mm)
        else:
            direction = self._direction(datum or self._datum_of(surfaces), axis)
            self.displace(surfaces, (_each(mm) * direction)[:, None])

    def turn(self, surfaces: Surfaces, axis: int, deg: Values, datum: Datum | None = None) -> None:
        """Turn surfaces together through a small angle about x, y or z, by default at the first."""
        datum = datum or self._datum_of(surfaces)
        if not self._is_straight:
            self._turn_in_space(surfaces, _each(deg) * self._direction(datum, axis), datum)
            return
        self._table[:, surfaces, col.TILT_X + axis] += _each(deg)
        if axis < 2:
            pivot_mm = self._table[:, [datum.surface], col.Z] if datum != AT_THE_SOURCE else 0.0
            swing = (self._table[:, surfaces, col.Z] - pivot_mm) * np.radians(_each(deg))
            self._table[:, surfaces, _ALONG[1 - axis]] += swing if axis else -swing

    def _turn_in_space(self, surfaces: Surfaces, turn_deg: Floats, datum: Datum) -> None:
        """By the rotation vector `turn_deg[design, (x, y, z)]`, given in the source's frame."""
        pivot_mm = self._legs.vertices_of([datum.surface]) if datum != AT_THE_SOURCE else 0.0
        arms_mm = self._legs.vertices_of(surfaces) - pivot_mm
        self.displace(surfaces, np.cross(np.radians(turn_deg)[:, None], arms_mm))
        handedness = np.linalg.det(self._legs.axes[0, :-1][surfaces])[:, None]
        x, y, z = (handedness * self._on_own_legs(surfaces, turn_deg[:, None])).transpose(2, 0, 1)
        a, b = (np.radians(self._table[:, surfaces, at]) for at in (col.TILT_X, col.TILT_Y))
        twist = (z * np.cos(a) - y * np.sin(a)) / np.cos(b)
        self._table[:, surfaces, col.TILT_X] += x - twist * np.sin(b)
        self._table[:, surfaces, col.TILT_Y] += y * np.cos(a) + z * np.sin(a)
        self._table[:, surfaces, col.TWIST] += twist

    def stretch_axis(self, factor: float) -> None:
        """Carry every vertex and every corner of the axis along, as the housing grows."""
        self._table[..., [col.Z, col.BEND_Z]] *= factor
        self.__dict__.pop("_legs", None)

    def bow(self, surface: int, sag_mm: Values) -> None:
        """Add a sphere that has this sag at the aperture's farther edge."""
        row = self._table[:, surface]
        edge = row[:, col.HALF_WIDTH : col.HALF_HEIGHT + 1].max(axis=1)
        radii = [col.RADIUS] if row[0, col.SHAPE] == col.REVOLVED else [col.RADIUS, col.SWEEP]
        with np.errstate(divide="ignore"):
            row[:, radii] = 1 / (1 / row[:, radii] + _each(2 * sag_mm / edge**2))

    def scale_radius(self, surface: int, factor: Values) -> None:
        self._table[:, surface, col.RADIUS] *= factor

    def scale_sweep(self, surface: int, factor: Values) -> None:
        self._table[:, surface, col.SWEEP] *= factor

    def deform(self, surface: int, peak_to_valley_mm: Values) -> None:
        """Add a form error 4 (ρ⁴ - ρ²) along the profile, where ρ is 1 at the aperture's edge."""
        row = self._table[:, surface]
        edge = row[:, col.HALF_WIDTH if row[0, col.SHAPE] == col.HORIZONTAL else col.HALF_HEIGHT]
        row[:, col.ASPHERIC] += 4 * peak_to_valley_mm / edge**4
        with np.errstate(divide="ignore"):
            row[:, col.RADIUS] = 1 / (1 / row[:, col.RADIUS] - 8 * peak_to_valley_mm / edge**2)

    def set_index(self, surface: int, index: Values) -> None:
        self._table[:, surface, col.INDEX] = index

    def add_index(self, surface: int, change: Values) -> None:
        self._table[:, surface, col.INDEX] += change

    def expand(self, surface: int, factor: Values) -> None:
        """Scale a surface's shape and aperture about its vertex."""
        row = self._table[:, surface]
        row[:, [col.RADIUS, col.SWEEP, col.HALF_WIDTH, col.HALF_HEIGHT]] *= _each(factor)
        row[:, col.ASPHERIC :] /= _each(factor) ** (np.array(ASPHERIC_POWERS) - 1)

    def shift_source(self, axis: int, mm: Values) -> None:
        if axis == 2:
            self._aim[:, col.WAIST_Z : col.WAIST_Z + 2] += _each(mm)
        else:
            self._aim[:, col.OFFSET + axis] += mm

    def point_source(self, axis: int, deg: Values) -> None:
        self._aim[:, col.STEER + axis] += np.sin(np.radians(deg))

    def scale_divergence(self, axis: int, factor: Values) -> None:
        """Widen the source's far field. A waist shrinks to match, which keeps its M²."""
        self._aim[:, col.ANGLE_SCALE + axis] *= factor
        if self._is_waist(axis):
            self._aim[:, col.SIZE_SCALE + axis] /= factor

    def retune(self, wavelength_nm: float) -> None:
        """Change the wavelength. A waist keeps its size and its M², so its divergence follows."""
        for axis in filter(self._is_waist, range(2)):
            self._aim[:, col.ANGLE_SCALE + axis] *= wavelength_nm / self._aim[:, col.WAVELENGTH]
        self._aim[:, col.WAVELENGTH] = wavelength_nm

    def _is_waist(self, axis: int) -> bool:
        """False for a stripe, a disc, a stack or a stated size, which the chip or core sets."""
        emitter = self.batch.source.emitters[axis]
        return emitter.is_gaussian and not emitter.has_fixed_size
