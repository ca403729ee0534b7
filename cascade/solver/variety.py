"""Telling designs apart as an engineer would."""

import math
from collections.abc import Iterable, Sequence

from cascade.designs import Designs
from cascade.stages.base import Parameter

__all__ = ["differs", "distinct"]

_LENGTH_OF_ITSELF = 0.15  # a length must differ by this fraction of itself,
_LENGTH_OF_RANGE = 0.06  # and by this of its range, so that two tiny gaps count as one,
_LENGTH_ALWAYS = 0.5  # though this fraction of itself is enough in any range
_OTHER_OF_RANGE = 0.1  # a conic or an aspheric term can be 0, so only its range gives a scale
_OTHER_OF_STEP = 0.25  # or else what its stage calls a large change


def _clear_difference(parameter: Parameter, size: float, step: float | None) -> float:
    """`step` is its stage's own idea of a large change, if it has one."""
    span = parameter.high - parameter.low
    if parameter.is_length:
        return max(_LENGTH_OF_ITSELF * size, min(_LENGTH_OF_RANGE * span, _LENGTH_ALWAYS * size))
    if step is None:
        return _OTHER_OF_RANGE * span
    # Aspheric terms only follow the bending, and trade among themselves.
    return _OTHER_OF_STEP * step if parameter.is_curvature or parameter.is_conic else math.inf


def differs(first: Designs, second: Designs) -> bool:
    """Whether two single designs differ in chain or material, or clearly in some variable."""
    if first.signature != second.signature or (first.materials != second.materials).any():
        return True
    pairs = zip(first.values[0].tolist(), second.values[0].tolist(), strict=True)
    for stage, *steps in zip(first.chain, first.own_steps, second.own_steps, strict=True):
        for parameter, (a, b) in zip(stage.parameters, pairs, strict=False):
            own = [float(each[parameter.name][0]) for each in steps if parameter.name in each]
            step = max(own, default=None)
            if parameter.is_free and abs(a - b) > _clear_difference(
                parameter, max(abs(a), abs(b)), step
            ):
                return True
    return False


def distinct(designs: Iterable[Designs], count: int, taken: Sequence[Designs] = ()) -> list[int]:
    """The positions of the first `count` single designs that differ from all before and `taken`."""
    kept = list(taken)
    positions: list[int] = []
    for position, design in enumerate(designs):
        if len(positions) == count:
            break
        if all(differs(design, other) for other in kept):
            kept.append(design)
            positions.append(position)
    return positions
