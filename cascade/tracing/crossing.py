"""Taking a block of rays through one surface, in that surface's own frame.

The loops over the rays are free of branches: a flag is a constant at each call, and prunes its
loop. They are also short, so that the processor can work on several vectors at once.

An asphere or a toroid is met by Newton's method in two unknowns: the distance along the ray, and
the conic's part g of the profile f = g + A4 u⁴ + .... In the notation of `sag`, they solve

    c u² + (1 + k) c g² - 2 g = 0
    2 (f - z) + s (v² + z² - f²) = 0

Neither has a square root, so a step costs one division, and is defined beyond the conic's rim.
"""

import math

from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.block import (
    CONIC_SAG,
    DISTANCE,
    FILL,
    NORMAL_X,
    NORMAL_Y,
    NORMAL_Z,
    PATH,
    PUSH,
    STEP,
    L,
    M,
    N,
    X,
    Y,
    Z,
)
from cascade.tracing.jit import helper
from cascade.tracing.placements import Placement, Vector, is_turned, turn
from cascade.tracing.sag import Terms, polynomial, terms_of

__all__ = [
    "NO_SHIFT", "cross", "form_of", "is_long", "is_quadric", "is_transposed", "landing_of",
    "quadric_of",
]  # fmt: skip

_NEWTON_STEPS = 24
"""A ray that has not settled after so many has missed the surface."""
_LAST_STEP_MM = 1e-6
"""Newton's method squares the error, so a step this short leaves about 1e-12 mm² over the radius
of curvature. The normal is taken after that step, and is as accurate.
"""
_SHORT_TERMS = 2
"""A4 and A6, which are evaluated even when a polynomial is not `long`."""
NO_SHIFT = (-0.0, -0.0, -0.0)
"""The compiler drops a sum with -0, but not with 0."""

Landing = tuple[float, float, float, float]
"""The square of the index before a surface, and the weights in its aperture's fill of x², of y²
beside x², and of y² alone.
"""
Form = tuple[float, float, float, float, Terms, float]
"""c, (1 + k) c, s, 1 if revolved or else 0, the aspheric terms, and 1 over the index before it."""


@helper
def _has_terms(row: Floats, skipped: int) -> bool:
    found = False
    for term in range(col.ASPHERIC + skipped, col.SURFACE_COLUMNS):
        found |= row[term] != 0.0
    return found


@helper
def is_long(row: Floats) -> bool:
    return _has_terms(row, _SHORT_TERMS)


@helper
def is_quadric(row: Floats) -> bool:
    return math.isinf(row[col.SWEEP]) and not _has_terms(row, 0)


@helper
def is_transposed(row: Floats) -> bool:
    """Whether rays cross it with x and y exchanged, as Newton's loops have the profile along y."""
    return bool(row[col.SHAPE] == col.HORIZONTAL) and not is_quadric(row)


@helper
def _enter(b: Floats, n: int, move: Placement, quadric: Vector, turned: bool) -> None:
    """Bring the rays into the surface's frame, and find how far each goes to cross the quadric
    cx x² + cy y² + cz z² = 2z from its front.
    """
    (cx, cy, cz), shift = quadric, move[3]
    for i in range(n):
        x, y, z = b[X + i], b[Y + i], b[Z + i]
        dx, dy, dz = b[L + i], b[M + i], b[N + i]
        if turned:
            x, y, z = turn(move, (x, y, z), shift)
            dx, dy, dz = turn(move, (dx, dy, dz), NO_SHIFT)
            b[L + i], b[M + i], b[N + i] = dx, dy, dz
        else:
            x, y, z = x + shift[0], y + shift[1], z + shift[2]
        b[X + i], b[Y + i], b[Z + i] = x, y, z
        nx, ny, nz = -cx * x, -cy * y, 1.0 - cz * z
        square = cx * dx * dx + cy * dy * dy + cz * dz * dz
        linear = nx * dx + ny * dy + nz * dz
        constant = -z - nz * z - nx * x - ny * y
        root = math.sqrt(linear * linear - square * constant)
        # Two forms of one root. Each is used where it does not cancel; the first covers flats.
        ahead = linear > 0.0
        b[DISTANCE + i] = (constant if ahead else linear - root) / (
            linear + root if ahead else square
        )


