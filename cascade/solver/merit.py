"""The merit function: from a design's variables, through a trace, to its residuals.

A residual is how far one figure, in one case, lies past the value that the solver aims for. The
aim is inside the safe limit, which is inside the user's own.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cascade.analysis.evaluate import Evaluation, evaluate
from cascade.analysis.fidelity import Fidelity
from cascade.analysis.requirement import Figures, Requirement
from cascade.assembly import Assembly
from cascade.designs import Designs
from cascade.optics.types import Flags, Floats, Integers
from cascade.solver.context import Context
from cascade.solver.least_squares import LeastSquares, Schedule
from cascade.solver.steering import is_peaked, toward_focus, toward_peak
from cascade.solver.valley import Valley

__all__ = ["MeritFunction", "Trace", "worst_miss"]

_BOOKKEEPING = 1e-3  # the weight left to a requirement that is steered by its mismatch instead
_ROUNDING = 1e-9  # lets a residual with no slack sit exactly on its limit


def worst_miss(requirement: Requirement, figures: Figures, floor: float = 0.0) -> Floats:
    """[design]: how far the worst case is past the safe limit, but no less than `floor`."""
    return requirement.excess(figures, "safe").max(axis=(1, 2), initial=floor)


@dataclass(frozen=True)
class Trace:
    starts: Integers
    """For each design, the starting design that it comes from."""
    figures: Evaluation[Assembly]


class MeritFunction:
    """The residuals of `requirements`, for a batch of starting designs of one chain."""

    def __init__(
        self,
        designs: Designs,
        requirements: Sequence[Requirement],
        fidelity: Fidelity,
        context: Context,
        *,
        sharp: Sequence[Requirement] = (),
    ) -> None:
        """A few rays' blur leads the way to each of the `sharp` ceilings on a width."""
        self._designs, self._requirements = designs, requirements
        self._fidelity, self._context = fidelity, context
        self._peaked = [requirement for requirement in requirements if is_peaked(requirement)]
        self._sharp = list(sharp)
        self.at_start = self._trace(designs.values, np.arange(len(designs)))
        self._cases = [
            requirement.excess(self.at_start.figures, "aim")[0].size for requirement in requirements
        ]
        self._offsets = np.zeros((len(designs), sum(self._cases)))
        slack = [
            requirement.margins.weight * (requirement.inset("aim") - requirement.inset("safe"))
            for requirement in requirements
        ]
        weights = [
            _BOOKKEEPING if each in self._peaked + self._sharp else 1.0 for each in requirements
        ]
        self._weights = np.repeat(weights, self._cases)
        self._slack = np.repeat(slack, self._cases) * self._weights

    def residuals(self, trace: Trace, slack_free: float = 0.0) -> Floats:
        """[design, residual]. That fraction of the way from each aim to its safe limit is free."""
        excesses = [requirement.excess(trace.figures, "aim") for requirement in self._requirements]
        residuals = np.hstack([excess.reshape(len(trace.starts), -1) for excess in excesses])
        residuals = (residuals + self._offsets[trace.starts]) * self._weights
        steering = [
            each.margins.weight
            / each.figure.metric.margins.weight
            * toward_peak(each, trace.figures)
            for each in self._peaked
        ]
        steering += [toward_focus(each, trace.figures) for each in self._sharp]
        return np.hstack([residuals - slack_free * self._slack, *steering])

    def correct_to(self, verified: Sequence[Figures]) -> None:
        """Offset each requirement that a starting design fails by more on the fine trace than here.

        Refinement would otherwise be content with a design that verification has refused.
        """
        offsets = np.zeros((len(verified), len(self._requirements)))
        for column, requirement in enumerate(self._requirements):
            quick = worst_miss(requirement, self.at_start.figures, floor=-np.inf)
            for row, figures in enumerate(verified):
                if (fine := worst_miss(requirement, figures)[0]) > 0:
                    offsets[row, column] = max(fine - quick[row], 0)
        self._offsets = np.repeat(offsets, self._cases, axis=1)

    def within(self, residuals: Floats, fraction: float) -> Flags:
        """Which designs use no more than this fraction of any residual's slack."""
        own = residuals[:, : len(self._slack)]
        return np.all(own <= fraction * self._slack + _ROUNDING * self._weights, axis=1)

    def minimiser(
        self,
        residuals_of: Callable[[Trace], Floats],
        is_done: Callable[[Floats], Flags],
        schedule: Schedule,
    ) -> LeastSquares:
        figures = [requirement.figure for requirement in self._requirements]
        valley = Valley(self._designs, self.at_start.figures.modules, figures)
        return LeastSquares(
            residuals_at=lambda values, starts: residuals_of(self._trace(values, starts)),
            scales_at=lambda values: replace(self._designs, values=values).steps,
            is_done=is_done,
            bounds=self._designs.bounds,
            values=self._designs.values,
            residuals=residuals_of(self.at_start),
            schedule=schedule,
            blur_at=valley.blur_at,
        )

    def _trace(self, values: Floats, starts: Integers) -> Trace:
        self._context.count_traces(len(values))
        assembly = replace(self._designs.take(starts), values=values).assembly()
        return Trace(starts, evaluate(assembly, self._requirements, self._fidelity.take(starts)))
