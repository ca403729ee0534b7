"""A response surface: how a design's figures follow its errors, fitted to traced builds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cascade.assembly import Assembly
from cascade.manufacturing.alignment import signals
from cascade.manufacturing.perturbations import Error, built
from cascade.optics.types import Floats

__all__ = ["Basis", "combine", "fit", "leading_mixes"]

_RIDGE = 1e-6
"""Keeps the fit solvable when two terms are the same, or one is nil."""
_MOST_LEVERAGE = 0.98


def combine(rows: Floats, weights: Floats) -> Floats:
    """rows @ weights, stored by columns, as what follows is mostly a maximum over a few of them."""
    return (weights.T @ rows.T).T


def leading_mixes(columns: Floats, count: int) -> Floats:
    """[row, count]: the principal components that vary most."""
    centred = columns - columns.mean(axis=0)
    return combine(centred, np.linalg.eigh(centred.T @ centred)[1][:, -count:])


@dataclass(frozen=True)
class Basis:
    """A figure follows each error, and more than linearly the defocus and pointing they sum to."""

    to_signals: Floats
    """[error, 4]: each error's part in the two axes' defocus and pointing, before alignment."""

    @classmethod
    def of(cls, assembly: Assembly, errors: Sequence[Error]) -> Self:
        alone = np.eye(len(errors))
        ends = signals(built(assembly, errors, np.vstack([alone, -alone]), align=False))
        slopes = ends[: len(errors)] - ends[len(errors) :]
        return cls(slopes / (np.linalg.norm(slopes, axis=0) + 1e-9))

    def sums(self, shares: Floats) -> Floats:
        return combine(shares, self.to_signals)

    @staticmethod
    def of_sums(sums: Floats) -> Floats:
        square = sums * sums
        return np.hstack([square, square[:, :2] * sums[:, :2], np.abs(sums)])

    def __call__(self, shares: Floats) -> Floats:
        """[build, term]: 1, the errors, their squares, then the terms of their sums."""
        curved = self.of_sums(self.sums(shares))
        return np.hstack([np.ones((len(shares), 1)), shares, shares * shares, curved])


def fit(terms: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Least-squares weights [term, figure], and each build's residual had it been left out."""
    across = terms.T
    inverse = np.linalg.inv(across @ terms + _RIDGE * np.eye(len(across)))
    weights = combine(inverse, combine(across, values))
    leverage = (combine(terms, inverse) * terms).sum(axis=1, keepdims=True)
    return weights, (values - combine(terms, weights)) / (1 - leverage.clip(max=_MOST_LEVERAGE))
