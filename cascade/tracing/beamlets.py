"""Profiles as sums of beamlets: free of sampling noise, and smooth in every lens parameter."""

import math

import numpy as np

from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.bells import LANES, add_bell
from cascade.tracing.jit import helper, kernel
from cascade.tracing.profile import SMOOTHING, fwhm_bins, measure, project
from cascade.tracing.sampling import NUDGE

__all__ = ["beamlet_spots", "measure_sum", "unvignetted"]

_CLEAR_FILL = 0.2
"""A beamlet whose centre fills less of every aperture than this loses nothing."""
_LEAST_SPREAD = 1e-6
"""The variance of a beamlet's place in an aperture, where it is a point."""
_REACH_SIGMAS = 4.2
"""How far a beamlet counts toward the bins."""
_LEAST_HALF_BOX_BINS = 0.01
_LEAST_PASSED = 1e-3
"""With less of the power left, a beam has no width to measure."""
_FINE_GRID, _COARSE_GRID = (512, 3.0, 0.02), (96, 1.6, 0.15)
"""The bins, their half range in FWHMs, and the change in the FWHM at which it counts as settled."""
_MOST_REGRIDS = 7
_FWHM_PER_SIGMA, _FWHM_PER_MEAN_OFFSET = 2.355, 3.2
"""Two first guesses at the FWHM. A halo inflates the second less."""
_LEAST_FWHM = 1e-12
_REACH_PER_WIDTH, _MOST_WIDTH_PER_REACH = 0.7, 1.7
"""The grid's half range also takes in the user's own width, and is redrawn if that outgrows it."""
_LEAST_BLUR_BINS = 0.55
"""A narrower beamlet would fall between the bins."""


@helper
def _beyond(sigmas: float) -> float:
    """The share of a Gaussian that lies past so many deviations, to 2e-7. It vectorises.

    This is formula 26.2.19 of Abramowitz and Stegun.
    """
    x = abs(sigmas)
    high = 0.0000380036 + x * (0.0000488906 + x * 0.0000053830)
    t = 1.0 / (1.0 + x * (0.0498673470 + x * (0.0211410061 + x * (0.0032776263 + x * high))))
    t *= t
    t *= t
    t *= t
    tail = 0.5 * t * t
    return tail if sigmas > 0.0 else 1.0 - tail


@helper
def _spread_of(values: Floats, left_out: int, out: Floats) -> None:
    """Each beamlet's variance in `values`, from its neighbours along all coordinates but one."""
    n = out.size
    for i in range(n):
        out[i] = 0.0
    for k in range(1, 5):
        neighbours, counts = values[k * n :], 0.0 if k == left_out else 1.0 / NUDGE**2
        for i in range(n):
            out[i] += counts * (neighbours[i] - values[i]) ** 2


@helper
def unvignetted(fill: Floats, weights: Floats, out: Floats) -> None:
    """Each beamlet's weight, less the part of it that the tightest aperture stops."""
    _spread_of(fill, 0, out)
    for i in range(weights.size):
        inside = 2.0 * (math.sqrt(fill[i]) - fill[i])
        stopped = _beyond(inside / math.sqrt(out[i] + 4.0 * _LEAST_SPREAD * fill[i]))
        out[i] = weights[i] * (1.0 - stopped) if fill[i] > _CLEAR_FILL else weights[i]


@helper
def _add_up(
    mean: Floats, variance: Floats, weight: Floats, start: float, step: float, blur: float,
    scratch: Floats, p: Floats,
) -> float:  # fmt: skip
    """Sum the beamlets into `p`, and return the share that lies before the first bin."""
    n, bins, per_step = weight.size, p.size, 1.0 / step
    places, per_sigmas, reaches, before = scratch[0], scratch[1], scratch[2], scratch[3]
    for i in range(n):
        places[i] = (mean[i] - start) * per_step
    for i in range(n):
        sigma = math.sqrt(variance[i] + blur * blur) * per_step
        per_sigmas[i], reaches[i] = 1.0 / sigma, _REACH_SIGMAS * sigma
    for i in range(n):
        before[i] = _beyond((places[i] + 0.5) * per_sigmas[i])
    below, single = 0.0, np.zeros(bins, np.float32)
    for i in range(n):
        if weight[i] == 0.0:
            continue
        at, per_sigma = places[i], per_sigmas[i]
        below += weight[i] * before[i]
        top = weight[i] * per_sigma * (1.0 / math.sqrt(2.0 * math.pi))
        first = int(min(max(at - reaches[i], 0.0), bins)) & -LANES
        last = int(min(max(at + reaches[i], 0.0), bins - 1.0))
        while first <= last:
            add_bell(single, first, at - first, per_sigma * per_sigma, top)
            first += LANES
    for j in range(bins):
        p[j] = single[j]
    return below


@helper
def _spread_over(boxes: Floats, bins_per_unit: float, p: Floats, running: Floats) -> None:
    """Convolve with the emitter's image, taking one magnification for the whole pupil."""
    running[0], bins = 0.0, p.size
    for j in range(bins):
        running[j + 1] = running[j] + p[j]
        p[j] = 0.0
    for box in range(boxes.shape[0]):
        centre, half = (
            boxes[box, 0] * bins_per_unit,
            max(boxes[box, 1] * bins_per_unit, _LEAST_HALF_BOX_BINS),
        )
        for side in (-1.0, 1.0):
            share = side * boxes[box, 2] / (2.0 * half)
            for j in range(bins):
                edge = min(max(j + 0.5 - centre + side * half, 0.0), bins - 1e-9)
                k = int(edge)
                p[j] += share * (running[k] + (edge - k) * (running[k + 1] - running[k]))


