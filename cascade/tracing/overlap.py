"""The overlap integral of the source's Gaussian mode with a fibre's, through a module.

The wave is sampled on a square grid in the pilot beam's deviations. Real rays carry it through each
screen (`mode_screens`) with their optical paths, apertures and spacing, and a diffraction integral
(`gouy`) from one screen to the next. On the last, it meets the fibre's mode run backwards.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cascade.optics.sink import SingleMode
from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.fans import nodes
from cascade.tracing.frames import (
    COSINE,
    COSINE_P,
    COSINE_Q,
    FRAME_COLUMNS,
    HEIGHT,
    HEIGHT_P,
    HEIGHT_Q,
    fill_frames,
    relaunch,
    waist_run,
)
from cascade.tracing.fresnel import phasor
from cascade.tracing.gouy import advance_gouy_phase
from cascade.tracing.jit import helper, in_chunks, kernel
from cascade.tracing.kernel import trace_using, workspace
from cascade.tracing.mode_screens import screen_phases
from cascade.tracing.pilot import Pilot
from cascade.tracing.sampled_wave import (
    IMAGINARY,
    MARGIN,
    RAY_ROWS,
    REAL,
    P,
    Q,
    carry,
    emitted,
    read,
    regrid,
    unaliased,
)

__all__ = ["Grid", "mode_overlaps"]

_OVERLAP_FADE = (1.0, 1.7)
"""Light is faded out between these steps in phase from sample to sample, in half waves. The sum
would alias at two, and what is faded out would have cancelled itself."""
_STRAY_SLOPE = 3.0
"""Rays with a larger p than this have left the beam, and count for little in its best focus."""
_DARKEST_EXPONENT = -60.0
_RESOLVED = (0.5, 1.0)
"""Between these curvatures of the integrand, in units of the grid's step, the sum gives way to the
closed form for two Gaussians. The coupling is then already low."""


@dataclass(frozen=True)
class Grid:
    points: int
    """Along each axis."""
    reach_sigmas: float


@helper
def _mode_run_back(frame: Floats, sigma_mm: float, wavenumber: float) -> tuple[complex, complex]:
    """(g, f) of the fibre's mode exp(-g q² - f q), from a `frame` on its face."""
    sigma_cosine = 0.5 / (wavenumber * sigma_mm)
    per_q = complex(frame[HEIGHT_Q] / sigma_mm, frame[COSINE_Q] / sigma_cosine)
    per_p = complex(frame[HEIGHT_P] / sigma_mm, frame[COSINE_P] / sigma_cosine)
    offset = complex(frame[HEIGHT] / sigma_mm, frame[COSINE] / sigma_cosine)
    return 0.25j * per_q / per_p, 0.5j * offset / per_p


@helper
def _best_fit(rays: Floats, axis: int) -> tuple[float, float]:
    """The straight line p = tilt + defocus · q through the rays, weighted by their power."""
    total = q = p = qq = qp = 0.0
    for at in range(rays.shape[1]):
        weight = rays[REAL, at] ** 2 + rays[IMAGINARY, at] ** 2
        if weight > 0.0:
            place, slope = rays[Q + axis, at], rays[P + axis, at]
            weight /= (1.0 + (slope / _STRAY_SLOPE) ** 2) ** 2
            total, q, p = total + weight, q + weight * place, p + weight * slope
            qq, qp = qq + weight * place * place, qp + weight * place * slope
    defocus = (qp - q * p / total) / (qq - q * q / total)
    return (p - defocus * q) / total, defocus


