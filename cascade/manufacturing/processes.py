"""Which process makes each lens, what it costs, and how far its edge lies past the aperture."""

from dataclasses import dataclass

import numpy as np

from cascade.assembly import Assembly
from cascade.optics.types import Floats, Integers
from cascade.spec.shop import cost_factors, edge_margin_mm, is_made

__all__ = ["Making", "plan_making"]

_SMALL_LENS_MM = 5.0
"""Above this size, cost grows with the square root of the size."""
_GRADE_STEPS = {"none": 0, "commercial": -1, "precision": 0, "high": 1}


@dataclass(frozen=True)
class Making:
    """How one stage is made, for each design."""

    process: Integers
    """A position among the system's allowed processes."""
    cost_factors: dict[str, Floats]
    edge_margin_mm: Floats
    """The run-out from the clear aperture to the edge."""

    @property
    def cost(self) -> Floats:
        product: Floats = np.prod(list(self.cost_factors.values()), axis=0)
        return product


def _making(assembly: Assembly, at: int) -> Making:
    system, batch, process = assembly.system, assembly.batch, assembly.processes[:, at]
    stage, part = assembly.parts[at]
    data, span = system.process_data, batch.span_mm(part)
    by_process = cost_factors(system, stage, assembly.materials[:, at], batch.only(part))
    factors = {
        name: np.nan_to_num(factor[np.arange(len(process)), process], nan=1.0)
        for name, factor in by_process.items()
    }
    factors["size"] = np.sqrt(span / _SMALL_LENS_MM).clip(min=1)
    steps = _GRADE_STEPS[system.manufacturing.grade]
    factors["grade"] = np.full(len(process), data.grade_cost_factor**steps)
    return Making(process, factors, edge_margin_mm(system, process, span))


def plan_making(assembly: Assembly) -> list[Making | None]:
    """One entry for each stage. A mirror or a bought part has None."""
    return [
        _making(assembly, at) if is_made(assembly.system, stage) else None
        for at, stage in enumerate(assembly.chain)
    ]
