"""The rows of a table that no other row beats."""

import numpy as np

from cascade.optics.types import Floats

__all__ = ["front_of"]


def front_of(costs: Floats) -> list[int]:
    """The rows of `costs[row, objective]` that no other matches on all and undercuts on one.

    They come in order of the first objective.

    >>> front_of(np.array([[2.0, 1.0], [1.0, 3.0], [2.0, 2.0]]))
    [1, 0]
    """
    front: list[int] = []
    for row in np.lexsort(costs.T[::-1]).tolist():  # only an earlier row can beat a later one
        rivals = costs[front]
        if not ((rivals <= costs[row]).all(axis=1) & (rivals < costs[row]).any(axis=1)).any():
            front.append(row)
    return front
