"""Sets of rays that stand for a source. Each is rays[4, ray]: x, y, sin a_x, sin a_y."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import j0, j1, ndtri

from cascade.optics.source import Emitter, Source
from cascade.optics.types import Floats

__all__ = [
    "NUDGE",
    "WIDE_DEG",
    "Beamlets",
    "beamlets",
    "dense_rays",
    "envelope_rays",
    "few_rays",
    "follows_any_lens",
    "lesser_coordinates",
    "medium_rays",
    "mirrored",
    "sparse_rays",
    "thin_rays",
    "unsplit_axes",
]

NUDGE = 1e-3
"""A beamlet's neighbours lie this share of its standard deviation away."""

# A lens acts nonlinearly on a source with a larger standard deviation than these, in angle or size.
WIDE_DEG = 1.0
_BROAD_MM = 0.25
# And slightly so, which only the fine beamlets follow, over these.
_SLIGHTLY_WIDE_DEG = 0.25
_SLIGHTLY_BROAD_MM = 0.02

_OVERLAP = 0.62
"""A beamlet's deviation over the beamlets' spacing: the least at which their sum has no ripple."""

# Rank-1 lattices, as (points, Korobov generator). Of 2,000 generators tried for each, these have
# the least worst-case error in four dimensions.
_DENSE_LATTICE, _SPARSE_LATTICE = (524287, 253072), (4093, 1238)
_SMALL_LATTICE = (1021, 270)
# Of the best few, this one's rays lie most evenly in each pair of coordinates, as a picture needs.
_MEDIUM_LATTICE = (16381, 3793)

# Beamlets along a coordinate, as (coarse, fine, fine where the lens is only slightly nonlinear).
# A grid over one coordinate can afford more than a grid over several.
_ALONG_A_LINE, _OVER_A_GRID = (48, 240, 9), (23, 91, 1)
_ROUGHLY = 0.62
"""Of a coarse count. That misjudges a width by a few per cent, but hardly how an error moves it."""
_OVER_AN_AREA = 43
"""A coarse grid ripples a flat top by 2.5%, and this one by under 1%."""
_REACHES = ((50, 4.2), (10, 3.7), (1, 2.9))
"""More beamlets than each count reach out to so many of the source's deviations."""
_FAINTEST_FINE, _FAINTEST_COARSE = 1e-4, 8e-4
"""Beamlets with less than this share of the brightest one's weight are left out."""
_SLICES = 6
"""The boxes that stand for one stripe's profile."""

_AIRY_ARGUMENTS, _AIRY_STEPS = (1e-3, 2000.0), 4000
"""π D θ / λ. Past the greater, 0.03% of the power is left."""

_EDGE_SIGMAS, _INNER_SIGMAS, _RING_RAYS = 3.0, 2.6, 8
"""The envelope's two rings, in a Gaussian's deviations, and the directions round each."""


def _rays(x: Floats, y: Floats, a_x_deg: Floats, a_y_deg: Floats) -> Floats:
    return np.stack([x, y, np.sin(np.radians(a_x_deg)), np.sin(np.radians(a_y_deg))])


def _near_field(emitter: Emitter, quantile: Floats) -> Floats:
    centres: Floats = np.array(emitter.stripe_centres_mm)
    stripe, within = np.divmod(quantile * len(centres), 1)
    unit = ndtri(within) if emitter.profile == "gaussian" else math.sqrt(12) * (within - 0.5)
    return centres[stripe.astype(int)] + emitter.sigma_mm * np.asarray(unit)


def _airy_angles_deg(source: Source, quantile: Floats) -> Floats:
    """Off the beam's direction, in the far field of a uniformly lit pupil."""
    argument = np.geomspace(*_AIRY_ARGUMENTS, _AIRY_STEPS)
    enclosed = 1 - j0(argument) ** 2 - j1(argument) ** 2
    per_argument = 1e-6 * source.wavelength_nm / (math.pi * 4 * source.emitters[0].sigma_mm)
    return np.degrees(per_argument * np.interp(quantile, enclosed, argument))


