"""Verification: rounding designs as a drawing would, and judging them on the fine trace."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from cascade.analysis.beam import relative_gap
from cascade.analysis.evaluate import Evaluation, evaluate
from cascade.analysis.fidelity import PROOF, SEARCH, Fidelity
from cascade.assembly import Assembly
from cascade.designs import Designs
from cascade.solver.context import Context
from cascade.solver.least_squares import Schedule
from cascade.solver.refine import refine

__all__ = [
    "Standing",
    "Verified",
    "batches",
    "by_batch",
    "by_chain",
    "split",
    "verify",
    "verify_and_polish",
]

_SMOOTHING_MATTERS = 0.012  # a FWHM that moves more at half the smoothing depends on the tracer
# A design that the quick trace passed has not far to go, and each variable may cost a diffraction.
_POLISH = Schedule(iterations=4, most_variables=20)
_POLISH_ROUNDS = 2  # the quick trace is calibrated where a round starts, so a second can do better


class Standing(IntEnum):
    """How sure a design is to meet its targets, best first."""

    SURE = 0
    """Safely inside every limit, by waves and by rays alone, however its profile is smoothed."""
    SAFE = 1
    """With the margin that lets another tracer agree."""
    MEETS = 2
    MISSES = 3


@dataclass(frozen=True)
class Verified:
    """One rounded design, with what the fine trace found."""

    design: Designs
    proof: Evaluation[Assembly]
    standing: Standing

    @property
    def is_safe(self) -> bool:
        return self.standing <= Standing.SAFE

    @property
    def meets_targets(self) -> bool:
        return self.standing <= Standing.MEETS


def _standings(proof: Evaluation[Assembly]) -> list[Standing]:
    far_field, is_steady = (
        proof.modules.system.figure("divergence").observer,
        np.ones(len(proof), bool),
    )
    if far_field in proof.gaps():
        rays = proof.beam(far_field, light="rays").spots
        is_steady = relative_gap(rays.sharp_fwhm, rays.fwhm).max(axis=1) < _SMOOTHING_MATTERS
    is_safe = proof.passes("safe")
    is_sure = is_safe & is_steady & proof.by("rays").passes("safe")
    levels = np.select([is_sure, is_safe, proof.passes()], list(Standing)[:3], Standing.MISSES)
    return [Standing(level) for level in levels]


def split(designs: Designs) -> list[Designs]:
    """A batch as single designs."""
    return [designs.take(slice(at, at + 1)) for at in range(len(designs))]


def _chain(design: Designs) -> Hashable:
    """Designs with the same chain and the same bounds can be traced as one batch."""
    return design.signature, design.is_widened


def _groups(keys: Iterable[Hashable]) -> list[list[int]]:
    """The positions at which each key occurs."""
    groups = defaultdict(list)
    for position, key in enumerate(keys):
        groups[key].append(position)
    return list(groups.values())


def by_batch(designs: Sequence[Designs]) -> Iterator[tuple[list[int], Designs]]:
    """The positions of the single designs of each chain, and those designs as one batch."""
    for positions in _groups(map(_chain, designs)):
        yield positions, Designs.joined([designs[at] for at in positions])


def verify(designs: Sequence[Designs], context: Context) -> list[Verified]:
    """Verify single designs of any chains, keeping their order."""
    verified = {}
    for positions, batch in by_batch(designs):
        drawn = batch.rounded()
        context.count_traces(len(drawn))
        proof = evaluate(drawn.assembly(as_drawn=True), drawn.system.requirements, PROOF)
        for row, (at, standing) in enumerate(zip(positions, _standings(proof), strict=True)):
            own = slice(row, row + 1)
            verified[at] = Verified(drawn.take(own), proof.take(own), standing)
    return [verified[at] for at in range(len(designs))]


def _joined(verified: Sequence[Verified]) -> Evaluation[Assembly]:
    return verified[0].proof.joined([each.proof for each in verified[1:]])


def by_chain(verified: Sequence[Verified]) -> Iterator[tuple[list[int], Evaluation[Assembly]]]:
    """The positions of the designs of each chain, and their proofs as one."""
    for positions in _groups(_chain(each.design) for each in verified):
        yield positions, _joined([verified[at] for at in positions])


def batches(
    verified: Sequence[Verified], *, rays_too: bool, base: Fidelity = SEARCH
) -> Iterator[tuple[list[int], Designs, Fidelity]]:
    """The designs that can be refined together: their positions, their batch and its fidelity.

    That is the quick trace, calibrated to agree with each design's proof.
    """
    for positions in _groups((_chain(v.design), *v.proof.diffracts().items()) for v in verified):
        alike = [verified[at] for at in positions]
        fidelity = _joined(alike).calibrated(base)
        if rays_too and any(map(any, alike[0].proof.diffracts().values())):
            fidelity = replace(fidelity, lights=("waves", "rays"))
        yield positions, Designs.joined([each.design for each in alike]), fidelity


def _polish(verified: Sequence[Verified], context: Context, *, rays_too: bool) -> list[Verified]:
    """Refine the designs that fall short, and keep each result that verifies no worse."""
    goal = Standing.SURE if rays_too else Standing.SAFE
    short = [at for at, v in enumerate(verified) if v.standing > goal]
    polished = list(verified)
    for positions, designs, fidelity in batches([verified[at] for at in short], rays_too=rays_too):
        figures = [verified[short[at]].proof for at in positions]
        refined = refine(designs, _POLISH, context, fidelity=fidelity, verified=figures)
        moved = (refined.designs.values != designs.values).any(axis=1)
        rows = (moved & refined.is_safe if rays_too else moved).nonzero()[0]
        for row, new in zip(rows, verify(split(refined.designs.take(rows)), context), strict=True):
            at = short[positions[row]]
            if new.standing <= verified[at].standing:
                polished[at] = new
    return polished


def verify_and_polish(designs: Sequence[Designs], context: Context) -> list[Verified]:
    """Verify single designs, and refine any that the fine trace finds short.

    First the rays and the diffraction integral are both held to the limits, so that a user's own
    ray tracer agrees. Where that fails, the integral alone decides.
    """
    verified = _polish(verify(designs, context), context, rays_too=True)
    for _ in range(_POLISH_ROUNDS):
        verified = _polish(verified, context, rays_too=False)
    return verified
