"""Names for the arrays and choices that the optics layer shares."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

__all__ = ["AXES", "Axis", "Flags", "Floats", "Integers", "Rows", "SurfaceAxis", "Values"]

type Floats = NDArray[np.floating[Any]]
type Integers = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]
type Rows = Integers | Flags | slice
"""A choice among the designs of a batch."""
type Values = float | Floats
"""One number for a whole batch, or one for each design.

A surface's `Number` is `float` if it belongs to one design, and this if it stands for a batch.
"""

Axis = Literal["horizontal", "vertical"]
SurfaceAxis = Literal["horizontal", "vertical", "both"]

AXES: tuple[Axis, Axis] = ("horizontal", "vertical")
"""Every per-axis pair in the package is in this order, as x comes before y."""
