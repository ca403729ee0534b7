"""Checking a leader's estimated yield on random builds.

The estimate takes each figure to be normally distributed. One that falls off a cliff, as a core
fraction can, fails more often than that, and optimisation is drawn to just such designs.
"""

import math

import numpy as np

from cascade.manufacturing.trials import fidelity_for_builds, run_trials
from cascade.solver.verify import Verified

__all__ = ["unforeseen_risk"]

_BUILDS = 300
_SURE_SIGMAS = 2.0  # fewer extra failures than so many deviations of their count are luck


def unforeseen_risk(design: Verified, risk: float, seed: int) -> float:
    """What to add to the estimated `risk`, which is minus the logarithm of the yield."""
    fidelity, rng = fidelity_for_builds(design.proof), np.random.default_rng(seed)
    passed = int(run_trials(design.proof.modules, fidelity, _BUILDS, rng).passed.sum())
    share = math.exp(-risk)
    if passed >= _BUILDS * share - _SURE_SIGMAS * math.sqrt(_BUILDS * share * (1 - share)) - 1:
        return 0.0
    return max(-math.log(max(passed, 1) / _BUILDS) - risk, 0.0)
