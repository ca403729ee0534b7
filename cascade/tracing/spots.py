"""Trace a batch and measure its beams: the optics layer's main entry."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Literal, Self

import numpy as np

from cascade.optics.measures import FWHM, Measure
from cascade.optics.types import Flags, Floats, Rows
from cascade.tracing import columns as col
from cascade.tracing.batch import MIDDLE, Batch, Field
from cascade.tracing.beamlets import beamlet_spots
from cascade.tracing.dense import dense_spots
from cascade.tracing.footprints import cuts_beamlets, passed_shares
from cascade.tracing.jit import in_chunks
from cascade.tracing.kernel import leaving_beamlets
from cascade.tracing.profile import measure_profiles
from cascade.tracing.reshaping import reshaped_coordinates
from cascade.tracing.roll import is_rolled, unrolled
from cascade.tracing.sampling import Beamlets, beamlets, dense_rays, sparse_rays, unsplit_axes
from cascade.tracing.waves import RAYS_A_ROW, wave_profiles

__all__ = [
    "CLIPPED", "Setting", "Spots", "diffracted", "far_field_profile", "measure_spots", "rule_of",
    "sampled",
]  # fmt: skip

Setting = Literal["rough", "quick", "fine", "dense"]
CLIPPED = 0.99
"""Where less passes, a hard edge cuts through the beamlets, and single rays are counted instead."""
_KINDS = {"level": col.AT_LEVEL, "moment": col.SECOND_MOMENT, "enclosed": col.ENCLOSED}
_WIDTHS, _SHAPE = [col.FWHM, col.SHARP_FWHM, col.WIDTH], [col.CORE, col.DIP, col.SHOULDER]
_ENVELOPE = [col.CENTRE, col.DIP, col.SHOULDER]


@dataclass(frozen=True)
class Spots:
    """Measured profiles. Every figure is [design, field, axis], and NaN for a lost beam.

    Far-field figures are degrees; those on a plane are millimetres.
    """

    fields: tuple[Field, ...]
    measures: tuple[Measure, Measure]
    packed: Floats
    range_mm: float = math.inf
    """How far past the last vertex they were measured."""

    @property
    def centre(self) -> Floats:
        """The profile's median."""
        return self.packed[..., col.CENTRE]

    @property
    def fwhm(self) -> Floats:
        return self.packed[..., col.FWHM]

    @property
    def sharp_fwhm(self) -> Floats:
        """The FWHM at half the smoothing. The quick setting does not give it."""
        return self.packed[..., col.SHARP_FWHM]

    @property
    def width(self) -> Floats:
        """The full width in each axis's own measure."""
        return self.packed[..., col.WIDTH]

    @property
    def core(self) -> Floats:
        return self.packed[..., col.CORE]

    @property
    def shoulder(self) -> Floats:
        """The width at 45% of the peak over that at 55%."""
        return self.packed[..., col.SHOULDER]

    @property
    def dip(self) -> Floats:
        """The deepest dip between the half-height crossings, over the lower peak beside it.

        A stack has lobes of its own. So its dip, shoulder and centre are those that the lenses give
        to one Gaussian emitter of the same overall size.
        """
        return self.packed[..., col.DIP]

    @property
    def passed(self) -> Floats:
        return self.packed[..., col.PASSED]

    @property
    def vergence(self) -> Floats:
        """Exit angle per launch angle: negative when the beam converges. Only beamlets give it."""
        return self.packed[..., col.VERGENCE]

    def take(self, designs: Rows) -> Self:
        return replace(self, packed=self.packed[designs])

    def at(self, design: int, field: int) -> Self:
        packed = self.packed[design, None, field, None]
        return replace(self, fields=(self.fields[field],), packed=packed)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return replace(parts[0], packed=np.concatenate([part.packed for part in parts]))

    def replaced(self, designs: Flags, other: Spots) -> Self:
        """These spots, with the chosen designs' taken from `other`, which holds only those."""
        packed = self.packed.copy()
        packed[designs] = other.packed
        return replace(self, packed=packed)

    def toward(self, other: Spots, weight: Floats) -> Self:
        """These figures, moved to the other's by `weight[design, field, axis]`, from 0 to 1."""
        moved = self.packed + weight[..., None] * (other.packed - self.packed)
        return replace(self, packed=np.where(weight[..., None] > 0, moved, self.packed))

    def widened(self, factor: Floats) -> Self:
        packed = self.packed.copy()
        packed[..., col.WIDTH] *= factor
        return replace(self, packed=packed)


def rule_of(measure: Measure) -> Floats:
    """As the kernels take it."""
    return np.array([_KINDS[measure.kind], measure.level], float)


