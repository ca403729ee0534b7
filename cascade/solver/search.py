"""The search: walk, refine and verify, with the fewest stages first and more starts as needed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from cascade.designs import Designs
from cascade.proposals.sobol import SOBOL
from cascade.solver.context import Context
from cascade.solver.descent import at_their_best, on_their_peaks
from cascade.solver.layout import needs_layout
from cascade.solver.layout_goals import is_scan_lens
from cascade.solver.least_squares import Schedule
from cascade.solver.optimise import by_promise, places_for
from cascade.solver.refine import Refined, as_scan_lenses, refine
from cascade.solver.steering import is_sharp
from cascade.solver.stock.sourcing import is_at_hand, must_walk, sourcings, stock_starts
from cascade.solver.variety import distinct
from cascade.solver.verify import Verified, split, verify_and_polish
from cascade.solver.walk import Walk
from cascade.spec.system import System

__all__ = ["ATTEMPTS", "Attempt", "Search"]


@dataclass(frozen=True)
class Attempt:
    """One walk, and the refinement of what it gives."""

    breadth_factor: int
    iterations: int
    widened: bool = False
    """Lengths that the user left at their default ranges may go beyond them."""
    last_resort: bool = False
    """It is worth its time only if an earlier attempt came near, or started blind."""
    ends_if_fruitless: bool = True
    """If some designs are in hand and it adds none, there are likely no more."""
    is_bold: bool = False
    """Its layouts may have lenses that are tiny, or costly to make."""
    by_blur: bool = False
    """Singlets and doublets are first corrected on a few rays, as a fast one needs to be."""


ATTEMPTS = (
    Attempt(breadth_factor=1, iterations=8, ends_if_fruitless=False),
    Attempt(breadth_factor=2, iterations=20, ends_if_fruitless=False, is_bold=True, by_blur=True),
    Attempt(breadth_factor=2, iterations=20, widened=True),
    Attempt(breadth_factor=6, iterations=30, last_resort=True, is_bold=True),
    Attempt(breadth_factor=6, iterations=30, widened=True, last_resort=True),
)

_LEAST_BREADTH = 16  # a smaller batch takes hardly less time to trace
_STOCK_FOR_AN_OBJECTIVE = 40  # starts: only the trace can tell which of several like parts is best
_STARTS_PER_DESIGN = 2  # not every start converges
_SURPLUS = 1.3  # converged starts for each design wanted: some are alike, and some fail to verify
_FOUND_TO_RANK, _FOUND_FOR_YIELD = 2.0, 1.1  # designs proven for each place
_CHOICE = 2.2  # designs sought for each one wanted, where there is a choice to be made
_CHAIN_DISCOUNT = 2  # n rival chains each refine (1 + this) / (n + this) of the walk's breadth
_NEAR_MERIT = 1e-3  # a miss of about 3% by rays, which diffraction may turn into a pass
_HOPELESS_MERIT = 0.1  # a miss of about 30%, which more of a model's starts will not mend
_PLAIN_IN_A_ROW = 2  # designs with spheres, for each that keeps an asphere it could do without
_FAR_OFF_LAID_OUT = 0.01  # a miss of about 10%, after which a layout is given another stage
_MOST_MISSES = 60  # enough to hold a few distinct designs for the diagnosis


@dataclass(frozen=True)
class _Miss:
    merit: float
    design: Designs


def _misses_of(refined: Refined) -> list[_Miss]:
    failed = ~refined.is_safe
    return list(map(_Miss, refined.merit[failed], split(refined.designs.take(failed)), strict=True))


@dataclass(frozen=True)
class _Chains:
    """Those that are searched together, as none is to be preferred to another."""

    stage_count: int
    sourced: Sequence[System]


@dataclass
class Search:
    """Looks for `wanted` distinct designs that safely meet the targets; `needed` will do."""

    system: System
    context: Context
    needed: int
    wanted: int
    is_choosy: bool = False
    """It refines more designs than it wants, and proves those that are likeliest to yield well."""
    found: list[Verified] = field(default_factory=list)
    _misses: list[_Miss] = field(default_factory=list)

    @classmethod
    def for_the_best(cls, system: System, top: int, context: Context) -> Self:
        """One that finds enough for optimisation to choose the best `top` from."""
        making, places = system.manufacturing, places_for(top, context)
        if system.objective or making.rank_by != "yield":
            return cls(system, context, top, round(_FOUND_TO_RANK * places))
        if not making.has_tolerances:  # every design has the same yield
            return cls(system, context, top, top)
        return cls(system, context, top, round(_FOUND_FOR_YIELD * places), is_choosy=True)

    @property
    def near_misses(self) -> list[Designs]:
        """The designs that came nearest without getting there, the nearest first."""
        return [miss.design for miss in self._misses]

    @property
    def _sought(self) -> int:
        return int(_CHOICE * self.wanted) if self.is_choosy else self.wanted

    @property
    def _is_blind(self) -> bool:
        """Whether luck matters: in a layout, or where no model aimed several of a miss's stages."""
        if needs_layout(self.system):
            return True
        nearest = self.near_misses[0]
        free = [stage.is_free for stage in nearest.chain]
        return list(nearest.models[0, free]).count(SOBOL) > 1

    def run(self, attempts: Sequence[Attempt] = ATTEMPTS) -> None:
        slots = self.system.slots
        stages = self.system.options.values()
        if not any(stage.is_free for stage in stages):
            attempts = attempts[:1]
        elif all(stage.widened().parameters == stage.parameters for stage in stages):
            attempts = [attempt for attempt in attempts if not attempt.widened]
        fewest = max(1, sum(not slot.optional for slot in slots))
        for stage_count in range(fewest, len(slots) + 1):
            tiers = list(sourcings(self.system))
            for sourced in tiers:
                is_last = stage_count == len(slots) and sourced is tiers[-1]
                self._search_chains(_Chains(stage_count, sourced), attempts, is_last)
                if self.found:
                    return

    def _search_chains(self, chains: _Chains, attempts: Sequence[Attempt], is_last: bool) -> None:
        best_merit = np.inf
        has_longer = not is_last and needs_layout(self.system)
        for attempt in attempts:
            if attempt.last_resort and best_merit > _HOPELESS_MERIT and not self._is_blind:
                return
            found_before = len(self.found)
            best_merit = min(best_merit, self._attempt(chains, attempt))
            if len(self.found) >= self.needed:
                return
            if has_longer and not self.found and best_merit > _FAR_OFF_LAID_OUT:
                return
            if attempt.ends_if_fruitless and self.found and len(self.found) == found_before:
                return

    def _attempt(self, chains: _Chains, attempt: Attempt) -> float:
        """Add what one attempt finds, and return the lowest merit function that it reached."""
        passing: list[Designs] = []
        misses: list[_Miss] = []
        for sourced in chains.sourced:
            for step in (self._pick_and_refine, self._walk_and_refine):
                passed, missed = step(sourced, chains.stage_count, attempt)
                passing, misses = passing + passed, misses + missed
        misses.sort(key=lambda miss: miss.merit)
        best_merit = 0.0 if passing else min((miss.merit for miss in misses), default=np.inf)
        if self.is_choosy and len(passing) > self.wanted - len(self.found):
            passing = by_promise(passing)
        if len(passing) < self.needed:
            passing += [miss.design for miss in misses[: self.needed] if miss.merit < _NEAR_MERIT]
        misses += [_Miss(0.0, design) for design in self._accept(passing)]
        self._misses = sorted(self._misses + misses, key=lambda miss: miss.merit)[:_MOST_MISSES]
        return best_merit

    def _pick_and_refine(
        self, sourced: System, stage_count: int, attempt: Attempt
    ) -> tuple[list[Designs], list[_Miss]]:
        """Chains of stock lenses: those that pass the quick trace, best first, and the misses.

        The search's own order takes turns with that of the traced objective.
        """
        least = _STOCK_FOR_AN_OBJECTIVE if self.system.objective else _LEAST_BREADTH
        count = attempt.breadth_factor * max(least, int(_SURPLUS * self._sought))
        passing, misses = list[Designs](), list[_Miss]()
        places, badness = list[int](), list[float]()
        for starts in stock_starts(
            sourced, stage_count, attempt.breadth_factor, count, self.context
        ):
            designs = replace(starts.designs, system=self.system)
            refined = refine(designs, Schedule(attempt.iterations), self.context)
            best, own = at_their_best(refined.designs.take(refined.is_safe), self.context)
            passing, misses = passing + split(best), misses + _misses_of(refined)
            places, badness = [*places, *starts.places[refined.is_safe]], [*badness, *own]
        by_trace = np.lexsort(np.array([places, badness])).argsort()
        turns = np.minimum(np.argsort(places).argsort() + 0.5, by_trace)
        return [passing[at] for at in turns.argsort()], misses

    def _walk_and_refine(
        self, sourced: System, stage_count: int, attempt: Attempt
    ) -> tuple[list[Designs], list[_Miss]]:
        """Other chains: those that pass the quick trace, simplest chain first, and the misses."""
        if not must_walk(sourced, stage_count):
            return [], []
        breadth = attempt.breadth_factor * max(_LEAST_BREADTH, _STARTS_PER_DESIGN * self._sought)
        chains = Walk(
            sourced, self.context, stage_count, breadth, attempt.widened, attempt.is_bold
        ).to_exit()
        start_count = breadth * (1 + _CHAIN_DISCOUNT) // (len(chains) + _CHAIN_DISCOUNT)
        enough = int(_SURPLUS * (self._sought - len(self.found))) + 1
        passing: list[Designs] = []
        misses: list[_Miss] = []
        for chain in sorted(chains, key=lambda chain: chain.designs.intricacy):
            starts = replace(chain.designs.take(chain.best(start_count)), system=self.system)
            if not len(starts := starts.take(is_at_hand(starts))):
                continue
            if is_scan_lens(self.system) and self._can_be_sharpened(starts):
                starts = as_scan_lenses(starts, self.context)
            elif attempt.by_blur and self._can_be_sharpened(starts):
                schedule = Schedule(attempt.iterations // 2)
                starts = refine(starts, schedule, self.context, by_blur=True).designs
            refined = refine(starts, Schedule(attempt.iterations), self.context, enough=enough)
            safe = refined.designs.take(refined.is_safe)
            passing += split(on_their_peaks(self._with_spheres(safe, attempt), self.context))
            misses += _misses_of(refined)
        return passing, misses

    def _can_be_sharpened(self, designs: Designs) -> bool:
        has_free_lens = any(stage.is_scale_free for stage in designs.chain)
        return has_free_lens and any(map(is_sharp, self.system.requirements))

    def _with_spheres(self, designs: Designs, attempt: Attempt) -> Designs:
        """Each design with as many spheres as will do, the plainest first.

        Among them come the designs as they were, whose aspheres can still be worth it as built.
        """
        plainest = designs
        for at in range(len(designs.chain)):
            spherical = plainest.with_spheres(at)
            rows = np.flatnonzero(spherical.drawbacks < plainest.drawbacks)
            if rows.size:
                refined = refine(spherical.take(rows), Schedule(attempt.iterations), self.context)
                is_kept = refined.is_safe & (refined.designs.drawbacks < plainest.drawbacks[rows])
                values = plainest.values.copy()
                values[rows[is_kept]] = refined.designs.values[is_kept]
                plainest = replace(plainest, values=values)
        originals = designs.take(plainest.drawbacks < designs.drawbacks)
        plainest = plainest.take(plainest.drawbacks.argsort(kind="stable"))
        turns = np.concatenate(
            [np.arange(len(plainest)), _PLAIN_IN_A_ROW * np.arange(1, len(originals) + 1)]
        )
        return Designs.joined([plainest, originals]).take(turns.argsort(kind="stable"))

    def _accept(self, waiting: list[Designs]) -> list[Designs]:
        """Verify only as many distinct designs as are wanted. Returns those that fell short."""
        rejected = []
        while len(self.found) < self.wanted:
            taken = [verified.design for verified in self.found]
            positions = distinct(waiting, self.wanted - len(taken), taken)
            if not positions:
                break
            verified = verify_and_polish([waiting[at] for at in positions], self.context)
            safe = [v for v in verified if v.is_safe]
            # Polishing may have brought two designs together.
            self.found += [safe[at] for at in distinct((v.design for v in safe), len(safe), taken)]
            rejected += [v.design for v in verified if not v.is_safe]
            waiting = waiting[positions[-1] + 1 :]
        return rejected
