"""Measuring a one-dimensional beam profile. All three estimators end here."""

import math

import numpy as np

from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.jit import helper, kernel

__all__ = ["SMOOTHING", "fwhm_bins", "measure", "measure_profiles", "project", "smooth_and_measure"]

SMOOTHING = 0.02
"""The deviation of the Gaussian that smooths a profile, as a share of the profile's FWHM."""
_SMOOTHING_REACH = 4.0
"""That Gaussian is cut off at so many deviations."""
_LEAST_SMOOTHING_BINS = 1e-3
_SETTLED, _MOST_SMOOTHINGS = 0.01, 8
"""Smoothing is repeated until the FWHM changes by less than this share."""
_FWHM_PER_EQUIVALENT_WIDTH = 0.94
"""Of a Gaussian, whose equivalent width is its area over its peak."""
_SHOULDER_LEVELS = (0.45, 0.55)
"""If the widths at these shares of the peak differ much, the FWHM sits on a shoulder."""
_BISECTIONS = 30


@helper
def project(rays: Floats, axis: int, plane_mm: float, out: Floats) -> None:
    """Each ray's angle on an axis, or its position on the plane z = `plane_mm` if that is finite.

    A ray that failed or turned back gives NaN.
    """
    cosine, forward = rays[col.L + axis], rays[col.N]
    if math.isfinite(plane_mm):
        position, z = rays[col.X + axis], rays[col.RAY_Z]
        for i in range(out.size):
            at = position[i] + (plane_mm - z[i]) * cosine[i] / forward[i]
            out[i] = at if forward[i] > 0.0 else math.nan
        return
    # asin(s) = 4 atan(tan(angle / 4)) by a series, which vectorises; its error is under 1e-8.
    for i in range(out.size):
        rise = 1.0 + math.sqrt(1.0 - cosine[i] * cosine[i])
        t = cosine[i] / (rise + math.sqrt(2.0 * rise))
        w = t * t
        high = 1 / 9 - w * (1 / 11 - w * (1 / 13 - w * (1 / 15 - w / 17)))
        angle = 720.0 / math.pi * t * (1.0 - w * (1 / 3 - w * (1 / 5 - w * (1 / 7 - w * high))))
        out[i] = angle if forward[i] > 0.0 else math.nan


@helper
def _peak(p: Floats) -> float:
    top = 0
    for j in range(p.size):
        if p[j] > p[top]:
            top = j
    if top == 0 or top == p.size - 1:
        return float(p[top])
    bend = 2.0 * p[top] - p[top - 1] - p[top + 1]
    return float(p[top] + (p[top + 1] - p[top - 1]) ** 2 / (8.0 * bend + 1e-300))


@helper
def _crossings(p: Floats, level: float) -> tuple[float, float]:
    """The outermost places, in bins, where the profile passes `level`."""
    left, right = 0, p.size - 1
    while left < right and p[left] < level:
        left += 1
    while right > left and p[right] < level:
        right -= 1
    low, high = float(left), float(right)
    if left > 0:
        low -= (p[left] - level) / (p[left] - p[left - 1])
    if right < p.size - 1:
        high += (p[right] - level) / (p[right] - p[right + 1])
    return low, high


@helper
def _width(p: Floats, level: float) -> float:
    low, high = _crossings(p, level)
    return high - low


@helper
def fwhm_bins(p: Floats) -> float:
    return _width(p, 0.5 * _peak(p))


@helper
def _within(running: Floats, centre: float, reach: float) -> float:
    """The power within `reach` bins of `centre`; running[j] is the power before bin j."""
    power, last = 0.0, running.size - 1
    for side in (-1.0, 1.0):
        edge = min(max(centre + side * reach + 0.5, 0.0), last - 1e-9)
        j = int(edge)
        power += side * (running[j] + (edge - j) * (running[j + 1] - running[j]))
    return power


