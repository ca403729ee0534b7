"""The height and slope of a surface: the sag equation.

With u the coordinate along the surface's profile (the radius, if revolved) and v across it:

    f(u)    = c u² / (1 + sqrt(1 - (1 + k) c² u²)) + A4 u⁴ + A6 u⁶ + ...
    z(u, v) = f + s v² / (q + sqrt(q² - s² v²)),  q = 1 - s f

c is the curvature, k the conic and s the sweep's curvature, as in Zemax's Toroidal surface.
The tracer solves the same surface without the roots: see `crossing`.
"""

import math

import numpy as np

from cascade.optics.surface import Shape, Surface
from cascade.optics.types import Floats, Values
from cascade.tracing import columns as col
from cascade.tracing.jit import helper, kernel
from cascade.tracing.packing import pack

__all__ = ["Terms", "flanged_sag", "polynomial", "polynomial_bend", "sag", "sag_at", "terms_of"]

type Terms = tuple[float, float, float, float, float, float, float, float, float]

_ROOT_FLOOR = 1e-12
"""Stands in for what is under the conic's root at its rim, where the slope is infinite."""


@helper
def terms_of(row: Floats) -> Terms:
    """A4 to A20 as scalars, which a vectorised loop keeps in registers."""
    a = col.ASPHERIC
    return (
        row[a], row[a + 1], row[a + 2], row[a + 3], row[a + 4],
        row[a + 5], row[a + 6], row[a + 7], row[a + 8],
    )  # fmt: skip


@helper
def polynomial(terms: Terms, w: float, long: bool) -> tuple[float, float]:
    """What the terms add to the profile at u² = w, and their slope over u.

    To save work, `long` may be False if there is no term after A6.
    """
    a4, a6, a8, a10, a12, a14, a16, a18, a20 = terms
    rest, rates = a6, 6.0 * a6
    if long:
        rest += w * (a8 + w * (a10 + w * (a12 + w * (a14 + w * (a16 + w * (a18 + w * a20))))))
        high = 14.0 * a14 + w * (16.0 * a16 + w * (18.0 * a18 + w * (20.0 * a20)))
        rates += w * (8.0 * a8 + w * (10.0 * a10 + w * (12.0 * a12 + w * high)))
    return w * w * (a4 + w * rest), w * (4.0 * a4 + w * rates)


@helper
def polynomial_bend(terms: Terms, w: float, long: bool) -> float:
    """The derivative along u of the terms' slope over u, itself over u."""
    a4, a6, a8, a10, a12, a14, a16, a18, a20 = terms
    rest = 24.0 * a6
    if long:
        high = 168.0 * a14 + w * (224.0 * a16 + w * (288.0 * a18 + w * (360.0 * a20)))
        rest += w * (48.0 * a8 + w * (80.0 * a10 + w * (120.0 * a12 + w * high)))
    return 8.0 * a4 + w * rest


@helper
def sag_at(row: Floats, x: float, y: float) -> tuple[float, float]:
    """The sag and the steepness (the slope's tangent) at a point; NaN beyond the rim."""
    u, v = (x, y) if row[col.SHAPE] == col.HORIZONTAL else (y, x)
    c, s = 1.0 / row[col.RADIUS], 1.0 / row[col.SWEEP]
    round_v = v if row[col.SHAPE] == col.REVOLVED else 0.0
    w = u * u + round_v * round_v
    under = 1.0 - (1.0 + row[col.CONIC]) * c * c * w
    root = math.sqrt(under if under > _ROOT_FLOOR else _ROOT_FLOOR)
    added, rate = polynomial(terms_of(row), w, True)
    f, rise = c * w / (1.0 + root) + added, c / root + rate
    q = 1.0 - s * f
    if not (under >= 0.0 and q > abs(s * v)):
        return math.nan, math.nan
    span = math.sqrt(q * q - s * s * v * v)
    along, across = q * rise * u, rise * round_v + s * v
    return f + s * v * v / (q + span), math.sqrt(along * along + across * across) / span


@kernel
def _sag_points(row: Floats, x: Floats, y: Floats, out: Floats) -> None:
    for i in range(x.size):
        out[i] = sag_at(row, x[i], y[i])[0]


def sag(shape: Shape[float], x_mm: Values, y_mm: Values) -> Floats:
    """A shape's height above its vertex. NaN where it does not extend."""
    x, y = np.broadcast_arrays(np.asarray(x_mm, float), np.asarray(y_mm, float))
    out = np.empty(x.size)
    _sag_points(pack([Surface(shape=shape)], 1)[0, 0], x.flatten(), y.flatten(), out)
    return out.reshape(x.shape)


def flanged_sag(surface: Surface[float], x_mm: Values, y_mm: Values) -> Floats:
    """The sag, held level outside the clear aperture: the shape whose clearances are checked."""
    return sag(surface.shape, *surface.nearest_clear(x_mm, y_mm))