@helper
def _fwhm_of(boxes: Floats) -> float:
    """They are slices at even steps of height, so their mean half width is about that at half."""
    outmost = half = 0.0
    for box in range(boxes.shape[0]):
        outmost, half = max(outmost, boxes[box, 0]), half + boxes[box, 1] / boxes.shape[0]
    return 2.0 * (outmost + half)


@helper
def _project_beamlets(rays: Floats, axis: int, plane_mm: float, out: Floats) -> None:
    """As `project`. A neighbour's angle follows from its central ray's, to first order."""
    if math.isfinite(plane_mm):
        project(rays, axis, plane_mm, out)
        return
    n, cosine = out.size // 5, rays[col.L + axis]
    project(rays, axis, plane_mm, out[:n])
    per_cosine = np.empty(n)
    for i in range(n):
        per_cosine[i] = math.degrees(1.0) / math.sqrt(1.0 - cosine[i] * cosine[i])
    for k in range(1, 5):
        own, angles = cosine[k * n :], out[k * n :]
        for i in range(n):
            angles[i] = out[i] + (own[i] - cosine[i]) * per_cosine[i]


@helper
def measure_sum(
    mean: Floats, variance: Floats, weight: Floats, image: float, boxes: Floats, rule: Floats,
    fine: bool, spot: Floats,
) -> None:  # fmt: skip
    """Fill `spot` from Gaussians whose weights add up to 1, each spread over the `boxes`.

    `image` is the deviation of the emitter's image, which the boxes are in units of.
    """
    bins, reach_fwhm, settled = _FINE_GRID if fine else _COARSE_GRID
    scratch, p, running = np.empty((4, weight.size)), np.empty(bins), np.empty(bins + 1)
    shaped = boxes.shape[0] > 0
    centre = moment = typical = 0.0
    like_image = image * _fwhm_of(boxes) / _FWHM_PER_SIGMA  # the Gaussian of the same FWHM
    for i in range(weight.size):
        centre += weight[i] * mean[i] if weight[i] > 0.0 else 0.0
    for i in range(weight.size):
        if weight[i] > 0.0:
            square = (mean[i] - centre) ** 2 + variance[i]
            moment += weight[i] * square
            typical += weight[i] * math.sqrt(square + like_image**2)
    sigma = math.sqrt(moment + image * image)
    fwhm = _FWHM_PER_SIGMA * math.sqrt(moment + like_image**2)
    fwhm = min(fwhm, _FWHM_PER_MEAN_OFFSET * typical) + _LEAST_FWHM
    width = 0.0
    for _ in range(_MOST_REGRIDS):
        reach = max(reach_fwhm * fwhm, _REACH_PER_WIDTH * width)
        start, step, guess = centre - reach, 2.0 * reach / (bins - 1), fwhm
        blur = max(SMOOTHING * guess, _LEAST_BLUR_BINS * step)
        below = _add_up(mean, variance, weight, start, step, blur, scratch, p)
        if shaped:
            _spread_over(boxes, image / step, p, running)
        measure(p, start, step, below, rule, running, spot)
        fwhm, centre = spot[col.FWHM], spot[col.CENTRE]
        width = 0.0 if rule[0] == col.SECOND_MOMENT else spot[col.WIDTH]
        if not abs(fwhm / guess - 1.0) > settled and not width > _MOST_WIDTH_PER_REACH * reach:
            break
    if fine and not shaped:
        _add_up(mean, variance, weight, start, step, 0.5 * blur, scratch, p)
        spot[col.SHARP_FWHM] = fwhm_bins(p) * step
    if rule[0] == col.SECOND_MOMENT:
        spot[col.WIDTH] = 4.0 * sigma


@kernel
def beamlet_spots(
    traced: Floats, sines: Floats, weights: Floats, boxes: Floats, axis: int, planes_mm: Floats,
    rule: Floats, fine: bool, spots: Floats,
) -> None:  # fmt: skip
    """Measure one axis of `traced[row, 7, ray]` into `spots[row, column]`.

    `sines` are the rays' launch angles on that axis. See `project` for `planes_mm[row]`.
    """
    n = weights.size
    values, weight, variance = np.empty(5 * n), np.empty(n), np.empty(n)
    shaped, moved, turned = boxes.shape[0] > 0, values[(1 + axis) * n :], values[(3 + axis) * n :]
    fans = (sines[(3 + axis) * n : (4 + axis) * n] - sines[:n]) / NUDGE
    for row in range(traced.shape[0]):
        spot = spots[row]
        _project_beamlets(traced[row], axis, planes_mm[row], values)
        unvignetted(traced[row, col.FILL], weights, weight)
        _spread_of(values, 1 + axis if shaped else 0, variance)
        passed = centre = image = 0.0
        for i in range(n):
            if math.isfinite(variance[i]) and weight[i] > 0.0:
                passed += weight[i]
                centre += weight[i] * values[i]
                image += weight[i] * abs(moved[i] - values[i]) if shaped else 0.0
            else:
                weight[i] = 0.0
        spot[col.PASSED] = passed
        if passed < _LEAST_PASSED:
            continue
        centre, image = centre / passed, image / passed / NUDGE
        covariance, launched, per_passed = 0.0, 0.0, 1.0 / passed
        for i in range(n):
            if weight[i] > 0.0:
                weight[i] *= per_passed
                offset = values[i] - centre
                # Squared weights put the figure at the zone where the source is at half height.
                fan, turn = fans[i], (turned[i] - values[i]) * (1.0 / NUDGE)
                covariance += weight[i] ** 2 * (offset * sines[i] + turn * fan)
                launched += weight[i] ** 2 * (sines[i] ** 2 + fan * fan)
        spot[col.VERGENCE] = math.radians(covariance / launched)
        measure_sum(values, variance, weight, image, boxes, rule, fine, spot)