def _by_beamlets(
    batch: Batch, launch: Floats, parts: Beamlets, rules: list[Floats], range_mm: float, fine: bool
) -> Floats:
    """[design, field, axis, column]. A stack's shape is that of its envelope: see `Spots.dip`."""
    fields, emitters = launch.shape[1], batch.source.emitters
    packed = np.full((2, len(batch), fields, col.SPOT_COLUMNS), np.nan)

    def work(designs: slice) -> None:
        traced = leaving_beamlets(batch.table[designs], launch[designs], parts.rays)
        planes = (batch.z_mm[designs, -1] + range_mm).repeat(fields)
        for axis, rule in enumerate(rules):
            out = packed[axis, designs].reshape(-1, col.SPOT_COLUMNS)
            beam, boxes = (traced, parts.rays[2 + axis], parts.weights), parts.boxes[axis]
            beamlet_spots(*beam, boxes, axis, planes, rule, fine, out)
            if emitters[axis].stripes > 1:
                envelope = np.full_like(out, np.nan)
                beamlet_spots(*beam, boxes[:0], axis, planes, rule, fine, envelope)
                out[:, _ENVELOPE] = envelope[:, _ENVELOPE]

    in_chunks(work, len(batch), fields * parts.rays.shape[1])
    return np.moveaxis(packed, 0, 2)


def sampled(
    batch: Batch,
    fields: Sequence[Field],
    range_mm: float,
    setting: Setting,
    *,
    for_area: bool = False,
) -> Iterator[tuple[Rows, Beamlets | None]]:
    """The designs in groups, each with its beamlets, or with None if rays are to be counted."""
    source, fine = batch.source, setting == "fine"
    split_along = partial(beamlets, source, fine, for_area=for_area, rough=setting == "rough")
    if setting == "dense":
        yield slice(None), None
    elif not any(unsplit_axes(source)):
        yield slice(None), split_along(())
    else:
        reshaped = reshaped_coordinates(batch, batch.launch(fields[:1]), range_mm)
        for kind in sorted(set(map(tuple, reshaped.tolist()))):
            rows, split = np.flatnonzero((reshaped == kind).all(axis=1)), np.flatnonzero(kind)
            is_counted = fine and any(kind)
            yield rows, None if is_counted else split_along(tuple(split.tolist()))


def measure_spots(
    batch: Batch,
    fields: Sequence[Field],
    measures: tuple[Measure, Measure] = (FWHM, FWHM),
    *,
    setting: Setting = "quick",
    range_mm: float = math.inf,
    may_clip: bool = False,
) -> Spots:
    """Measure the beams by rays, `range_mm` past the last vertex: by default in the far field.

    `rough`, `quick` and `fine` build the beam from ever more beamlets, and `dense` counts half a
    million rays a field. Give `may_clip` unless every aperture was sized to clear the beam.
    """
    source, fine = batch.source, setting in ("fine", "dense")
    launch, rules = batch.launch(fields), [rule_of(measure) for measure in measures]
    stacked = [axis for axis in range(2) if source.emitters[axis].stripes > 1]

    def counted(some: Batch, launch: Floats) -> Floats:
        packed = dense_spots(some, launch, np.array(rules), range_mm)
        if stacked:
            smooth = _by_beamlets(some, launch, beamlets(source, fine), rules, range_mm, fine)
            packed[:, :, stacked[0], _ENVELOPE] = smooth[:, :, stacked[0], _ENVELOPE]
        return packed

    def summed(some: Batch, launch: Floats, parts: Beamlets) -> Floats:
        packed = _by_beamlets(some, launch, parts, rules, range_mm, fine)
        if may_clip and (is_cut := cuts_beamlets(some, launch, parts)).any():
            passed = passed_shares(some.take(is_cut), launch[is_cut], sparse_rays(source))
            packed[is_cut, ..., col.PASSED] = passed[..., None]
        return packed

    packed = np.empty((*launch.shape[:2], 2, col.SPOT_COLUMNS))
    for rows, parts in sampled(batch, fields, range_mm, setting):
        some = batch.take(rows), launch[rows]
        packed[rows] = summed(*some, parts) if parts else counted(*some)
    return Spots(tuple(fields), measures, packed, range_mm)


def _in_degrees(widths: Floats, centre: Floats) -> Floats:
    """Widths in direction cosine, about `centre`."""
    low, high = (np.arcsin((centre + side * widths / 2).clip(-1, 1)) for side in (-1, 1))
    return np.degrees(high - low)


def diffracted(batch: Batch, spots: Spots, axes: tuple[bool, bool], *, fine: bool) -> Spots:
    """The rays' `spots`, with the widths and the shape on `axes` taken from the waves.

    The rays keep the centre, the passed power and the second moment, which a hard edge makes
    infinite.
    """
    rolled, packed = is_rolled(batch, spots.fields), spots.packed.copy()
    for own, with_waves in ((~rolled, _with_waves), (rolled, _with_unrolled_waves)):
        if own.any():
            some = replace(spots, fields=tuple(compress(spots.fields, own)), packed=packed[:, own])
            packed[:, own] = with_waves(batch, some, axes, fine)
    return replace(spots, packed=packed)


