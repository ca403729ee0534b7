"""A candidate's surfaces as tables: their shapes, their folds, and where each one lies."""

import math
from collections.abc import Iterator, Mapping

from cascade.optics.sink import Detector
from cascade.optics.surface import Surface, by_power
from cascade.optics.types import AXES
from cascade.report.console import number
from cascade.report.tables import Table
from cascade.results import Candidate, Result, StageResult, SurfaceEntry
from cascade.spec.system import System
from cascade.stages.base import Stage
from cascade.stages.folding import Folding
from cascade.stages.mirror import Mirror
from cascade.stages.sinks import SinkStage

__all__ = ["PRESCRIPTION_DIGITS", "is_placed", "prescription_note", "prescription_tables"]

PRESCRIPTION_DIGITS = 10
"""Enough to keep a sag of millimetres to well under a nanometre."""
_VERTEX_DECIMALS, _COSINE_DECIMALS = 6, 8
"""A nanometre, and a nanometre at 100 mm."""
_ANGLE_DIGITS = 7
_COLUMNS_ACROSS = 3
"""So many columns of ten-digit terms fit 80 characters, and a printed page."""
_UP = (0.0, 1.0, 0.0)
_MOVES = {
    "decentre_x_mm": "decentre x (mm)",
    "decentre_y_mm": "decentre y (mm)",
    "tilt_x_deg": "tilt about x (°)",
    "tilt_y_deg": "tilt about y (°)",
    "twist_deg": "twist (°)",
}

_Cells = dict[str, str]
"""One column of a table, by the headings of its rows."""


def is_placed(candidate: Candidate) -> bool:
    """It is folded, so its report places each surface in the source's frame."""
    return candidate.surfaces[0].vertex_mm is not None


def _stage(system: System, entry: StageResult) -> Stage:
    return system.options[entry.name, entry.type]


def _side_by_side(columns: Mapping[str, _Cells]) -> Iterator[Table]:
    """A few columns to a table, each with the rows that any of them fills."""
    filled = [name for name, cells in columns.items() if any(cells.values())]
    for start in range(0, len(filled), _COLUMNS_ACROSS):
        names = filled[start : start + _COLUMNS_ACROSS]
        across = [columns[name] for name in names]
        rows = [
            [heading, *(cells.get(heading) or "-" for cells in across)]
            for heading in dict.fromkeys(heading for cells in across for heading in cells)
            if any(cells.get(heading) for cells in across)
        ]
        yield Table(["", *names], rows)


def _unless_zero(value: float | None, digits: int = PRESCRIPTION_DIGITS) -> str:
    return number(value, digits) if value else ""


def _further_terms(stage: Stage, surface: SurfaceEntry) -> _Cells:
    """What only some surfaces have. The tilts of a fold are given as its own angles."""
    terms = {"sweep radius (mm)": surface.sweep_radius_mm}
    is_fold = isinstance(stage, Folding)
    terms |= {name: None if is_fold else getattr(surface, key) for key, name in _MOVES.items()}
    terms |= {f"A{power}": term for power, term in by_power(surface.aspheric).items()}
    return {heading: _unless_zero(term) for heading, term in terms.items()}


def _of_mirror(stage: Mirror, face: Surface[float]) -> _Cells:
    span_mm = 2 * max(face.aperture.halves_mm)
    cells = {
        "aperture": "round" if face.shape.is_revolved else "rectangular",
        "reflectance (%)": f"{stage.reflectance_pct:g}",
        "substrate's thickness (mm)": _unless_zero(stage.depth_per_span * span_mm, 3),
        "keep-out radius (mm)": _unless_zero(stage.keep_out_mm),
    }
    for axis, scan_deg, swing_deg in zip(AXES, face.scan_deg, face.swing_deg, strict=True):
        if scan_deg:
            cells[f"{axis} scan, optical (°)"] = f"{scan_deg:g}"
            cells[f"{axis} swing, mechanical (°)"] = f"±{number(swing_deg, _ANGLE_DIGITS)}"
    return cells


def _of_fold(stage: Folding, faces: list[Surface[float]]) -> _Cells:
    """Each tilt and bend is about one axis, so the two about x and y add up to it."""
    tilts = [face.pose.tilt_x_deg + face.pose.tilt_y_deg for face in faces]
    bends = [face.bend.about_x_deg + face.bend.about_y_deg for face in faces]
    cells: _Cells = {"fold": stage.fold if any(bends) else ""}
    cells["angle of incidence (°)"] = number(abs(tilts[0]), _ANGLE_DIGITS)
    if isinstance(stage, Mirror):
        return cells | _of_mirror(stage, faces[0])
    return cells | {
        "apex angle (°)": number(abs(bends[0] + tilts[1] - tilts[0]), _ANGLE_DIGITS),
        "deviation (°)": number(abs(math.fsum(bends)), _ANGLE_DIGITS),
        "path in the glass (mm)": _unless_zero(faces[1].pose.z_mm - faces[0].pose.z_mm),
    }


