"""Relaxing the requirements of a system that cannot be met, one at a time.

A requirement is relaxed by making it the objective, while the others are held. Those that are
active where that ends are the ones it trades against, so they are relaxed in their turn.
"""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

import numpy as np

from cascade.analysis.requirement import Margin, Requirement
from cascade.designs import Designs
from cascade.results import CheckResult
from cascade.solver.context import Context
from cascade.solver.figures import check_results
from cascade.solver.least_squares import FOR_AN_OBJECTIVE
from cascade.solver.refine import refine
from cascade.solver.search import ATTEMPTS, Attempt, Search
from cascade.solver.verify import Verified, batches, split, verify
from cascade.spec.requirements import EXTERNAL_FOCUS
from cascade.spec.system import System
from cascade.spec.targets import Target

__all__ = ["missed_keys", "relax_in_turn", "relax_with_focus", "results_under", "shortfall"]

_MOST_RELAXED = 5  # requirements, as each costs a search
_ACTIVE = -0.005  # a residual over this is at its aim, to within what refinement achieves
_OBJECTIVE_WEIGHT = 0.02  # light, so that the held requirements give way by less than their margins
_VERIFIED_PER_BATCH = 2  # the best by the quick trace, and one in case that fails the fine one
_MOST_ROUNDS = 5  # of searching for better: each success is refined, so few are needed
_WORTHWHILE_GAIN = 0.02  # a round that gains less is the last: about the solver's own margins
_NEAR_GOAL = 1.3  # far enough to make headway, and near enough for the worst case to dominate
_BETTER = 1.02  # with the search's own margin, this asks for a gain of 3% to 5%
_FROM_NOTHING = tuple(attempt for attempt in ATTEMPTS if not attempt.last_resort)
# The last search for better always fails, so each is kept small.
_FOR_BETTER = (Attempt(1, iterations=12), Attempt(1, iterations=12, widened=True))
_WORTH_A_FOCUS = 0.2  # the gain, about 20% of a width, for which an outside focus is suggested
_LENGTH = "max_length_mm"
_ABSENT = 1e9  # the excess of a figure that does not exist, which is past any real one
_FRESH_STARTS = 6  # designs that each new search is asked for, as some refine poorly


def _excesses(verified: Verified, margin: Margin = "none") -> dict[str, float]:
    """How far the design is past each target and limit, weighted, by key."""
    excesses: dict[str, float] = {}
    for requirement in verified.design.system.requirements:
        excess = requirement.excess(verified.proof, margin, _ABSENT)
        worst = float(excess.max(initial=-np.inf))
        excesses[requirement.key] = max(worst, excesses.get(requirement.key, -np.inf))
    return excesses


def shortfall(verified: Verified) -> float:
    return sum(max(excess, 0) for excess in _excesses(verified).values())


def missed_keys(verified: Verified) -> list[str]:
    """The keys of the requirements that it misses, the worst first."""
    excesses = _excesses(verified)
    return sorted((key for key in excesses if excesses[key] > 0), key=lambda key: -excesses[key])


def results_under(key: str, verified: Verified) -> list[tuple[Requirement, CheckResult]]:
    """The requirements under a key, with their results, misses first. A target may have two."""
    requirements = [
        requirement for requirement in verified.design.system.requirements if requirement.key == key
    ]
    pairs = [
        (requirement, check_results(requirement, verified.proof)[0]) for requirement in requirements
    ]
    return sorted(pairs, key=lambda pair: pair[1].met)


def _active(verified: Verified) -> list[str]:
    """The keys of the requirements that it misses, and then of those that it only just meets."""
    at_aim = [key for key, excess in _excesses(verified, "aim").items() if excess > _ACTIVE]
    return [*missed_keys(verified), *at_aim]


def _on_both_axes(key: str, verified: Verified) -> set[str]:
    """The keys under which it misses the same metric at the same place."""
    figures = {each.key: each.figure for each in verified.design.system.requirements}
    return {
        other
        for other in missed_keys(verified)
        if figures[other].metric == figures[key].metric
        and figures[other].observer == figures[key].observer
    }


def relax_in_turn(starts: Sequence[Verified], context: Context) -> dict[str, Verified]:
    """For each requirement whose relaxation lets a design meet the others, the best such design.

    A round lens misses on both axes at once, so where one axis is not enough, both are relaxed.
    """
    relaxed: dict[str, Verified] = {}
    tried: set[str] = set()
    suspects = _active(starts[0])
    while suspects and len(tried) < _MOST_RELAXED:
        key = suspects[0]
        tried.add(key)
        known = [*starts, *relaxed.values()]
        best = _relax({key}, known, context)
        both = _on_both_axes(key, starts[0])
        failed_alone = tried - relaxed.keys()
        if best is None and len(both) > 1 and both <= failed_alone:
            best = _relax(both, known, context)
        if best:
            relaxed |= dict.fromkeys(missed_keys(best) or [key], best)
            suspects += _active(best)
        suspects = [suspect for suspect in suspects if suspect not in tried]
    return relaxed


