"""Two independent readings of a Zemax file: Optiland's, and one from Zemax's manual."""

import warnings
from copy import deepcopy

import numpy as np
from optiland.fileio import load_zemax_file
from optiland.materials import IdealMaterial
from optiland.rays import RealRays
from scipy.spatial.transform import Rotation

from cascade.formats.readers.agf import read_catalogue


def lines_of(path):
    return [line.split() for line in path.read_text().splitlines()]


def header(path, key):
    return next([float(word) for word in line[1:]] for line in lines_of(path) if line[0] == key)


def rows_of(zmx, configuration):
    rows = []
    for key, *words in lines_of(zmx):
        if key == "SURF":
            rows.append({})
        elif key == "PRAM" and int(words[1]) == configuration:
            rows[int(words[0])]["PARM", int(words[4])] = float(words[2])
        elif key in ("PARM", "XDAT"):
            rows[-1][key, int(words[0])] = float(words[1])
        elif rows:
            rows[-1][key] = words
    return rows


def _indices(zmx, agf):
    nm = 1000 * header(zmx, "WAVM")[1]
    return {glass.name: glass.material().index(nm) for glass in read_catalogue(agf)}


def as_documented(zmx, agf, configuration=1):
    """The file's surfaces as `peer` takes them, and the image's frame, by Zemax's manual."""
    indices, origin, frame, surfaces = _indices(zmx, agf), np.zeros(3), Rotation.identity(), []
    for row in rows_of(zmx, configuration):
        kind, p = row["TYPE"][0], [row.get(("PARM", at), 0) for at in range(9)]
        if kind == "COORDBRK":
            origin = origin + frame.apply([p[1], p[2], 0])
            frame = frame * Rotation.from_euler("XYZ", p[3:6], degrees=True)
        elif "CONI" in row:
            extra = [row["XDAT", 3 + at] for at in range(int(row.get(("XDAT", 1), 0)))]
            square, *terms = {"TOROIDAL": p[2:], "EVENASPH": p[1:], "XASPHERE": extra}.get(
                kind, [0]
            )
            assert (square, row.get(("XDAT", 2), 1)) == (0, 1)
            curvature, (glass, *_) = float(row["CURV"][0]), row.get("GLAS", [""])
            halves = row["SQAP"][:2] if "SQAP" in row else [row["CLAP"][1]] * 2
            surfaces.append(
                dict(zip(("x_axis", "y_axis", "z_axis"), frame.as_matrix().T, strict=True))
                | dict(zip(("half_width_mm", "half_height_mm"), map(float, halves), strict=True))
                | {
                    "vertex_mm": origin,
                    "axis": "both" if "CLAP" in row else "vertical",
                    "radius_mm": curvature and 1 / curvature,
                    "conic": float(row["CONI"][0]),
                    "aspheric": terms,
                    "sweep_radius_mm": p[1] if kind == "TOROIDAL" else None,
                    "reflects": glass == "MIRROR",
                    "index_after": indices[glass] if glass not in ("", "MIRROR") else 1,
                }
            )
        if row["DISZ"] != ["INFINITY"]:
            origin = origin + frame.apply([0, 0, float(row["DISZ"][0])])
    return surfaces, frame


def saved_in(zmx, configuration):
    """A copy as Zemax would save it in that configuration, since Optiland reads no others."""
    rows, number, lines = rows_of(zmx, configuration), None, []
    for key, *words in lines_of(zmx):
        number = int(words[0]) if key == "SURF" else number
        values = [words[0], repr(rows[number]["PARM", int(words[0])])] if key == "PARM" else words
        lines.append(" ".join([key, *values]))
    (copy := zmx.with_name("saved.zmx")).write_text("\n".join(lines))
    return copy


def by_optiland(zmx, indices, position, direction):
    """The rays on each surface as Optiland loads the file, and that surface.

    They start where the object's frame does. `indices` replaces the glass after any surface, by its
    number among those that are no breaks.
    """
    with warnings.catch_warnings(action="ignore"):  # at a gimbal lock, any such angles do
        optic = load_zemax_file(str(zmx), agf_dirs=zmx.parent)
    for at, index in indices.items():
        optic.surfaces[at].material_post = IdealMaterial(index)
    ones = np.ones(position.shape[1])
    start_mm = np.nan_to_num(optic.surfaces[0].geometry.cs.z, neginf=0).item()
    position = position + np.c_[[0, 0, start_mm]]
    rays = RealRays(*position, *direction.copy(), ones, optic.primary_wavelength * ones)
    for surface in list(optic.surfaces)[1:]:
        surface.geometry.tol = 1e-13  # its default leaves a ray 1e-6 mm off a toroid
        surface.trace(rays)
        yield deepcopy(rays), surface


def vectors(steps):
    """[surface, position or direction, axis, ray]"""
    return np.array([[[r.x, r.y, r.z], [r.L, r.M, r.N]] for r, _ in steps])


def ours_by_optiland(zmx, position, direction, configuration=1):
    """`by_optiland` for an exported file and its .agf, less the stop that stands for a source."""
    rows = rows_of(zmx, 1)
    steps = list(by_optiland(saved_in(zmx, configuration), {}, position, direction))
    return steps[rows[0]["DISZ"] == ["INFINITY"] :]
