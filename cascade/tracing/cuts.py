"""The width of a line or a fan at places along it, which its projection hides."""

import math
from collections.abc import Iterable

import numpy as np

from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.batch import Batch
from cascade.tracing.beamlets import measure_sum, unvignetted
from cascade.tracing.canvas import HARD_RIM, landings
from cascade.tracing.dense import measure_counted
from cascade.tracing.jit import helper, in_chunks, kernel
from cascade.tracing.kernel import leaving_beamlets, leaving_rays
from cascade.tracing.profile import project
from cascade.tracing.sampling import NUDGE, Beamlets, dense_rays, mirrored
from cascade.tracing.spots import Setting, Spots, rule_of, sampled

__all__ = ["widest_cuts"]

_SLICES = 20
"""The other axis's FWHM is cut into so many."""
_FINE_SLICES, _QUICK_SLICES = np.arange(_SLICES), np.array([0, 3, 9, 16, 19])
_LEAST_SHARE = 0.002
"""A slice with less of the power is a gap in the line, and has no width."""
_FAINT = 1e-5
"""A beamlet with less than this share of a slice's power is left out of it."""
_THIN_SLICE = 0.8
"""In a beamlet's deviations. A series then gives its part to 0.1%, and more quickly."""
_REACH_SIGMAS = 4.5
"""A beamlet further from a slice than this puts nothing into it."""


@helper
def _between(low: float, high: float) -> tuple[float, float, float]:
    """The share of a unit Gaussian that lies between two places, and its mean and variance."""
    width = high - low
    if width < _THIN_SLICE:
        middle, variance = 0.5 * (low + high), width * width / 12.0
        density = math.exp(-0.5 * middle * middle) / math.sqrt(2.0 * math.pi)
        share = width * density * (1.0 + 0.5 * variance * (middle * middle - 1.0))
        return share, middle * (1.0 - variance), variance
    share = 0.5 * (math.erf(high / math.sqrt(2.0)) - math.erf(low / math.sqrt(2.0)))
    scale = 1.0 / (math.sqrt(2.0 * math.pi) * share)
    at_low, at_high = scale * math.exp(-0.5 * low * low), scale * math.exp(-0.5 * high * high)
    mean = at_low - at_high
    return share, mean, min(max(1.0 + low * at_low - high * at_high - mean * mean, 0.0), 1.0)


@kernel
def _beamlet_cuts(
    traced: Floats, weights: Floats, boxes: Floats, axis: int, planes_mm: Floats, edges: Floats,
    rule: Floats, fine: bool, widths: Floats,
) -> None:  # fmt: skip
    """Fill `widths[row, slice]`, for the slices between `edges[row, slice, (low, high)]`.

    The part of a beamlet that lies in a slice stands as the Gaussian of the same moments.
    """
    n, shaped = weights.size, boxes.shape[0] > 0
    across, along, passed = np.empty(5 * n), np.empty(5 * n), np.empty(n)
    own, spread, slant, length = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    mean, variance, weight = np.empty(n), np.empty(n), np.empty(n)
    spot = np.empty(col.SPOT_COLUMNS)
    for row in range(traced.shape[0]):
        project(traced[row], axis, planes_mm[row], across)
        project(traced[row], 1 - axis, planes_mm[row], along)
        unvignetted(traced[row, col.FILL], weights, passed)
        for i in range(n):
            own[i] = spread[i] = slant[i] = length[i] = 0.0
            for k in range(1, 5):
                wide = (across[k * n + i] - across[i]) * (1.0 / NUDGE)
                long = (along[k * n + i] - along[i]) * (1.0 / NUDGE)
                length[i] += long * long
                if shaped and k == 1 + axis:
                    own[i] = abs(wide)
                else:
                    spread[i], slant[i] = spread[i] + wide * wide, slant[i] + wide * long
            length[i] = math.sqrt(length[i]) + 1e-300
            slant[i] /= length[i]
            if not math.isfinite(own[i] + spread[i] + length[i]):
                passed[i] = 0.0
        least = _LEAST_SHARE * passed.sum()
        for cut in range(edges.shape[1]):
            low, high = edges[row, cut, 0], edges[row, cut, 1]
            total, image, count = 0.0, 0.0, 0
            for i in range(n):
                reach = _REACH_SIGMAS * length[i]
                if passed[i] > 0.0 and low - reach < along[i] < high + reach:
                    per_length = 1.0 / length[i]
                    share, shift, narrowing = _between(
                        (low - along[i]) * per_length, (high - along[i]) * per_length
                    )
                    weight[count], mean[count] = passed[i] * share, across[i] + slant[i] * shift
                    variance[count] = abs(spread[i] - slant[i] ** 2 * (1.0 - narrowing))
                    total, image = total + weight[count], image + weight[count] * own[i]
                    count += 1
            if not total > least:
                continue
            for i in range(count):
                weight[i] = weight[i] / total if weight[i] > _FAINT * total else 0.0
            spot[:] = math.nan
            measure_sum(
                mean[:count], variance[:count], weight[:count], image / total, boxes, rule, fine,
                spot,
            )  # fmt: skip
            widths[row, cut] = spot[col.WIDTH]


