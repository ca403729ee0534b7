"""The search for designs: the fewest stages first, and more effort only where it is needed."""

import logging
from dataclasses import dataclass, field

import numpy as np

from cascade.designs import Designs
from cascade.manufacturing.performance import Method
from cascade.solver.effort import Effort
from cascade.solver.finds import Find, settle, singles
from cascade.solver.proof import Standing
from cascade.solver.refine import refine
from cascade.solver.variety import distinct
from cascade.solver.walk import Walk
from cascade.spec.system import System

__all__ = ["Search"]

# Each attempt: a factor on the breadth, the refinement's steps, and whether default ranges widen.
_ATTEMPTS = ((1, 8, False), (2, 20, False), (2, 20, True), (6, 30, False), (6, 30, True))
_NEARLY = 1e-3
_HOPELESS = 0.1
_MOST_NEAR = 60


@dataclass
class Search:
    """Looks for `wanted` distinct designs that safely meet the targets, and settles for `needed`."""

    system: System
    effort: Effort
    needed: int
    wanted: int
    found: list[Find] = field(default_factory=list)
    near: list[tuple[float, Designs]] = field(default_factory=list)
    """The designs that came closest without getting there, with their costs, closest first."""

    def run(self) -> None:
        slots = self.system.slots
        fewest = max(1, sum(not slot.optional for slot in slots))
        stages = [stage for slot in slots for stage in slot.options]
        can_widen = any(stage.widened().parameters != stage.parameters for stage in stages)
        can_move = any(parameter.is_free for stage in stages for parameter in stage.parameters)
        for count in range(fewest, len(slots) + 1):
            closest = np.inf
            for number, (factor, steps, widened) in enumerate(_ATTEMPTS[: None if can_move else 1]):
                if widened and not can_widen:
                    continue
                if number > 2 and closest > _HOPELESS:
                    break
                had = len(self.found)
                walk = Walk(
                    self.system, self.effort, count, factor * max(16, 2 * self.wanted), widened
                )
                logging.getLogger("cascade").debug(
                    "Searching: %d stages, attempt %d", count, number + 1
                )
                closest = min(closest, self._attempt(walk, steps))
                if len(self.found) >= self.needed:
                    return
                if number > 1 and 0 < had == len(self.found):
                    break
            if self.found:
                return

    def _attempt(self, walk: Walk, steps: int) -> float:
        """Add what one walk finds, and return the least cost that it reached."""
        costs: list[tuple[bool, float, Designs]] = []
        arrivals = walk.to_exit()
        for chain in arrivals:
            best = np.argsort(chain.penalty, kind="stable")[
                : walk.breadth * 3 // (2 + len(arrivals))
            ]
            enough = int(1.3 * (self.wanted - len(self.found))) + 1
            refined = refine(
                chain.designs.take(best), Method(), self.effort, steps=steps, enough=enough
            )
            costs += zip(
                (~refined.safe).tolist(),
                refined.cost.tolist(),
                singles(refined.designs),
                strict=True,
            )
        # The rays may fall just short of a target that diffraction meets, so the proof has a say.
        waiting = [design for unsafe, _, design in costs if not unsafe]
        short = sorted(
            ((cost, design) for unsafe, cost, design in costs if unsafe), key=lambda pair: pair[0]
        )
        waiting += [
            design
            for cost, design in short[: self.needed]
            if cost < _NEARLY and len(waiting) < self.needed
        ]
        while waiting and len(self.found) < self.wanted:
            taken = [find.design for find in self.found]
            places = distinct(waiting, self.wanted - len(taken), taken)
            finds = settle([waiting[place] for place in places], self.effort)
            safe = [find for find in finds if find.proof.standing <= Standing.SAFE]
            self.found += [safe[at] for at in distinct((f.design for f in safe), len(safe), taken)]
            short += [(0.0, find.design) for find in finds if find.proof.standing > Standing.SAFE]
            waiting = waiting[places[-1] + 1 :] if places else []
        self.near = sorted(self.near + short, key=lambda pair: pair[0])[:_MOST_NEAR]
        return min((cost for _, cost, _ in costs), default=np.inf)
