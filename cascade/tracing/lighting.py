"""How a beam lights a region: its darkest and brightest places, and the power that lands there."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cascade.optics.region import Region
from cascade.optics.types import Floats, Integers
from cascade.tracing.batch import Batch
from cascade.tracing.canvas import FINE_STEPS, Canvas, landings, smoothed
from cascade.tracing.coordinates import at_observer
from cascade.tracing.intensity import beamlet_intensities
from cascade.tracing.jit import in_chunks
from cascade.tracing.kernel import leaving_beamlets, leaving_rays
from cascade.tracing.pictures import exposure
from cascade.tracing.pilot import Pilot
from cascade.tracing.sampling import (
    Beamlets,
    dense_rays,
    follows_any_lens,
    lesser_coordinates,
    medium_rays,
    sparse_rays,
    thin_rays,
)
from cascade.tracing.spots import Spots, sampled

__all__ = ["DARK", "Lighting", "measure_lighting"]

DARK = 1e-30
"""Stands for no light at all, where that would be divided by."""

_BLUR_COUNTS = (0.01, 0.015)
"""A blur under the first share of a region is lost in the smoothing. The second counts."""
_AREA_STEPS = 56
"""The quick trace's rays lie too thinly over an area for the fine smoothing."""
_PIXELS_A_PROBE, _BEAMLET_PROBES = 2, 25
"""How closely a picture is read, and at how many places along each axis beamlets are."""
_TOO_CLIPPED = 0.95
"""Where less passes, an aperture shapes the region, and beamlets are too coarse to show how."""
_SOFT_APERTURE, _SOFT_EDGE = 0.1, 0.02
"""In the quick trace a ray fades out at an aperture and at the region's edge, to keep it smooth."""
_ZONE_STARTS = (0.0, 0.35, 0.65, 0.87)
"""From the centre to the edge. They narrow outward, where a flat top's ears and fall lie."""
_ZONES = len(_ZONE_STARTS)
_COLUMNS = 2 * _ZONES + 1


@dataclass(frozen=True)
class Lighting:
    """How a region is lit. Its zones are rings about its centre, from the inmost out."""

    packed: Floats

    @property
    def least(self) -> Floats:
        """[design, field, zone]: intensities, in the source's power over the region's extents."""
        return self.packed[..., :_ZONES]

    @property
    def most(self) -> Floats:
        return self.packed[..., _ZONES:-1]

    @property
    def power(self) -> Floats:
        """[design, field]: the share of the source's that lands in the region."""
        return self.packed[..., -1]

    @property
    def uniformity(self) -> Floats:
        """[design, field]: the least intensity over the greatest, and 0 in the dark."""
        ratio: Floats = self.least.min(axis=-1) / self.most.max(axis=-1).clip(min=DARK)
        return ratio

    def gap_to(self, other: Lighting) -> Floats:
        """[design]: the most that the uniformity differs at any field, or the power relatively."""
        gained = (other.power - self.power) / self.power.clip(min=DARK)
        gaps = np.abs([other.uniformity - self.uniformity, gained])
        largest: Floats = gaps.max(axis=(0, 2))
        return largest


@lru_cache(maxsize=16)
def _probes(region: Region, count: int) -> tuple[Floats, Integers]:
    """Places [axis, probe] all over the region and along its edge, and each zone's first.

    They are shares of its extents from its centre, in order of their distance out.
    """
    sides = [np.linspace(-0.5, 0.5, count) if extent else [0.0] for extent in region.extents]
    places = np.reshape(np.meshgrid(*sides), (2, -1))
    places = places[:, np.argsort(np.abs(places).max(axis=0), kind="stable")]
    out = np.abs(places).max(axis=0)
    if region.is_round:
        places = places * out / np.hypot(*places).clip(min=DARK)
    return np.ascontiguousarray(places), (2 * out).searchsorted(_ZONE_STARTS)


def _extremes(probed: Floats, firsts: Integers) -> Floats:
    """[row, column]: each zone's least, and then each one's most."""
    return np.hstack([end.reduceat(probed, firsts, axis=1) for end in (np.minimum, np.maximum)])