def _by_beamlets(
    batch: Batch, spots: Spots, axis: int, edges: Floats, parts: Beamlets, fine: bool
) -> Floats:
    launch, rule = batch.launch(spots.fields), rule_of(spots.measures[axis])
    widths = np.full(edges.shape[:3], np.nan)

    def work(designs: slice) -> None:
        traced = leaving_beamlets(batch.table[designs], launch[designs], parts.rays)
        planes = (batch.z_mm[designs, -1] + spots.range_mm).repeat(len(spots.fields))
        own, out = edges[designs].reshape(len(traced), -1, 2), widths[designs]
        beam = (traced, parts.weights, parts.boxes[axis])
        _beamlet_cuts(*beam, axis, planes, own, rule, fine, out.reshape(len(traced), -1))

    in_chunks(work, len(batch), len(spots.fields) * parts.rays.shape[1])
    return widths


@kernel
def _counted_cuts(
    along: Floats, across: Floats, edges: Floats, rule: Floats, spots: Floats
) -> None:
    """Fill `spots[slice]`, for slices that lie side by side."""
    cuts, per_slice = edges.shape[0], 1.0 / (edges[0, 1] - edges[0, 0])
    slices, firsts = np.empty(along.size, np.uint8), np.zeros(cuts + 2, np.int64)
    for i in range(along.size):
        place = (along[i] - edges[0, 0]) * per_slice
        slices[i] = int(place) if 0.0 <= place < cuts else cuts
        firsts[slices[i] + 1] += 1
    firsts = np.cumsum(firsts)
    ordered, filled = np.empty(along.size), firsts.copy()
    for i in range(along.size):
        ordered[filled[slices[i]]] = across[i]
        filled[slices[i]] += 1
    for cut in range(cuts):
        if firsts[cut + 1] - firsts[cut] > _LEAST_SHARE * along.size:
            measure_counted(ordered[firsts[cut] : firsts[cut + 1]], rule, spots[cut])


def _counted(
    batch: Batch, spots: Spots, axis: int, edges: Floats, lattices: Iterable[Floats]
) -> Floats:
    """[slice], for one design at one field."""
    launch, planes = batch.launch(spots.fields), batch.z_mm[:, -1] + spots.range_mm
    parts = [
        landings(leaving_rays(batch.table, launch, rays), planes, np.zeros((1, 2)), HARD_RIM)[0]
        for rays in lattices
    ]
    along, across = (np.concatenate([p[own][p[2] > 0] for p in parts]) for own in (1 - axis, axis))
    found = np.full((len(edges), col.SPOT_COLUMNS), np.nan)
    _counted_cuts(along, across, edges, rule_of(spots.measures[axis]), found)
    return found[:, col.WIDTH]


def _by_counting(batch: Batch, spots: Spots, axis: int, edges: Floats) -> Floats:
    """Noise raises a thin slice's peak, and so takes about 1% off its width.

    The widest field is counted again with four times the rays, which tells how much.
    """
    rays, widths = dense_rays(batch.source), np.empty(edges.shape[:3])

    def count(design: int, field: int, lattices: Iterable[Floats]) -> Floats:
        own = batch.take(slice(design, design + 1)), spots.at(design, field)
        return _counted(*own, axis, edges[design, field], lattices)

    def work(designs: slice) -> None:
        for design in range(designs.start, designs.stop):
            fields = range(len(spots.fields))
            if len(fields) == 1:
                widths[design] = count(design, 0, mirrored(rays))
                continue
            rough = np.array([count(design, field, [rays]) for field in fields])
            widest = int(np.nan_to_num(rough).max(axis=1).argmax())
            closer = count(design, widest, mirrored(rays))
            widths[design] = rough * np.fmax.reduce(closer) / np.fmax.reduce(rough[widest])

    in_chunks(work, len(batch), rays.shape[1])
    return widths


def widest_cuts(batch: Batch, spots: Spots, axis: int, setting: Setting) -> Floats:
    """[design, field]: the largest width on `axis` of the slices within the other axis's FWHM.

    It is by rays, where the beams' `spots` were measured and in their measure.
    """
    slices = _FINE_SLICES if setting in ("fine", "dense") else _QUICK_SLICES
    centre, length = (own[..., 1 - axis, None, None] for own in (spots.centre, spots.fwhm))
    edges = centre + length * ((slices[:, None] + np.arange(2)) / _SLICES - 0.5)
    widths = np.empty(edges.shape[:3])
    for rows, parts in sampled(batch, spots.fields, spots.range_mm, setting):
        some = (batch.take(rows), spots.take(rows), axis, edges[rows])
        widths[rows] = (
            _by_beamlets(*some, parts, setting == "fine") if parts else _by_counting(*some)
        )
    widest: Floats = np.fmax.reduce(widths, axis=2)
    return widest
