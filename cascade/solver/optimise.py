"""Optimisation: spending the freedom that the targets leave on yield, length or an objective.

Many starts take a few steps each. The best is tried in other materials. The leaders are then proven
again and followed to the end, while copies of them give up yield for length to fill out the front.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cascade.analysis.evaluate import evaluate
from cascade.analysis.fidelity import ROUGH, SEARCH, Fidelity
from cascade.designs import Designs
from cascade.manufacturing.perturbations import is_toleranced
from cascade.optics.types import Flags, Floats
from cascade.solver.aims import LEAST_KEPT_AS_BUILT, Aim, Outlook
from cascade.solver.audit import unforeseen_risk
from cascade.solver.context import Context
from cascade.solver.descent import Step, descend
from cascade.solver.front import (
    USELESS_PENALTY,
    Contender,
    best_of,
    contenders_of,
    outranks,
    ranked,
    spanning,
    useful,
)
from cascade.solver.least_squares import FOR_AN_OBJECTIVE
from cascade.solver.variations import in_materials, variations_of
from cascade.solver.variety import differs
from cascade.solver.verify import Standing, Verified, batches, by_batch, verify_and_polish

__all__ = ["best_as_drawn", "by_promise", "optimise", "places_for"]

_FEWEST_PLACES = 10  # even if fewer are asked for, or the first would be poorer
_OPTIMISED_PER_PLACE = 0.6
_SPARES = 2  # optimised designs verified beyond those needed, as one may fail
_LEADERS = 2  # followed to the end, with as many of the best one's variations
_LEADERS_PROVEN = 3  # after that, to see whether their estimates hold
_OUTRUN = 0.005  # in the penalty, which is half a point of yield
_AS_BUILT = replace(FOR_AN_OBJECTIVE, damping=1e-3, damping_rise=3)
_FIRST_STEPS, _LAST_STEPS, _SHORTENING_STEPS = 3, 15, 7
_SHORTENINGS = (0.35, 0.9, 0.5)  # weights of the length: for the best, the shortest, the cheapest
_LIKE_COSTS = 1.5  # within this factor of the cheapest, the most promising design stands for it
_LEAST_GAIN = 0.002  # in the penalty over two iterations, which is a fifth of a point of yield
_LEAST_SHORTENING = 0.03  # likewise, as a share of the length
_CATCHING_UP = 3  # a design is dropped if it lies so many times that gain behind the best
_MOST_AUDITS = 10  # each tries one leader, or proves so many that are waiting for it:
_AUDITED_TOGETHER = 4
_SEEDS = 2**32
_PROOFS = 3  # rounds of choosing and verifying, after which only proven designs are chosen


def places_for(top: int, context: Context) -> int:
    """How many designs are worked on, for `top` to be reported."""
    return max(top, context.effort * _FEWEST_PLACES)


def by_promise(designs: Sequence[Designs]) -> list[Designs]:
    """Single designs that have yet to be proven: a cheap one, then the likeliest to yield well."""
    contenders = []
    for _, batch in by_batch(designs):
        aim, nominal = Aim(batch.system, as_built=True), evaluate(batch.assembly(), (), ROUGH)
        if not is_toleranced(nominal.modules):
            return list(designs)
        contenders += contenders_of(batch, aim.outlook(nominal), aim, [Standing.SURE] * len(batch))
    cheapest = _cheapest(contenders)
    contenders.sort(key=lambda contender: (contender is not cheapest, _promise(contender)))
    return [contender.design for contender in contenders]


def _is_judged_as_built(found: Sequence[Verified]) -> bool:
    """Not if no build comes near its coupling: the best of those is a blur, which nobody wants."""
    if not is_toleranced(found[0].proof.modules):
        return False
    system = found[0].design.system
    if not Aim(system, as_built=True).has_a_peak:
        return True
    kept = []
    for _, designs, fidelity in batches(found, rays_too=False):
        nominal = evaluate(designs.assembly(), (), fidelity)
        each = [Aim(system, as_built).outlook(nominal).badness for as_built in (False, True)]
        kept.append(np.min(each, axis=1))
    as_drawn, as_built = np.min(kept, axis=0)
    return bool(as_built - as_drawn < -math.log(LEAST_KEPT_AS_BUILT))


def _base(aim: Aim) -> Fidelity:
    return ROUGH if aim.as_built else SEARCH


@dataclass
class _Pool:
    """Every design so far that meets the requirements, with what `judge` makes of it."""

    judge: Aim
    context: Context
    members: list[Contender] = field(default_factory=list)

    @property
    def verified(self) -> list[Contender]:
        return [member for member in self.members if member.verified]

    def _judged(
        self, designs: Designs, fidelity: Fidelity, standings: Sequence[Standing]
    ) -> list[Contender]:
        outlook = self.judge.outlook(evaluate(designs.assembly(), (), fidelity))
        return contenders_of(designs, outlook, self.judge, standings)

    def add(self, verified: Sequence[Verified]) -> list[Contender]:
        added: dict[int, Contender] = {}
        for positions, designs, fidelity in batches(
            verified, rays_too=False, base=_base(self.judge)
        ):
            judged = self._judged(designs, fidelity, [verified[at].standing for at in positions])
            for at, contender in zip(positions, judged, strict=True):
                added[at] = replace(contender, verified=verified[at])
        in_order = [added[at] for at in range(len(verified))]
        self.members += in_order
        return in_order

    def proven(self, chosen: Sequence[Contender]) -> list[Verified]:
        """Those of them that stand the proof. What it finds replaces what was expected."""
        waiting = {id(each): each.design for each in chosen if not each.verified}
        self.members = [member for member in self.members if id(member) not in waiting]
        verified = verify_and_polish(list(waiting.values()), self.context)
        added = self.add([each for each in verified if each.is_safe])
        return [each.verified for each in (*chosen, *added) if each.verified]

    def choose(
        self, choice: Callable[[Sequence[Contender], int], list[Contender]], count: int
    ) -> list[Verified]:
        for _ in range(_PROOFS):
            chosen = choice(self.members, count)
            if all(contender.verified for contender in chosen):
                break
            self.proven(chosen)
        return [each.verified for each in choice(self.verified, count) if each.verified]

    def audit(self) -> None:
        """Try the leaders on random builds, until the best of them is one that has been tried."""
        seed = int(self.context.rng.integers(_SEEDS))  # apart from the builds that are reported
        tried: list[Contender] = []
        optimism: list[float] = []
        for _ in range(_MOST_AUDITS):
            rivals = best_of(ranked(self.members), _AUDITED_TOGETHER)
            if not rivals or any(outranks(each, rivals[0]) for each in tried):
                break
            if not (leader := rivals[0]).verified:
                self.proven(rivals)
                continue
            optimism.append(unforeseen_risk(leader.verified, leader.risk, seed))
            self.members = [c for c in self.members if differs(c.design, leader.design)]
            tried.append(replace(leader, penalty=leader.penalty + optimism[-1]))
        usual = float(np.mean(optimism or [0.0]))
        self.members = tried + [replace(c, penalty=c.penalty + usual) for c in self.members]

    def improve(self, starts: Sequence[Verified], shortening: Floats, iterations: int) -> None:
        """Every design on the way is kept, as different starts tend to end at the same one."""
        aim = self.judge
        schedule = replace(_AS_BUILT if aim.as_built else FOR_AN_OBJECTIVE, iterations=iterations)
        for positions, designs, fidelity in batches(starts, rays_too=True, base=_base(aim)):
            weights, standings = shortening[positions], [starts[at].standing for at in positions]
            steps = []
            for step in descend(designs, fidelity, aim, schedule, self.context, weights):
                steps.append(step)
                if aim.as_built and len(steps) > 2:
                    step.is_moving[:] &= _is_worth_a_step(steps, aim, weights > 0)
            is_new = np.concatenate([step.is_new for step in steps])
            if is_new.any():
                moved = Designs.joined([step.designs for step in steps]).take(is_new)
                outlook = Outlook.joined([step.outlook for step in steps]).take(is_new)
                own = [standings[at % len(designs)] for at in np.flatnonzero(is_new)]
                self.members += contenders_of(moved, outlook, aim, own)

    def vary(self, best: Contender) -> list[Contender]:
        """Its variations, and it with each lens's best material at once. The best is first."""

        def judged(designs: Designs) -> list[Contender]:
            standings = [best.standing] * len(designs)
            return self._judged(designs, SEARCH, standings) if len(designs) else []

        found = sorted(judged(variations_of(best.design, self.context)), key=_promise)
        own = together = best.design.materials
        for contender in reversed([each for each in found if each.promise < best.promise]):
            is_changed = contender.design.materials != own
            together = np.where(is_changed, contender.design.materials, together)
        if np.count_nonzero(together != own) > 1:
            found += judged(in_materials(best.design, together, self.context))
        self.members += found
        return sorted(found, key=_promise)


