"""One Fresnel integral along each of many fans of rays, as a Fourier transform.

A fan's rays are labelled s, and cross the diffracting plane at q. `heading` is where each lands on
the next plane, over the sine of the Gouy phase between the two. All three are in the pilot beam's
standard deviations. The field that leaves has the amplitude that the rays' spacing gives and the
phase 2π/WAVE ∫ heading dq, and its spectrum, read against heading, is the field that lands.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from cascade.optics.types import Floats, Integers
from cascade.tracing.jit import helper, kernel

__all__ = [
    "FAINT",
    "HARD_EDGE",
    "WAVE",
    "Complexes",
    "Fans",
    "Field",
    "Spectrum",
    "phasor",
    "spectra",
]

WAVE = 4 * math.pi
"""The wavelength in these units, as a Gaussian mode's two deviations multiply to λ/4π."""

_PER_WAVE = 1 / WAVE

Complexes = NDArray[np.complex64]

_CENTRE, _HALF, _POINTS, _BANDWIDTH = range(4)
_LEAST_POINTS, _MOST_POINTS = 128, 2**15
_SAMPLES_AT_ONCE = 2**20

FAINT = 1.5e-3
"""Light under this share of the peak's amplitude is left out of the choice of samples."""
_CORE = 0.35
"""The core of a fan has over this share of the peak's amplitude: two deviations of a Gaussian."""
HARD_EDGE = 0.04
"""An edge that cuts more than this share of the peak's amplitude leaves ripples that matter."""
_GEOMETRIC_SPREAD = 20.0
"""Rays that fan out this many times faster than the mode diffracts give its width to 0.2%."""

# The window of headings takes in all the light, or so much that the rest cannot reach the core. A
# fringe is the heading that gives one wave across the fan.
_LEAST_FRINGES, _AMPLE_FRINGES, _FRINGES_PAST_THE_RAYS = 12.0, 22.0, 5.0
_AMPLE_SCATTERS = 14.0
_FADE = 0.28
"""The share of the window over which light is faded out, as beyond it the light would alias."""
_PADDING = 2.5
"""The grid's width over the fan's, which samples every fringe 2.5 times."""
_BINS_A_WIDTH = 18.0
_MOST_PHASE_STEP = 0.08
"""In waves, between the samples of a field that is to be interpolated."""


@dataclass(frozen=True)
class Field:
    """Complex amplitudes [row, fan or 1, point], at s = start + point · step."""

    amplitude: Complexes
    start: Floats
    step: Floats
    bandwidth: Floats
    """[row]: how far its own structure spreads the headings."""

    def take(self, rows: Integers) -> Field:
        return Field(self.amplitude[rows], self.start[rows], self.step[rows], self.bandwidth[rows])

    def reach(self, level: float) -> Floats:
        """[row]: the largest |s| at which the amplitude is over that share of its peak."""
        size = np.abs(self.amplitude).max(axis=1)
        places = self.start[:, None] + self.step[:, None] * np.arange(size.shape[1])
        is_lit = size > level * size.max(axis=1, keepdims=True)
        return np.where(is_lit, np.abs(places), 0).max(axis=1)


@dataclass(frozen=True)
class Fans:
    """`rays[row, fan, (q, heading, fill), ray]` run evenly from s = -reach to reach.

    `fill` is a ray's largest excursion as a share of any aperture, and NaN if the ray failed.
    """

    rays: Floats
    reach: Floats
    weights: Floats
    """[row, fan]: each one's share of the power."""
    gouy_phase: Floats
    """[row]: from this plane to the next."""


@dataclass(frozen=True)
class Spectrum:
    """Some rows' fields [row, fan, point], at heading = start + point · step."""

    rows: Integers
    amplitude: Complexes
    start: Floats
    step: Floats
    bandwidth: Floats
    power: Floats
    """[row, fan]: all that leaves, on the scale of the sum of the amplitudes' squares."""
    below: Floats
    """[row, fan]: the part of it that lies before the window."""


@helper
def _interpolated(amplitude: Complexes, place: float) -> complex:
    if not 0.0 <= place < amplitude.size - 1:
        return 0j
    at = int(place)
    low, high, part = amplitude[at], amplitude[at + 1], place - at
    real = low.real + part * (high.real - low.real)
    return complex(real, low.imag + part * (high.imag - low.imag))