@lru_cache(maxsize=16)
def _readings(canvas: Canvas) -> tuple[Integers, Floats, Integers]:
    """The pixels [probe, corner] round each probe, their weights, and each zone's first probe."""
    places, firsts = _probes(canvas.region, canvas.steps // _PIXELS_A_PROBE + 1)
    last = np.array([[canvas.steps if pixels > 1 else 0] for pixels in canvas.shape])
    low, part = np.divmod((places + 0.5) * last, 1)
    corners = [np.array([[x], [y]]) for x in (0, 1) for y in (0, 1)]
    pixels = [np.array([last[1, 0] + 1, 1]) @ (low + corner).clip(0, last) for corner in corners]
    weights = [np.where(corner, part, 1 - part).prod(axis=0) for corner in corners]
    return np.transpose(pixels).astype(int), np.transpose(weights), firsts


def _read(canvas: Canvas, pictures: Floats, power: Floats) -> Floats:
    """[row, column], as `Lighting` packs it."""
    pixels, weights, firsts = _readings(canvas)
    flat = smoothed(pictures).reshape(len(pictures), -1)
    probed = np.einsum("rpc,pc->rp", flat[:, pixels], weights).clip(min=0)
    probed *= canvas.steps ** len(canvas.region.axes)
    return np.column_stack([_extremes(probed, firsts), power.clip(0, 1)])


def _counted(
    batch: Batch, spots: Spots, canvas: Canvas, rays: Floats, parts: Beamlets | None = None
) -> Floats:
    """[design, field, column], by few `rays`. With `parts`, those give the intensities instead."""
    launch, fields = batch.launch(spots.fields), len(spots.fields)
    packed = np.empty((len(batch), fields, _COLUMNS))

    def work(designs: slice) -> None:
        table, out = batch.table[designs], packed[designs].reshape(-1, _COLUMNS)
        planes = (batch.z_mm[designs, -1] + spots.range_mm).repeat(fields)
        centres = spots.centre[designs].reshape(-1, 2).copy()
        traced = leaving_rays(table, launch[designs], rays)
        landed = landings(traced, planes, centres, _SOFT_APERTURE)
        power = canvas.power_inside(landed, _SOFT_EDGE)
        if parts is None:
            out[:] = _read(canvas, canvas.exposed(landed), power)
            return
        places, firsts = _probes(canvas.region, _BEAMLET_PROBES)
        probed = np.empty((len(out), places.shape[1]))
        extents = np.array(canvas.region.extents, float)
        traced = leaving_beamlets(table, launch[designs], parts.rays)
        beamlet_intensities(traced, parts.weights, planes, centres, extents, places, probed)
        out[:] = np.column_stack([_extremes(probed, firsts), power])

    in_chunks(work, len(batch), fields * rays.shape[1])
    return packed


def _blurred(batch: Batch, spots: Spots, region: Region) -> Floats:
    """[design, field, column], over an area where the source's size and divergence both count."""
    source, canvas = batch.source, Canvas(region, _AREA_STEPS)
    is_summed = (spots.passed.min(axis=(1, 2)) > _TOO_CLIPPED) & follows_any_lens(source)
    designs, packed = np.arange(len(batch)), np.empty((len(batch), len(spots.fields), _COLUMNS))
    if (rows := designs[~is_summed]).size:
        packed[rows] = _counted(batch.take(rows), spots.take(rows), canvas, medium_rays(source))
    for group, parts in sampled(batch, spots.fields, spots.range_mm, "quick", for_area=True):
        if (rows := designs[group][is_summed[group]]).size:
            some = batch.take(rows), spots.take(rows)
            packed[rows] = _counted(*some, canvas, sparse_rays(source), parts)
    return packed


def _blur(batch: Batch, spots: Spots, region: Region) -> Floats:
    """[design]: the deviation that the lesser coordinates add, as a share of the region."""
    pilot, blurs = Pilot.of(batch, batch.launch(spots.fields[:1])), []
    for axis, lesser in enumerate(lesser_coordinates(batch.source)):
        rates = at_observer(pilot, axis, spots.range_mm)[2] * pilot.beam_scale[:, axis]
        blurs.append(
            np.degrees(rates[:, lesser]) if spots.range_mm == math.inf else rates[:, lesser]
        )
    blur: Floats = np.abs(np.transpose(blurs) / np.array(region.extents, float)).max(axis=1)
    return np.nan_to_num(blur)


def _quick(batch: Batch, spots: Spots, region: Region) -> Floats:
    """[design, field, column]"""
    if len(region.axes) == 1:
        return _counted(batch, spots, Canvas(region, FINE_STEPS), sparse_rays(batch.source))
    canvas = Canvas(region, _AREA_STEPS)
    weight = np.interp(_blur(batch, spots, region), _BLUR_COUNTS, (0.0, 1.0))[:, None, None]
    sharp, blurred = np.zeros((2, len(batch), len(spots.fields), _COLUMNS))
    if (rows := weight.ravel() < 1).any():
        sharp[rows] = _counted(batch.take(rows), spots.take(rows), canvas, thin_rays(batch.source))
    if (rows := weight.ravel() > 0).any():
        blurred[rows] = _blurred(batch.take(rows), spots.take(rows), region)
    mixed: Floats = sharp + weight * (blurred - sharp)
    return mixed


def measure_lighting(
    batch: Batch, spots: Spots, region: Region, *, fine: bool
) -> tuple[Lighting, Lighting]:
    """By rays and by waves, where the beams' `spots` were measured and about their centres.

    Only a `fine` trace works out diffraction. A lost beam lights nothing.
    """
    if not fine:
        quick = Lighting(_quick(batch, spots, region))
        return quick, quick
    canvas, fields = Canvas(region, FINE_STEPS), len(spots.fields)
    packed = np.empty((2, len(batch), fields, _COLUMNS))

    def work(rows: slice) -> None:
        for row in range(rows.start, rows.stop):
            design, field = divmod(row, fields)
            own = batch.take(slice(design, design + 1)), spots.at(design, field)
            packed[:, design, field] = _read(canvas, *exposure(*own, canvas, diffraction=True))

    in_chunks(work, len(batch) * fields, dense_rays(batch.source).shape[1])
    return Lighting(packed[0]), Lighting(packed[1])
