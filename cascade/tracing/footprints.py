"""Where the light falls, by counting a few thousand rays: on each surface, through the
apertures, and within a circle.
"""

import math
from collections.abc import Sequence

import numpy as np

from cascade.optics.types import Flags, Floats
from cascade.tracing import columns as col
from cascade.tracing.batch import Batch, Field
from cascade.tracing.jit import in_chunks, kernel
from cascade.tracing.kernel import leaving_rays
from cascade.tracing.pilot import CLEAR_SIGMAS, Pilot, size_of
from cascade.tracing.profile import project
from cascade.tracing.sampling import NUDGE, Beamlets, beamlets, sparse_rays

__all__ = ["cuts_beamlets", "footprints_mm", "most_within", "passed_shares"]

_TRIED_CENTRES = 12
"""Besides the centroid, so many rays are tried as the circle's centre, for a beam with lobes."""
_SOFT_RIM = 0.1
"""A ray fades out over this share of an aperture's area, which keeps the count smooth."""
_OVERLAPPING = 0.4
"""Beamlets lie on top of each other where each is over this share of the beam's size."""


def cuts_beamlets(batch: Batch, launch: Floats, parts: Beamlets) -> Flags:
    """[design]: an aperture clips the beam where the beamlets lie on top of each other.

    That is so at the source's image, and far from the waist of a narrow beam. The beamlets' centres
    then say nothing of how much light passes.
    """
    pilot, emitters = Pilot.of(batch, launch), batch.source.emitters
    whole = [e.total_sigma_mm for e in emitters] + [math.radians(e.sigma_deg) for e in emitters]
    own = np.diagonal(parts.rays[:, len(parts.weights) :: len(parts.weights)]) - parts.rays[:, 0]
    shares = (own / NUDGE / np.maximum(whole, 1e-300)).reshape(2, 2).T
    footprint = pilot.footprint_rates
    overlap = size_of(footprint * shares) > _OVERLAPPING * size_of(footprint)
    is_cut = overlap & (pilot.clearance_sigmas < CLEAR_SIGMAS)
    return is_cut.reshape(len(batch), -1).sum(axis=1) > 0


@kernel
def _count_passed(traced: Floats, out: Floats) -> None:
    cover = np.empty(traced.shape[2])
    for row in range(traced.shape[0]):
        fill, forward = traced[row, col.FILL], traced[row, col.N]
        for i in range(cover.size):
            inside = min(max(0.5 + (1.0 - fill[i]) * (1.0 / _SOFT_RIM), 0.0), 1.0)
            cover[i] = inside if forward[i] > 0.0 else 0.0
        out[row] = cover.mean()


def passed_shares(batch: Batch, launch: Floats, rays: Floats) -> Floats:
    """[design, field]: the share of those rays that leaves the last surface."""
    passed = np.empty(launch.shape[:2])

    def work(designs: slice) -> None:
        traced = leaving_rays(batch.table[designs], launch[designs], rays)
        _count_passed(traced, passed[designs].reshape(-1))

    in_chunks(work, len(batch), launch.shape[1] * rays.shape[1])
    return passed


def footprints_mm(batch: Batch, fields: Sequence[Field]) -> Floats:
    """[design, field, surface, axis]: the beam's D4σ width where it meets each surface."""
    parts = beamlets(batch.source, False)
    count = len(parts.weights)
    paths = batch.trace(parts.rays, fields)
    heights = paths.position_mm[..., :2, :]
    heights = heights.reshape(*heights.shape[:-1], 5, count)
    centres = heights[..., 0, :]
    own = (((heights[..., 1:, :] - centres[..., None, :]) / NUDGE) ** 2).sum(axis=-2)
    weights = np.where(np.isfinite(own), parts.weights, 0.0)
    with np.errstate(invalid="ignore"):
        weights /= weights.sum(axis=-1, keepdims=True)
    offsets = centres - np.nansum(weights * centres, axis=-1, keepdims=True)
    return 4 * np.sqrt(np.nansum(weights * (offsets**2 + own), axis=-1))


@kernel
def _most_within(traced: Floats, planes_mm: Floats, diameter_mm: float, out: Floats) -> None:
    count = traced.shape[2]
    x, y, per_area = np.empty(count), np.empty(count), 4.0 / diameter_mm**2 / _SOFT_RIM
    for row in range(traced.shape[0]):
        fill, most = traced[row, col.FILL], 0.0
        for plane in range(planes_mm.shape[1]):
            if plane > 0 and planes_mm[row, plane] == planes_mm[row, plane - 1]:
                continue
            project(traced[row], 0, planes_mm[row, plane], x)
            project(traced[row], 1, planes_mm[row, plane], y)
            passed = middle_x = middle_y = 0.0
            for i in range(count):
                if fill[i] <= 1.0 and math.isfinite(x[i] + y[i]):
                    passed, middle_x, middle_y = passed + 1.0, middle_x + x[i], middle_y + y[i]
                else:
                    x[i] = math.inf
            for tried in range(_TRIED_CENTRES + 1):
                i = (2 * tried - 1) * count // (2 * _TRIED_CENTRES)
                at_x, at_y = (x[i], y[i]) if tried else (middle_x / passed, middle_y / passed)
                inside = 0
                for i in range(count):
                    area = per_area * ((x[i] - at_x) ** 2 + (y[i] - at_y) ** 2)
                    share = 0.5 + 1.0 / _SOFT_RIM - area
                    inside += int(2**20 * min(share, 1.0)) if share > 0.0 else 0
                most = max(most, inside / 2**20 / count)
        out[row] = most


def most_within(
    batch: Batch, fields: Sequence[Field], distances_mm: Floats, diameter_mm: float
) -> Floats:
    """[design, field]: the largest share of the source's power that falls within a circle.

    The circle may lie anywhere on the planes `distances_mm[design, field]` past the last vertex.
    """
    rays, launch = sparse_rays(batch.source), batch.launch(fields)
    planes = batch.z_mm[:, -1, None, None] + distances_mm
    most = np.empty((len(batch), len(fields)))

    def work(designs: slice) -> None:
        traced = leaving_rays(batch.table[designs], launch[designs], rays)
        own_planes = planes[designs].reshape(len(traced), -1)
        _most_within(traced, own_planes, diameter_mm, most[designs].reshape(-1))

    in_chunks(work, len(batch), len(fields) * rays.shape[1])
    return most
