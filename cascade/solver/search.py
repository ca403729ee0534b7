"""The search for designs: the fewest stages first, and more effort only where it is needed."""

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
    """Looks for `wanted` distinct designs that safely meet the targets; `needed` will do."""

    system: System
    effort: Effort
    needed: int
    wanted: int
    found: list[Find] = field(default_factory=list)
    near: list[tuple[float, Designs]] = field(default_factory=list)
    """The designs that came closest without getting there, with their costs, closest first."""

    def run(self, attempts: int = len(_ATTEMPTS)) -> None:
        slots = self.system.slots
        fewest = max(1, sum(not slot.optional for slot in slots))
        stages = [stage for slot in slots for stage in slot.options]
        can_widen = any(stage.widened().parameters != stage.parameters for stage in stages)
        can_move = any(parameter.is_free for stage in stages for parameter in stage.parameters)
        for count in range(fewest, len(slots) + 1):
            closest = np.inf
            for number, (factor, steps, widened) in enumerate(
                _ATTEMPTS[: attempts if can_move else 1]
            ):
                if widened and not can_widen:
                    continue
                if number > 2 and closest > _HOPELESS:
                    break
                had = len(self.found)
                walk = Walk(
                    self.system, self.effort, count, factor * max(16, 2 * self.wanted), widened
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
        waiting: list[Designs] = []
        short: list[tuple[float, Designs]] = []
        arrivals, enough = walk.to_exit(), int(1.3 * (self.wanted - len(self.found))) + 1
        starts = walk.breadth * 3 // (2 + len(arrivals))
        for chain in sorted(arrivals, key=lambda chain: chain.designs.intricacy):
            best = chain.designs.take(np.argsort(chain.penalty, kind="stable")[:starts])
            refined = refine(best, Method(), self.effort, steps=steps, enough=enough)
            waiting += singles(refined.designs.take(refined.safe))
            unsafe = singles(refined.designs.take(~refined.safe))
            short += zip(refined.cost[~refined.safe].tolist(), unsafe, strict=True)
        short.sort(key=lambda pair: pair[0])
        least = 0.0 if waiting else short[0][0]
        if len(waiting) < self.needed:  # diffraction may meet what the rays just miss
            waiting += [design for cost, design in short[: self.needed] if cost < _NEARLY]
        short += [(0.0, design) for design in self._accept(waiting)]
        self.near = sorted(self.near + short, key=lambda pair: pair[0])[:_MOST_NEAR]
        return least

    def _accept(self, waiting: list[Designs]) -> list[Designs]:
        """Prove only as many distinct designs as are wanted. Returns those that fell short."""
        refused = []
        while waiting and len(self.found) < self.wanted:
            taken = [find.design for find in self.found]
            places = distinct(waiting, self.wanted - len(taken), taken)
            finds = settle([waiting[place] for place in places], self.effort)
            safe = [find for find in finds if find.proof.standing <= Standing.SAFE]
            self.found += [safe[at] for at in distinct((f.design for f in safe), len(safe), taken)]
            refused += [find.design for find in finds if find.proof.standing > Standing.SAFE]
            waiting = waiting[places[-1] + 1 :] if places else []
        return refused