def _with_unrolled_waves(batch: Batch, spots: Spots, axes: tuple[bool, bool], fine: bool) -> Floats:
    """What diffraction does to the unrolled beam is rolled with it, and added in quadrature."""
    straight, mixed = unrolled(batch, spots.fields)
    setting: Setting = "fine" if fine else "quick"
    if fine and any(batch.source.coherent) and spots.passed.min() < CLIPPED:
        setting = "dense"
    rays = measure_spots(
        straight, [MIDDLE], spots.measures, setting=setting, range_mm=spots.range_mm
    )
    before, after = (
        packed.reshape(spots.packed.shape)
        for packed in (rays.packed, _with_waves(straight, rays, axes, fine))
    )
    packed, mixed = spots.packed.copy(), mixed.reshape(*before.shape[:2], 1, 1)
    packed[..., _SHAPE] += np.nan_to_num(after - before)[..., _SHAPE]
    growth = np.nan_to_num(after**2 - before**2)[..., _WIDTHS]
    growth += mixed * (growth[:, :, ::-1] - growth)
    narrowest = packed[..., _WIDTHS] * np.fmin(after / before, 1)[..., _WIDTHS]
    packed[..., _WIDTHS] = np.sqrt(np.maximum(packed[..., _WIDTHS] ** 2 + growth, narrowest**2))
    return packed


def _with_waves(batch: Batch, spots: Spots, axes: tuple[bool, bool], fine: bool) -> Floats:
    launch, packed = batch.launch(spots.fields), np.moveaxis(spots.packed, 2, 0).copy()

    def work(designs: slice, axis: int) -> None:
        out, rule = (
            packed[axis, designs].reshape(-1, col.SPOT_COLUMNS),
            rule_of(spots.measures[axis]),
        )
        widths = [col.FWHM, col.SHARP_FWHM]
        if spots.measures[axis].kind != "moment":
            widths.append(col.WIDTH)
        if batch.source.emitters[axis].stripes == 1:
            taken = [*widths, *_SHAPE]
        else:  # few fans give a stack's halo only to a few per cent
            taken = [*widths, col.CORE] if fine else widths
        some = batch.take(designs)
        for waves in wave_profiles(some, launch[designs], axis, spots.range_mm, fine=fine):
            found = np.full((len(waves.rows), col.SPOT_COLUMNS), np.nan)
            measure_profiles(waves.power, waves.start, waves.step, waves.below, rule, found)
            found[:, widths] = np.abs(found[:, widths])
            if spots.range_mm == math.inf:
                found[:, widths] = _in_degrees(found[:, widths], found[:, [col.CENTRE]])
            cells = np.ix_(waves.rows, np.array(taken))
            out[cells] += waves.trust[:, None] * np.nan_to_num(found[:, taken] - out[cells])

    for axis in np.flatnonzero(axes).tolist():
        in_chunks(partial(work, axis=axis), len(batch), len(spots.fields) * RAYS_A_ROW)
    return np.moveaxis(packed, 0, 2)


def far_field_profile(
    batch: Batch, field: Field, axis: int, *, diffraction: bool = False
) -> tuple[Floats, Floats]:
    """The first design's far field for a plot: angles in degrees, and intensity with a peak of 1.

    Both are empty if the beam is lost, or if `diffraction` is asked for and there is no integral.
    """
    batch = batch.take(slice(1))
    if diffraction:
        if is_rolled(batch, [field])[0]:
            return np.empty(0), np.empty(0)
        for far in wave_profiles(batch, batch.launch([field]), axis, math.inf, fine=True):
            cosines = far.start[0] + far.step[0] * np.arange(far.power.shape[1])
            angles, order = np.degrees(np.arcsin(cosines.clip(-1, 1))), np.argsort(cosines)
            return angles[order], far.power[0, order] / far.power[0].max()
        return np.empty(0), np.empty(0)
    # Every eighth ray of the lattice draws the same curve to about 1% of its peak.
    paths = batch.trace(dense_rays(batch.source)[:, ::8], [field], exit_only=True)
    angles = np.degrees(np.arcsin(paths.direction[0, 0, 0, axis][paths.passed[0, 0, 0]]))
    if not angles.size:
        return np.empty(0), np.empty(0)
    low, centre, high = np.quantile(angles, [0.12, 0.5, 0.88])
    reach = 2 * (high - low) + 1e-9
    counts, edges = np.histogram(angles, 161, (centre - reach, centre + reach))
    smooth = np.convolve(counts, [1.0, 2.0, 1.0], "same")
    return (edges[1:] + edges[:-1]) / 2, smooth / smooth.max()