@helper
def _point(b: Floats, i: int, distance: float) -> Vector:
    x, y = b[X + i] + distance * b[L + i], b[Y + i] + distance * b[M + i]
    return x, y, b[Z + i] + distance * b[N + i]


@helper
def _land(b: Floats, i: int, at: Vector, normal: Vector, found: bool, landing: Landing) -> None:
    """Put a ray on the surface, and note how much of the aperture it takes."""
    index2, per_x, per_round_y, per_y = landing
    lost = 0.0 if found else math.nan
    x, y = at[0] + lost, at[1] + lost
    b[X + i], b[Y + i], b[Z + i] = x, y, at[2] + lost
    b[PATH + i] += b[DISTANCE + i] * index2 + lost
    b[NORMAL_X + i], b[NORMAL_Y + i], b[NORMAL_Z + i] = normal[0], normal[1], normal[2] + lost
    y2 = y * y
    across, up, fill = per_x * (x * x) + per_round_y * y2, per_y * y2, b[FILL + i]
    fill = up if up > fill else fill
    b[FILL + i] = across if across > fill else fill


@helper
def _land_on_quadric(b: Floats, n: int, quadric: Vector, landing: Landing) -> None:
    cx, cy, cz = quadric
    for i in range(n):
        x, y, z = at = _point(b, i, b[DISTANCE + i])
        root = 1.0 - cz * z
        _land(b, i, at, (-cx * x, -cy * y, root), root > 0.0, landing)


@helper
def _newton(b: Floats, n: int, form: Form, first: bool, swept: bool, long: bool) -> bool:
    """One step for every ray. Returns whether any has yet to settle, which `first` does not ask.

    With `off_conic` and `off_surface` the left sides of the two equations, a `step` along the ray
    and a `rise` in g solve

        off_conic / 2 + climb · step - root · rise = 0
        off_surface / 2 - closing · step + q · rise = 0

    Unless `swept`, the surface is revolved. If `long`, it may be either, with any of the terms.
    """
    c, ce, s, revolved, terms, per_index = form
    unsettled = False
    for i in range(n):
        distance, g = b[DISTANCE + i], b[CONIC_SAG + i]
        if first:  # from the quadric, or from about the vertex's plane if the ray misses that
            distance = distance if abs(distance) < math.inf else -b[Z + i] * per_index
        x, y, z = _point(b, i, distance)
        sx, p = s * x, 1.0 - s * z
        if first:  # z less the sweep's sag, to second order in s
            g = z - sx * x * (1.0 - 0.5 * p) if swept else z
        w, half_dw = y * y, y * b[M + i]
        if long or not swept:
            round_x = revolved * x if long else x
            w, half_dw = w + round_x * x, half_dw + round_x * b[L + i]
        added, rate = polynomial(terms, w, long)
        root, f = 1.0 - ce * g, g + added
        off_surface, closing, q = 2.0 * (f - z), b[N + i], 1.0
        if swept:
            q = 1.0 - s * f
            off_surface = (f - z) * (p + q) + sx * x
            closing = p * closing - sx * b[L + i]
        closing -= q * rate * half_dw
        climb = c * half_dw
        step, rise = root * off_surface, climb * off_surface
        if swept or not first:  # otherwise the ray is on the conic
            off_conic = c * w - g - g * root
            step, rise = step + q * off_conic, rise + closing * off_conic
        per = 0.5 / (root * closing - q * climb)
        step, rise = step * per, rise * per
        b[DISTANCE + i], b[CONIC_SAG + i] = distance + step, g + rise
        if not first:
            b[STEP + i] = length = abs(step) + abs(rise)
            unsettled |= length > _LAST_STEP_MM
    return unsettled


