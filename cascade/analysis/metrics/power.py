"""How much of the source's power leaves, and how much of it an eye's pupil could take in."""

from dataclasses import replace

import numpy as np

from cascade.analysis.beam import BeamAt
from cascade.analysis.metric import FRACTION, Margins, Metric
from cascade.optics.types import Floats
from cascade.tracing.fields import scan_fields
from cascade.tracing.footprints import most_within
from cascade.tracing.moments import beam_moments

__all__ = [
    "BareTransmission",
    "CoatedTransmission",
    "PassedFraction",
    "PupilPowerFraction",
    "coated_shares",
]

PUPIL_MM, NEAREST_EYE_MM = 7.0, 100.0
"""A dark-adapted pupil, and the nearest distance at which an eye can focus."""


class _Least(Metric):
    units = (FRACTION,)

    def reported(self, beam: BeamAt, axis: int) -> dict[str, Floats]:
        return {self.key: self.measure(beam, axis).min(axis=1).clip(max=1)}


class PassedFraction(_Least):
    """The share that no aperture, missed surface or total reflection takes."""

    key = "passed_fraction"
    label = "Passed fraction"
    margins = Margins(safe=0.001, aim=0.005, weight=3, relative=False)
    targets = "none"
    shown = "headline"

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        return beam.rays.passed[..., 0]


def _least_passed(beam: BeamAt) -> Floats:
    return beam.rays.passed[..., 0].min(axis=1, keepdims=True)


class BareTransmission(_Least):
    key = "transmission_bare"
    label = "Transmission, bare"

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        return _least_passed(beam) * beam.transmittances.bare * beam.modules.mirror_reflectance


def coated_shares(beam: BeamAt) -> tuple[Floats, Floats]:
    """[design, 1]: what the coatings and mirrors pass on, and what is not absorbed.

    A coating reflects the same share at each surface that borders on air.
    """
    absorption, solid = beam.absorption_per_mm, beam.modules.is_solid
    if beam.fidelity.fine_rays and absorption.any():
        internal = beam.transmittances.internal
    else:  # along the axis, which is near enough for a search
        depth = (absorption[:, :-1] * np.diff(beam.batch.z_mm)).sum(axis=1, keepdims=True)
        internal = np.exp(-depth)
    coatings = np.count_nonzero(np.diff(solid, prepend=False))
    kept = (1 - beam.modules.coating_reflectance) ** coatings * beam.modules.mirror_reflectance
    return np.full_like(internal, kept), internal


class CoatedTransmission(_Least):
    key = "transmission_coated"
    label = "Transmission, coated"
    margins = Margins(safe=0.002, aim=0.02, weight=0.5)

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        unreflected, unabsorbed = coated_shares(beam)
        return _least_passed(beam) * unreflected * unabsorbed


class PupilPowerFraction(Metric):
    """The most that a pupil can take in, anywhere from `NEAREST_EYE_MM` past the module on.

    Reflection and absorption are not taken off. An array's channels count together.
    """

    key = "pupil_power_fraction"
    label = f"Most power into a {PUPIL_MM:g} mm pupil, from {NEAREST_EYE_MM:g} mm on"
    units = (FRACTION,)
    place = "exit"
    margins = Margins(safe=0.01, aim=0.03, weight=0.5)
    targets = "ceiling"
    reports = "most"
    is_of_one_beam = False

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        if beam.batch.source.channel_count > 1:
            batch = replace(beam.batch, source=beam.batch.source.as_one())
            fields = scan_fields(batch, "corners")
            moments = beam_moments(batch, fields, fine=False)
        else:
            batch, fields, moments = beam.batch, beam.corner_fields, beam.moments
        # The beam is smallest at the nearest distance, at either axis's waist, or between those.
        waists = np.nan_to_num(moments.waist_distance_mm).clip(min=NEAREST_EYE_MM)
        between = np.linspace(waists[..., 0], waists[..., 1], 5, axis=-1)
        distances = np.concatenate(
            [np.full_like(waists[..., :1], NEAREST_EYE_MM), between], axis=-1
        )
        return most_within(batch, fields, distances, PUPIL_MM)