def _promise(contender: Contender) -> tuple[object, ...]:
    return contender.tier, contender.promise


def _cheapest(contenders: Sequence[Contender]) -> Contender:
    """The most promising of those that cost about the least."""
    least = min(contenders, key=lambda contender: (contender.tier, contender.cost)).cost
    return min((each for each in contenders if each.cost <= _LIKE_COSTS * least), key=_promise)


def _is_worth_a_step(steps: Sequence[Step], aim: Aim, is_shortened: Flags) -> Flags:
    """[design], from its last two iterations."""
    before, now = (aim.penalty(step.designs, step.outlook) for step in (steps[-3], steps[-1]))
    behind = now - now.min()
    is_gaining = before - now > np.maximum(_LEAST_GAIN, behind / _CATCHING_UP)
    if len(steps) > _SHORTENING_STEPS or not is_shortened.any():
        return is_gaining & ~is_shortened
    is_shorter = steps[-1].designs.length_mm < (1 - _LEAST_SHORTENING) * steps[-3].designs.length_mm
    return np.where(is_shortened, is_shorter & (behind < USELESS_PENALTY), is_gaining)


def _best(contenders: Sequence[Contender], count: int) -> list[Contender]:
    return best_of(ranked(contenders), count)


def _as_drawn(found: Sequence[Verified], count: int, context: Context) -> list[Verified]:
    """What optimisation without tolerances makes of the best, where that is among the best."""
    pool = _Pool(Aim(found[0].design.system, as_built=False), context)
    starts = pool.proven(_best(pool.add(found), count))
    shortening = np.full(len(starts), float(pool.judge.is_for_length))
    pool.improve(starts, shortening, FOR_AN_OBJECTIVE.iterations)
    return pool.proven([c for c in _best(pool.members, count + _SPARES) if not c.verified])


