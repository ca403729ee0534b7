"""How far a beam is from a focus or from a fibre's mode, in terms that a solver can follow.

A few rays give the module's matrix, from the source's standard deviations to the fibre's. The two
beams match where that matrix [[a, b], [c, d]] only turns phase space, so where a = d and b = -c.
For Gaussian modes, one axis couples 1 / √(1 + |β|²) with β = ((a - d) + i (b + c)) / 2. Unlike the
coupling, β is nearly linear in every gap and curvature, however far off they are.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cascade.optics.sink import Sink
from cascade.optics.source import Source, limit_sigma_mm
from cascade.optics.types import Floats
from cascade.tracing.batch import MIDDLE, Batch, Field

__all__ = ["aberration_in", "blur_terms", "far_field_signals", "mismatch_terms"]

_ZONES = np.array([0.9, 1.7, 2.5])
"""Rays at so many deviations show the aberrations, as each zone has a matrix of its own."""
_WEIGHTS = _ZONES**2 * np.exp(-0.5 * _ZONES**2) / (_ZONES**2 * np.exp(-0.5 * _ZONES**2)).sum()
_CENTRE_WEIGHTS = np.array([0.3, 0.7])
"""These take in coma as a Gaussian beam does. The outer zone's can be huge, and hardly counts."""
_HALF_HEIGHT_WEIGHTS = np.array([0.55, 0.45])
"""On the inner zones. They put a figure where the source is at about half of its peak."""
_COMA_WEIGHT = 0.23
"""On the shift between the inner zones, which makes its square the loss to third-order coma."""


@lru_cache(maxsize=64)
def _probes(source: Source) -> Floats:
    """[4, (position, angle) × axis × side × zone]"""
    sizes = [
        max(e.total_sigma_mm, limit_sigma_mm(source.wavelength_nm, e.sigma_deg))
        for e in source.emitters
    ]
    sigmas = sizes + [math.radians(emitter.sigma_deg) for emitter in source.emitters]
    rays = np.kron(np.diag(sigmas), np.concatenate([_ZONES, -_ZONES]))
    rays[2:] = np.sin(rays[2:])
    return rays


def _zones(batch: Batch, fields: Sequence[Field], range_mm: float = 0.0) -> Floats:
    """[side, design, field, axis, (height, cosine), (position, angle), zone].

    The heights are `range_mm` past the last vertex.
    """
    paths = batch.trace(_probes(batch.source), fields, exit_only=True)
    position, direction = paths.position_mm[:, :, 0], paths.direction[:, :, 0]
    run = (batch.z_mm[:, -1, None, None] + range_mm - position[:, :, 2]) / direction[:, :, 2]
    arriving = np.stack([position + run[:, :, None] * direction, direction], axis=3)
    arriving = arriving.reshape(*arriving.shape[:4], 2, 2, 2, len(_ZONES))
    own = np.stack([arriving[:, :, axis, :, :, axis] for axis in range(2)], axis=2)
    return np.moveaxis(own, -2, 0)


def blur_terms(batch: Batch, fields: Sequence[Field], range_mm: float) -> Floats:
    """[design, field, axis, term]: in mm, or in degrees if `range_mm` is infinite.

    Their squares add up to about the beam's variance. Each is one zone's, and linear in a defocus,
    or else is coma: a shift c u² at u deviations has a variance of 2 c².
    """
    is_far = range_mm == math.inf
    ahead, behind = _zones(batch, fields, 0.0 if is_far else range_mm)[..., int(is_far), :, :]
    shifts = np.diff((ahead + behind)[..., :2] / 2) / np.diff(_ZONES[:2] ** 2)
    sizes = (ahead - behind) / (2 * _ZONES) * np.sqrt(_WEIGHTS)
    terms = np.nan_to_num(np.concatenate([sizes, math.sqrt(2) * shifts], axis=-1))
    return (np.degrees(terms) if is_far else terms).reshape(*terms.shape[:3], -1)


def far_field_signals(batch: Batch) -> tuple[Floats, Floats]:
    """[design, axis], in degrees at mid scan: the aim, and the width that the divergence gives.

    The width is a deviation, and is negative where the beam converges.
    """
    ahead, behind = np.degrees(np.arcsin(_zones(batch, [MIDDLE])[:, :, 0, :, 1, 1]))
    widths = ((ahead - behind) / (2 * _ZONES))[..., :2] @ _HALF_HEIGHT_WEIGHTS
    return (ahead + behind)[..., 0] / 2, widths


def mismatch_terms(batch: Batch, fields: Sequence[Field], sink: Sink) -> Floats:
    """[design, field, term]. Near a single mode's peak, their squares add up to the loss.

    They are each zone's β on each axis, its coma, and its offset and tilt. The fibre's face is the
    last surface, in its own frame. A term whose rays are lost is NaN.
    """
    sigmas = np.array([sink.sigmas(axis, batch.wavelength_nm) for axis in range(2)])
    ahead, behind = _zones(batch, fields) / sigmas[..., None, None]
    middle = (ahead + behind) / 2
    centre = (middle[..., :-1] @ _CENTRE_WEIGHTS).mean(axis=-1)
    coma = _COMA_WEIGHT * (middle[..., 1] - middle[..., 0]).sum(axis=-1)
    (a, b), (c, d) = np.moveaxis((ahead - behind) / (2 * _ZONES), (3, 4), (0, 1))
    scale = np.sqrt(_WEIGHTS / 8)
    terms = np.concatenate([scale * (a - d), scale * (b + c), coma, centre / 2], axis=-1)
    return terms.reshape(*terms.shape[:2], -1)


def aberration_in(terms: Floats) -> Floats:
    """[...]: the part of the loss in `terms[..., term]` that is not of first order."""
    by_axis, zones = terms.reshape(*terms.shape[:-1], 2, -1), len(_ZONES)
    by_zone = by_axis[..., : 2 * zones].reshape(*by_axis.shape[:-1], 2, zones)
    of_first_order = np.square(by_zone @ np.sqrt(_WEIGHTS)).sum(axis=(-2, -1))
    return np.square(by_axis[..., :-2]).sum(axis=(-2, -1)) - of_first_order
