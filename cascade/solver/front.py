"""Choosing the designs that together show how performance, cost and length trade."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cascade.designs import Designs
from cascade.manufacturing.processes import plan_making
from cascade.optics.types import Floats
from cascade.solver.aims import DRAWBACK_YIELD, Aim, Outlook
from cascade.solver.variety import differs, distinct
from cascade.solver.verify import Standing, Verified, split

__all__ = [
    "USELESS_PENALTY",
    "Contender",
    "best_of",
    "contenders_of",
    "outranks",
    "ranked",
    "spanning",
    "useful",
]

USELESS_PENALTY = 0.4
"""Over the best design's: two thirds of its yield."""

_PLACES_PER_MATERIAL = 3  # one start in so many is kept for another choice of materials
_BEST_KEPT = 2  # by the estimate, as the trials may put them in another order
_PER_OUTLAY = 0.003  # so three times the cost must bring a third of a point of yield
_LEAST = 1e-9  # keeps a free or a lensless design out of a logarithm
_USELESS_FACTOR = 1.5  # on the greatest cost and length: the scale of each ends there
_LEVELS = 48  # on each scale. A design must gain one of them to count as better


@dataclass(frozen=True)
class Contender:
    design: Designs
    penalty: float
    promise: float
    badness: float
    cost: float
    length_mm: float
    standing: Standing
    """Until it is `verified`, that of the design which it came from."""
    verified: Verified | None = None

    @property
    def tier(self) -> tuple[int, Standing]:
        """A simpler chain, or a surer verdict, outranks any score."""
        return self.design.intricacy, self.standing

    @property
    def score(self) -> tuple[float, float]:
        """What the user ranks by, and then what settles a tie. Lower is better."""
        system = self.design.system
        if system.objective or system.manufacturing.rank_by == "yield":
            outlay = math.log(max(self.cost, _LEAST)) + math.log(max(self.length_mm, _LEAST)) / 3
            return self.penalty + _PER_OUTLAY * outlay, self.badness
        is_for_length = system.manufacturing.rank_by == "length"
        return self.length_mm if is_for_length else self.cost, self.penalty

    @property
    def risk(self) -> float:
        """Minus the logarithm of its estimated yield, if it has no objective."""
        return self.penalty - DRAWBACK_YIELD * float(self.design.drawbacks[0])

    @property
    def materials(self) -> object:
        return self.design.signature, self.design.materials.tobytes()


def contenders_of(
    designs: Designs, outlook: Outlook, aim: Aim, standings: Sequence[Standing]
) -> list[Contender]:
    assembly = designs.assembly()
    costs = sum((m.cost for m in plan_making(assembly) if m), assembly.prices.sum(axis=1))
    lengths_mm = assembly.batch.z_mm[:, assembly.is_optical].max(axis=1, initial=0)
    figures = np.column_stack([
        aim.penalty(designs, outlook), aim.promise(designs, outlook), outlook.badness, costs,
        lengths_mm,
    ])  # fmt: skip
    rows = zip(split(designs), figures.tolist(), standings, strict=True)
    return [
        Contender(design, a, b, c, d, e, standing) for design, (a, b, c, d, e), standing in rows
    ]


def ranked(contenders: Sequence[Contender]) -> list[Contender]:
    return sorted(contenders, key=lambda contender: (contender.tier, contender.score))


def outranks(one: Contender, other: Contender) -> bool:
    return ranked([one, other])[0] is one


def best_of(in_order: Sequence[Contender], count: int) -> list[Contender]:
    """The first that are distinct, with some places kept for other choices of material."""
    by_materials: dict[object, Contender] = {}
    for contender in in_order:
        if contender.tier == in_order[0].tier:
            by_materials.setdefault(contender.materials, contender)
    order = [*list(by_materials.values())[: 1 + count // _PLACES_PER_MATERIAL], *in_order]
    return [order[at] for at in distinct((contender.design for contender in order), count)]


def useful(in_order: Sequence[Contender]) -> list[Contender]:
    """Those of the first one's tier that perform well enough to trade against the best."""
    rivals = [contender for contender in in_order if contender.tier == in_order[0].tier]
    most = min(rival.penalty for rival in rivals) + USELESS_PENALTY
    return [rival for rival in rivals if rival.penalty <= most]


def _levels(contenders: Sequence[Contender]) -> Floats:
    """[contender, (penalty, cost, length)]: `_LEVELS` for the best of them, down to 0."""
    figures = np.array([(c.penalty, c.cost, c.length_mm) for c in contenders])
    figures[:, 1:] = np.log(figures[:, 1:].clip(min=_LEAST))
    behind = figures - figures.min(axis=0)
    scales = behind.max(axis=0) + np.log(_USELESS_FACTOR)
    scales[0] = USELESS_PENALTY
    return np.ceil(_LEVELS * (1 - behind / scales).clip(0, 1))


def spanning(contenders: Sequence[Contender], count: int) -> list[Contender]:
    """The best, and then each distinct design that adds most to the volume which they dominate.

    When none adds any, the best of the others follow.
    """
    in_order = ranked(contenders)
    chosen = [in_order[at] for at in distinct((c.design for c in in_order), min(count, _BEST_KEPT))]
    rivals = chosen + useful(in_order)
    performance, cheapness, shortness = _levels(rivals).T
    steps = np.arange(_LEVELS)
    # [rival, cost, length]: the performance that it offers within each pair of budgets
    within = (steps < cheapness[:, None])[:, :, None] & (steps < shortness[:, None])[:, None]
    offers = (within * performance[:, None, None]).astype(np.int8)
    offered, is_open = offers[: len(chosen)].max(axis=0), np.ones(len(rivals), bool)
    while len(chosen) < count:
        gains = is_open * (offers - offered).clip(min=0).sum(axis=(1, 2))
        for at in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)]:
            is_open[at] = False
            if all(differs(rivals[at].design, each.design) for each in chosen):
                chosen.append(rivals[at])
                offered = np.maximum(offered, offers[at])
                break
        else:
            break
    rest = [*best_of(in_order, count), *in_order]
    others = distinct((c.design for c in rest), count - len(chosen), [c.design for c in chosen])
    return chosen + [rest[at] for at in others]
