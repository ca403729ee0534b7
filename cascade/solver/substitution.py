"""Trying a good design in each of the other materials that its stages allow."""

from dataclasses import replace

import numpy as np

from cascade.designs import Designs
from cascade.optics.types import Integers
from cascade.solver.context import Context
from cascade.solver.least_squares import Schedule
from cascade.solver.refine import refine

__all__ = ["in_materials", "single_changes"]

_SCHEDULE = Schedule(iterations=6)


def single_changes(design: Designs) -> Integers:
    """[change, stage]: its materials, with one made lens's changed."""
    changes = []
    for at, stage in enumerate(design.chain):
        for choice in range(len(stage.materials) if stage.made == "to order" else 0):
            if choice != design.materials[0, at]:
                changes.append(
                    np.where(np.arange(len(design.chain)) == at, choice, design.materials)
                )
    return np.array(changes, int).reshape(-1, len(design.chain))


def in_materials(design: Designs, materials: Integers, context: Context) -> Designs:
    """One design in each row of `materials`, where refinement can make it meet the requirements.

    Each face starts with the power that it had, and each lens with its thickness in air.
    """
    changed = replace(design.take(np.zeros(len(materials), int)), materials=materials)
    wavelength_nm = design.system.source.wavelength_nm
    for at, (stage, values) in enumerate(zip(design.chain, changed.by_stage(), strict=True)):
        if stage.made != "to order":
            continue
        indices = np.array([material.index(wavelength_nm) for material in stage.materials])
        before, after = indices[design.materials[0, at]], indices[materials[:, at]]
        for parameter in stage.parameters:
            own = values[parameter.name]
            if parameter.is_radius:
                own *= (after - 1) / (before - 1)
            elif parameter.is_curvature:
                own *= (before - 1) / (after - 1)
            elif parameter.name.endswith("thickness_mm"):
                own *= after / before
            own[:] = own.clip(parameter.low, parameter.high)
    refined = refine(changed, _SCHEDULE, context)
    return refined.designs.take(refined.is_safe)
