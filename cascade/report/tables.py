"""A candidate's tables for the web page, as text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cascade.optics.types import AXES
from cascade.report.beam import Width, states
from cascade.report.console import number
from cascade.report.wording import achieved_rows
from cascade.results import Candidate, SurfaceEntry
from cascade.spec.system import System

__all__ = ["Table", "achieved", "corners", "making", "prescription", "tolerances"]

_OPTIONAL = {
    "sweep_radius_mm": "sweep radius (mm)",
    "decentre_x_mm": "decentre x (mm)",
    "decentre_y_mm": "decentre y (mm)",
    "tilt_x_deg": "tilt about x (°)",
    "tilt_y_deg": "tilt about y (°)",
    "twist_deg": "twist (°)",
}


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Iterable[Sequence[str]]
    left: int = 1
    """So many columns are words, and the rest numbers."""


def achieved(system: System, candidate: Candidate) -> Table:
    return Table(["", "asked", "centre", "worst", "verdict"], achieved_rows(system, candidate), 2)


def _extras(surface: SurfaceEntry) -> dict[str, str]:
    """What only some surfaces have, by its heading."""
    values = {heading: getattr(surface, key) for key, heading in _OPTIONAL.items()}
    values |= {f"A{4 + 2 * at}": term for at, term in enumerate(surface.aspheric)}
    values |= {f"{axis} scan (°)": s for axis, s in zip(AXES, surface.scan_deg, strict=True)}
    return {heading: number(value, 10) for heading, value in values.items() if value}


def prescription(candidate: Candidate) -> Table:
    owners = {at: stage.name for stage in candidate.stages for at in stage.surfaces}
    cells = [
        {
            "surface": str(at + 1),
            "stage": owners[at],
            "axis": "mirror" if any(surface.scan_deg) else surface.axis,
            "z (mm)": number(surface.z_mm, 10),
            "radius (mm)": number(surface.radius_mm, 10) if surface.radius_mm else "flat",
            "conic": number(surface.conic, 10),
            "index after": f"{surface.index_after:.5f}",
            "half width (mm)": number(surface.half_width_mm, 10),
            "half height (mm)": number(surface.half_height_mm, 10),
            **_extras(surface),
        }
        for at, surface in enumerate(candidate.surfaces)
    ]
    headings = list(dict.fromkeys(heading for row in cells for heading in row))
    return Table(headings, ([row.get(heading, "") for heading in headings] for row in cells), 3)


def making(candidate: Candidate) -> Table:
    rows = (
        [stage.name, stage.type, stage.material or "-", lens.process or "-", stage.model or "-"]
        for stage, lens in zip(candidate.stages, candidate.manufacturability.lenses, strict=True)
    )
    return Table(["stage", "type", "material", "process", "proposed by"], rows, 5)


def tolerances(candidate: Candidate) -> Table:
    rows = (
        [s.part, s.tolerance, s.check, f"±{s.value:g}", f"{100 * s.yield_cost:.1f}",
         f"{s.margin_share:.0%}"]
        for s in candidate.manufacturability.sensitivities
    )  # fmt: skip
    headings = ["part", "tolerance", "tightest check", "size", "points of yield", "margin used"]
    return Table(headings, rows, 3)


def corners(system: System, candidate: Candidate) -> Table:
    widths, scans = [Width(system, axis) for axis in (1, 0)], any(system.scan_deg)
    headings = [f"{'worst ' * scans}{AXES[w.axis]} ({w.label})" for w in widths]
    extents = zip(("scan", "vertical_scan"), system.scan_deg, strict=True)
    ranges = [name for name, extent in extents if extent]
    rows = (
        [
            f"{celsius:g} °C, {nm:g} nm",
            *(number(width.of(metrics, worst=True)) for width in widths),
            *(number(metrics.get(f"{name}_deg")) for name in ranges),
        ]
        for celsius, nm, metrics in states(system, candidate)
    )
    return Table(["", *headings, *(f"{name.replace('_', ' ')} (°)" for name in ranges)], rows)
