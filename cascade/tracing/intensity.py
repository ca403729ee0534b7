"""The intensity at chosen places, as a sum of beamlets, which has no sampling noise."""

import math

import numpy as np

from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.beamlets import unvignetted
from cascade.tracing.bells import bell
from cascade.tracing.jit import kernel
from cascade.tracing.profile import SMOOTHING, project
from cascade.tracing.sampling import NUDGE

__all__ = ["beamlet_intensities"]


@kernel
def beamlet_intensities(
    traced: Floats, weights: Floats, planes_mm: Floats, centres: Floats, extents: Floats,
    places: Floats, out: Floats,
) -> None:  # fmt: skip
    """Fill `out[row, place]`. `places[axis]` are from `centres[row]`, as shares of `extents`.

    The smoothing is a share of those extents too. See `project` for `planes_mm[row]`.
    """
    n = weights.size
    x, y, weight = np.empty(5 * n), np.empty(5 * n), np.empty(n)
    across, up = places[0].astype(np.float32), places[1].astype(np.float32)
    total = np.empty(across.size, np.float32)
    for row in range(traced.shape[0]):
        project(traced[row], 0, planes_mm[row], x)
        project(traced[row], 1, planes_mm[row], y)
        unvignetted(traced[row, col.FILL], weights, weight)
        total[:] = 0.0
        for i in range(n):
            xx = yy = SMOOTHING**2
            xy = 0.0
            for k in range(n + i, 5 * n, n):
                dx, dy = (x[k] - x[i]) / (NUDGE * extents[0]), (y[k] - y[i]) / (NUDGE * extents[1])
                xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
            area = xx * yy - xy * xy
            if not (0.0 < area < math.inf and weight[i] > 0.0):
                continue
            top = np.float32(weight[i] / (2.0 * math.pi * math.sqrt(area)))
            at_x = np.float32((x[i] - centres[row, 0]) / extents[0])
            at_y = np.float32((y[i] - centres[row, 1]) / extents[1])
            slant, per_x, per_y = np.float32(xy / xx), np.float32(1.0 / xx), np.float32(xx / area)
            for j in range(total.size):
                along = across[j] - at_x
                beside = up[j] - at_y - slant * along
                total[j] += top * bell(per_x * along * along + per_y * beside * beside)
        for j in range(total.size):
            out[row, j] = total[j]
