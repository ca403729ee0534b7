"""The figures by which reported candidates are compared."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cascade.analysis.metrics.coupling import CouplingEfficiency, Peaked
from cascade.results import Candidate
from cascade.solver.aims import LEAST_KEPT_AS_BUILT, Aim
from cascade.spec.objective import Objective
from cascade.spec.system import System
from cascade.stages import families

__all__ = ["COST", "LENGTH", "YIELD", "Criterion", "criteria_of", "drawbacks_of", "intricacy_of"]


@dataclass(frozen=True)
class Criterion:
    name: str
    best: str
    """The word for the best figure."""
    read: Callable[[Candidate], float]
    form: str
    higher_is_better: bool = False

    def key(self, candidate: Candidate) -> float:
        """Lower for the better candidate."""
        return -self.read(candidate) if self.higher_is_better else self.read(candidate)

    def text(self, candidate: Candidate) -> str:
        return self.form.format(self.read(candidate))

    def against(self, candidate: Candidate, other: Candidate) -> str:
        return f"{self.text(candidate)} against {self.text(other)}"


YIELD = Criterion(
    "yield", "highest", lambda c: c.manufacturability.yield_, "{:.2%}", higher_is_better=True
)
COST = Criterion("cost", "lowest", lambda c: c.manufacturability.cost, "{:.2f}")
LENGTH = Criterion("length", "shortest", lambda c: c.length_mm, "{:.2f} mm")


def _of_objective(objective: Objective) -> Criterion:
    def read(candidate: Candidate) -> float:
        value = candidate.manufacturability.objective
        return objective.sign * math.inf if value is None else value

    is_high = objective.verb == "maximise"
    return Criterion(
        f"{objective.key} as built", "highest" if is_high else "lowest", read, "{:.4g}", is_high
    )


def _as_drawn(system: System, candidates: Sequence[Candidate]) -> Criterion | None:
    """The coupling itself, if the objective is a fibre's and no design's builds come near it."""
    objective, key = system.objective, CouplingEfficiency.key
    if not objective or not isinstance(metric := objective.figures[0].metric, Peaked):
        return None
    coupling = Criterion(
        f"{key} as drawn", "highest", lambda c: c.metrics.get(key) or 0, "{:.4g}", True
    )
    figures = np.array([c.manufacturability.objective for c in candidates], float)
    as_built = np.nan_to_num(metric.share(figures)).max()
    is_hopeless = as_built < LEAST_KEPT_AS_BUILT * max(map(coupling.read, candidates))
    return coupling if is_hopeless and Aim(system, as_built=True).has_a_peak else None


def criteria_of(system: System, candidates: Sequence[Candidate]) -> list[Criterion]:
    """In the order in which they decide. Without tolerances there is no yield."""
    criteria = [COST, LENGTH]
    if any(candidate.manufacturability.trials for candidate in candidates):
        criteria.insert(0, YIELD)
    criteria.sort(key=lambda criterion: criterion.name != system.manufacturing.rank_by)
    if not system.objective:
        return criteria
    return [_as_drawn(system, candidates) or _of_objective(system.objective), *criteria]


def intricacy_of(candidate: Candidate) -> int:
    return sum(families()[stage.type].intricacy for stage in candidate.stages)


def drawbacks_of(system: System, candidate: Candidate) -> float:
    return sum(
        float(system.options[stage.name, stage.type].drawbacks(stage.parameters))
        for stage in candidate.stages
        if stage.parameters
    )
