"""Damped least squares on inequalities, within bounds, for many starting points at once.

Each start has residuals r(x) that should all be at most 0. Its merit function is the sum of
max(r, 0)². The method is Levenberg-Marquardt with forward differences. Each step is the shortest
that satisfies the linearised residuals, and is corrected once if they turn out to be curved.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from cascade.optics.types import Flags, Floats, Integers
from cascade.solver.linear_model import AtPoints, LinearModel, Origins

__all__ = ["FOR_AN_OBJECTIVE", "LeastSquares", "Schedule"]

_DIFFERENCE_STEP = 1e-4  # small beside the curvature, and large beside the tracer's noise
_TRUST_RADIUS = 0.4  # under 1, so that no step takes a length through zero
_TRUST_SHRINK = 0.3  # after a failed step, the radius is this fraction of that step
_DAMPING_FALL = 4  # after a good step
_GOOD_GAIN = 0.6  # a step that gains this much of the predicted gain needs no correction
_TRIES = 2  # steps tried on one Jacobian, which costs a trace for each variable
_GOLDEN_SECTION = (5**0.5 - 1) / 2  # its multiples spread evenly, and follow no lens's own period
_STALLS = 3  # slow iterations in a row before a start is given up


@dataclass(frozen=True)
class Schedule:
    """How long to iterate, and how boldly."""

    iterations: int
    damping: float = 1e-3
    """The damping at the start."""
    stall_ratio: float = 0.93
    """An iteration is slow if it leaves more than this fraction of the merit function."""
    damping_rise: float = 10
    """After a failed step."""
    most_variables: int | None = None
    """That move in one iteration. If there are more, they take turns."""


FOR_AN_OBJECTIVE = Schedule(iterations=25, damping=1e-4, stall_ratio=0.99)
"""Patient and lightly damped, as an objective falls slowly beside a violated requirement."""


def _merit(residuals: Floats) -> Floats:
    return np.square(residuals.clip(min=0)).sum(axis=1)


def _in_turn(variables: Integers, most: int | None, iteration: int) -> Integers:
    """Those that move in this iteration, from all along the chain."""
    if most is None:
        return variables
    order = np.argsort(np.arange(len(variables)) * _GOLDEN_SECTION % 1)
    return variables[np.sort(np.roll(order, -iteration * most)[:most])]


@dataclass
class LeastSquares:
    """The best point so far of every start. `values` and `residuals` improve as it iterates."""

    residuals_at: AtPoints
    """It gives [point, residual]."""
    scales_at: Callable[[Floats], Floats]
    """The change in each parameter that counts as a step of 1."""
    is_done: Callable[[Floats], Flags]
    """From residuals, which starts are good enough."""
    bounds: tuple[Floats, Floats]
    """Each is [parameter], or [start, parameter]."""
    values: Floats
    residuals: Floats
    schedule: Schedule
    blur_at: AtPoints | None = None
    """It gives [point, beam, term]: the walls of a `Valley`, which the steps are to follow."""
    difference_step: float = _DIFFERENCE_STEP

    def __post_init__(self) -> None:
        self.values, self.residuals = self.values.copy(), self.residuals.copy()
        self._low, self._high = (np.broadcast_to(end, self.values.shape) for end in self.bounds)
        self._free = np.flatnonzero((self._low < self._high).any(axis=0))
        self.is_moving = (self._low < self._high).any(axis=1)
        """[start]: clear one to stop it where it is."""
        self._damping = np.full(len(self.values), self.schedule.damping)

    @property
    def merit(self) -> Floats:
        return _merit(self.residuals)

    def iterate(self) -> Iterator[Flags]:
        """Yields which starts are done: at the outset, and after each iteration."""
        stalls = np.zeros(len(self.values), int)
        done = self.is_done(self.residuals)
        yield done
        for iteration in range(self.schedule.iterations):
            starts = np.flatnonzero(~done & self.is_moving & (stalls < _STALLS))
            if not starts.size:
                return
            before = self.merit[starts]
            variables = _in_turn(self._free, self.schedule.most_variables, iteration)
            self._descend(self._linearise(starts, variables))
            slow = self.merit[starts] > self.schedule.stall_ratio * before
            stalls[starts] = np.where(slow, stalls[starts] + 1, 0)
            done = self.is_done(self.residuals)
            yield done

    def run(self) -> None:
        for _ in self.iterate():
            pass

    def _linearise(self, starts: Integers, variables: Integers) -> LinearModel:
        values = self.values[starts]
        scales = self.scales_at(values)[:, variables]
        low, high = (
            (end[starts] - values)[:, variables] / scales for end in (self._low, self._high)
        )
        origins = Origins(starts, values, variables, scales, low, high).within(_TRUST_RADIUS)
        return LinearModel.of(
            origins, self.residuals[starts], self.residuals_at, self.blur_at, self.difference_step
        )

    def _descend(self, model: LinearModel) -> None:
        """Step; correct the steps that gain too little; try again, shorter, where both fail."""
        for attempt in range(_TRIES):
            step = model.step(model.residuals, self._damping[model.starts])
            reached = self._try(model, step)
            gain = self._gain(model)
            predicted = _merit(model.residuals) - _merit(model.residuals + model.change(step))
            good = (gain > 0) & (gain > _GOOD_GAIN * predicted)
            if attempt == 0:
                self._damping[model.starts[good]] /= _DAMPING_FALL

            # The correction solves again, with the linear model's error added to the residuals.
            poor = ~good & ~self.is_done(self.residuals[model.starts])
            if not poor.any():
                return
            corrected = (reached - model.change(step))[poor]
            model = model.take(poor)
            step = model.step(corrected, self._damping[model.starts])
            self._try(model, step)

            failed = self._gain(model) <= 0
            if not failed.any():
                return
            self._damping[model.starts[failed]] *= self.schedule.damping_rise
            radius = _TRUST_SHRINK * np.abs(step).max(axis=1, keepdims=True)
            model = model.within(radius).take(failed)

    def _try(self, model: LinearModel, step: Floats) -> Floats:
        """The residuals after `step`. A start moves there if that lowers its merit function."""
        points = model.reached_by(step).clip(self._low[model.starts], self._high[model.starts])
        residuals = self.residuals_at(points, model.starts)
        better = _merit(residuals) < self.merit[model.starts]
        self.values[model.starts[better]] = points[better]
        self.residuals[model.starts[better]] = residuals[better]
        return residuals

    def _gain(self, model: LinearModel) -> Floats:
        """How far each merit function has fallen since it was linearised."""
        return _merit(model.residuals) - self.merit[model.starts]
