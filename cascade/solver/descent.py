"""Bounded least squares on inequalities, for many starting points at once.

Each start has rows g(x) that should all be at most 0, and minimises the sum of max(g, 0)². The
method is Levenberg-Marquardt with forward differences, the least step that satisfies the
linearised rows, and second-order corrections to stay in the narrow valleys that lenses have.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from cascade.optics.types import Flags, Floats, Integers

__all__ = ["Descent", "RowsOf"]

RowsOf = Callable[[Floats, Integers], Floats]
"""From values[point, parameter] and the start that each point belongs to, g[point, row]."""

_PROBE = 1e-4
_LONGEST_STEP = 0.4
_JUMP = 0.5


def _cost(rows: Floats) -> Floats:
    cost: Floats = np.square(rows.clip(min=0)).sum(axis=1)
    return cost


def _least_step(rows: Floats, slopes: Floats, damping: Floats, low: Floats, high: Floats) -> Floats:
    """Rows and bounds join the active set as the step runs into them."""
    active, pinned, step = rows > 0, np.zeros(low.shape, bool), np.zeros(low.shape)
    identity = np.eye(low.shape[1])
    for _ in range(6):
        held = slopes * active[..., None]
        normal = held.transpose(0, 2, 1) @ held + damping[:, None, None] * identity
        pull = -(rows[:, None] @ held)[:, 0]
        normal = np.where(pinned[..., None], identity, normal)
        free = np.linalg.solve(normal, np.where(pinned, step, pull)[..., None])[..., 0]
        step = free.clip(low, high)
        # Where a bound stops the step, the rows are tested once the others have made up for it.
        blocked = ~pinned & (np.abs(step - free) > 1e-12)
        broken = ~active & (rows + (slopes @ free[..., None])[..., 0] > 1e-6)
        broken &= ~blocked.any(axis=1, keepdims=True)
        if not (blocked.any() or broken.any()):
            break
        active, pinned = active | broken, pinned | blocked
    return step


@dataclass
class Descent:
    rows_of: RowsOf
    values: Floats
    low: Floats
    high: Floats
    unit_of: Callable[[Floats], Floats]
    """The change in each parameter that counts as a step of 1."""

    def __post_init__(self) -> None:
        self.values = self.values.copy()
        self.rows = self.rows_of(self.values, np.arange(len(self.values)))

    @property
    def cost(self) -> Floats:
        return _cost(self.rows)

    def _slopes(self, starts: Integers, free: Integers, unit: Floats) -> Floats:
        values, count = self.values[starts], len(free)
        probe = np.where(values[:, free] + _PROBE * unit > self.high[free], -_PROBE, _PROBE)
        points = values[:, None].repeat(count, axis=1)
        points[:, np.arange(count), free] += probe * unit
        probed = self.rows_of(points.reshape(-1, values.shape[1]), starts.repeat(count))
        change = probed.reshape(len(starts), count, -1) - self.rows[starts, None]
        change[np.abs(change) > _JUMP] = 0
        slopes: Floats = (change / probe[..., None]).transpose(0, 2, 1)
        return slopes

    def steps(
        self,
        most: int,
        is_done: Callable[[Floats], Flags],
        damping: float = 1e-3,
        stall: float = 0.93,
    ) -> Iterator[Flags]:
        """Improve every start that is neither done nor stuck. Yields which are done, each step.

        A start is stuck after three steps in a row that each leave over `stall` of its cost.
        """
        free = np.flatnonzero(self.low < self.high)
        dampings, stalls = np.full(len(self.values), damping), np.zeros(len(self.values), int)
        for taken in range(most + 1):
            done = is_done(self.rows)
            yield done
            starts = np.flatnonzero(~done & (stalls < 3))
            if not (starts.size and free.size) or taken == most:
                return
            origin, before = self.values[starts], self.cost[starts]
            unit = self.unit_of(origin)[:, free]
            slopes, rows = self._slopes(starts, free, unit), self.rows[starts]
            low = ((self.low[free] - origin[:, free]) / unit).clip(min=-_LONGEST_STEP)
            high = ((self.high[free] - origin[:, free]) / unit).clip(max=_LONGEST_STEP)
            trying, apparent = np.arange(len(starts)), rows.copy()
            for attempt in range(4):
                own = starts[trying]
                step = _least_step(
                    apparent[trying], slopes[trying], dampings[own], low[trying], high[trying]
                )
                points = origin[trying]
                points[:, free] += step * unit[trying]
                points = points.clip(self.low, self.high)
                found = self.rows_of(points, own)
                better = _cost(found) < self.cost[own]
                self.values[own[better]], self.rows[own[better]] = points[better], found[better]
                # Even attempts are followed by a correction, odd ones by a shorter step.
                apparent[trying] = found - (slopes[trying] @ step[..., None])[..., 0]
                promised = _cost(rows[trying] + (slopes[trying] @ step[..., None])[..., 0])
                gained = before[trying] - self.cost[own]
                good = (gained > 0.6 * (before[trying] - promised)) & (gained > 0)
                if attempt == 0:
                    dampings[own[good]] /= 4
                if attempt % 2:
                    good |= gained > 0
                    short = trying[~good]
                    apparent[short], dampings[own[~good]] = rows[short], dampings[own[~good]] * 10
                    reach = 0.3 * np.abs(step[~good]).max(axis=1, keepdims=True)
                    low[short], high[short] = (
                        low[short].clip(min=-reach),
                        high[short].clip(max=reach),
                    )
                trying = trying[~good & ~is_done(self.rows[own])]
                if not trying.size:
                    break
            slow = self.cost[starts] > stall * before
            stalls[starts] = np.where(slow, stalls[starts] + 1, 0)
