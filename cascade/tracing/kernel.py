"""The exact sequential ray tracer.

Rays go through in blocks, with the surfaces in the outer loop. They stay in the frame of the
surface that they last met, and are taken to the frame of a leg only to be recorded.
"""

import math
from typing import Any, cast

import numpy as np

from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.block import (
    BLOCK,
    FILL,
    PATH,
    SIZE,
    L,
    M,
    N,
    X,
    Y,
    Z,
    aligned_start,
    padded,
)
from cascade.tracing.crossing import cross, is_transposed
from cascade.tracing.differential import follow, linearise
from cascade.tracing.jit import helper, kernel
from cascade.tracing.placements import (
    PLACEMENT_COLUMNS,
    UNMOVED,
    Placement,
    Vector,
    is_turned,
    place,
    read,
    seen_from,
)

__all__ = ["leaving_beamlets", "leaving_rays", "trace_batch", "trace_using", "workspace"]

_NEIGHBOURS = 4
"""Of a beamlet's central ray: one along each of x, y and the two sines."""
_BEAMLETS_A_BLOCK = 64
"""With their neighbours, so many fill the first-level cache."""


def _without_reference_counts[F](dispatcher: F) -> F:
    """For a kernel that allocates nothing. Its helpers are compiled in the same way.

    Numba otherwise counts each view of an array with an atomic instruction, which at every surface
    costs as much as tracing some tens of rays.
    """
    cast(Any, dispatcher).targetoptions["_nrt"] = False
    return dispatcher


@helper
def _aim_on(aim: Floats, axis: int) -> tuple[Vector, Vector]:
    """A ray's height and direction cosine: each a constant, and rates with position and sine."""
    return (
        (aim[col.OFFSET + axis], aim[col.SIZE_SCALE + axis], aim[col.SIZE_PER_ANGLE + axis]),
        (aim[col.STEER + axis], aim[col.ANGLE_PER_SIZE + axis], aim[col.ANGLE_SCALE + axis]),
    )


@helper
def _aimed(aim: tuple[Vector, Vector], position: float, sine: float) -> tuple[float, float]:
    (offset, size, size_per_angle), (steer, angle_per_size, scale) = aim
    height = offset + size * position + size_per_angle * sine
    return height, steer + scale * sine + angle_per_size * position


@helper
def _launch(b: Floats, n: int, aim: Floats, rays: Floats, first: int) -> None:
    """Start rays on the plane z = 0. A phased array steers by adding to the direction cosines."""
    x, y = rays[0, first : first + n], rays[1, first : first + n]
    sine_x, sine_y = rays[2, first : first + n], rays[3, first : first + n]
    aim_x, aim_y = _aim_on(aim, 0), _aim_on(aim, 1)
    for i in range(n):
        b[X + i], b[L + i] = _aimed(aim_x, x[i], sine_x[i])
        b[Y + i], b[M + i] = _aimed(aim_y, y[i], sine_y[i])
    last = (b[X + n - 1], b[Y + n - 1], b[L + n - 1], b[M + n - 1])
    for i in range(n, padded(n)):  # copies take no more of Newton's steps than their ray
        b[X + i], b[Y + i], b[L + i], b[M + i] = last
    n = padded(n)
    waist_x, waist_y = aim[col.WAIST_Z], aim[col.WAIST_Z + 1]
    for i in range(n):
        b[N + i] = math.sqrt(1.0 - b[L + i] ** 2 - b[M + i] ** 2)
        b[Z + i] = 0.0
        b[FILL + i] = 0.0
        b[PATH + i] = 0.0
    if waist_x != 0.0 or waist_y != 0.0:
        for i in range(n):
            b[X + i] -= waist_x * b[L + i] / b[N + i]
            b[Y + i] -= waist_y * b[M + i] / b[N + i]
            oblique = waist_x * b[L + i] ** 2 + waist_y * b[M + i] ** 2
            b[PATH + i] = -oblique / (b[N + i] * (1.0 + b[N + i]))


@helper
def _recorded(row: Floats, in_next_leg: Placement) -> Placement:
    """The frame in which rays cross a surface, as it lies in the one in which they are recorded."""
    if not row[col.OWN_FRAME]:
        return in_next_leg
    x, y, z, _ = UNMOVED
    if is_transposed(row):
        x, y = y, x
    return x, y, z, (0.0, 0.0, row[col.Z])


@helper
def _store(b: Floats, n: int, out: Floats, first: int, frame: Placement, index: float) -> None:
    """Record the rays, whose present frame lies at `frame` in that of the record."""
    x, y, z, origin = frame
    turned_rows = col.FILL if is_turned(frame) else 0
    for row in range(out.shape[0]):
        target, axis = out[row, first : first + n], row % 3
        offset = origin[axis] if row < col.L else 0.0
        scale = 1.0 / index if col.L <= row <= col.N else 1.0
        if row < turned_rows:
            v = b[(row - axis) * BLOCK :]
            by_x, by_y, by_z = scale * x[axis], scale * y[axis], scale * z[axis]
            for i in range(n):
                target[i] = offset + by_x * v[i] + by_y * v[BLOCK + i] + by_z * v[2 * BLOCK + i]
        else:
            source = b[row * BLOCK :]
            for i in range(n):
                target[i] = offset + scale * source[i]


