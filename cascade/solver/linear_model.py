"""Residuals to first order about some points, and the steps that this suggests."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cascade.optics.types import Flags, Floats, Integers
from cascade.solver.bounded_step import bounded_steps

__all__ = ["AtPoints", "LinearModel", "Origins"]

type AtPoints = Callable[[Floats, Integers], Floats]
"""From values[point, parameter] and each point's start, an array with a row for each point."""

_BLUR_STEP = 1e-6  # a depth of focus can be 1/10,000 of the gap before it
_DISCONTINUITY = 0.5  # a residual that changes more over a step has jumped, as when a ray fails
_PER_BLUR = 3.0  # a step that changes the beams' blur by a third of their size has a length of 1
_LEAST_BLUR = 1e-12
_RETURNS = 4  # corrections of one step, which each cost a few rays
_IN_THE_VALLEY = 0.02  # they end once the blur is as foreseen, to a step of this length


@dataclass(frozen=True)
class Origins:
    """Some of the starts, as they stand. Steps are [start, variable], in each one's `scales`."""

    starts: Integers
    values: Floats
    variables: Integers
    """[variable]: the parameters that move."""
    scales: Floats
    low: Floats
    high: Floats
    """The limits on a step, from the variables' bounds and the trust radius."""

    def take(self, rows: Flags | Integers) -> Self:
        limits = self.scales[rows], self.low[rows], self.high[rows]
        return type(self)(self.starts[rows], self.values[rows], self.variables, *limits)

    def within(self, radius: Floats | float) -> Self:
        return replace(self, low=self.low.clip(min=-radius), high=self.high.clip(max=radius))

    def moved(self, step: Floats) -> Floats:
        points = self.values.copy()
        points[:, self.variables] += step * self.scales
        return points

    def slopes(self, function: AtPoints, here: Floats, ways: Floats, size: float) -> Floats:
        """[start, output, way], by one-sided differences along `ways[start, way, variable]`."""
        rows, columns = np.nonzero(self.low < self.high)
        steps = np.where(self.high[rows, columns] < size, -size, size)[:, None]
        points = self.take(rows).moved(steps * ways[rows, columns])
        change = function(points, rows) - here[rows]
        change[np.abs(change) > _DISCONTINUITY] = 0
        slopes = np.zeros((*self.low.shape, here.shape[1]))
        slopes[rows, columns] = change / steps
        return slopes.mT


@dataclass(frozen=True)
class _Walls:
    """The blur about each origin, in units that make a change in it the length of a step."""

    blur_at: AtPoints
    weights: Floats
    """[start, beam, 1]"""
    here: Floats
    slopes: Floats
    """[start, term, variable]"""

    @classmethod
    def of(cls, blur_at: AtPoints, origins: Origins, ways: Floats) -> Self:
        blur = blur_at(origins.values, origins.starts)
        sizes = np.linalg.norm(blur, axis=-1, keepdims=True).clip(min=_LEAST_BLUR)
        weights = _PER_BLUR / np.sqrt(blur.shape[1]) / sizes

        def weighted(points: Floats, rows: Integers) -> Floats:
            return (blur_at(points, origins.starts[rows]) * weights[rows]).reshape(len(rows), -1)

        here = (blur * weights).reshape(len(blur), -1)
        return cls(blur_at, weights, here, origins.slopes(weighted, here, ways, _BLUR_STEP))

    def take(self, rows: Flags) -> Self:
        return type(self)(self.blur_at, self.weights[rows], self.here[rows], self.slopes[rows])

    def followed(self, origins: Origins, step: Floats) -> Floats:
        """The step, bent by Broyden's method until the blur comes out as it was expected to."""
        expected, slopes = self.here + np.matvec(self.slopes, step), self.slopes
        bend, foreseen = np.zeros_like(step), np.zeros_like(expected)
        for _ in range(_RETURNS):
            blur = self.blur_at(origins.moved(step), origins.starts) * self.weights
            off = blur.reshape(expected.shape) - expected
            surprise = off - foreseen
            off[np.abs(surprise).max(axis=1) < _IN_THE_VALLEY] = 0
            if not off.any():
                break
            per_bend = bend / np.vecdot(bend, bend)[:, None].clip(min=_LEAST_BLUR**2)
            slopes = slopes + surprise[..., None] * per_bend[:, None]
            room = origins.low - step, origins.high - step
            both_ways = np.hstack([slopes, -slopes]), np.hstack([off, -off])
            bend = bounded_steps(*both_ways, _identities(step), *room)
            step, foreseen = step + bend, off + np.matvec(slopes, bend)
        return step


def _identities(steps: Floats) -> Floats:
    return np.tile(np.eye(steps.shape[1]), (len(steps), 1, 1))


@dataclass(frozen=True)
class LinearModel:
    """Every array is [start, ...]."""

    origins: Origins
    residuals: Floats
    jacobian: Floats
    """[start, residual, variable]"""
    stiffness: Floats
    """[start, variable, variable]: the square of a step's length is this quadratic form of it."""
    walls: _Walls | None

    @classmethod
    def of(
        cls,
        origins: Origins,
        residuals: Floats,
        residuals_at: AtPoints,
        blur_at: AtPoints | None,
        size: float,
    ) -> Self:
        """In a valley, the differences are taken along it and, far more finely, across it.

        Those along each variable would all climb the walls, and their errors would hide the floor.
        """

        def at_points(points: Floats, rows: Integers) -> Floats:
            return residuals_at(points, origins.starts[rows])

        plain = _identities(origins.low)
        if not blur_at:
            jacobian = origins.slopes(at_points, residuals, plain, size)
            return cls(origins, residuals, jacobian, plain, None)
        walls = _Walls.of(blur_at, origins, plain)
        stiffness = plain + walls.slopes.mT @ walls.slopes
        squares, axes = np.linalg.eigh(stiffness)
        lengths = np.sqrt(squares.clip(min=1))[:, None]
        ways, back = axes / lengths @ axes.mT, axes * lengths @ axes.mT
        jacobian = origins.slopes(at_points, residuals, ways, size) @ back
        return cls(origins, residuals, jacobian, stiffness, walls)

    @property
    def starts(self) -> Integers:
        return self.origins.starts

    def take(self, rows: Flags) -> Self:
        arrays = self.residuals[rows], self.jacobian[rows], self.stiffness[rows]
        return type(self)(self.origins.take(rows), *arrays, self.walls and self.walls.take(rows))

    def within(self, radius: Floats) -> Self:
        return replace(self, origins=self.origins.within(radius))

    def change(self, step: Floats) -> Floats:
        """The predicted change in the residuals."""
        change: Floats = np.matvec(self.jacobian, step)
        return change

    def step(self, residuals: Floats, damping: Floats) -> Floats:
        """The damped step that cancels `residuals`."""
        each = damping[:, None, None] * self.stiffness
        return bounded_steps(self.jacobian, residuals, each, self.origins.low, self.origins.high)

    def reached_by(self, step: Floats) -> Floats:
        """[start, parameter]"""
        return self.origins.moved(self.walls.followed(self.origins, step) if self.walls else step)