@kernel
def _plan(
    rays: Floats, reach: Floats, weights: Floats, gouy_phase: Floats, arriving: Complexes,
    start: Floats, step: Floats, bandwidth: Floats, finesse: float, goes_on: bool, plans: Floats,
) -> None:  # fmt: skip
    """Choose each row's window and number of samples. It gets none if rays serve as well."""
    fans, count = rays.shape[1], rays.shape[3]
    size, lit, brightest = np.empty((fans, count)), np.empty(count), 0.0
    for row in range(rays.shape[0]):
        spacing = 2.0 * reach[row] / (count - 1)
        sine, cosine = math.sin(gouy_phase[row]), math.cos(gouy_phase[row])
        first, per_ray = -(reach[row] + start[row]) / step[row], spacing / step[row]
        peak = 0.0
        for fan in range(fans):
            if fan < arriving.shape[1]:  # otherwise it has the same field as the first
                field = arriving[row, fan]
                for k in range(count):
                    value = _interpolated(field, first + k * per_ray)
                    lit[k] = math.sqrt(value.real**2 + value.imag**2)
                brightest = lit.max()
            weight = math.sqrt(weights[row, fan])
            peak = max(peak, weight * brightest)
            for k in range(count):
                size[fan, k] = weight * lit[k]
        total = centre = extent = 0.0
        is_folded, is_geometric = False, not goes_on and bandwidth[row] == 0.0
        for fan in range(fans):
            q, heading, fill = rays[row, fan, 0], rays[row, fan, 1], rays[row, fan, 2]
            low, high = math.inf, -math.inf
            for k in range(count - 1):
                is_lit = size[fan, k] > HARD_EDGE * peak
                if not (fill[k] <= 1.0 and size[fan, k] > FAINT * peak):
                    size[fan, k] = 0.0
                    is_geometric &= not is_lit
                    continue
                total += size[fan, k] ** 2
                centre += size[fan, k] ** 2 * heading[k]
                low, high = min(low, q[k] - spacing), max(high, q[k] + spacing)
                is_folded |= size[fan, k] > _CORE * peak and q[k + 1] <= q[k]
                spread = (heading[k + 1] - heading[k]) * math.copysign(1.0, sine * cosine)
                is_geometric &= not is_lit or spread > _GEOMETRIC_SPREAD * spacing
            extent = max(extent, high - low)
        if is_folded or is_geometric or not extent > 0.0:
            continue
        centre /= total
        scatter = farthest = aberration = 0.0
        cotangent = cosine / sine
        for fan in range(fans):
            for k in range(count - 1):
                if size[fan, k] > 0.0:
                    offset = rays[row, fan, 1, k] - centre
                    scatter += size[fan, k] ** 2 * abs(offset)
                    farthest = max(farthest, abs(offset))
                    aberration = max(aberration, abs(offset - rays[row, fan, 0, k] * cotangent))
        scatter, fringe = scatter / total, WAVE / extent
        ample = max(_AMPLE_SCATTERS * scatter, _AMPLE_FRINGES * finesse * fringe)
        all_rays = farthest / (1.0 - _FADE) + _FRINGES_PAST_THE_RAYS * fringe
        half = max(_LEAST_FRINGES * finesse * fringe, min(ample, all_rays)) + bandwidth[row]
        per_half = max(_PADDING / fringe, _BINS_A_WIDTH * finesse / max(1.5 * fringe, scatter))
        spread = min(aberration, half) + _FRINGES_PAST_THE_RAYS * fringe + bandwidth[row]
        landing_bandwidth = 0.5 * extent * abs(sine) + spread * abs(cosine)
        if goes_on:
            per_half = max(per_half, 2.0 * abs(sine) * landing_bandwidth / WAVE / _MOST_PHASE_STEP)
        points = _LEAST_POINTS
        while points < per_half * half and points <= _MOST_POINTS:
            points *= 2
        plans[row, _CENTRE], plans[row, _HALF] = centre, half
        plans[row, _POINTS] = points if points <= _MOST_POINTS else 0
        plans[row, _BANDWIDTH] = landing_bandwidth


@helper
def phasor(waves: float) -> complex:
    """exp(2πi · waves) to 1e-5, by a short series and two doublings."""
    a = 0.5 * math.pi * (waves - math.floor(waves + 0.5))
    w = a * a
    c = 1.0 - w * (1 / 2 - w * (1 / 24 - w * (1 / 720)))
    s = a * (1.0 - w * (1 / 6 - w * (1 / 120 - w * (1 / 5040))))
    c, s = c * c - s * s, 2.0 * c * s
    return complex(c * c - s * s, 2.0 * c * s)


