"""One step of damped least squares on inequalities, within bounds.

The step x minimises  Σ max(r + J x, 0)² + xᵀ D x,  which is convex and made of quadratic pieces.
Newton's method solves the present piece, and the step goes that way only as far as the sum falls
and the bounds allow. So it improves at every pass, wherever it is stopped.
"""

import math

import numpy as np

from cascade.optics.types import Flags, Floats
from cascade.tracing.jit import helper, kernel

__all__ = ["bounded_steps"]

_MOST_PASSES = 60
"""Each takes in or lets go of a bound, or of some residuals."""
_MOST_TRIES = 40
"""Along one line."""
_FLAT = 1e-6
"""A line's minimum is where its slope has fallen to this share."""
_ROUNDING = 1e-13
"""Of a diagonal entry: a smaller pivot is noise."""


@helper
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@helper
def _add(times: float, source: Floats, target: Floats) -> None:
    for i in range(target.size):
        target[i] += times * source[i]


@helper
def _newton(matrix: Floats, slope: Floats, is_held: Flags, way: Floats) -> None:
    """Solve for the `way` down, with the held variables at rest. It overwrites the upper triangle,
    which is all that it reads of the `matrix`.
    """
    count = way.size
    for i in range(count):
        way[i] = _ROUNDING * matrix[i, i]
    rest = slope.copy()
    for i in range(count):
        if is_held[i]:
            continue
        matrix[i, i] = max(matrix[i, i], way[i])
        for j in range(i + 1, count):
            share = matrix[i, j] / matrix[i, i]
            _add(-share, matrix[i, j:], matrix[j, j:])
            rest[j] -= share * rest[i]
    for i in range(count - 1, -1, -1):
        way[i] = 0.0
        if not is_held[i]:
            way[i] = -(rest[i] + _dot(matrix[i, i + 1 :], way[i + 1 :])) / matrix[i, i]


@helper
def _lowest_along(now: Floats, rates: Floats, slope: float, bend: float, most: float) -> float:
    """How far to go, up to `most`. The damping alone has that `slope` and `bend` at the outset."""
    short, far, distance, at_outset = 0.0, most, 0.0, 0.0
    for attempt in range(_MOST_TRIES):
        total, curvature = slope + distance * bend, bend
        for i in range(now.size):
            excess = now[i] + distance * rates[i]
            if excess > 0.0:
                total, curvature = total + excess * rates[i], curvature + rates[i] ** 2
        if attempt == 0:
            at_outset = total
        if abs(total) <= _FLAT * abs(at_outset) or (total < 0.0 and distance == most):
            return distance
        short, far = (distance, far) if total < 0.0 else (short, distance)
        distance = min(distance - total / curvature, most)
        if not short < distance <= far:
            distance = 0.5 * (short + far)
    return short


@helper
def _descend(
    jacobian: Floats, now: Floats, damping: Floats, low: Floats, high: Floats, step: Floats
) -> None:
    """`now` are the residuals, which follow the `step` from 0."""
    count = step.size
    matrix, slope, way = np.empty((count, count)), np.empty(count), np.empty(count)
    rates, is_held = np.empty(now.size), np.ones(count, np.bool_)
    is_settled = True
    for _ in range(_MOST_PASSES):
        for i in range(count):
            slope[i] = _dot(damping[i], step)
            for j in range(count):
                matrix[i, j] = damping[i, j]
        for row in range(now.size):
            if now[row] > 0.0:
                _add(now[row], jacobian[row], slope)
                for i in range(count):
                    _add(jacobian[row, i], jacobian[row, i:], matrix[i, i:])
        if is_settled:  # a variable leaves its bound only when the others can do no better
            for i in range(count):
                if is_held[i] and (step[i] > low[i] or slope[i] < 0.0):
                    is_held[i] = step[i] >= high[i] and (slope[i] <= 0.0 or low[i] == high[i])
                    is_settled &= is_held[i]
            if is_settled:
                return
        _newton(matrix, slope, is_held, way)

        most, nearest, pull, bend = math.inf, 0, 0.0, 0.0
        for i in range(count):
            along = _dot(damping[i], way)
            pull, bend = pull + along * step[i], bend + along * way[i]
            room = ((high[i] if way[i] > 0.0 else low[i]) - step[i]) / way[i]
            if way[i] != 0.0 and room < most:
                most, nearest = room, i
        for row in range(now.size):
            rates[row] = _dot(jacobian[row], way)
        distance = _lowest_along(now, rates, pull, bend, most)

        is_settled = distance < most
        for row in range(now.size):
            moved = now[row] + distance * rates[row]
            is_settled &= (moved > 0.0) == (now[row] > 0.0)
            now[row] = moved
        _add(distance, way, step)
        if distance == most:
            step[nearest] = high[nearest] if way[nearest] > 0.0 else low[nearest]
            is_held[nearest] = True


@kernel
def _descend_all(
    jacobian: Floats, residuals: Floats, damping: Floats, low: Floats, high: Floats, steps: Floats
) -> None:
    for at in range(steps.shape[0]):
        _descend(jacobian[at], residuals[at], damping[at], low[at], high[at], steps[at])


def bounded_steps(
    jacobian: Floats, residuals: Floats, damping: Floats, low: Floats, high: Floats
) -> Floats:
    """[start, variable], from J[start, residual, variable], r and D[start, variable, variable]."""
    steps: Floats = np.zeros(low.shape).clip(low, high)
    now = residuals + np.matvec(jacobian, steps)
    jacobian, now, damping, low, high = map(
        np.ascontiguousarray, (jacobian, now, damping, low, high)
    )
    _descend_all(jacobian, now, damping, low, high, steps)
    return steps