@helper
def _deepest_dip(p: Floats, first: int, last: int) -> float:
    """The least ratio of the profile to the lower of the peaks on either side of it."""
    dip, left, right = 1.0, p[first], p[last]
    while first < last:
        if left < right:
            first += 1
            left = max(left, p[first])
            dip = min(dip, p[first] / left)
        else:
            last -= 1
            right = max(right, p[last])
            dip = min(dip, p[last] / right)
    return dip


@helper
def measure(
    p: Floats, start: float, step: float, below: float, rule: Floats, running: Floats, spot: Floats
) -> None:
    """Fill `spot` from a smoothed profile.

    p[j] is the share of the leaving power in the bin at start + j·step, and `below` the share
    that lies before the first bin. `rule` is (kind, level) for the WIDTH column; second moments
    are left to the caller. `running` is scratch, one longer than `p`.
    """
    peak = _peak(p)
    low, high = _crossings(p, 0.5 * peak)
    running[0], median = below, 0.5 * p.size
    for j in range(p.size):
        running[j + 1] = running[j] + p[j]
        if running[j] <= 0.5 < running[j + 1]:
            median = j - 0.5 + (0.5 - running[j]) / p[j]
    if not peak > 0.0:
        return
    spot[col.CENTRE] = start + median * step
    spot[col.FWHM] = (high - low) * step
    spot[col.CORE] = _within(running, median, high - low)
    spot[col.SHOULDER] = _width(p, _SHOULDER_LEVELS[0] * peak) / _width(
        p, _SHOULDER_LEVELS[1] * peak
    )
    spot[col.DIP] = _deepest_dip(p, math.ceil(low), int(high))
    if rule[0] == col.AT_LEVEL:
        spot[col.WIDTH] = _width(p, rule[1] * peak) * step
    elif rule[0] == col.ENCLOSED:
        inner, outer = 0.0, float(p.size)
        for _ in range(_BISECTIONS):
            reach = 0.5 * (inner + outer)
            if _within(running, median, reach) < rule[1]:
                inner = reach
            else:
                outer = reach
        spot[col.WIDTH] = 2.0 * outer * step


@helper
def _smooth(p: Floats, sigma: float, out: Floats) -> None:
    reach, total = min(int(_SMOOTHING_REACH * sigma) + 1, p.size - 1), 0.0
    for j in range(p.size):
        out[j] = 0.0
    for shift in range(-reach, reach + 1):
        weight = math.exp(-0.5 * (shift / sigma) ** 2)
        total += weight
        source, target = p[max(shift, 0) :], out[max(-shift, 0) :]
        for j in range(p.size - abs(shift)):
            target[j] += weight * source[j]
    for j in range(p.size):
        out[j] /= total


@helper
def smooth_and_measure(
    p: Floats, start: float, step: float, below: float, rule: Floats, spot: Floats
) -> None:
    """As `measure`, for a raw profile: the smoothing and the FWHM are settled together."""
    smoothed, running = np.empty(p.size), np.empty(p.size + 1)
    fwhm = float(_FWHM_PER_EQUIVALENT_WIDTH * p.sum() / p.max())
    if not math.isfinite(fwhm):
        return
    for _ in range(_MOST_SMOOTHINGS):
        _smooth(p, SMOOTHING * fwhm + _LEAST_SMOOTHING_BINS, smoothed)
        previous, fwhm = fwhm, fwhm_bins(smoothed)
        if not abs(fwhm / previous - 1.0) > _SETTLED:
            break
    measure(smoothed, start, step, below, rule, running, spot)
    _smooth(p, 0.5 * SMOOTHING * fwhm + _LEAST_SMOOTHING_BINS, smoothed)
    spot[col.SHARP_FWHM] = fwhm_bins(smoothed) * step


@kernel
def measure_profiles(
    power: Floats, start: Floats, step: Floats, below: Floats, rule: Floats, spots: Floats
) -> None:
    for row in range(power.shape[0]):
        smooth_and_measure(power[row], start[row], step[row], below[row], rule, spots[row])
