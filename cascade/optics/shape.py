"""The height and slope of a surface: the one statement of the sag equation.

With u the coordinate along the surface's profile (the radius, if revolved) and v across it:

    f(u)    = c u² / (1 + sqrt(1 - (1 + k) c² u²)) + A4 u⁴ + A6 u⁶ + ...
    z(u, v) = f + s v² / (q + sqrt(q² - s² v²)),  q = 1 - s f

c is the curvature, k the conic and s the sweep's curvature, as in Zemax's Toroidal surface.
"""

import math
from typing import TypeAlias

from cascade.optics import columns as col
from cascade.optics.jit import helper, inlined, kernel
from cascade.optics.types import Floats

__all__ = ["Form", "form_of", "height", "sag_at", "sag_points"]

Form: TypeAlias = tuple[
    float, float, float, float, float, float, float, float, float, float, float, float, float
]

_ROOT_FLOOR = 1e-12


@helper
def form_of(row: Floats) -> Form:
    """A surface's shape as scalars, which a vectorised loop keeps in registers."""
    revolved = 1.0 if row[col.SHAPE] == col.REVOLVED else 0.0
    a = col.ASPHERIC
    return (
        1.0 / row[col.RADIUS], 1.0 + row[col.CONIC], 1.0 / row[col.SWEEP], revolved,
        row[a], row[a + 1], row[a + 2], row[a + 3], row[a + 4],
        row[a + 5], row[a + 6], row[a + 7], row[a + 8],
    )  # fmt: skip


@inlined
def height(
    form: Form, u: float, v: float, swept: bool, long: bool
) -> tuple[float, float, float, bool]:
    """The sag, its slopes along u and v, and whether the surface extends that far.

    Beyond the rim the values stay finite, so that Newton's method can step back inside. To save
    work, `swept` may be False if s is 0, and `long` if there is no term after A6.
    """
    c, e, s, revolved, a4, a6, a8, a10, a12, a14, a16, a18, a20 = form
    w = u * u + revolved * v * v
    under = 1.0 - e * c * c * w
    root = math.sqrt(under if under > _ROOT_FLOOR else _ROOT_FLOOR)
    terms, rates = a6, 6.0 * a6
    if long:
        terms += w * (a8 + w * (a10 + w * (a12 + w * (a14 + w * (a16 + w * (a18 + w * a20))))))
        high = 14.0 * a14 + w * (16.0 * a16 + w * (18.0 * a18 + w * (20.0 * a20)))
        rates += w * (8.0 * a8 + w * (10.0 * a10 + w * (12.0 * a12 + w * high)))
    both = c / (root * (1.0 + root))  # one division serves two quotients
    f = w * (both * root + w * (a4 + w * terms))
    rise = both * (1.0 + root) + w * (4.0 * a4 + w * rates)
    if not swept:
        return f, rise * u, revolved * rise * v, under >= 0.0
    q = 1.0 - s * f
    across = q * q - s * s * v * v
    span = math.sqrt(across if across > _ROOT_FLOOR else _ROOT_FLOOR)
    both = 1.0 / (span * (q + span))
    per_span, exists = both * (q + span), (under >= 0.0) & (across >= 0.0) & (q > 0.0)
    z = f + s * v * v * both * span
    return z, rise * u * q * per_span, (s * per_span + revolved * rise) * v, exists


@helper
def sag_at(row: Floats, x: float, y: float) -> tuple[float, float]:
    """The sag and the steepness (the slope's tangent) at a point; NaN beyond the rim."""
    u, v = (x, y) if row[col.SHAPE] == col.HORIZONTAL else (y, x)
    form = form_of(row)
    z, along, across, exists = height(form, u, v, form[2] != 0.0, True)
    return (z, math.sqrt(along * along + across * across)) if exists else (math.nan, math.nan)


@kernel
def sag_points(row: Floats, x: Floats, y: Floats, out: Floats) -> None:
    for i in range(x.size):
        out[i] = sag_at(row, x[i], y[i])[0]
