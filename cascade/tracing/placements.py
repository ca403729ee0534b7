"""Where the surfaces' own frames lie, so that rays go from one to the next in a single move."""

import math

from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.jit import helper

__all__ = [
    "PLACEMENT_COLUMNS", "UNMOVED", "Placement", "Vector", "is_turned", "place", "read",
    "seen_from", "turn",
]  # fmt: skip

Vector = tuple[float, float, float]
Placement = tuple[Vector, Vector, Vector, Vector]
"""One frame's x, y and z axes and its origin, in the coordinates of another."""

PLACEMENT_COLUMNS = 12
_ZERO = (0.0, 0.0, 0.0)
UNMOVED = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), _ZERO)


@helper
def read(p: Floats) -> Placement:
    return (p[0], p[1], p[2]), (p[3], p[4], p[5]), (p[6], p[7], p[8]), (p[9], p[10], p[11])


@helper
def _write(p: Floats, frame: Placement) -> None:
    for i in range(4):
        p[3 * i], p[3 * i + 1], p[3 * i + 2] = frame[i]


@helper
def is_turned(frame: Placement) -> bool:
    """Whether its axes differ from the outer ones in any way, such as by a reflection."""
    x, y, z, _ = frame
    return x != UNMOVED[0] or y != UNMOVED[1] or z != UNMOVED[2]


@helper
def turn(frame: Placement, v: Vector, origin: Vector) -> Vector:
    """A vector given along the frame's axes, in the outer coordinates and added to `origin`."""
    x, y, z, _ = frame
    return (
        origin[0] + v[0] * x[0] + v[1] * y[0] + v[2] * z[0],
        origin[1] + v[0] * x[1] + v[1] * y[1] + v[2] * z[1],
        origin[2] + v[0] * x[2] + v[1] * y[2] + v[2] * z[2],
    )


@helper
def _along(frame: Placement, v: Vector) -> Vector:
    """The components of an outer vector along the frame's axes."""
    x, y, z, _ = frame
    return (
        v[0] * x[0] + v[1] * x[1] + v[2] * x[2],
        v[0] * y[0] + v[1] * y[1] + v[2] * y[2],
        v[0] * z[0] + v[1] * z[1] + v[2] * z[2],
    )


@helper
def seen_from(viewer: Placement, frame: Placement) -> Placement:
    """`frame` in the coordinates of `viewer`. Both are placed in the same outer frame."""
    x, y, z, origin = frame
    apart = (origin[0] - viewer[3][0], origin[1] - viewer[3][1], origin[2] - viewer[3][2])
    return _along(viewer, x), _along(viewer, y), _along(viewer, z), _along(viewer, apart)


@helper
def _sine_cosine(deg: float) -> tuple[float, float]:
    if deg == 0.0:
        return 0.0, 1.0
    return math.sin(math.radians(deg)), math.cos(math.radians(deg))


@helper
def _axes(about_x: float, about_y: float, about_z: float) -> tuple[Vector, Vector, Vector]:
    """The columns of Rx · Ry · Rz. Angles are in degrees."""
    sx, cx = _sine_cosine(about_x)
    sy, cy = _sine_cosine(about_y)
    sz, cz = _sine_cosine(about_z)
    return (
        (cy * cz, cx * sz + sx * sy * cz, sx * sz - cx * sy * cz),
        (-cy * sz, cx * cz - sx * sy * sz, sx * cz + cx * sy * sz),
        (sy, -sx * cy, cx * cy),
    )


@helper
def place(row: Floats, aim: Floats, transposed: bool, arriving: Floats, leaving: Floats) -> None:
    """Write a surface's own frame as it lies in the leg before it, and in the leg behind it.

    A scanner stands where `aim` has it. A `transposed` frame has its x and y axes exchanged.
    """
    vertex = (row[col.DECENTRE_X], row[col.DECENTRE_Y], row[col.Z])
    x, y, z = _axes(row[col.TILT_X], row[col.TILT_Y], row[col.TWIST])
    own = (x, y, z, vertex)
    swing_h, swing_v = row[col.SWING_H] * aim[col.MIRROR], row[col.SWING_V] * aim[col.MIRROR + 1]
    if swing_h != 0.0 or swing_v != 0.0:
        x, y, z = _axes(swing_v, -swing_h, 0.0)
        own = (turn(own, x, _ZERO), turn(own, y, _ZERO), turn(own, z, _ZERO), vertex)
    if transposed:
        own = (own[1], own[0], own[2], vertex)
    _write(arriving, own)
    if row[col.REFLECTS] or row[col.BEND_X] != 0.0 or row[col.BEND_Y] != 0.0:
        x, y, z = _axes(row[col.BEND_X], row[col.BEND_Y], 0.0)
        if row[col.REFLECTS]:
            z = (-z[0], -z[1], -z[2])
        x, y, z, origin = seen_from((x, y, z, (0.0, 0.0, row[col.BEND_Z])), own)
        own = (x, y, z, (origin[0], origin[1], origin[2] + row[col.BEND_Z]))
    _write(leaving, own)
