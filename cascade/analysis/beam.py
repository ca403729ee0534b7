"""A beam as one observer sees it. Whatever a metric asks of it is traced once, on first use."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from cascade.analysis.fidelity import Fidelity, Light
from cascade.analysis.modules import Modules
from cascade.analysis.observers import Observer
from cascade.optics.region import Region
from cascade.optics.types import Flags, Floats, Rows
from cascade.tracing.batch import Batch, Field
from cascade.tracing.clearance import Arrangement, clearances_mm
from cascade.tracing.cuts import widest_cuts
from cascade.tracing.fields import Coverage, scan_fields
from cascade.tracing.geometry import Geometry, measure_geometry
from cascade.tracing.lighting import Lighting, measure_lighting
from cascade.tracing.losses import Transmittances, transmittances
from cascade.tracing.moments import Moments, beam_moments
from cascade.tracing.spots import CLIPPED, Setting, Spots, diffracted, measure_spots

__all__ = ["RAYS_AGREE", "WAVES_DECIDE", "BeamAt", "Profiles", "relative_gap", "stacked"]

RAYS_AGREE, WAVES_DECIDE = 0.01, 0.02
"""Widths that differ by less than the first are given by rays, which any ray tracer can check, and
by more than the second by waves. In between, the figure passes smoothly from one to the other."""


def relative_gap(first: Floats, second: Floats) -> Floats:
    """[design, axis]: how far two widths differ, at the scan's centre or where each is largest."""
    pairs = [(first[:, 0], second[:, 0]), (first.max(axis=1), second.max(axis=1))]
    gap: Floats = np.nan_to_num([np.abs(a / b - 1) for a, b in pairs]).max(axis=0)
    return gap


def stacked[K](parts: list[dict[K, Floats]]) -> dict[K, Floats]:
    """What every part has worked out, for the designs of them all."""
    shared = [key for key in parts[0] if all(key in part for part in parts)]
    return {key: np.vstack([part[key] for part in parts]) for key in shared}


def _weight_of_waves(gap: Floats) -> Floats:
    return np.interp(gap, (RAYS_AGREE, WAVES_DECIDE), (0.0, 1.0))


@dataclass(frozen=True)
class Profiles:
    rays: Spots
    waves: Spots
    gap: Floats
    """[design, axis]: how far diffraction moves a width from the rays', relatively."""
    details: dict[Hashable, Floats] = field(default_factory=dict)
    """Whatever else has been traced about these profiles, each with a row for every design."""

    def take(self, rows: Rows) -> Self:
        details = {key: values[rows] for key, values in self.details.items()}
        return type(self)(self.rays.take(rows), self.waves.take(rows), self.gap[rows], details)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        rays, waves = Spots.joined([p.rays for p in parts]), Spots.joined([p.waves for p in parts])
        details = stacked([part.details for part in parts])
        return cls(rays, waves, np.vstack([part.gap for part in parts]), details)


