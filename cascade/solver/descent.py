"""Moving a batch of designs toward an aim, while they keep meeting the requirements."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cascade.analysis.fidelity import SEARCH, Fidelity
from cascade.designs import Designs
from cascade.optics.types import Flags, Floats
from cascade.solver.aims import Aim, Outlook
from cascade.solver.context import Context
from cascade.solver.least_squares import FOR_AN_OBJECTIVE, Schedule
from cascade.solver.merit import MeritFunction, Trace

__all__ = ["Step", "at_their_best", "descend", "on_their_peaks"]

_TO_THE_PEAK = replace(FOR_AN_OBJECTIVE, iterations=10, stall_ratio=0.97)
_ROUNDING = 1e-9
_LEAST_MM = 1e-3  # a chain without a lens has no length
_CONSTRAINT_WEIGHT = 4  # a requirement outweighs the objective
_SLACK_FREE = 0.4  # the fraction of a requirement's slack that costs nothing,
_SLACK_ALLOWED = 0.9  # and the fraction past which a design is dropped


@dataclass(frozen=True)
class Step:
    """Where a batch stands, at the outset or after an iteration."""

    designs: Designs
    outlook: Outlook
    is_new: Flags
    """It has moved, and still meets the requirements."""
    is_moving: Flags
    """Clear one to stop it where it is."""


def descend(
    designs: Designs, fidelity: Fidelity, aim: Aim, schedule: Schedule, context: Context,
    shortening: Floats,
) -> Iterator[Step]:  # fmt: skip
    """`shortening[design]` is the weight of its length. At 1, that is worth most of a yield."""
    merit = MeritFunction(designs, designs.system.requirements, fidelity, context)
    at_start = merit.at_start.figures
    aim = aim.near(at_start)
    on_limit = merit.residuals(merit.at_start, _SLACK_FREE) + _ROUNDING
    start, constraints = aim.outlook(at_start), on_limit.shape[1]
    per_mm = shortening / at_start[designs.system.figure("length")][:, 0].clip(min=_LEAST_MM)

    def residuals_of(trace: Trace) -> Floats:
        now = start if trace is merit.at_start else aim.outlook(trace.figures)
        own = aim.residuals(trace.figures, now, start.take(trace.starts), per_mm[trace.starts])
        return np.hstack([_CONSTRAINT_WEIGHT * merit.residuals(trace, _SLACK_FREE), own])

    minimiser = merit.minimiser(residuals_of, lambda rows: np.zeros(len(rows), bool), schedule)
    previous = designs.values
    for _ in minimiser.iterate():
        current = replace(designs, values=minimiser.values.copy())
        outlook = aim.read(minimiser.residuals[:, constraints:], start)
        own = minimiser.residuals[:, :constraints] / _CONSTRAINT_WEIGHT
        # A start that lies on a limit, as at the end of a range, is proven there and may stay.
        is_allowed = merit.within(np.where(own > on_limit, own, 0), _SLACK_ALLOWED - _SLACK_FREE)
        minimiser.is_moving &= ~(aim.is_reached(outlook) & is_allowed & (shortening == 0))
        has_moved = (current.values != previous).any(axis=1)
        yield Step(current, outlook, has_moved & is_allowed, minimiser.is_moving)
        previous = current.values


def at_their_best(designs: Designs, context: Context) -> tuple[Designs, Floats]:
    """Designs that meet the requirements, moved toward the objective as drawn, and its badness."""
    aim, values = Aim(designs.system, as_built=False), designs.values.copy()
    badness: Floats = np.zeros(len(designs))
    if aim.objective and len(designs):
        shortening = np.full(len(designs), float(aim.is_for_length))
        steps = descend(designs, SEARCH, aim, _TO_THE_PEAK, context, shortening)
        badness = next(steps).outlook.badness
        for step in steps:
            kept = step.is_new
            values[kept], badness[kept] = step.designs.values[kept], step.outlook.badness[kept]
    return replace(designs, values=values), badness


def on_their_peaks(designs: Designs, context: Context) -> Designs:
    """Designs that meet the requirements, with any coupling taken as high as they allow nearby."""
    has_a_peak = Aim(designs.system, as_built=False).has_a_peak
    return at_their_best(designs, context)[0] if has_a_peak else designs
