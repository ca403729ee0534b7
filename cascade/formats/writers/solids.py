"""A lens element or a mirror as a solid that follows its sag. This needs the `cad` extra."""

from collections.abc import Iterable
from itertools import product

import build123d as cad
import numpy as np
from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeFace  # type: ignore[import-untyped]
from OCP.collections import Array1_double, Array1_int, HArray2_gp_Pnt  # type: ignore[import-untyped]
from OCP.Geom import Geom_BSplineSurface  # type: ignore[import-untyped]
from OCP.gp import gp_Pnt  # type: ignore[import-untyped]
from scipy.interpolate import BSpline, make_interp_spline

from cascade.errors import InputError
from cascade.formats.writers.module import Blank, Face
from cascade.optics.types import Floats
from cascade.tracing.sag import flanged_sag

__all__ = ["solid_of"]

_FIT_MM = 2e-6
"""A fiftieth of the 0.1 µm that is promised."""
_DEGREE = 5
_NODE_COUNTS = (9, 17, 33, 65, 129)
_OVERSIZE_MM = 1.0

_Span = tuple[float, float, bool]
"""A patch's ends along one axis, and whether the sag changes between them."""


def _nodes(span: _Span, count: int) -> Floats:
    """Closer together toward the ends, where a surface is steepest."""
    low, high, curved = span
    return low + (high - low) * (1 - np.cos(np.linspace(0, np.pi, count if curved else 2))) / 2


def _spline(nodes: Floats, values: Floats) -> BSpline:
    return make_interp_spline(nodes, values, min(_DEGREE, len(nodes) - 1))


def _fit(face: Face, across: _Span, up: _Span) -> tuple[Floats, BSpline, BSpline]:
    """Control points [x, y, 3] of a spline that follows the sag, with the basis on each axis."""
    for count in _NODE_COUNTS:
        xs, ys = _nodes(across, count), _nodes(up, count)
        u, v = _spline(xs, xs), _spline(ys, ys)
        heights = _spline(ys, _spline(xs, flanged_sag(face.surface, xs[:, None], ys)).c.T).c.T
        xs, ys = _nodes(across, 4 * count), _nodes(up, 4 * count)
        fitted = BSpline(v.t, BSpline(u.t, heights, u.k)(xs).T, v.k)(ys).T
        if np.abs(fitted - flanged_sag(face.surface, xs[:, None], ys)).max() < _FIT_MM:
            return np.stack(np.broadcast_arrays(u.c[:, None], v.c, heights), axis=-1), u, v
    raise InputError(f"surface {face.number} is too steep at its edge to be modelled to 0.1 µm")


def _array(kind: type, values: Iterable[float]) -> object:
    entries = list(values)
    array = kind(1, len(entries))
    for at, value in enumerate(entries, 1):
        array.SetValue(at, value)
    return array


def _patch(face: Face, across: _Span, up: _Span) -> cad.Face:
    points, u, v = _fit(face, across, up)
    if not (across[2] or up[2]):  # a true plane, which CAD can mate to
        return cad.Face(cad.Wire.make_polygon(points[[0, 1, 1, 0], [0, 0, 1, 1]].tolist()))
    poles = HArray2_gp_Pnt(1, len(u.c), 1, len(v.c))
    for i, j in np.ndindex(points.shape[:2]):
        poles.SetValue(i + 1, j + 1, gp_Pnt(*points[i, j]))
    knots, repeats = zip(*(np.unique(basis.t, return_counts=True) for basis in (u, v)), strict=True)
    surface = Geom_BSplineSurface(
        poles,
        *(_array(Array1_double, values.tolist()) for values in knots),
        *(_array(Array1_int, values.tolist()) for values in repeats),
        u.k,
        v.k,
    )
    return cad.Face(BRepBuilderAPI_MakeFace(surface, 1e-7).Face())


def _sheet(face: Face, reach_mm: float) -> cad.Shell:
    """The surface about its vertex, with its flange carried on to `reach_mm`."""
    s = face.surface
    curved = s.shape.curved_axes
    if s.shape.is_revolved and any(curved):
        points, _, basis = _fit(face, (0.0, 1e-9, False), (0.0, s.aperture.half_height_mm, True))
        profile = cad.Edge.make_bspline(points[0].tolist(), basis.t.tolist(), basis.k)
        rim = points[0, -1].tolist()
        flange = cad.Edge.make_line(rim, (0, reach_mm, rim[2]))
        return cad.Shell([cad.Face.revolve(edge, 360, cad.Axis.Z) for edge in (profile, flange)])

    def spans(half_mm: float, bends: bool) -> list[_Span]:
        if not bends:
            return [(-reach_mm, reach_mm, False)]
        return [(-reach_mm, -half_mm, False), (-half_mm, half_mm, True), (half_mm, reach_mm, False)]

    grid = product(
        spans(s.aperture.half_width_mm, curved[0]), spans(s.aperture.half_height_mm, curved[1])
    )
    return cad.Shell([_patch(face, across, up) for across, up in grid])


def solid_of(name: str, piece: Blank) -> cad.Solid:
    """A bar with the piece's outline, cut by its two faces, in the piece's own frame."""
    width, height = piece.half_size_mm
    front, back = piece.z_mm(np.linspace(0, width, 101)[:, None], np.linspace(0, height, 101))
    if (back - front).min() <= 0:
        raise InputError(f"{name}'s faces cross, so it is not a solid")
    low, high = float(front.min()) - _OVERSIZE_MM, float(back.max()) + _OVERSIZE_MM
    if piece.is_round:
        solid = cad.Solid.make_cylinder(width, high - low, cad.Plane((0, 0, low)))
    else:
        solid = cad.Solid.make_box(
            2 * width, 2 * height, high - low, cad.Plane((-width, -height, low))
        )
    reach = float(np.hypot(width, height)) + _OVERSIZE_MM
    for face, z_mm, kept in ((piece.front, 0.0, -1), (piece.back, piece.thickness_mm, 0)):
        sheet = _sheet(face, reach).moved(cad.Pos(0, 0, z_mm))
        halves = cad.ShapeList(solid.split(sheet, keep=cad.Keep.ALL))
        if len(halves) != 2 or not all(half.is_valid for half in halves):
            raise InputError(f"{name} could not be cut into a valid solid at surface {face.number}")
        solid = sorted(halves, key=lambda half: half.bounding_box().center().Z)[kept]
    return solid