@helper
def _decay(exponent: float) -> float:
    """exp(x) to 1e-7 of its peak, as the 64th power of a short series, which vectorises."""
    x = max(exponent, _DARKEST_EXPONENT) * (1 / 64)
    value = 1.0 + x * (1.0 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(6):
        value *= value
    return value


@helper
def _overlap(
    rays: Floats, frames: Floats, sigmas_mm: Floats, wavenumber: float, step: float, power: float
) -> tuple[float, float]:
    """The overlap, and what it would be for the Gaussian beam that fits the rays best."""
    mode = np.empty((2, 2), np.complex128)
    of_gaussians, curvature, log_norm = power, 0.0, 0.0
    for axis in range(2):
        g, f = _mode_run_back(frames[axis], sigmas_mm[axis], wavenumber)
        mode[axis, 0], mode[axis, 1] = g, f
        log_area = 0.5 * math.log(math.pi / (2.0 * g.real)) + f.real**2 / (2.0 * g.real)
        tilt, defocus = _best_fit(rays, axis)
        square, linear = 0.25 + g + 0.25j * defocus, f + 0.5j * tilt
        log_share = (linear * linear / (2.0 * square)).real - log_area
        of_gaussians *= math.sqrt(math.pi / 2.0) / abs(square) * math.exp(log_share)
        curvature, log_norm = max(curvature, abs(square) * step * step), log_norm - 0.5 * log_area
    (g_x, f_x), (g_y, f_y) = (mode[0, 0], mode[0, 1]), (mode[1, 0], mode[1, 1])
    x, y, real, imaginary = rays[Q], rays[Q + 1], rays[REAL], rays[IMAGINARY]
    slope_x, slope_y = rays[P], rays[P + 1]
    for at in range(x.size):
        exponent = -x[at] * (g_x.real * x[at] + f_x.real) - y[at] * (g_y.real * y[at] + f_y.real)
        phase = x[at] * (g_x.imag * x[at] + f_x.imag) + y[at] * (g_y.imag * y[at] + f_y.imag)
        size = unaliased(slope_x[at] + 4.0 * g_x.imag * x[at] + 2.0 * f_x.imag, step, _OVERLAP_FADE)
        size *= unaliased(
            slope_y[at] + 4.0 * g_y.imag * y[at] + 2.0 * f_y.imag, step, _OVERLAP_FADE
        )
        size *= _decay(exponent + log_norm)
        turn, a, b = phasor(phase * (0.5 / math.pi)), real[at], imaginary[at]
        is_lit = a * a + b * b > 0.0
        real[at] = size * (a * turn.real - b * turn.imag) if is_lit else 0.0
        imaginary[at] = size * (a * turn.imag + b * turn.real) if is_lit else 0.0
    total = complex(real.sum(), imaginary.sum())
    by_sum = (total.real**2 + total.imag**2) * step * step
    unresolved = min(max((curvature - _RESOLVED[0]) / (_RESOLVED[1] - _RESOLVED[0]), 0.0), 1.0)
    return by_sum + unresolved * (of_gaussians - by_sum), of_gaussians


@kernel
def _overlaps(
    table: Floats, launch: Floats, screens: Floats, z_mm: Floats, beam: Floats, places: Floats,
    grid: Floats, sigmas_mm: Floats, space: tuple[Floats, Floats], out: Floats,
) -> None:  # fmt: skip
    points, step, surfaces = places.size, places[1] - places[0], table.shape[1]
    field, scratch = np.empty((2, points, points)), np.empty((2, points, points))
    traced, rays = np.empty((1, 1, 1, col.PATH + 1, points**2)), np.empty((RAY_ROWS, points**2))
    aims, frames, phases = (
        np.empty((1, 1, col.LAUNCH_COLUMNS)),
        np.empty((2, FRAME_COLUMNS)),
        np.empty(2),
    )
    padded, slopes = np.full((points + 2 * MARGIN) ** 2, math.nan), np.empty((3, 2, points**2))
    aim, leaving = aims[0, 0], traced[0, 0, 0]
    for row in range(table.shape[0]):
        wavenumber, first = 2e6 * math.pi / launch[row, col.WAVELENGTH], 0
        for column in range(col.LAUNCH_COLUMNS):
            aim[column] = launch[row, column]
        emitted(aim, screens[row, 0], places, field)
        for axis in range(2):
            phases[axis] = screens[row, 0, axis]
            aim[col.SIZE_SCALE + axis] *= math.cos(phases[axis])
            aim[col.ANGLE_PER_SIZE + axis] = aim[col.ANGLE_SCALE + axis] * math.sin(phases[axis])
        for end in range(1, surfaces + 1):
            is_last = end == surfaces
            if not is_last and math.isnan(screens[row, end, 0]):
                continue
            screen = table[row, first:end].reshape((1, end - first, table.shape[2]))
            trace_using(screen, aims, grid, traced, space[0], space[1])
            run = 0.0 if is_last else waist_run(beam[row, end])
            plane_mm, first = z_mm[row, end] + run, end
            fill_frames(beam[row, end], run, phases, wavenumber, frames)
            read(leaving, aim, frames, plane_mm, wavenumber, grid, rays)
            power = carry(field, step, padded, slopes, rays)
            if is_last:
                out[row, 0], out[row, 1] = _overlap(
                    rays, frames, sigmas_mm, wavenumber, step, power
                )
                break
            regrid(rays, places, field)
            for axis in range(2):
                advance = screens[row, end, axis] - phases[axis]
                advance -= math.pi * math.floor(advance / math.pi + 0.5)
                if not math.isfinite(advance):  # the beam is lost
                    advance = 0.0
                advance_gouy_phase(field, places, advance, scratch)
                phases[axis] += advance
            fill_frames(beam[row, end], run, phases, wavenumber, frames)
            relaunch(frames, plane_mm, aim)


@lru_cache(maxsize=8)
def _samples(grid: Grid) -> tuple[Floats, Floats]:
    """The places along one axis, and the rays of the whole grid."""
    places = grid.reach_sigmas * nodes(grid.points)
    x, y = np.meshgrid(places, places, indexing="ij")
    return places, np.stack([x.ravel(), y.ravel(), *np.zeros((2, x.size))])


def mode_overlaps(pilot: Pilot, fibre: SingleMode, grid: Grid) -> Floats:
    """[row, 2]: the share of the mode's power that the fibre takes, and that without aberration.

    The fibre's face is the last surface.
    """
    places, rays = _samples(grid)
    sigmas_mm, overlaps = np.array(fibre.diameters_um) / 4000, np.empty((len(pilot), 2))
    chief = np.stack([pilot.height, pilot.slope, pilot.cosine], axis=-1)
    rates = np.stack([pilot.height_rates, pilot.slope_rates, pilot.cosine_rates], axis=-2)
    beam = np.concatenate([chief[..., None], rates], axis=-1)
    arrays = (pilot.table, pilot.mode, screen_phases(pilot), pilot.z_mm, beam)

    def work(rows: slice) -> None:
        table, launch, screens, z_mm, own = (np.ascontiguousarray(each[rows]) for each in arrays)
        space = workspace(table.shape[1], 1)
        _overlaps(table, launch, screens, z_mm, own, places, rays, sigmas_mm, space, overlaps[rows])

    in_chunks(work, len(pilot), 4 * rays.shape[1])
    return np.nan_to_num(overlaps).clip(0, 1)