def best_as_drawn(found: Sequence[Verified], context: Context) -> list[Verified]:
    """With a better objective before any tolerance, which costs a fiftieth as much to find."""
    return _as_drawn(found, _FEWEST_PLACES, context)


def _as_built(pool: _Pool, places: int) -> None:
    effort = pool.context.effort
    count = round(_OPTIMISED_PER_PLACE * places)
    starts = pool.proven(best_of(sorted(pool.members, key=_promise), count))
    pool.improve(starts, np.zeros(len(starts)), _FIRST_STEPS)

    leaders = _best(pool.members, _LEADERS * effort)
    others = pool.vary(leaders[0])
    chosen = [*leaders, *others[: _LEADERS * effort], _cheapest(pool.members)]
    starts = pool.proven(list({id(each): each for each in chosen}.values()))
    proven = ranked(pool.verified)
    ends = (proven[0], min(useful(proven), key=lambda each: each.length_mm), _cheapest(proven))
    shortened = [each.verified for each in ends if each.verified]
    shortening = np.concatenate([np.zeros(len(starts)), _SHORTENINGS])
    pool.improve(starts + shortened, shortening, _LAST_STEPS)

    # A long descent outruns its calibration. Where the proof shows that, it starts afresh.
    leaders = _best(pool.members, _LEADERS_PROVEN)
    starts = pool.proven(leaders)
    best = ranked(pool.verified)[0]
    if starts and best.penalty > leaders[0].penalty + _OUTRUN:
        pool.improve(starts, np.zeros(len(starts)), _LAST_STEPS)


def optimise(found: Sequence[Verified], top: int, context: Context) -> list[Verified]:
    """The best design and `top` - 1 that trade against it, from what becomes of those found."""
    system, places = found[0].design.system, places_for(top, context)
    pool = _Pool(Aim(system, _is_judged_as_built(found)), context)
    pool.add(found)
    if system.manufacturing.rank_by == "length":
        pool.add(_as_drawn(found, places, context))
    elif pool.judge.as_built and system.manufacturing.optimise_yield:
        _as_built(pool, places)
        if not system.objective and system.manufacturing.rank_by == "yield":
            pool.audit()
    return pool.choose(spanning, top)