def relax_with_focus(
    starts: Sequence[Verified], relaxed: Mapping[str, Verified], context: Context
) -> dict[str, Verified]:
    """For each target, a design that comes far nearer by focusing outside the module.

    That limit is a precaution and not physics, and a designer may well prefer to lift it.
    """
    system, found = starts[0].design.system, {}
    if not any(EXTERNAL_FOCUS in _active(each) for each in (*starts, *relaxed.values())):
        return {}
    free = replace(system, limits=system.limits.model_copy(update={EXTERNAL_FOCUS: True}))
    freed = verify([replace(start.design, system=free) for start in starts], context)
    for key in missed_keys(freed[0]):
        if any(t.key == key for t in system.targets) and (best := _relax({key}, freed, context)):
            held = shortfall(relaxed[key]) if key in relaxed else math.inf
            if shortfall(best) < held - _WORTH_A_FOCUS:
                (witness,) = verify([replace(best.design, system=system)], context)
                found[EXTERNAL_FOCUS if best.meets_targets else key] = witness
    return found


def _relax(keys: Set[str], starts: Sequence[Verified], context: Context) -> Verified | None:
    """The design that comes nearest on some requirements while it meets all the others."""
    system = starts[0].design.system
    freer = _without(keys, system)
    starts = [*starts, *_search(freer, system, _FROM_NOTHING, context)]
    minimised = _minimise(keys, starts, system, context)
    best = _best_holding(keys, [*starts, *minimised])
    if best is None and freer:  # even a light objective can hold the other requirements back
        best = _best_holding(keys, _minimise(keys, minimised, freer, context))
    if best is None:
        return None
    # Least squares on a distant goal lowers the mean case, and not the worst, so the goal is now
    # kept near. Refinement finds only a local minimum, so a new search is asked for better too.
    for _ in range(_MOST_ROUNDS):
        starts = [best, *_search(_beyond(keys, best, _BETTER), system, _FOR_BETTER, context)]
        goal = _beyond(keys, best, _NEAR_GOAL) or system
        previous = best
        best = _best_holding(keys, [*starts, *_minimise(keys, starts, goal, context)]) or best
        if shortfall(previous) - shortfall(best) < _WORTHWHILE_GAIN:
            break
    return best


def _best_holding(keys: Set[str], designs: Sequence[Verified]) -> Verified | None:
    """The nearest of those that miss nothing but `keys`."""
    holding = [verified for verified in designs if set(missed_keys(verified)) <= keys]
    return min(holding, key=shortfall, default=None)


def _search(
    relaxed: System | None, system: System, attempts: Sequence[Attempt], context: Context
) -> list[Verified]:
    """Designs that meet `relaxed`, if there is one, as they stand against `system`."""
    if relaxed is None:
        return []
    search = Search(relaxed, context, needed=1, wanted=_FRESH_STARTS)
    search.run(attempts)
    return verify([replace(found.design, system=system) for found in search.found], context)


def _with_max_length(system: System, length_mm: float | None) -> System:
    return replace(system, limits=system.limits.model_copy(update={_LENGTH: length_mm}))


def _without(keys: Set[str], system: System) -> System | None:
    """The system without some targets or its length. Other limits do not steer the walk."""
    if _LENGTH in keys:
        return _with_max_length(system, None)
    targets = tuple(target for target in system.targets if target.key not in keys)
    return replace(system, targets=targets) if targets != system.targets else None


def _factor(key: str, best: Verified, ratio: float) -> float:
    """On a requirement's window, to put it `ratio` beyond what `best` achieves, or as given."""
    requirement, result = results_under(key, best)[0]
    if result.met or not result.achieved or requirement.figure.metric.targets == "signed":
        return 1
    if result.max is not None and result.achieved > result.max:
        return max(result.achieved / ratio / result.max, 1)
    return min(result.achieved * ratio / (result.min or math.inf), 1)


def _beyond(keys: Set[str], best: Verified, ratio: float) -> System | None:
    """The system with some targets or its length moved to `ratio` beyond what `best` achieves."""
    system = best.design.system
    factors = {key: _factor(key, best, ratio) for key in keys}
    if factors.get(_LENGTH, 1) != 1 and system.limits.max_length_mm:
        return _with_max_length(system, factors[_LENGTH] * system.limits.max_length_mm)
    targets = tuple(_scaled(target, factors.get(target.key, 1)) for target in system.targets)
    return replace(system, targets=targets) if targets != system.targets else None


def _scaled(target: Target, factor: float) -> Target:
    def scaled(window: tuple[float, float] | None) -> tuple[float, float] | None:
        return None if window is None else (factor * window[0], factor * window[1])

    return replace(target, centre=scaled(target.centre), everywhere=scaled(target.everywhere))


def _as_objective(requirement: Requirement) -> Requirement:
    weight = _OBJECTIVE_WEIGHT * requirement.margins.weight
    return replace(requirement, margins=replace(requirement.margins, weight=weight))


def _minimise(
    keys: Set[str], starts: Sequence[Verified], goal: System, context: Context
) -> list[Verified]:
    """Refine toward `goal` with `keys` as the objective, over the widest ranges a search tries."""
    requirements = [_as_objective(r) if r.key in keys else r for r in goal.requirements]
    widened = [replace(start, design=_widened(start.design)) for start in starts]
    minimised = []
    for _, designs, fidelity in batches(widened, rays_too=False):
        refined = refine(
            designs, FOR_AN_OBJECTIVE, context, fidelity=fidelity, requirements=requirements
        )
        best = np.argsort(refined.merit)[:_VERIFIED_PER_BATCH]
        minimised += verify(split(refined.designs.take(best)), context)
    return minimised


def _widened(design: Designs) -> Designs:
    return replace(design, chain=tuple(stage.widened() for stage in design.chain))