def _lattice_rays(source: Source, count: int, korobov: int) -> Floats:
    generator = [pow(korobov, power, count) for power in (2, 1, 3, 0)]
    u = (np.outer(generator, np.arange(count)) % count + 0.5) / count
    across, up = source.emitters
    if across.profile == "disc":
        radius, turn = 2 * np.sqrt(u[0]), 2 * np.pi * u[1]
        x, y = across.sigma_mm * radius * np.cos(turn), up.sigma_mm * radius * np.sin(turn)
    else:
        x, y = _near_field(across, u[0]), _near_field(up, u[1])
    if source.is_receiver:
        off_deg, turn = _airy_angles_deg(source, u[2]), 2 * np.pi * u[3]
        return _rays(x, y, off_deg * np.cos(turn), off_deg * np.sin(turn))
    return _rays(x, y, across.sigma_deg * ndtri(u[2]), up.sigma_deg * ndtri(u[3]))


@lru_cache(maxsize=2)
def dense_rays(source: Source) -> Floats:
    """Equally weighted rays that fill the source's phase space, with no approximation."""
    return _lattice_rays(source, *_DENSE_LATTICE)


def mirrored(rays: Floats) -> Iterator[Floats]:
    """A lattice, and three mirror images that fill its gaps, as every source is symmetric."""
    yield rays
    for coordinate in range(3):
        image = rays.copy()
        image[coordinate] *= -1
        yield image


@lru_cache(maxsize=16)
def medium_rays(source: Source) -> Floats:
    """As `dense_rays`, but only enough for a coarse picture."""
    return _lattice_rays(source, *_MEDIUM_LATTICE)


def lesser_coordinates(source: Source) -> list[int]:
    """For each axis, 0 for a diverging source's size, or 1 for a collimated beam's divergence."""
    return [0 if emitter.sigma_deg > WIDE_DEG else 1 for emitter in source.emitters]


@lru_cache(maxsize=16)
def thin_rays(source: Source) -> Floats:
    """`medium_rays` without the lesser coordinates. They lie evenly, so a picture has no noise."""
    rays = medium_rays(source).copy()
    for axis, lesser in enumerate(lesser_coordinates(source)):
        rays[2 * lesser + axis] = 0.0
    return rays


@lru_cache(maxsize=16)
def sparse_rays(source: Source) -> Floats:
    """As `dense_rays`, but only enough to give a share of the power to about 0.003."""
    return _lattice_rays(source, *_SPARSE_LATTICE)


@lru_cache(maxsize=16)
def few_rays(source: Source) -> Floats:
    """As `sparse_rays`, to about 0.006."""
    return _lattice_rays(source, *_SMALL_LATTICE)


@dataclass(frozen=True)
class Beamlets:
    """The source as a sum of small Gaussian beams, each narrow enough to propagate linearly.

    `rays` holds the central rays, then one block of neighbours for each of the four coordinates.
    A near field that is not Gaussian is left out of the beamlets and applied afterwards, as the
    sum of uniform `boxes[axis][box, (centre, half width, weight)]`, in units of its deviation.
    """

    rays: Floats
    weights: Floats
    boxes: tuple[Floats, Floats]


def _split(sigma: float, count: int) -> tuple[Floats, Floats, float]:
    """Centres, weights and common deviation of `count` Gaussians that add up to one."""
    if count == 1:
        return np.zeros(1), np.ones(1), sigma
    reach = next(sigmas for fewest, sigmas in _REACHES if count > fewest)
    centres, step = np.linspace(-reach, reach, count, retstep=True)
    own = _OVERLAP * float(step)
    weights = np.exp(-0.5 * centres**2 / (1 - own**2))
    return sigma * centres, weights / weights.sum(), sigma * own


def _boxes(emitter: Emitter) -> Floats:
    if emitter.is_gaussian:
        return np.empty((0, 3))
    # Nested boxes, each a horizontal slice of one stripe's profile.
    level = (np.arange(_SLICES) + 0.5) / _SLICES
    halves = {
        "top_hat": np.array([math.sqrt(3)]),
        "disc": 2 * np.sqrt(1 - level**2),
        "gaussian": np.sqrt(-2 * np.log(level)),
    }[emitter.profile]
    boxes = np.array(
        [(at, h * emitter.sigma_mm, h) for at in emitter.stripe_centres_mm for h in halves]
    )
    boxes[:, :2] /= emitter.total_sigma_mm
    boxes[:, 2] /= boxes[:, 2].sum()
    return boxes


