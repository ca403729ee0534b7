"""Differential rays: how a traced ray's close neighbours fare, without tracing them.

A neighbour is held as its offsets dr and dk from the ray's position r and optical direction k. At a
surface whose normal is n, the ray goes a distance t and is deflected to k' = k + push · n. To first
order, the neighbour

    lands at     dr' = dr + t dk + dt k,          where n · dr' = 0
    leaves with  dk' = dk + push dn + dpush n,    where k' · dk' = 0

and dn follows from dr' by the surface's local curvature. That takes no root and no iteration.
"""

from cascade.optics.types import Floats
from cascade.tracing.block import (
    ARRIVING_L,
    ARRIVING_M,
    ARRIVING_N,
    CONIC_SAG,
    DISTANCE,
    FILL,
    FILL_KEPT,
    FILL_PER_X,
    FILL_PER_Y,
    NORMAL_X,
    NORMAL_Y,
    NORMAL_Z,
    PER_LEAVING,
    POWER_XX,
    POWER_XY,
    POWER_YY,
    POWER_ZZ,
    PUSH,
    L,
    M,
    N,
    X,
    Y,
    Z,
)
from cascade.tracing.crossing import NO_SHIFT, form_of, is_long, is_quadric, landing_of, quadric_of
from cascade.tracing.jit import helper
from cascade.tracing.placements import Placement, is_turned, turn
from cascade.tracing.sag import polynomial, polynomial_bend

__all__ = ["follow", "linearise"]

_SAME_FILL = 1 - 1e-12


@helper
def _power_of_quadric(b: Floats, n: int, row: Floats) -> None:
    cx, cy, cz = quadric_of(row)
    for i in range(n):
        push = b[PUSH + i]
        b[POWER_XX + i], b[POWER_XY + i] = push * cx, 0.0
        b[POWER_YY + i], b[POWER_ZZ + i] = push * cy, push * cz


@helper
def _power_of_general(b: Floats, n: int, row: Floats, long: bool) -> None:
    """The second derivatives of `crossing`'s surface equation, scaled as its normal is."""
    c, ce, s, revolved, terms, _ = form_of(row, 1.0)
    for i in range(n):
        x, y, g = revolved * b[X + i], b[Y + i], b[CONIC_SAG + i]
        w, root = x * x + y * y, 1.0 - ce * g
        added, rate = polynomial(terms, w, long)
        per_root = 1.0 / root
        conic_rate = c * per_root
        rate += conic_rate  # the profile's slope is rate · u, and its curvature rate + bend · u²
        bend = conic_rate * conic_rate * ce * per_root + polynomial_bend(terms, w, long)
        push, q = b[PUSH + i] * root, 1.0 - s * (g + added)
        b[POWER_XX + i] = push * (s + revolved * rate + bend * x * x)
        b[POWER_XY + i] = push * bend * x * y
        b[POWER_YY + i] = push * (q * (rate + bend * y * y) - s * (rate * y) ** 2)
        b[POWER_ZZ + i] = push * s


@helper
def linearise(b: Floats, n: int, row: Floats) -> None:
    """Note in a block that has just crossed a surface what that does to each ray's neighbours."""
    if is_quadric(row):
        _power_of_quadric(b, n, row)
    elif is_long(row):
        _power_of_general(b, n, row, True)
    else:
        _power_of_general(b, n, row, False)
    for i in range(n):
        nx, ny, nz = b[NORMAL_X + i], b[NORMAL_Y + i], b[NORMAL_Z + i]
        kx, ky, kz, push = b[L + i], b[M + i], b[N + i], b[PUSH + i]
        leaving = kx * nx + ky * ny + kz * nz
        kx, ky, kz = kx - push * nx, ky - push * ny, kz - push * nz
        arriving = kx * nx + ky * ny + kz * nz
        per_both = 1.0 / (leaving * arriving)
        per_arriving, b[PER_LEAVING + i] = leaving * per_both, arriving * per_both
        b[ARRIVING_L + i], b[ARRIVING_M + i] = kx * per_arriving, ky * per_arriving
        b[ARRIVING_N + i] = kz * per_arriving
    _, per_x, per_round_y, per_y = landing_of(row, 1.0)
    for i in range(n):
        x, y, fill = b[X + i], b[Y + i], _SAME_FILL * b[FILL + i]
        is_across, is_up = per_x * x * x + per_round_y * y * y >= fill, per_y * y * y >= fill
        b[FILL_PER_X + i] = 2.0 * x * (per_x if is_across else 0.0)
        b[FILL_PER_Y + i] = 2.0 * y * (per_round_y if is_across else per_y if is_up else 0.0)
        b[FILL_KEPT + i] = 0.0 if is_across | is_up else 1.0


@helper
def _turn(d: Floats, n: int, move: Placement) -> None:
    for i in range(n):
        d[X + i], d[Y + i], d[Z + i] = turn(move, (d[X + i], d[Y + i], d[Z + i]), NO_SHIFT)
    for i in range(n):
        d[L + i], d[M + i], d[N + i] = turn(move, (d[L + i], d[M + i], d[N + i]), NO_SHIFT)


@helper
def _land(b: Floats, d: Floats, n: int) -> None:
    for i in range(n):
        distance = b[DISTANCE + i]
        x, y = d[X + i] + distance * d[L + i], d[Y + i] + distance * d[M + i]
        z = d[Z + i] + distance * d[N + i]
        past = b[NORMAL_X + i] * x + b[NORMAL_Y + i] * y + b[NORMAL_Z + i] * z
        x, y = x - past * b[ARRIVING_L + i], y - past * b[ARRIVING_M + i]
        d[X + i], d[Y + i], d[Z + i] = x, y, z - past * b[ARRIVING_N + i]
        kept = b[FILL_KEPT + i] * d[FILL + i]
        d[FILL + i] = kept + b[FILL_PER_X + i] * x + b[FILL_PER_Y + i] * y


@helper
def _deflect(b: Floats, d: Floats, n: int) -> None:
    for i in range(n):
        x, y = d[X + i], d[Y + i]
        dl = d[L + i] - b[POWER_XX + i] * x - b[POWER_XY + i] * y
        dm = d[M + i] - b[POWER_XY + i] * x - b[POWER_YY + i] * y
        dn = d[N + i] - b[POWER_ZZ + i] * d[Z + i]
        less = (b[N + i] * dn + b[L + i] * dl + b[M + i] * dm) * b[PER_LEAVING + i]
        d[L + i], d[M + i] = dl - less * b[NORMAL_X + i], dm - less * b[NORMAL_Y + i]
        d[N + i] = dn - less * b[NORMAL_Z + i]


@helper
def follow(b: Floats, offsets: Floats, n: int, move: Placement) -> None:
    """Take one neighbour of each ray from the frame `move` through the `linearise`d surface."""
    if is_turned(move):
        _turn(offsets, n, move)
    _land(b, offsets, n)
    _deflect(b, offsets, n)