@helper
def _scanner_of(rows: Floats) -> int:
    """Its place among the surfaces, or -1."""
    for s in range(rows.shape[0]):
        if rows[s, col.SWING_H] != 0.0 or rows[s, col.SWING_V] != 0.0:
            return s
    return -1


@helper
def _is_same_beam(aim: Floats, other: Floats) -> bool:
    """Whether two fields differ only in where the scanner stands."""
    same = True
    for column in range(col.LAUNCH_COLUMNS):
        same &= aim[column] == other[column] or col.MIRROR <= column <= col.MIRROR + 1
    return same


@helper
def _copy(source: Floats, target: Floats, n: int) -> None:
    for start in range(X, PATH + 1, BLOCK):
        own, other = source[start:], target[start:]
        for i in range(n):
            other[i] = own[i]


@helper
def _add(source: Floats, times: float, target: Floats, n: int) -> None:
    for i in range(n):
        for row in range(X, FILL + 1, BLOCK):
            target[row + i] += times * source[row + i]


@_without_reference_counts
@kernel
def trace_using(
    table: Floats, launch: Floats, rays: Floats, out: Floats, buffers: Floats, frames: Floats
) -> None:
    """`trace_batch` for other kernels, which bring its `workspace`."""
    skipped, bundle = aligned_start(buffers[0, 0]), buffers.shape[1]
    blocks, at_scanner, b = buffers[0], buffers[1], buffers[0, 0, skipped:]
    arriving, leaving = frames[0], frames[1]
    surfaces, fields, count = table.shape[1], launch.shape[1], rays.shape[1] // bundle
    unrecorded, at_once = surfaces - out.shape[2], _BEAMLETS_A_BLOCK if bundle > 1 else BLOCK
    for design in range(table.shape[0]):
        rows = table[design]
        scanner = _scanner_of(rows)
        for at in range(surfaces + fields if scanner >= 0 else surfaces):
            s, field = (at, 0) if at < surfaces else (scanner, at - surfaces)
            place(rows[s], launch[design, field], is_transposed(rows[s]), arriving[at], leaving[at])
        shares_way = 0 < scanner <= unrecorded and fields > 1
        for first in range(0, count, at_once):
            n = min(at_once, count - first)
            for field in range(fields):
                aim, start, index, frame = launch[design, field], 0, 1.0, UNMOVED
                if shares_way and field > 0 and _is_same_beam(aim, launch[design, field - 1]):
                    for k in range(bundle):
                        _copy(at_scanner[k, skipped:], blocks[k, skipped:], padded(n))
                    start = scanner
                    index, frame = rows[start - 1, col.INDEX], read(leaving[start - 1])
                else:
                    for k in range(bundle):
                        _launch(blocks[k, skipped:], n, aim, rays, k * count + first)
                    for k in range(1, bundle):
                        _add(b, -1.0, blocks[k, skipped:], padded(n))
                for s in range(start, surfaces):
                    if shares_way and s == scanner and start == 0:
                        for k in range(bundle):
                            _copy(blocks[k, skipped:], at_scanner[k, skipped:], padded(n))
                    row, at = rows[s], surfaces + field if s == scanner else s
                    move = seen_from(read(arriving[at]), frame)
                    cross(b, padded(n), row, move, index)
                    if bundle > 1:
                        linearise(b, padded(n), row)
                    for k in range(1, bundle):
                        follow(b, blocks[k, skipped:], padded(n), move)
                    index, frame = row[col.INDEX], read(leaving[at])
                    if s < unrecorded:
                        continue
                    record, own = out[design, field, s - unrecorded], _recorded(row, frame)
                    for k in range(bundle):
                        if k > 0:
                            _add(b, 1.0, blocks[k, skipped:], padded(n))
                        _store(blocks[k, skipped:], n, record, k * count + first, own, index)


def workspace(surfaces: int, fields: int, neighbours: int = 0) -> tuple[Floats, Floats]:
    """Two blocks for the rays and two for each neighbour, and each surface's frame in the legs
    before and behind it. The scanner's frame for each field follows those.
    """
    return np.empty((2, 1 + neighbours, SIZE)), np.empty((2, surfaces + fields, PLACEMENT_COLUMNS))


def trace_batch(table: Floats, launch: Floats, rays: Floats, out: Floats) -> None:
    """Trace `rays[4, R]` (x, y, sin a_x, sin a_y) through every design and field.

    `out[D, F, K, row, R]` receives the rays as they leave each of the last K surfaces, in the frame
    of the leg that they leave along. The way to a scanner is traced once for its whole scan.
    """
    trace_using(table, launch, rays, out, *workspace(table.shape[1], launch.shape[1]))


def leaving_rays(table: Floats, launch: Floats, rays: Floats, neighbours: int = 0) -> Floats:
    """[design × field, 7, ray]: the rays as they leave the last surface."""
    traced = np.empty((*launch.shape[:2], 1, col.RAY_ROWS, rays.shape[1]))
    space = workspace(table.shape[1], launch.shape[1], neighbours)
    trace_using(table, launch, rays, traced, *space)
    return traced.reshape(-1, *traced.shape[3:])


def leaving_beamlets(table: Floats, launch: Floats, rays: Floats) -> Floats:
    """The same for the rays of `Beamlets`, of which only the central ones need be traced."""
    return leaving_rays(table, launch, rays, _NEIGHBOURS)
