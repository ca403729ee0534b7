"""Proposals that know nothing of the targets: Sobol samples of the stage's ranges."""

import math

import numpy as np

from cascade.optics.types import Floats
from cascade.proposals.request import Proposals, Request
from cascade.stages.base import Stage

__all__ = ["SOBOL", "sobol_proposals", "sobol_values"]

SOBOL = "sobol"


def sobol_values(stage: Stage, count: int, rng: np.random.Generator) -> Floats:
    """[row, parameter]. A length whose range is wide is spread evenly in its logarithm."""
    values = np.tile([parameter.low for parameter in stage.parameters], (count, 1)).astype(float)
    free = [(at, p) for at, p in enumerate(stage.parameters) if p.is_free]
    if free:
        from scipy.stats import qmc  # noqa: PLC0415 (half a second that most runs never need)

        points = qmc.Sobol(len(free), rng=rng).random_base2(math.ceil(math.log2(count)))[:count]
        for (at, p), u in zip(free, points.T, strict=True):
            wide = p.is_length and p.low * p.high > 0 and not 1 / 30 < p.high / p.low < 30
            values[:, at] = p.low * (p.high / p.low) ** u if wide else p.low + (p.high - p.low) * u
    return values


def sobol_proposals(request: Request, rng: np.random.Generator) -> Proposals:
    count, free = len(request.beam), any(p.is_free for p in request.stage.parameters)
    values = sobol_values(request.stage, count, rng)
    return Proposals(values, np.zeros(count), SOBOL if free else None, aimed=not free)
