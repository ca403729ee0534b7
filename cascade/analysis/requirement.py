"""A target or a limit: the window in which a figure must lie."""

import math
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from cascade.analysis.metric import RATIO, Figure, Margins, Unit
from cascade.optics.types import Flags, Floats

__all__ = ["LOST", "Figures", "Margin", "Requirement", "passes"]

Margin = Literal["none", "safe", "aim"]

LOST = 3.0
"""The excess of a figure that does not exist, and the most that any counts for in a search."""
_ROUNDING = 1e-9
# In a window, as fractions of the way from an end to the middle.
_MOST_SAFE, _LEAST_AIM, _MOST_AIM = 0.5, 0.6, 0.9


class Figures(Protocol):
    def __getitem__(self, figure: Figure, /) -> Floats:
        """[design, case]"""


@dataclass(frozen=True)
class Requirement:
    """`figure` must lie from `low` to `high` in every case. They are in its metric's first unit."""

    key: str
    """As the system file has it."""
    figure: Figure
    low: float = -math.inf
    high: float = math.inf
    margins: Margins = Margins()  # noqa: RUF009 (it is frozen)
    unit: Unit = RATIO
    """The one that the user wrote it in."""
    is_target: bool = False
    as_built: bool = True
    """It counts in the yield."""

    @property
    def sides(self) -> int:
        """How many ends its window has."""
        return 2 if math.isfinite(self._scaled(self.low) - self._scaled(self.high)) else 1

    def _scaled(self, value: float) -> float:
        if not self.margins.relative:
            return value
        return math.log(value) if value > 0 else -math.inf

    def inset(self, margin: Margin) -> float:
        """How far inside each limit a figure must lie to keep that margin."""
        if margin == "none":
            return -_ROUNDING
        half = (self._scaled(self.high) - self._scaled(self.low)) / 2
        if margin == "safe":
            return min(self.margins.safe, _MOST_SAFE * half) - _ROUNDING
        if half == math.inf:
            return self.margins.aim
        return min(max(self.margins.aim, _LEAST_AIM * half), _MOST_AIM * half)

    def excess(self, figures: Figures, margin: Margin, most: float = LOST) -> Floats:
        """[design, side, case]: how far past each limit, weighted. Inside, it is negative."""
        values = figures[self.figure]
        if self.margins.relative:
            values = np.log(np.maximum(values, 1e-12))
        low, high = self._scaled(self.low), self._scaled(self.high)
        values = values[:, None]
        if high == math.inf:
            past = low - values
        elif low == -math.inf:
            past = values - high
        else:
            past = np.concatenate([low - values, values - high], axis=1)
        return np.fmin(self.margins.weight * (past + self.inset(margin)), most)

    def achieved(self, figures: Figures) -> Floats:
        """[design]: the case that comes closest to a limit, or goes furthest past it."""
        worst = self.excess(figures, "none", math.inf).max(axis=1).argmax(axis=1)
        return figures[self.figure][np.arange(len(worst)), worst]

    def met(self, figures: Figures, margin: Margin = "none") -> Flags:
        return self.excess(figures, margin).max(axis=(1, 2), initial=-1) <= 0


def passes(
    requirements: tuple[Requirement, ...], figures: Figures, margin: Margin = "none"
) -> Flags:
    inside: Flags = np.all([each.met(figures, margin) for each in requirements], axis=0)
    return inside
