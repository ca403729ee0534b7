"""A system's lenses as an optical shop sees them: how large each is cut, and by which process."""

import math
from collections.abc import Sequence

import numpy as np

from cascade.optics.types import Flags, Floats, Integers
from cascade.spec.manufacturing import SOURCE
from cascade.spec.system import System
from cascade.stages.base import Stage
from cascade.stages.free_lens import FreeLens
from cascade.tracing.batch import Batch
from cascade.tracing.geometry import curved_axes
from cascade.tracing.oversize import Room

__all__ = [
    "OF_A_MIRROR",
    "OF_A_PLANE",
    "choose_process",
    "cost_factors",
    "edge_margin_mm",
    "is_bought",
    "is_made",
    "is_polished",
    "placing_tolerances",
    "room_for",
    "shortest_plain_radii_mm",
    "widest_mm",
]  # fmt: skip

OF_A_MIRROR = (
    "position_mm", "decentre_mm", "tilt_deg", "twist_deg", "flatness_um", "radius_pct", "form_um",
)  # fmt: skip
OF_A_PLANE = ("position_mm", "decentre_mm", "tilt_deg", "cure_shift_mm")
"""The tolerances that each can have."""

_WRONG_SHAPE = 10.0
"""The demand of a flat on a process for curves, or the reverse: past any limit, yet a number."""

# What an aperture keeps to when it grows past the least that the beam needs.
_GENTLE_SLOPE_DEG = 45.0
_SHARE_OF_LIMIT = 0.9
_SPARE_CLEARANCE_MM = 0.05
"""More than the margin that the solver keeps from a least thickness or gap."""
_STIFF_ASPECT_RATIO = 8.0
"""A thin part is not made wider than this many thicknesses just to reach the least diameter."""


def is_bought(system: System, stage: Stage) -> bool:
    return stage.made == "in stock" and system.process_data.catalogue is not None


def is_made(system: System, stage: Stage) -> bool:
    """Whether the stage has a process and a cost."""
    return stage.is_lens and not is_bought(system, stage)


def placing_tolerances(system: System, name: str) -> dict[str, float]:
    """The grade's tolerances for the source or for mounting a stage, then the user's own for it."""
    data, own = system.process_data, system.manufacturing.tolerances.get(name)
    graded = (data.source if name == SOURCE else data.mounting).at(system.manufacturing.grade)
    if name == SOURCE and system.source.is_receiver:  # its light has only a direction
        graded = {key: size for key, size in graded.items() if key == "pointing_deg"}
    return graded | own.given() if own else graded


def _limit(system: System, name: str) -> Floats:
    """[process]: one figure of each allowed process."""
    return np.array([getattr(process, name) for process in system.processes.values()], float)


def widest_mm(system: System, stage: Stage) -> float:
    """The largest clear dimension that the limits and the processes allow in all its materials."""
    widest = system.limits.max_diameter_mm or math.inf
    for material in stage.materials:
        able = [p for p in system.processes.values() if material.kind in p.cost]
        curving = [p for p in able if p.shapes != "flat"] or able
        widest = min(widest, max(p.max_diameter_mm for p in curving))
    return widest


def shortest_plain_radii_mm(system: System, stage: Stage) -> tuple[float, float]:
    """Concave and convex: what the cheapest process for its first choice of material can make."""
    elements = [medium for medium in stage.media_options[0] if medium]
    able = [p for p in system.processes.values() if p.makes(elements) and p.shapes != "flat"]
    cheapest = min(able, key=lambda process: process.cost[elements[0].kind], default=None)
    return (cheapest.min_concave_radius_mm, cheapest.min_convex_radius_mm) if cheapest else (0, 0)


def is_polished(stage: Stage) -> bool:
    """A singlet or doublet that cannot be moulded or turned, and so can have no convex flange."""
    if not isinstance(stage, FreeLens):
        return False
    moulded = {material.name for material in stage.unmoulded if material.kind == "mouldable glass"}
    media = {medium for each in stage.media_options for medium in each if medium}
    return any(medium.kind != "polymer" and medium.name not in moulded for medium in media)


def edge_margin_mm(system: System, process: Integers, span_mm: Floats) -> Floats:
    """[design]: the run-out from the clear aperture to the edge."""
    run_out = span_mm / 2 * (100 / system.process_data.sizing.clear_aperture_pct - 1)
    return np.maximum(_limit(system, "edge_margin_mm")[process], run_out.round(2))