@dataclass(frozen=True)
class BeamAt:
    """Modules under one set of conditions. `batch` holds their surfaces as far as the observer."""

    modules: Modules
    batch: Batch
    observer: Observer
    fidelity: Fidelity
    light: Light
    traced: dict[Hashable, Profiles]
    """The profiles under these conditions, by observer, which all their beams have in common."""
    details: dict[Hashable, Floats]
    """What several metrics need, with a row for each design. It is held in common too."""

    @property
    def fields(self) -> tuple[Field, ...]:
        """Each channel or field angle at each place in the scan, with its centre first."""
        return self._fields(self.fidelity.coverage)

    def _fields(self, of_scan: Coverage) -> tuple[Field, ...]:
        of_source = self.fidelity.of_source or self.fidelity.coverage
        first, step = self.fidelity.some
        return scan_fields(self.batch, of_scan, of_source)[first::step]

    @property
    def corner_fields(self) -> tuple[Field, ...]:
        """The same beams, at only the centre and the ends of the scan."""
        return self._fields("corners")

    @property
    def middle(self) -> Spots:
        """At each place in the scan, the beam from the very middle of the source."""
        if not any(self.batch.source.extended_axes):
            return self.spots
        fields = list(dict.fromkeys(Field(*field.scan) for field in self.fields))
        return measure_spots(self.batch, fields, range_mm=self.observer.range_mm)

    @property
    def spots(self) -> Spots:
        """The profile on each axis, at each of the `fields`."""
        return self.profiles.waves if self.light == "waves" else self.profiles.rays

    @property
    def rays(self) -> Spots:
        """For the centre and the passed power, which need no diffraction to be worked out."""
        if (key := (self.observer, "rays")) not in self.traced:
            rays = self._by_rays()
            self.traced[key] = Profiles(rays, rays, np.zeros((len(self.batch), 2)))
        return self.traced[key].rays

    @property
    def has_rays(self) -> bool:
        """Whether they have been traced already."""
        return (self.observer, "rays") in self.traced

    @property
    def profiles(self) -> Profiles:
        if self.observer not in self.traced:
            rays, is_proof = self.rays, self.fidelity.fine_waves
            self.traced[self.observer] = self._proven(rays) if is_proof else self._calibrated(rays)
        return self.traced[self.observer]

    def lighting(self, region: Region) -> Lighting:
        """How the region is lit by all the channels together, at each place in the scan."""
        profiles, fine = self.profiles, self.fidelity.fine_rays
        if (region, self.light) not in profiles.details:
            batch, spots = self.batch, profiles.waves
            if batch.source.channel_count > 1:
                batch, spots = replace(batch, source=batch.source.as_one()), self.middle
            rays, waves = measure_lighting(batch, spots, region, fine=fine)
            weight = _weight_of_waves(rays.gap_to(waves))[:, None, None]
            profiles.details[region, "rays"] = rays.packed
            profiles.details[region, "waves"] = rays.packed + weight * (waves.packed - rays.packed)
        return Lighting(profiles.details[region, self.light])

    def widest_cut(self, axis: int, designs: Flags) -> Floats:
        """[design, field]: across a line on `axis`, for the chosen designs, and otherwise NaN.

        Diffraction is taken to widen every cut as it does the projection, in quadrature.
        """
        rays, details = self.profiles.rays, self.profiles.details
        cuts = details.setdefault(("cuts", axis), np.full(rays.width.shape[:2], np.nan))
        wanted = designs & np.isnan(cuts).all(axis=1)
        for rows, setting in self._settings(rays):
            if (rows := rows & wanted).any():
                cuts[rows] = widest_cuts(self.batch.take(rows), rays.take(rows), axis, setting)
        projected = rays.width[..., axis]
        growth = self.spots.width[..., axis] ** 2 - projected**2
        growth = np.where(growth > 0, growth, growth * np.minimum(cuts / projected, 1) ** 2)
        return np.where(designs[:, None], np.sqrt(cuts**2 + growth), np.nan)

    @cached_property
    def moments(self) -> Moments:
        """At each of the `corner_fields`."""
        return beam_moments(self.batch, self.corner_fields, fine=self.fidelity.fine_rays)

    @cached_property
    def geometry(self) -> Geometry:
        """Of the optical surfaces alone."""
        parts = self.modules.batch.only(self.modules.is_optical)
        return measure_geometry(parts, fine=self.fidelity.fine_rays)

    @cached_property
    def geometry_as_cut(self) -> Geometry:
        if (cut := self.modules.as_cut) is self.modules.batch:
            return self.geometry
        return measure_geometry(cut.only(self.modules.is_optical), fine=self.fidelity.fine_rays)

    @property
    def arrangement(self) -> Arrangement:
        return self.modules.arrangement

    @cached_property
    def clearances_mm(self) -> Floats:
        """[design, encounter]"""
        coverage = self.fidelity.coverage if self.fidelity.fine_rays else "corners"
        return clearances_mm(self.arrangement, scan_fields(self.batch, coverage, "corners"))

    @cached_property
    def absorption_per_mm(self) -> Floats:
        """[design, surface]. What is unknown counts as none, and the report says so."""
        return np.nan_to_num(self.modules.absorption_per_mm(self.batch.wavelength_nm))

    @cached_property
    def transmittances(self) -> Transmittances:
        fields = scan_fields(self.batch, "corners")
        return transmittances(self.batch, fields, self.absorption_per_mm)

    def _measured(self, batch: Batch, setting: Setting) -> Spots:
        may_clip = self.fidelity.fine_waves or self.modules.has_stated_apertures
        return measure_spots(
            batch, self.fields, self.observer.measures, setting=setting,
            range_mm=self.observer.range_mm, may_clip=may_clip,
        )  # fmt: skip

    @property
    def _setting(self) -> Setting:
        """For a beam that is not clipped."""
        if not self.fidelity.fine_rays:
            return "rough" if self.fidelity.rough else "quick"
        # Beamlets take a stripe's image to be the same across the pupil, so its proof counts rays.
        return "fine" if all(e.is_gaussian for e in self.batch.source.emitters) else "dense"

    def _needs_counting(self, spots: Spots) -> Flags:
        """[design]: beamlets were used, but it is too clipped for them to give a verdict."""
        is_clipped: Flags = spots.passed.min(axis=(1, 2)) < CLIPPED
        return is_clipped & (self.fidelity.fine_waves and self._setting != "dense")

    def _settings(self, spots: Spots) -> list[tuple[Flags, Setting]]:
        is_counted = self._needs_counting(spots)
        return [(~is_counted, self._setting), (is_counted, "dense")]

    def _by_rays(self) -> Spots:
        spots = self._measured(self.batch, self._setting)
        if (rows := self._needs_counting(spots)).any():
            return spots.replaced(rows, self._measured(self.batch.take(rows), "dense"))
        return spots

    def _proven(self, rays: Spots) -> Profiles:
        waves = diffracted(self.batch, rays, (True, True), fine=True)
        gap = np.maximum(relative_gap(waves.fwhm, rays.fwhm), relative_gap(waves.width, rays.width))
        return Profiles(rays, rays.toward(waves, _weight_of_waves(gap)[:, None]), gap)

    def _calibrated(self, rays: Spots) -> Profiles:
        profiles = Profiles(rays, rays, np.zeros((len(self.batch), 2)))
        calibration = self.fidelity.calibrations.get(self.observer)
        if calibration is None:
            return profiles
        waves = rays
        if any(calibration.diffracts):
            waves = diffracted(self.batch, rays, calibration.diffracts, fine=False)
        return replace(
            profiles,
            rays=rays.widened(calibration.at("rays", rays.fields)),
            waves=waves.widened(calibration.at("waves", rays.fields)),
        )