@kernel
def _sample(
    rays: Floats, reach: Floats, arriving: Complexes, start: Floats, step: Floats, plans: Floats,
    rows: Integers, field: Complexes, power: Floats, below: Floats,
) -> None:  # fmt: skip
    """Lay each fan's field on an even grid, `field[place in rows, fan, point]`."""
    count, points = rays.shape[3], field.shape[2]
    for place in range(rows.size):
        row = rows[place]
        centre, half = plans[row, _CENTRE], plans[row, _HALF]
        pitch, per_pitch, per_fade = WAVE / (2.0 * half), 2.0 * half / WAVE, 1.0 / (_FADE * half)
        first_place = -(reach[row] + start[row]) / step[row]
        per_ray = 2.0 * reach[row] / (count - 1) / step[row]
        for fan in range(rays.shape[1]):
            q, heading, fill = rays[row, fan, 0], rays[row, fan, 1], rays[row, fan, 2]
            incident, out = arriving[row, fan % arriving.shape[1]], field[place, fan]
            waves = total = before = 0.0
            for k in range(count // 2):  # every fan's phase is nil on its middle ray
                turn = (q[k + 1] - q[k]) * (0.5 * (heading[k] + heading[k + 1]) - centre)
                waves -= turn * _PER_WAVE if math.isfinite(turn) else 0.0
            for k in range(count - 1):
                run, slope, bend = q[k + 1] - q[k], heading[k] - centre, heading[k + 1] - heading[k]
                if not math.isfinite(run + bend) or run == 0.0:
                    continue
                rise, per_run = fill[k + 1] - fill[k], 1.0 / run
                blur = abs(rise * pitch * per_run) + 1e-9  # an edge covers part of one sample
                first = math.ceil(min(q[k], q[k + 1]) * per_pitch)
                last = math.ceil(max(q[k], q[k + 1]) * per_pitch)
                is_open = min(fill[k], fill[k + 1]) < 1.0 + blur
                if first < last and is_open and abs(run) < points * pitch:
                    density, per_blur = math.sqrt(abs(per_run)), 1.0 / blur
                    caustic = 0.25 if run < 0.0 else 0.0  # a quarter wave is lost at a fold
                    for j in range(first, last):
                        part = (j * pitch - q[k]) * per_run
                        cover = min(max(0.5 + (1.0 - fill[k] - part * rise) * per_blur, 0.0), 1.0)
                        value = _interpolated(incident, first_place + (k + part) * per_ray)
                        fade = min(max((half - abs(slope + part * bend)) * per_fade, 0.0), 1.0)
                        fade *= fade * (3.0 - 2.0 * fade)
                        passed = (value.real**2 + value.imag**2) * cover * abs(per_run)
                        total += passed
                        before += passed * (1.0 - fade * fade) if slope < 0.0 else 0.0
                        phase = part * run * (slope + 0.5 * part * bend) * _PER_WAVE
                        # Half a wave a sample centres the window.
                        turned = value * phasor(waves + phase - caustic + 0.5 * j)
                        size = cover * fade * density
                        out[j & (points - 1)] += complex(size * turned.real, size * turned.imag)
                waves += run * (slope + 0.5 * bend) * _PER_WAVE
            power[place, fan], below[place, fan] = total * points, before * points


def spectra(fans: Fans, arriving: Field, *, fine: bool, goes_on: bool) -> Iterator[Spectrum]:
    """The fields that land, grouped by their number of samples. One that `goes_on` gets more.

    A row is left out where rays serve as well: its beam is lost, fans out smoothly far faster than
    it diffracts, or is so aberrated that the integral would need over 32,768 samples.
    """
    plans, count = np.zeros((len(fans.rays), 4)), fans.rays.shape[1]
    incident = (arriving.amplitude, arriving.start, arriving.step)
    _plan(
        fans.rays, fans.reach, fans.weights, fans.gouy_phase, *incident, arriving.bandwidth,
        2.0 if fine else 1.0, goes_on, plans,
    )  # fmt: skip
    for points in sorted(set(plans[:, _POINTS].astype(int).tolist()) - {0}):
        alike = np.flatnonzero(plans[:, _POINTS] == points)
        at_once = max(1, _SAMPLES_AT_ONCE // (count * points))
        for first in range(0, len(alike), at_once):
            rows = alike[first : first + at_once]
            field = np.zeros((len(rows), count, points), np.complex64)
            power, below = np.zeros((2, len(rows), count))
            _sample(fans.rays, fans.reach, *incident, plans, rows, field, power, below)
            centre, half, _, bandwidth = plans[rows].T
            amplitude = scipy.fft.fft(field, overwrite_x=True)
            yield Spectrum(
                rows, amplitude, centre - half, 2 * half / points, bandwidth, power, below
            )
