"""A beam's second moments, and the waist and beam quality that follow from them (ISO 11146)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.batch import Batch, Field
from cascade.tracing.beamlets import unvignetted
from cascade.tracing.jit import in_chunks, kernel
from cascade.tracing.kernel import leaving_beamlets
from cascade.tracing.profile import project
from cascade.tracing.sampling import NUDGE, beamlets

__all__ = ["Moments", "beam_moments"]

_SIZE, _TILT, _SLOPE, _ANGLE = range(4)
"""The variance of height, its covariance with slope, and the variances of slope and of angle."""


@dataclass(frozen=True)
class Moments:
    """Each is [design, field, axis], and NaN for a lost beam. Sizes are standard deviations."""

    sigma_mm: Floats
    """On the last vertex's plane."""
    sigma_rad: Floats
    waist_sigma_mm: Floats
    waist_distance_mm: Floats
    """From the last vertex, in the light's direction."""
    m2: Floats


@kernel
def _add_up(traced: Floats, weights: Floats, planes_mm: Floats, out: Floats) -> None:
    """Each beamlet counts with its own spread, which its four neighbours give."""
    n = weights.size
    weight, height, slope, angle = np.empty(n), np.empty(5 * n), np.empty(5 * n), np.empty(5 * n)
    for row in range(traced.shape[0]):
        rays = traced[row]
        unvignetted(rays[col.FILL], weights, weight)
        for axis in range(2):
            project(rays, axis, planes_mm[row], height)
            project(rays, axis, math.inf, angle)
            for i in range(5 * n):
                slope[i] = rays[col.L + axis, i] / rays[col.N, i]
            total = y = u = a = yy = yu = uu = aa = 0.0
            for i in range(n):
                own_yy = own_yu = own_uu = own_aa = 0.0
                for k in range(n + i, 5 * n, n):
                    dy, du, da = height[k] - height[i], slope[k] - slope[i], angle[k] - angle[i]
                    own_yy, own_yu = own_yy + dy * dy, own_yu + dy * du
                    own_uu, own_aa = own_uu + du * du, own_aa + da * da
                if weight[i] > 0.0 and math.isfinite(own_yy + own_aa):
                    w = weight[i]
                    total += w
                    y, u, a = y + w * height[i], u + w * slope[i], a + w * angle[i]
                    yy += w * (height[i] * height[i] + own_yy / NUDGE**2)
                    yu += w * (height[i] * slope[i] + own_yu / NUDGE**2)
                    uu += w * (slope[i] * slope[i] + own_uu / NUDGE**2)
                    aa += w * (angle[i] * angle[i] + own_aa / NUDGE**2)
            out[row, axis, _SIZE] = (yy - y * y / total) / total
            out[row, axis, _TILT] = (yu - y * u / total) / total
            out[row, axis, _SLOPE] = (uu - u * u / total) / total
            out[row, axis, _ANGLE] = (aa - a * a / total) / total * math.radians(1.0) ** 2


def beam_moments(batch: Batch, fields: Sequence[Field], *, fine: bool) -> Moments:
    """Of the light that leaves the last surface.

    An aperture can leave the rays a smaller product of size and angle than any wave has. They are
    then given the further spread in angle that brings M² back to 1.
    """
    parts, launch = beamlets(batch.source, fine), batch.launch(fields)
    sums = np.empty((len(batch), len(fields), 2, 4))

    def work(designs: slice) -> None:
        traced = leaving_beamlets(batch.table[designs], launch[designs], parts.rays)
        planes = batch.z_mm[designs, -1].repeat(len(fields))
        _add_up(traced, parts.weights, planes, sums[designs].reshape(-1, 2, 4))

    in_chunks(work, len(batch), len(fields) * parts.rays.shape[1])
    size, tilt, slope, angle = np.moveaxis(sums, -1, 0)
    limit = 1e-6 * launch[..., [col.WAVELENGTH]] / (4 * math.pi)
    with np.errstate(divide="ignore", invalid="ignore"):
        angle_per_slope = angle / slope
        slope = np.maximum(slope, (limit**2 / angle_per_slope + tilt**2) / size)
        waist, spread = np.sqrt(size - tilt**2 / slope), np.sqrt(angle_per_slope * slope)
        return Moments(np.sqrt(size), spread, waist, -tilt / slope, waist * spread / limit)
