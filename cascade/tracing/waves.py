"""A beam's profile by scalar diffraction, on any plane or in the far field, and of any coherence.

Copies of the source's Gaussian mode (`modes`) are followed as fans of rays (`fans`) through each
group of surfaces (`screens`), and by a Fresnel integral (`fresnel`) from one group to the next and
on to the observer. Their intensities are then added.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cascade.optics.source import Source
from cascade.optics.types import Floats, Integers
from cascade.tracing import crosswise
from cascade.tracing.batch import Batch
from cascade.tracing.coordinates import at_gouy_phase, at_observer, normalise
from cascade.tracing.fans import Across, fan_launch, fan_rays, nodes, power_density
from cascade.tracing.fresnel import (
    FAINT,
    HARD_EDGE,
    WAVE,
    Complexes,
    Fans,
    Field,
    Spectrum,
    spectra,
)
from cascade.tracing.geometry import curved_axes
from cascade.tracing.jit import kernel
from cascade.tracing.kernel import leaving_rays
from cascade.tracing.modes import Modes, modes_of, span_of
from cascade.tracing.pilot import Pilot, gouy_phase, size_of
from cascade.tracing.scout import rays_suffice
from cascade.tracing.screens import Layout, layouts, trust

__all__ = ["RAYS_A_ROW", "WaveProfiles", "wave_profiles"]

_FINE_RAYS, _QUICK_RAYS = 161, 65
RAYS_A_ROW = 50
"""What a profile counts as when work is shared out. It is low, as a call has a large fixed cost."""
_RAYS_AT_ONCE = 200_000
_REACH_SIGMAS = 5.0
_PAST_THE_EDGE = 1.05
_FAINTEST = 1e-20
"""An amplitude under this is no light at all."""
_MOST_BINS = 2048

_LEAST_M2 = 0.98
"""A source under this is a geometric point, which only rays can stand for."""
_SHARPEST_SHADOW = 2e-5
"""The least Gouy phase to the next plane, over the fan's width squared. A shorter way would need
over 8,000 samples, and would sharpen an edge's shadow by less than the profile's smoothing."""


@dataclass(frozen=True)
class WaveProfiles:
    """Shares of the leaving power [row, bin], at start + bin · step: in mm, or direction cosine."""

    rows: Integers
    power: Floats
    start: Floats
    step: Floats
    below: Floats
    """The share that lies before the first bin."""
    trust: Floats
    """How far these are to replace the rays' figures, from 0 to 1."""


