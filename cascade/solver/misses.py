"""Explaining a miss: what blocks, and the nearest value that can be reached."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cascade.checks import checks_of
from cascade.designs import Designs
from cascade.manufacturing.performance import Method
from cascade.results import Blocker
from cascade.solver.candidates import check_result
from cascade.solver.effort import Effort
from cascade.solver.finds import Find, singles, verify
from cascade.solver.refine import refine
from cascade.solver.variety import distinct

__all__ = ["nearest"]

_STARTS = 8
_MOST_RELAXED = 5
_SOFT = 0.02


def _shortfall(find: Find) -> float:
    figures, checks = find.proof.figures, checks_of(find.design.system)
    return float(sum(check.excess(figures, "none").max(initial=0) for check in checks))


def _pressed_bounds(design: Designs) -> list[str]:
    """The user's own bounds that the design has run into."""
    return [
        f"{stage.name}'s {p.name} is at its bound of {values[p.name][0]:g}"
        for stage, values in zip(design.chain, design.by_stage(), strict=True)
        for p in stage.parameters
        if p.is_free
        and p.name in stage.bounds
        and np.isclose(values[p.name][0], (p.low, p.high), 1e-3).any()
    ]


def _relaxed(key: str, starts: Designs, effort: Effort) -> tuple[Find, Blocker] | None:
    """The design that comes closest on one check while it holds all the others."""
    checks = checks_of(starts.system)
    softened = [replace(c, weight=_SOFT * c.weight) if c.key == key else c for c in checks]
    refined = refine(starts, Method(), effort, steps=25, checks=softened, stall=0.995)
    finds = verify(
        singles(refined.designs.take(np.argsort(refined.cost, kind="stable")[:3])), effort
    )
    holding = [f for f in finds if all(c.met(f.proof.figures)[0] for c in checks if c.key != key)]
    if not holding:
        return None
    best = min(holding, key=_shortfall)
    worst = max(
        (c for c in checks if c.key == key),
        key=lambda c: c.excess(best.proof.figures, "none").max(),
    )
    result = check_result(worst, best.proof)
    if result.achieved is None:
        return None
    figure = f"{result.achieved:.4g} {result.unit}".strip()
    reason = f"With everything else met, the nearest that was reached is {figure}."
    if pressed := _pressed_bounds(best.design):
        reason += f" There, {', and '.join(pressed)}."
    return best, Blocker(key=key, reachable=result.achieved, reason=reason)


def nearest(
    near: Sequence[Designs], count: int, effort: Effort
) -> tuple[list[Find], tuple[Blocker, ...]]:
    """The designs that miss by least, and each target or limit whose easing would let one through."""
    finds = verify([near[at] for at in distinct(near, max(count, _STARTS))], effort)
    first, checks = finds[0], checks_of(near[0].system)
    alike = [
        f.design
        for f in finds
        if f.design.parameters == first.design.parameters
        and f.design.signature == first.design.signature
    ]
    starts = Designs.joined(alike[:_STARTS])
    # Those that it misses come first, then those that it presses against.
    tension = {c.key: 0.0 for c in checks}
    for check in checks:
        tension[check.key] = max(
            tension[check.key], check.excess(first.proof.figures, "aim").max(initial=0)
        )
    keys = sorted((key for key in tension if tension[key] > 0), key=lambda key: -tension[key])
    relaxed = [found for key in keys[:_MOST_RELAXED] if (found := _relaxed(key, starts, effort))]
    blockers = [blocker for _, blocker in relaxed]
    if not blockers:
        pressed = _pressed_bounds(first.design)
        reason = "Easing any one target or limit alone let no design through." + "".join(
            f" {p}." for p in pressed
        )
        missed = [check_result(c, first.proof) for c in checks if not c.met(first.proof.figures)[0]]
        blockers = [Blocker(key=m.key, reachable=None, reason=reason) for m in missed[:1]]
    finds = sorted([find for find, _ in relaxed] + finds, key=_shortfall)
    return [finds[at] for at in distinct((find.design for find in finds), count)], tuple(blockers)