def room_for(system: System, parts: Sequence[tuple[Stage, slice]], batch: Batch) -> Room:
    """How far the open apertures of a chain should grow, and how far they may."""
    data, limits, shape = system.process_data, system.limits, batch.z_mm.shape
    least, most = np.zeros(shape), np.full(shape, math.inf)
    decentre, clearance = np.zeros(shape[1]), np.full(shape[1], limits.min_gap_mm)
    clearance[0] = limits.source_clearance_mm
    aspect_ratio = min(limits.max_aspect_ratio, *_limit(system, "max_aspect_ratio"))
    curvatures = np.abs(batch.curvatures).max(axis=2)
    for stage, part in parts:
        aligned = system.manufacturing.compensators.get(stage.name)
        if not (aligned and aligned.decentre):
            decentre[part] = placing_tolerances(system, stage.name).get("decentre_mm", 0.0)
        if stage.made == "mirror":
            continue
        thickness = batch.thickness_mm(part)
        if data.catalogue and is_bought(system, stage):
            diameter, thinnest = data.catalogue.least_diameter_mm, 0.0
        else:
            diameter, thinnest = data.sizing.least_diameter_mm, limits.min_thickness_mm
        clearance[part.start + 1 : part.stop] = thinnest
        if stage.made == "to order":
            widest = np.minimum(aspect_ratio * thickness, widest_mm(system, stage))
            most[:, part] = _SHARE_OF_LIMIT * widest[:, None] / 2
        # A micro-lens stays one: the least diameter is no more than its shortest radius.
        with np.errstate(divide="ignore"):
            radius = 1 / curvatures[:, part].max(axis=1)
        least[:, part] = np.minimum(_STIFF_ASPECT_RATIO * thickness, radius)[:, None] / 2
        least[:, part] = least[:, part].clip(max=diameter / 2)
    source = placing_tolerances(system, SOURCE)
    steepest = min(limits.max_slope_deg, *_limit(system, "max_slope_deg"))
    return Room(
        source_offset_mm=source.get("position_mm", 0.0),
        source_pointing_deg=source.get("pointing_deg", 0.0),
        decentre_mm=decentre,
        least_half_mm=least,
        most_half_mm=most,
        clearance_mm=clearance + _SPARE_CLEARANCE_MM,
        slope_deg=min(_GENTLE_SLOPE_DEG, _SHARE_OF_LIMIT * steepest),
    )


def cost_factors(
    system: System, stage: Stage, materials: Integers, lens: Batch
) -> dict[str, Floats]:
    """[design, process]: what each process charges, which is NaN for a material it cannot make."""
    lenses = [[medium for medium in media if medium] for media in stage.media_options]
    if stage.made != "to order":  # a bought lens that counts as made goes by its first element
        lenses = [elements[:1] for elements in lenses]
    base = [
        [
            sum(p.cost[m.kind] for m in elements) if p.makes(elements) else math.nan
            for p in system.processes.values()
        ]
        for elements in lenses
    ]

    def where(present: Flags, name: str) -> Floats:
        return np.where(present.any(axis=1, keepdims=True), _limit(system, name), 1.0)

    return {
        "process": np.array(base)[materials],
        "aspheric profile": where(lens.is_aspheric, "asphere_cost_factor"),
        "toroidal surface": where(lens.is_toroidal, "toroid_cost_factor"),
    }


def _demands(system: System, stage: Stage, lens: Batch, slope_deg: Floats) -> Floats:
    """[design, process]: the largest share of any of the process's limits that the lens takes."""
    # A positive curvature is convex on the way into the material, and concave on the way out.
    into = np.array([1 if medium else -1 for medium in stage.media_options[0]])
    bulge = lens.curvatures * into[:, None]
    bulge = np.hstack(
        [bulge, -bulge[:, 1:][:, (into[:-1] > 0) & (into[1:] > 0)]]
    )  # a cemented face is both
    whole = slice(0, len(into))
    span, thickness = lens.span_mm(whole), lens.thickness_mm(whole)
    is_curved = curved_axes(lens).max(axis=(1, 2))
    shapes = np.array([process.shapes for process in system.processes.values()])
    is_wrong = np.where(is_curved[:, None], shapes == "flat", shapes == "curved")
    demands: Floats = np.max(
        [
            np.outer(bulge.max(axis=(1, 2)), _limit(system, "min_convex_radius_mm")),
            np.outer(-bulge.min(axis=(1, 2)), _limit(system, "min_concave_radius_mm")),
            slope_deg.max(axis=1)[:, None] / _limit(system, "max_slope_deg"),
            (span / thickness)[:, None] / _limit(system, "max_aspect_ratio"),
            span[:, None] / _limit(system, "max_diameter_mm"),
            thickness[:, None] / _limit(system, "max_thickness_mm"),
            np.where(is_wrong, _WRONG_SHAPE, 0.0),
        ],
        axis=0,
    )
    return demands


def choose_process(
    system: System, stage: Stage, materials: Integers, lens: Batch, slope_deg: Floats
) -> tuple[Integers, Floats]:
    """For each design, the cheapest process that can make the lens, and the least demand on any.

    Over a demand of 1 none can, and the one that comes nearest is chosen.
    """
    cost = math.prod(cost_factors(system, stage, materials, lens).values())
    demands = np.where(np.isnan(cost), np.inf, _demands(system, stage, lens, slope_deg))
    least = demands.min(axis=1)
    cheapest = np.where(demands <= 1, cost, np.inf).argmin(axis=1)
    return np.where(least <= 1, cheapest, demands.argmin(axis=1)), least