def _gridded(source: Source) -> list[bool]:
    """Which of x, y, a_x and a_y any lens is taken to act on nonlinearly."""
    wide = [e.sigma_deg > WIDE_DEG for e in source.emitters]
    broad = [e.is_gaussian and e.sigma_mm > _BROAD_MM for e in source.emitters]
    return [broad[0] and not wide[0], broad[1] and not wide[1], *wide]


def unsplit_axes(source: Source) -> tuple[bool, bool]:
    """The axes on which a laser's collimated beam is one beamlet wide, unless it is `split`."""
    gridded = _gridded(source)
    is_wide = any(gridded[2:])
    x, y = (source.emitters[a].is_gaussian and not (is_wide or gridded[a]) for a in (0, 1))
    return x, y


def follows_any_lens(source: Source) -> bool:
    """Whether beamlets stand for it on both axes, whatever shape a lens gives the beam."""
    is_gaussian = all(emitter.is_gaussian for emitter in source.emitters)
    return is_gaussian and len(set(_gridded(source)[2:])) == 1


def _counts(
    source: Source, fine: bool, split: tuple[int, ...], for_area: bool, rough: bool
) -> list[int]:
    """How many beamlets lie along x, y, a_x and a_y."""
    emitters = source.emitters
    gridded = [grid or at in split for at, grid in enumerate(_gridded(source))]
    coarse, most, some = _ALONG_A_LINE if sum(gridded) <= 1 else _OVER_A_GRID
    if for_area:
        coarse = max(coarse, _OVER_AN_AREA)
    if rough:
        coarse = round(_ROUGHLY * coarse)
    if not fine:
        return [coarse if grid else 1 for grid in gridded]
    slight = [e.is_gaussian and e.sigma_mm > _SLIGHTLY_BROAD_MM for e in emitters]
    slight += [e.sigma_deg > _SLIGHTLY_WIDE_DEG for e in emitters]
    return [
        most if grid else some if little else 1
        for grid, little in zip(gridded, slight, strict=True)
    ]


@lru_cache(maxsize=64)
def beamlets(
    source: Source, fine: bool, split: tuple[int, ...] = (), *, for_area: bool = False,
    rough: bool = False,
) -> Beamlets:  # fmt: skip
    """`split` are the places, among x, y, a_x and a_y, of further coordinates to be divided.

    Those `for_area` are to give intensities, which takes more than widths do.
    """
    across, up = source.emitters
    sigmas = [across.total_sigma_mm, up.total_sigma_mm, across.sigma_deg, up.sigma_deg]
    parts = list(map(_split, sigmas, _counts(source, fine, split, for_area, rough), strict=True))
    centres = np.reshape(np.meshgrid(*(part[0] for part in parts)), (4, -1))
    weights = np.reshape(np.meshgrid(*(part[1] for part in parts)), (4, -1)).prod(axis=0)
    faintest = _FAINTEST_FINE if fine else _FAINTEST_COARSE
    kept = weights > faintest * weights.max()
    nudges = np.vstack([np.zeros(4), NUDGE * np.diag([part[2] for part in parts])])
    points = np.hstack([centres[:, kept] + nudge[:, None] for nudge in nudges])
    return Beamlets(
        _rays(*points), weights[kept] / weights[kept].sum(), (_boxes(across), _boxes(up))
    )


@lru_cache(maxsize=64)
def envelope_rays(source: Source, directions: int = _RING_RAYS) -> Floats:
    """Rays round the edge of the beam, at three standard deviations.

    An inner ring marks the edge where the outer one meets total internal reflection.
    """
    sides = []
    for emitter in source.emitters:
        stripe = {"gaussian": _EDGE_SIGMAS, "top_hat": math.sqrt(3), "disc": 2.0}[emitter.profile]
        sides.append(stripe * emitter.sigma_mm + emitter.stripe_centres_mm[-1])
    across, up = source.emitters
    points = []
    for turn in np.arange(directions) * 2 * np.pi / directions:
        c, s = round(math.cos(turn), 12), round(math.sin(turn), 12)
        for reach, sign in ((_EDGE_SIGMAS, 1), (_EDGE_SIGMAS, -1), (_INNER_SIGMAS, 0)):
            x, y = sign * c * sides[0], sign * s * sides[1]
            points.append((x, y, reach * c * across.sigma_deg, reach * s * up.sigma_deg))
    return _rays(*np.array(points).T)