def _kind(stage: Stage, surface: SurfaceEntry) -> str:
    if isinstance(stage, Mirror):
        return f"mirror, {surface.axis}" if any(surface.surface().shape.curved_axes) else "mirror"
    return stage.type if isinstance(stage, Folding) or stage.made == "plane" else surface.axis


def _halves(stage: Stage, surface: SurfaceEntry) -> list[str]:
    """A detector has its own size, and a plane has none unless it is a stop."""
    if isinstance(stage, SinkStage) and isinstance(stage.accepts, Detector):
        return [number(half, PRESCRIPTION_DIGITS) for half in stage.accepts.halves_mm]
    if stage.made == "plane" and not stage.has_stated_aperture:
        return ["open", "open"]
    halves = surface.half_width_mm, surface.half_height_mm
    return [number(half, PRESCRIPTION_DIGITS) for half in halves]


def _shapes(owners: list[Stage], candidate: Candidate) -> Table:
    rows = [
        [
            str(at),
            stage.name,
            _kind(stage, surface),
            number(surface.z_mm, PRESCRIPTION_DIGITS),
            number(surface.radius_mm, PRESCRIPTION_DIGITS) if surface.radius_mm else "flat",
            number(surface.conic, PRESCRIPTION_DIGITS),
            f"{surface.index_after:.5f}",
            *_halves(stage, surface),
        ]
        for at, (stage, surface) in enumerate(zip(owners, candidate.surfaces, strict=True), 1)
    ]
    along = "path" if is_placed(candidate) else "z"
    headings = ["#", "stage", "axis", f"{along}\nmm", "radius\nmm", "conic", "index after"]
    return Table([*headings, "half width\nmm", "half height\nmm"], rows, words=(1, 2))


def _fixed(vector: tuple[float, ...] | None, decimals: int) -> list[str]:
    return [number(round(value, decimals) + 0.0, 15) for value in vector or ()]


def _placements(owners: list[Stage], candidate: Candidate) -> Table:
    """A surface's own y axis is listed if any differs from the source's."""
    vectors = {"vertex_mm": "vertex", "z_axis": "normal"}
    if any(surface.y_axis != _UP for surface in candidate.surfaces):
        vectors["y_axis"] = "up"
    headings = ["#", "stage"]
    rows = [[str(at), stage.name] for at, stage in enumerate(owners, 1)]
    for key, name in vectors.items():
        unit, decimals = ("\nmm", _VERTEX_DECIMALS) if name == "vertex" else ("", _COSINE_DECIMALS)
        headings += [f"{name} {along}{unit}" for along in "xyz"]
        for row, surface in zip(rows, candidate.surfaces, strict=True):
            row += _fixed(getattr(surface, key), decimals)
    return Table(headings, rows, words=(1,))


def prescription_tables(result: Result, candidate: Candidate) -> Iterator[Table]:
    """Every surface in a row; the further terms of those that have any; the folds; the places."""
    stages = [(_stage(result.system, entry), entry.surfaces) for entry in candidate.stages]
    owners, faces = [stage for stage, own in stages for _ in own], candidate.prescription
    yield _shapes(owners, candidate)
    further = enumerate(map(_further_terms, owners, candidate.surfaces, strict=True), 1)
    yield from _side_by_side({f"surface {at}": terms for at, terms in further})
    yield from _side_by_side(
        {
            stage.name: _of_fold(stage, [faces[at] for at in own])
            for stage, own in stages
            if isinstance(stage, Folding)
        }
    )
    if is_placed(candidate):
        yield _placements(owners, candidate)


def prescription_note(result: Result, candidate: Candidate) -> str:
    source = result.system.source
    origin = "pupil" if source.is_receiver else "source"
    indices = f"Indices are at {number(source.wavelength_nm, 6)} nm."
    if not is_placed(candidate):
        return (
            f"z runs from the {origin} to each vertex. "
            f"A radius is positive when its centre lies downstream. {indices}"
        )
    is_upright = all(surface.y_axis == _UP for surface in candidate.surfaces)
    heights = "Half heights lie along y" if is_upright else "Half heights lie along 'up'"
    return (
        f"The path runs along the folded axis, from the {origin} to each vertex. Vertices and unit "
        f"vectors are in the {origin}'s frame, in which the light starts along z and y is "
        "vertical. A normal points away from the side on which light arrives, and a radius "
        f"is positive when its centre lies that way. {heights}, and apertures lie in the tilted "
        f"face. {indices}"
    )
