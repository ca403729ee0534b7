"""Tracing builds: the Monte Carlo trials that give the yield."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cascade.analysis.evaluate import Evaluation, evaluate
from cascade.analysis.fidelity import Fidelity
from cascade.analysis.metric import Figure
from cascade.analysis.requirement import Figures, Requirement, passes
from cascade.assembly import Assembly
from cascade.manufacturing.alignment import aligned
from cascade.manufacturing.knobs import knobs_of
from cascade.manufacturing.perturbations import Error, built, errors_of
from cascade.optics.materials import ROOM_C
from cascade.optics.types import Flags, Floats
from cascade.spec.system import System

__all__ = [
    "POINTING_QUANTILE",
    "Trials",
    "draw_shares",
    "fidelity_for_builds",
    "pointing_of",
    "run_trials",
    "trace_builds",
    "wilson",
    "worst_excess",
]

POINTING_QUANTILE = 0.95
"""The share of builds that point better than the reported error."""

_AT_ONCE = 5000


def fidelity_for_builds(proof: Evaluation[Assembly]) -> Fidelity:
    """The quick trace, corrected on the design as its builds will stand: aligned to any fibre."""
    design = proof.modules
    if design.system.sink and knobs_of(design):
        proof = evaluate(aligned(design, design), proof.requirements, proof.fidelity)
    return proof.calibrated()


def pointing_of(system: System) -> Figure:
    return system.figure("pointing_error")


def worst_excess(system: System, figures: Figures) -> Floats:
    """[build, limit]: how far past each limit a build is, in its worst case."""
    return np.hstack([c.excess(figures, "none").max(axis=2) for c in system.requirements_as_built])


def trace_builds(
    assembly: Assembly,
    fidelity: Fidelity,
    errors: Sequence[Error],
    shares: Floats,
    *,
    align: bool = True,
    smoothly: bool = False,
    also: Sequence[Figure] = (),
    only: Sequence[Figure] = (),
) -> dict[Figure, Floats]:
    """The figures of each design's builds in turn, over the scan and the environment."""
    if len(assembly) == 1 and len(shares) > _AT_ONCE and not smoothly:
        pieces = np.array_split(shares, -(-len(shares) // _AT_ONCE))
        parts = [
            trace_builds(assembly, fidelity, errors, some, align=align, only=only)
            for some in pieces
        ]
        return {key: np.vstack([part[key] for part in parts]) for key in parts[0]}
    system, requirements = assembly.system, assembly.system.requirements_as_built
    # Defocus takes a width to its largest at a corner of the environment, and at the scan's centre
    # or edge. Only a least width can lie in between.
    between = any(t.measure and t.everywhere and t.everywhere[0] > 0 for t in system.targets)
    coldest, hottest = system.environment.temperature_c or (-math.inf, math.inf)
    is_bracketed = len(system.corners) > 1 and coldest < ROOM_C < hottest and not between
    each = replace(
        fidelity.take(np.arange(len(assembly)).repeat(len(shares))),
        coverage="search" if between else "corners",
        environment="corners" if is_bracketed else "both",
        lights=("waves",),
    )
    builds = evaluate(
        built(assembly, errors, shares, align=align, smoothly=smoothly), requirements, each
    )
    figures = [*(requirement.figure for requirement in requirements), *assembly.objectives, *also]
    if not (smoothly or system.sink):
        figures.append(pointing_of(system))
    return {figure: builds[figure] for figure in only or figures}


def wilson(passed: int, trials: int) -> tuple[float, float]:
    """The 95% confidence interval of a proportion."""
    from scipy.stats import binomtest  # noqa: PLC0415 (slow to import, and only a yield needs it)

    interval = binomtest(passed, trials).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)


@dataclass(frozen=True)
class Trials:
    """Random builds of one design."""

    errors: Sequence[Error]
    shares: Floats
    figures: dict[Figure, Floats]
    passed: Flags
    traced: Flags
    """The figures of the others are predicted."""

    def achieved(self, check: Requirement) -> Floats:
        """[build]: its worst case. No prediction lies further out than a traced build."""
        values = check.achieved(self.figures)
        known = values[self.traced & np.isfinite(values)]
        return values.clip(known.min(), known.max()) if known.size else values


def draw_shares(errors: Sequence[Error], count: int, rng: np.random.Generator) -> Floats:
    """[build, error]: each uniform within its tolerance."""
    return rng.uniform(-1, 1, (count, len(errors)))


def run_trials(
    assembly: Assembly, fidelity: Fidelity, count: int, rng: np.random.Generator,
    errors: Sequence[Error] | None = None, *, align: bool = True,
) -> Trials:  # fmt: skip
    """Trace every one of `count` random builds."""
    errors = errors_of(assembly) if errors is None else errors
    shares = draw_shares(errors, count, rng)
    figures = trace_builds(assembly, fidelity, errors, shares, align=align)
    passed = passes(assembly.system.requirements_as_built, figures)
    return Trials(errors, shares, figures, passed, np.ones(count, bool))