@kernel
def _add_fans(amplitude: Complexes, weights: Floats, power: Floats) -> None:
    """Add the intensities of `amplitude[row, mode × fan]` to `power[row, mode]`."""
    fans = weights.shape[1]
    for row in range(amplitude.shape[0]):
        for at in range(amplitude.shape[1]):
            own, total, weight = amplitude[row, at], power[row, at // fans], weights[row, at % fans]
            for j in range(own.size):
                total[j] += weight * (own[j].real ** 2 + own[j].imag ** 2)


@kernel
def _add_copies(
    power: Floats, shifts: Floats, weights: Floats, nearest: Integers, merged: Integers, out: Floats
) -> None:
    """Add each copy's profile to `out`: `power[row, nearest]`, moved by `shifts` bins."""
    for row in range(power.shape[0]):
        profile = np.zeros(merged[row] * out.shape[1])
        for copy in range(weights.size):
            whole, own = int(shifts[row, copy]), power[row, nearest[copy]]
            part = shifts[row, copy] - whole
            for at, share in ((whole, 1.0 - part), (whole + 1, part)):
                window, weight = profile[at:], weights[copy] * share
                for j in range(own.size):
                    window[j] += weight * own[j]
        for j in range(out.shape[1]):
            for part_of_bin in range(merged[row]):
                out[row, j] += profile[j * merged[row] + part_of_bin]


def _direction(phase: Floats) -> Floats:
    return np.column_stack([np.cos(phase), np.sin(phase)])


@dataclass(frozen=True)
class _Propagation:
    """The rows of one layout, on their way from screen to screen."""

    source: Source
    axis: int
    range_mm: float
    fine: bool
    layout: Layout
    modes: Modes
    places: Integers
    """The rows' positions in the layout."""
    trust: Floats
    """[place]"""
    pilot: Pilot
    across: Across

    def take(self, rows: Integers) -> Self:
        if len(rows) == len(self.places):
            return self
        pilot, across = self.pilot.take(rows), self.across.take(rows)
        return replace(self, places=self.places[rows], pilot=pilot, across=across)

    @property
    def rays(self) -> int:
        return _FINE_RAYS if self.fine else _QUICK_RAYS

    @property
    def offset_scale(self) -> Floats:
        return self.pilot.offset_scale[:, self.axis]

    @cached_property
    def fan_weights(self) -> Floats:
        """[row, mode × fan]"""
        shares = np.bincount(self.modes.nearest, self.modes.weights)
        return (shares[:, None] * self.across.weights[:, None]).reshape(len(self.places), -1)

    def _at_pivot(self, screen: int, values: Floats) -> Floats:
        pivot = self.layout.screens[screen].pivot[self.places]
        return values[np.arange(len(pivot)), pivot, self.axis]

    def _rates_at(self, screen: int) -> Floats:
        return self._at_pivot(screen, self.pilot.height_rates[:, 1:])

    def _reach(self, screen: int, arriving: Field, sine: Floats) -> Floats:
        """How far the fans run: to the aperture's edge, or as far as there is light to follow."""
        rates = self._rates_at(screen)
        walk = np.abs(self.modes.traced).max() * self.offset_scale * np.abs(rates[:, 0])
        edge = (self._at_pivot(screen, self.pilot.edges_mm[1]) + walk) / size_of(rates)
        lit = arriving.reach(FAINT)
        if screen:  # faint rings cannot come back to the core within a short way
            affordable = np.sqrt(np.abs(sine) / _SHARPEST_SHADOW) / 2
            lit = affordable.clip(arriving.reach(HARD_EDGE), lit)
        return np.fmin(lit, _PAST_THE_EDGE * edge)

    def from_source(self) -> Iterator[WaveProfiles]:
        places, step = np.linspace(-_REACH_SIGMAS, _REACH_SIGMAS, self.rays, retstep=True)
        phase = gouy_phase(self._rates_at(0))
        amplitude = np.sqrt(power_density(self.source.emitters[self.axis], phase, places))
        ones = np.ones(len(phase))
        mode = Field(
            amplitude[:, None].astype(np.complex64), places[0] * ones, step * ones, 0 * ones
        )
        return self._through(0, mode)

    def _through(self, screen: int, arriving: Field) -> Iterator[WaveProfiles]:
        surfaces, is_last = (
            self.layout.screens[screen].surfaces,
            screen + 1 == len(self.layout.screens),
        )
        rates = self._rates_at(screen)
        phase = gouy_phase(rates)
        if is_last:
            there, centre, observed_rates = at_observer(self.pilot, self.axis, self.range_mm)
            next_phase = gouy_phase(observed_rates)
        else:
            next_phase = gouy_phase(self._rates_at(screen + 1))
            there = at_gouy_phase(self.pilot, self.axis, surfaces.stop, next_phase)
        sine, cosine = np.sin(next_phase - phase), np.cos(next_phase - phase)
        reach = self._reach(screen, arriving, sine)
        least = _SHARPEST_SHADOW * (2 * reach) ** 2 if screen else 1e-12
        sine = np.copysign(np.maximum(np.abs(sine), least), sine)

        traced = self._traced_fans(surfaces, reach[:, None] * _direction(phase))
        rays = np.empty((len(traced), traced.shape[2] // self.rays, 3, self.rays))
        here = at_gouy_phase(self.pilot, self.axis, surfaces.stop, phase)
        normalise(traced, self.axis, here, there, sine, self.modes.traced, rays)
        fans = Fans(rays, reach, self.fan_weights, np.arctan2(sine, cosine))
        for spectrum in spectra(fans, arriving, fine=self.fine, goes_on=not is_last):
            rows = spectrum.rows
            if is_last:
                yield self._profiles(spectrum, sine[rows], centre[rows], observed_rates[rows])
                continue
            onward = self.take(rows)
            field, across = _landed(spectrum, sine[rows], cosine[rows]), onward.across
            if across.offsets:
                middle_rays = traced[rows, :, self.rays // 2 :: self.rays]
                field = crosswise.aberrated(
                    field, across, onward.pilot, self.axis, surfaces.stop, middle_rays
                )
                if (stop := self.layout.screens[screen + 1]).has_round_stop:
                    pivot = stop.pivot[onward.places]
                    field, across = crosswise.diffracted(
                        field, across, onward.pilot, self.axis, pivot
                    )
            yield from replace(onward, across=across)._through(screen + 1, field)

    def _traced_fans(self, surfaces: slice, end: Floats) -> Floats:
        """[row, 7, mode × fan × ray], from the space before `surfaces` to that behind them."""
        pilot, across, offsets = self.pilot, self.across, tuple(self.modes.traced.tolist())
        launch = fan_launch(pilot, surfaces.start, self.axis, end, across)
        rays = fan_rays(self.axis, offsets, across.count, self.rays, across.offsets)
        return leaving_rays(np.ascontiguousarray(pilot.table[:, surfaces]), launch, rays)

    def _profiles(
        self, spectrum: Spectrum, sine: Floats, centre: Floats, rates: Floats
    ) -> WaveProfiles:
        """Add up the fans and the copies of the mode."""
        modes, rows, points = self.modes, spectrum.rows, spectrum.amplitude.shape[2]
        power = np.zeros((len(rows), len(modes.traced), points))
        _add_fans(spectrum.amplitude, self.across.weights[rows], power)
        total = (self.fan_weights[rows] * spectrum.power).sum(axis=1).clip(min=1e-300)
        below = (self.fan_weights[rows] * spectrum.below).sum(axis=1)

        scale = sine * size_of(rates)
        step = spectrum.step * scale
        shifts = np.outer(rates[:, 0] * self.offset_scale[rows] / step, modes.offsets)
        first = shifts.min(axis=1)
        shifts -= first[:, None]
        needed = points + 2 + shifts.max(axis=1).astype(int)
        merged = -(-needed // _MOST_BINS)
        profile = np.zeros((len(rows), min(needed.max(), _MOST_BINS)))
        _add_copies(power, shifts, modes.weights, modes.nearest, merged, profile)
        start = centre + spectrum.start * scale + (first + (merged - 1) / 2) * step
        return WaveProfiles(
            self.layout.rows[self.places[rows]],
            profile / total[:, None],
            start,
            step * merged,
            below / total,
            self.trust[self.places[rows]],
        )


def _landed(spectrum: Spectrum, sine: Floats, cosine: Floats) -> Field:
    """The field on the next screen, with the Fresnel integral's quadratic phase."""
    start, step = spectrum.start * sine, spectrum.step * sine
    places = start[:, None] + step[:, None] * np.arange(spectrum.amplitude.shape[2])
    curvature = np.exp(1j * math.pi / WAVE * places**2 * (cosine / sine)[:, None])
    # Each transform gains about a hundredfold, which a long chain would take past single precision.
    curvature /= np.abs(spectrum.amplitude).max(axis=(1, 2)).clip(min=_FAINTEST)[:, None]
    amplitude = spectrum.amplitude * curvature[:, None].astype(np.complex64)
    return Field(amplitude, start, step, spectrum.bandwidth)


def _across(
    source: Source, pilot: Pilot, axis: int, layout: Layout, fine: bool, fans: int
) -> Across:
    stops = [screen.has_round_stop for screen in layout.screens]
    if fine and any(stops[1:]) and crosswise.is_coherent_enough(source):
        return crosswise.from_source(source, pilot, axis, layout.screens[0].pivot)
    across = Across.of(
        source,
        pilot,
        axis,
        layout.pivot,
        is_round=layout.is_round,
        fine=fine,
        is_stopped=any(stops),
    )
    fans = round(fans / math.sqrt(layout.modes))  # the copies' offsets smooth the fans' sum too
    if not layout.is_round or fans <= across.count:
        return across
    end = across.pattern[:, :, 0] / pilot.beam_scale[:, 1 - axis]
    places = np.outer(size_of(end), nodes(fans))
    weights = power_density(source.emitters[1 - axis], gouy_phase(end), places)
    return replace(across, weights=weights / weights.sum(axis=1, keepdims=True))


def wave_profiles(
    batch: Batch, launch: Floats, axis: int, range_mm: float, *, fine: bool, fans: int = 0
) -> Iterator[WaveProfiles]:
    """The profiles of the rows [design × field], `range_mm` past the last vertex.

    A row is left out where rays serve as well, as when nothing curves or clips its beam. `fans`
    asks for more of them across a revolved lens than a width needs.
    """
    source = batch.source
    if source.m2(axis) < _LEAST_M2 or source.is_whole_array:
        return
    pilot = Pilot.of(batch, launch)
    is_curved = curved_axes(batch)[..., axis].repeat(launch.shape[1], axis=0)
    observed = gouy_phase(at_observer(pilot, axis, range_mm)[2])
    trusts, span = trust(pilot, axis), span_of(source, axis)
    for layout in layouts(pilot, axis, is_curved, observed, trusts > 0, span, fine=fine):
        own, modes = pilot.take(layout.rows), modes_of(source, axis, layout.modes)
        places = np.arange(len(own))
        if fine and source.emitters[axis].is_gaussian:
            few = Across.of(source, own, axis, layout.pivot, is_round=layout.is_round, fine=False)
            spared = [rays_suffice(own, axis, range_mm, s.pivot, few) for s in layout.screens]
            places = places[~np.all(spared, axis=0)]
            if not places.size:
                continue
        across = _across(source, own, axis, layout, fine, fans)
        whole = _Propagation(
            source, axis, range_mm, fine, layout, modes, np.arange(len(own)), trusts[layout.rows],
            own, across,
        )  # fmt: skip
        at_once = max(1, _RAYS_AT_ONCE // (layout.modes * across.count * whole.rays))
        for first in range(0, len(places), at_once):
            yield from whole.take(places[first : first + at_once]).from_source()