@helper
def _land_on_general(
    b: Floats, n: int, form: Form, landing: Landing, swept: bool, long: bool
) -> None:
    """A ray that does not settle, or settles on another sheet of either equation, has missed."""
    _newton(b, n, form, True, swept, long)
    for _ in range(_NEWTON_STEPS):
        if not _newton(b, n, form, False, swept, long):
            break
    c, ce, s, revolved, terms, _ = form
    for i in range(n):
        x, y, z = at = _point(b, i, b[DISTANCE + i])
        g = b[CONIC_SAG + i]
        round_x = revolved * x if long else x
        w = y * y + round_x * x if long or not swept else y * y
        added, rate = polynomial(terms, w, long)
        root = 1.0 - ce * g
        fall, found = -c - root * rate, (b[STEP + i] <= _LAST_STEP_MM) & (root >= 0.0)
        normal = (fall * x, fall * y, root)
        if swept:
            q, p = 1.0 - s * (g + added), 1.0 - s * z
            across = -s * x * root
            if long:
                across += fall * round_x
            normal, found = (across, q * fall * y, root * p), found & (p > 0.0) & (q > 0.0)
        _land(b, i, at, normal, found, landing)


@helper
def _deflect(b: Floats, n: int, index2_gain: float, side: float) -> None:
    """Snell's law about a normal of any length; its other root is the law of reflection.

    Total internal reflection gives NaN.
    """
    for i in range(n):
        nx, ny, nz = b[NORMAL_X + i], b[NORMAL_Y + i], b[NORMAL_Z + i]
        length2 = nx * nx + ny * ny + nz * nz
        cosine = b[L + i] * nx + b[M + i] * ny + b[N + i] * nz
        leaving = side * math.sqrt(length2 * index2_gain + cosine * cosine)
        b[PUSH + i] = push = (leaving - cosine) * ((1.0 if cosine > 0.0 else math.nan) / length2)
        b[L + i] += push * nx
        b[M + i] += push * ny
        b[N + i] += push * nz


@helper
def landing_of(row: Floats, index: float) -> Landing:
    width, tall = row[col.HALF_WIDTH], row[col.HALF_HEIGHT]
    if is_transposed(row):
        width, tall = tall, width
    per_x = 1.0 / (width * width) if width > 0.0 else 0.0
    per_y = 1.0 / (tall * tall) if tall > 0.0 else 0.0
    return index * index, per_x, per_y if row[col.SHAPE] == col.REVOLVED else 0.0, per_y


@helper
def quadric_of(row: Floats) -> Vector:
    """cx, cy and cz of the quadric that has its curvatures and its conic."""
    c, s = 1.0 / row[col.RADIUS], 1.0 / row[col.SWEEP]
    shape = col.VERTICAL if is_transposed(row) else row[col.SHAPE]
    ce = c * (1.0 + row[col.CONIC])
    return s if shape == col.VERTICAL else c, s if shape == col.HORIZONTAL else c, ce


@helper
def form_of(row: Floats, index: float) -> Form:
    c, s = 1.0 / row[col.RADIUS], 1.0 / row[col.SWEEP]
    revolved = 1.0 if row[col.SHAPE] == col.REVOLVED else 0.0
    return c, c * (1.0 + row[col.CONIC]), s, revolved, terms_of(row), 1.0 / index


@helper
def cross(b: Floats, n: int, row: Floats, move: Placement, index: float) -> None:
    """Take `n` rays through a surface, from the frame `move` and a medium of that index."""
    quadric, form, landing = quadric_of(row), form_of(row, index), landing_of(row, index)
    if is_turned(move):
        _enter(b, n, move, quadric, True)
    else:
        _enter(b, n, move, quadric, False)
    if is_quadric(row):
        _land_on_quadric(b, n, quadric, landing)
    elif is_long(row):
        _land_on_general(b, n, form, landing, True, True)
    elif row[col.SHAPE] == col.REVOLVED:
        _land_on_general(b, n, form, landing, False, False)
    else:
        _land_on_general(b, n, form, landing, True, False)
    after = row[col.INDEX]
    _deflect(b, n, (after - index) * (after + index), -1.0 if row[col.REFLECTS] else 1.0)
