"""Profiles as histograms of many rays, which assume nothing about the source or the lens."""

import math
from itertools import product

import numpy as np

from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.batch import Batch
from cascade.tracing.jit import helper, in_chunks, kernel
from cascade.tracing.kernel import leaving_rays
from cascade.tracing.profile import project, smooth_and_measure
from cascade.tracing.sampling import dense_rays

__all__ = ["dense_spots", "measure_counted"]

_RAYS_AT_ONCE = 4224
"""Whole blocks, and few enough to stay in the processor's cache."""
_FIELDS_TOGETHER = 5
"""They share the way to a scanner. Each holds 8 MB."""
_BINS = 2048
_FEWEST_RAYS = 50
"""With fewer left, a histogram has no width to measure."""
_REACH = 6.0
"""The histogram's half range: in deviations at first, and then in FWHMs."""
_LEAST_REACH = 1e-12
"""For a beam without any width."""
_LEAST_FILLED, _MOST_ZOOMS = 0.3, 5
"""A halo can leave the core too few bins. Under this share of them, the histogram closes in."""


@helper
def measure_counted(values: Floats, rule: Floats, spot: Floats) -> None:
    """Fill `spot` from the places of equally weighted rays. A lost ray's is NaN."""
    count, counts = values.size, np.empty(_BINS + 3)
    bins = np.empty(count, np.uint32)
    passed = total = moment = 0.0
    for i in range(count):
        good = abs(values[i]) < math.inf
        passed += 1.0 if good else 0.0
        total += values[i] if good else 0.0
    spot[col.PASSED] = passed / count
    if passed < _FEWEST_RAYS:
        return
    centre = total / passed
    for i in range(count):
        square = (values[i] - centre) ** 2
        moment += square if square >= 0.0 else 0.0
    sigma = math.sqrt(moment / passed)
    reach = _REACH * sigma + _LEAST_REACH
    for _ in range(_MOST_ZOOMS):
        step, start = 2.0 * reach / _BINS, centre - reach
        for i in range(count):  # the three extra bins hold: before, after, and lost
            place = (values[i] - start) / step + 1.5
            place = 0.0 if place < 0.0 else (_BINS + 1.0 if place > _BINS + 1.0 else place)
            bins[i] = np.uint32(place if place >= 0.0 else _BINS + 2.0)
        counts[:] = 0.0
        for i in range(count):
            counts[bins[i]] += 1.0 / passed
        smooth_and_measure(counts[1 : _BINS + 1], start, step, counts[0], rule, spot)
        centre, reach = spot[col.CENTRE], _REACH * max(spot[col.FWHM], step)
        if rule[0] != col.SECOND_MOMENT:
            reach = max(reach, spot[col.WIDTH])
        if not reach < _LEAST_FILLED * _BINS * step:
            break
    if rule[0] == col.SECOND_MOMENT:
        spot[col.WIDTH] = 4.0 * sigma


@kernel
def _place(traced: Floats, plane_mm: float, first: int, places: Floats) -> None:
    """Fill `places[row, axis, ray]` from the ray `first` on. A ray that is stopped gets NaN."""
    for row in range(traced.shape[0]):
        fill = traced[row, col.FILL]
        for axis in range(2):
            values = places[row, axis, first : first + fill.size]
            project(traced[row], axis, plane_mm, values)
            for i in range(values.size):
                good = (fill[i] <= 1.0) & (abs(values[i]) < math.inf)
                values[i] = values[i] if good else math.nan


@kernel
def _measure(places: Floats, rules: Floats, spots: Floats) -> None:
    for row in range(places.shape[0]):
        for axis in range(2):
            measure_counted(places[row, axis], rules[axis], spots[row, axis])


def dense_spots(batch: Batch, launch: Floats, rules: Floats, range_mm: float) -> Floats:
    """[design, field, axis, column], by `rules[axis]` and `range_mm` past the last vertex."""
    rays, fields = dense_rays(batch.source), launch.shape[1]
    packed = np.full((len(batch), fields, 2, col.SPOT_COLUMNS), np.nan)
    together = _FIELDS_TOGETHER if batch.mirror_scan_deg.any() else 1
    groups = list(product(range(len(batch)), range(0, fields, together)))

    def work(some: slice) -> None:
        for design, start in groups[some]:
            table, own = batch.table[design, None], slice(start, start + together)
            aims, plane_mm = launch[design, None, own], batch.z_mm[design, -1] + range_mm
            places = np.empty((aims.shape[1], 2, rays.shape[1]))
            for first in range(0, rays.shape[1], _RAYS_AT_ONCE):
                part = np.ascontiguousarray(rays[:, first : first + _RAYS_AT_ONCE])
                _place(leaving_rays(table, aims, part), plane_mm, first, places)
            _measure(places, rules, packed[design, own])

    in_chunks(work, len(groups), rays.shape[1])
    return packed
