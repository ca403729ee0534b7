"""Leaps that no slope shows: a good design in other materials, and at other sizes."""

from dataclasses import replace

import numpy as np

from cascade.designs import Designs
from cascade.optics.types import Floats, Integers
from cascade.solver.context import Context
from cascade.solver.least_squares import Schedule
from cascade.solver.refine import refine

__all__ = ["in_materials", "variations_of"]

_SCHEDULE = Schedule(iterations=8)
_OF_THE_MODULE, _OF_ONE_LENS = (0.6, 0.8, 1.25, 1.6, 2.2), (0.6, 1.7)  # factors on its size
_MOST_RESIZED = 4  # with more lenses than this, only the whole module is


def _made(design: Designs) -> list[int]:
    return [at for at, stage in enumerate(design.chain) if stage.made == "to order"]


def _copies(design: Designs, count: int) -> Designs:
    return design.take(np.zeros(count, int))


def _with_materials(design: Designs, materials: Integers) -> Designs:
    """For each row, with the power that each face had, and each lens's thickness in air."""
    changed = replace(_copies(design, len(materials)), materials=materials)
    wavelength_nm, by_stage = design.system.source.wavelength_nm, changed.by_stage()
    for at in _made(design):
        stage, values = design.chain[at], by_stage[at]
        indices = np.array([material.index(wavelength_nm) for material in stage.materials])
        before, after = indices[design.materials[0, at]], indices[materials[:, at]]
        for parameter in stage.parameters:
            if parameter.is_radius:
                values[parameter.name] *= (after - 1) / (before - 1)
            elif parameter.is_curvature:
                values[parameter.name] *= (before - 1) / (after - 1)
            elif parameter.is_length and not parameter.is_place:
                values[parameter.name] *= after / before
    return changed


def _resized(design: Designs, factors: Floats) -> Designs:
    """For each row of `factors[row, stage]`. A stage's size includes the gap before it."""
    changed = _copies(design, len(factors))
    for stage, values, own in zip(design.chain, changed.by_stage(), factors.T, strict=True):
        for parameter in stage.parameters:
            values[parameter.name] *= own**parameter.dimension
    return changed


def _meeting(designs: Designs, context: Context) -> Designs:
    """Those that refinement can make meet the requirements."""
    low, high = np.transpose([(each.low, each.high) for each in designs.parameters])
    refined = refine(replace(designs, values=designs.values.clip(low, high)), _SCHEDULE, context)
    return refined.designs.take(refined.is_safe)


def in_materials(design: Designs, materials: Integers, context: Context) -> Designs:
    return _meeting(_with_materials(design, materials), context)


def variations_of(design: Designs, context: Context) -> Designs:
    """With one made lens in each of its other materials, and larger or smaller."""
    made, stages = _made(design), np.arange(len(design.chain))
    if not made:
        return _copies(design, 0)
    materials = [
        np.where(stages == at, choice, design.materials[0])
        for at in made
        for choice in range(len(design.chain[at].materials))
        if choice != design.materials[0, at]
    ]
    sizes = [np.full(len(stages), factor) for factor in _OF_THE_MODULE]
    if 1 < len(made) <= _MOST_RESIZED:
        sizes += [np.where(stages == at, factor, 1.0) for at in made for factor in _OF_ONE_LENS]
    changed = _with_materials(design, np.array(materials, int).reshape(-1, len(stages)))
    return _meeting(Designs.joined([changed, _resized(design, np.array(sizes))]), context)
