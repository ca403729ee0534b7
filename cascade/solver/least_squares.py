"""Damped least squares on inequalities, within bounds, for many starting points at once.

Each start has residuals r(x) that should all be at most 0. Its merit function is the sum of
max(r, 0)². The method is Levenberg-Marquardt with forward differences. Each step is the smallest
that satisfies the linearised residuals, and a second-order correction keeps it in the narrow,
curved valleys that lenses have. Steps are measured in each variable's own scale.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from cascade.optics.types import Flags, Floats, Integers

__all__ = ["DIFFERENCE_STEP", "FOR_AN_OBJECTIVE", "LeastSquares", "Schedule"]

DIFFERENCE_STEP = 1e-4  # small beside the curvature, and large beside the tracer's noise
_DISCONTINUITY = 0.5  # a residual that changes more over that step has jumped, as when a ray fails
_TRUST_RADIUS = 0.4  # under 1, so that no step takes a length through zero
_TRUST_SHRINK = 0.3  # after a failed step, the radius is this fraction of that step
_DAMPING_FALL = 4  # after a good step
_GOOD_GAIN = 0.6  # a step that gains this much of the predicted gain needs no correction
_TRIES = 2  # steps tried on one Jacobian, which costs a trace for each variable
_GOLDEN_SECTION = (5**0.5 - 1) / 2  # its multiples spread evenly, and follow no lens's own period
_STALLS = 3  # slow iterations in a row before a start is given up
_ACTIVE_SET_PASSES = 6  # a cap, as the active set can cycle
_BOUND_ROUNDING = 1e-12  # a step that is clipped by less has not met its bound
_RESIDUAL_ROUNDING = 1e-6  # a linearised residual under this is not violated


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


@dataclass(frozen=True)
class _LinearModel:
    """Some of the starts, each linearised about its `origin`. Every array is [start, ...]."""

    starts: Integers
    origin: Floats
    scales: Floats
    residuals: Floats
    jacobian: Floats
    """[start, residual, variable]"""
    low: Floats
    high: Floats
    """The limits on the step, from the variables' bounds and the trust radius."""

    def take(self, rows: Flags) -> Self:
        return type(self)(*(getattr(self, own.name)[rows] for own in fields(self)))

    def within(self, radius: Floats) -> Self:
        return replace(self, low=self.low.clip(min=-radius), high=self.high.clip(max=radius))

    def change(self, step: Floats) -> Floats:
        """The predicted change in the residuals."""
        return (self.jacobian @ step[..., None])[..., 0]

    def step(self, residuals: Floats, damping: Floats) -> Floats:
        """The damped step that cancels `residuals`, by an active-set method.

        Residuals and bounds join the active set as the step runs into them.
        """
        active = residuals > 0
        at_bound = np.zeros(self.low.shape, bool)
        step = np.zeros(self.low.shape)
        identity = np.eye(self.low.shape[1])
        for _ in range(_ACTIVE_SET_PASSES):
            jacobian = self.jacobian * active[..., None]
            normal = jacobian.transpose(0, 2, 1) @ jacobian + damping[:, None, None] * identity
            downhill = -(residuals[:, None] @ jacobian)[:, 0]
            # The equation of a variable at its bound is replaced by one that holds it there.
            matrix = np.where(at_bound[..., None], identity, normal)
            right_side = np.where(at_bound, step, downhill)
            unbounded = np.linalg.solve(matrix, right_side[..., None])[..., 0]
            step = unbounded.clip(self.low, self.high)
            clipped = ~at_bound & (np.abs(step - unbounded) > _BOUND_ROUNDING)
            violated = ~active & (residuals + self.change(unbounded) > _RESIDUAL_ROUNDING)
            # A clipped step's residuals are judged once the other variables have made up for it.
            violated &= ~clipped.any(axis=1, keepdims=True)
            if not (clipped.any() or violated.any()):
                break
            active, at_bound = active | violated, at_bound | clipped
        return step


@dataclass
class LeastSquares:
    """The best point so far of every start. `values` and `residuals` improve as it iterates."""

    residuals_at: Callable[[Floats, Integers], Floats]
    """From values[point, parameter] and each point's start, residuals[point, residual]."""
    scales_at: Callable[[Floats], Floats]
    """The change in each parameter that counts as a step of 1."""
    is_done: Callable[[Floats], Flags]
    """From residuals, which starts are good enough."""
    bounds: tuple[Floats, Floats]
    """Each is [parameter], or [start, parameter]."""
    values: Floats
    residuals: Floats
    schedule: Schedule
    difference_step: float = DIFFERENCE_STEP

    def __post_init__(self) -> None:
        self.values, self.residuals = self.values.copy(), self.residuals.copy()
        self._low, self._high = (np.broadcast_to(end, self.values.shape) for end in self.bounds)
        self._free = np.flatnonzero((self._low < self._high).any(axis=0))
        self._variables: Integers = self._free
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
            self._variables = _in_turn(self._free, self.schedule.most_variables, iteration)
            self._descend(self._linearise(starts))
            slow = self.merit[starts] > self.schedule.stall_ratio * before
            stalls[starts] = np.where(slow, stalls[starts] + 1, 0)
            done = self.is_done(self.residuals)
            yield done

    def run(self) -> None:
        for _ in self.iterate():
            pass

    def _linearise(self, starts: Integers) -> _LinearModel:
        origin = self.values[starts]
        scales = self.scales_at(origin)[:, self._variables]
        low, high = (
            (end[starts] - origin)[:, self._variables] / scales for end in (self._low, self._high)
        )
        return _LinearModel(
            starts=starts,
            origin=origin,
            scales=scales,
            residuals=self.residuals[starts],
            jacobian=self._jacobian(starts, scales, low, high),
            low=low.clip(min=-_TRUST_RADIUS),
            high=high.clip(max=_TRUST_RADIUS),
        )

    def _jacobian(self, starts: Integers, scales: Floats, low: Floats, high: Floats) -> Floats:
        """By one-sided differences, with every free variable of every start in one batch."""
        rows, columns = np.nonzero(low < high)
        steps = np.where(high[rows, columns] < self.difference_step, -1, 1) * self.difference_step
        points = self.values[starts[rows]]
        points[np.arange(len(rows)), self._variables[columns]] += steps * scales[rows, columns]
        change = self.residuals_at(points, starts[rows]) - self.residuals[starts[rows]]
        change[np.abs(change) > _DISCONTINUITY] = 0
        jacobian = np.zeros((*low.shape, change.shape[1]))
        jacobian[rows, columns] = change / steps[:, None]
        return jacobian.transpose(0, 2, 1)

    def _descend(self, model: _LinearModel) -> None:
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

    def _try(self, model: _LinearModel, step: Floats) -> Floats:
        """The residuals after `step`. A start moves there if that lowers its merit function."""
        points = model.origin.copy()
        points[:, self._variables] += step * model.scales
        points = points.clip(self._low[model.starts], self._high[model.starts])
        residuals = self.residuals_at(points, model.starts)
        better = _merit(residuals) < self.merit[model.starts]
        self.values[model.starts[better]] = points[better]
        self.residuals[model.starts[better]] = residuals[better]
        return residuals

    def _gain(self, model: _LinearModel) -> Floats:
        """How far each merit function has fallen since it was linearised."""
        return _merit(model.residuals) - self.merit[model.starts]
