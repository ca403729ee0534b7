"""Real rays in the pilot beam's own coordinates, which are in its standard deviations."""

import math

import numpy as np

from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.jit import helper, kernel
from cascade.tracing.pilot import Pilot, size_of

__all__ = ["at_gouy_phase", "at_observer", "normalise"]

# A coordinate in the pilot beam's deviations, as a sum over a ray's height on a plane and its
# direction cosine, each from the chief ray's, and the offset of the mode that it belongs to.
_PLANE, _HEIGHT, _COSINE, _PER_HEIGHT, _PER_COSINE, _PER_OFFSET = range(6)


def at_gouy_phase(pilot: Pilot, axis: int, space: int, phase: Floats) -> Floats:
    """The coordinate along a fan, read at the waist of `space`, where no defocus distorts it."""
    plane = pilot.waist_z_mm(space)
    height, rates = pilot.on_plane(space, plane)
    (a, b), (c, d) = rates[:, axis].T, pilot.cosine_rates[:, space, axis].T
    cosine, sine, area = np.cos(phase), np.sin(phase), a * d - b * c
    return np.column_stack([
        plane[:, axis], height[:, axis], pilot.cosine[:, space, axis],
        (cosine * d - sine * c) / area, (sine * a - cosine * b) / area,
        cosine * pilot.offset_scale[:, axis],
    ])  # fmt: skip


def at_observer(pilot: Pilot, axis: int, range_mm: float) -> tuple[Floats, Floats, Floats]:
    """The coordinate that is observed, the chief ray's place there, and that place's rates."""
    is_far = range_mm == math.inf
    plane = pilot.table[:, -1:, col.Z] + (0.0 if is_far else range_mm)
    heights, rates = pilot.on_plane(-1, plane)
    height, cosine = heights[:, axis], pilot.cosine[:, -1, axis]
    rates = pilot.cosine_rates[:, -1, axis] if is_far else rates[:, axis]
    terms = np.zeros((len(pilot), _PER_OFFSET + 1))
    terms[:, :_PER_HEIGHT] = np.column_stack([plane, height, cosine])
    terms[:, _PER_COSINE if is_far else _PER_HEIGHT] = 1 / size_of(rates)
    terms[:, _PER_OFFSET] = rates[:, 0] / size_of(rates) * pilot.offset_scale[:, axis]
    return terms, cosine if is_far else height, rates


@helper
def _fill_coordinate(
    rays: Floats, first: int, axis: int, terms: Floats, offset: float, scale: float, out: Floats
) -> None:
    """For the rays from `first` on. One that failed or turned back gives NaN."""
    heights, cosines = rays[col.X + axis, first:], rays[col.L + axis, first:]
    z, forward = rays[col.RAY_Z, first:], rays[col.N, first:]
    plane, height, cosine = terms[_PLANE], terms[_HEIGHT], terms[_COSINE]
    per_height, per_cosine = scale * terms[_PER_HEIGHT], scale * terms[_PER_COSINE]
    shift = scale * terms[_PER_OFFSET] * offset
    for k in range(out.size):
        there = heights[k] + (plane - z[k]) / forward[k] * cosines[k]
        value = per_height * (there - height) + per_cosine * (cosines[k] - cosine) - shift
        out[k] = value if (forward[k] > 0.0) & (abs(value) < math.inf) else math.nan


@kernel
def normalise(
    traced: Floats, axis: int, here: Floats, there: Floats, sine: Floats, offsets: Floats,
    out: Floats,
) -> None:  # fmt: skip
    """Turn `traced[row, 7, ray]` into the rays of `Fans`, which are in order of their `offsets`."""
    fans, count = out.shape[1], out.shape[3]
    for row in range(out.shape[0]):
        rays, own, next_plane, per_sine = traced[row], here[row], there[row], 1.0 / sine[row]
        for fan in range(fans):
            offset = offsets[fan * offsets.size // fans]
            q, heading, fill = out[row, fan, 0], out[row, fan, 1], out[row, fan, 2]
            _fill_coordinate(rays, fan * count, axis, own, offset, 1.0, q)
            _fill_coordinate(rays, fan * count, axis, next_plane, offset, per_sine, heading)
            squares = rays[col.FILL, fan * count :]
            for k in range(count):
                fill[k] = math.nan if math.isnan(heading[k]) else math.sqrt(squares[k])
