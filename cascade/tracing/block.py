"""A block of rays, small enough for the first-level cache.

Its rows lie at fixed distances in one buffer, so the compiler knows that they do not overlap and
turns each loop over the rays into vector instructions.
"""

import numpy as np

from cascade.optics.types import Floats
from cascade.tracing.jit import helper

__all__ = [
    "ARRIVING_L",
    "ARRIVING_M",
    "ARRIVING_N",
    "BLOCK",
    "CONIC_SAG",
    "DISTANCE",
    "FILL",
    "FILL_KEPT",
    "FILL_PER_X",
    "FILL_PER_Y",
    "NORMAL_X",
    "NORMAL_Y",
    "NORMAL_Z",
    "PATH",
    "PER_LEAVING",
    "POWER_XX",
    "POWER_XY",
    "POWER_YY",
    "POWER_ZZ",
    "PUSH",
    "SIZE",
    "STEP",
    "L",
    "M",
    "N",
    "X",
    "Y",
    "Z",
    "aligned_start",
    "padded",
]  # fmt: skip

BLOCK = 264
"""Rays at a time. A power of two would put every row in the same sets of the cache."""
_ROWS = 26
_STARTS = range(0, _ROWS * BLOCK, BLOCK)
X, Y, Z, L, M, N, FILL, PATH = _STARTS[:8]
"""A traced ray's rows. L, M and N are optical direction cosines: multiplied by the index."""
DISTANCE, CONIC_SAG, STEP, NORMAL_X, NORMAL_Y, NORMAL_Z, PUSH = _STARTS[8:15]
"""Where it meets the present surface. Distances along a ray are reduced: divided by the index."""
POWER_XX, POWER_XY, POWER_YY, POWER_ZZ, FILL_PER_X, FILL_PER_Y, FILL_KEPT = _STARTS[15:22]
ARRIVING_L, ARRIVING_M, ARRIVING_N, PER_LEAVING = _STARTS[22:]
"""What that surface does to the ray's close neighbours: see `differential`."""
_LANES = 8
"""The numbers in a line of the cache, and in the widest vector."""


SIZE = _ROWS * BLOCK + _LANES
"""The length of a buffer that holds a block, wherever in memory it lies."""


@helper
def aligned_start(buffer: Floats) -> int:
    """Where a line of the cache starts in it. A vector that straddles two lines is slow."""
    return int(-(np.int64(buffer.ctypes.data) // buffer.itemsize) % _LANES)


@helper
def padded(n: int) -> int:
    """That many rays in whole vectors. One ray left over would cost as much as a vector of them."""
    return (n + _LANES - 1) & -_LANES
