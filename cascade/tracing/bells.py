"""Adding a Gaussian to a row of bins, as one vector operation on a whole group of them.

The compiler's own vector loops need far more bins than a beamlet covers before they pay.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

__all__ = ["LANES", "add_bell", "bell"]

LANES = 16
"""The bins in a group."""
_SINGLE, _GROUP = ir.FloatType(), ir.VectorType(ir.FloatType(), LANES)
_SERIES, _SQUARINGS = (-1 / 6, 0.5, -1.0, 1.0), 5
"""exp(-q) is a short series, which is then raised to the 32nd power."""
_PER_SQUARE = 0.5 / 2**_SQUARINGS
_MOST_EXPONENT = 0.6
"""The series holds up to here, where its power is already negligible."""


def _like(value: Any, numbers: list[float]) -> Any:
    """A constant of the same type as `value`: one number, or a whole group."""
    if isinstance(value.type, ir.VectorType):
        return value.type([_SINGLE(number) for number in np.resize(numbers, LANES).tolist()])
    return _SINGLE(numbers[0])


def _times_plus(code: Any, a: Any, b: Any, c: Any) -> Any:
    return code.fadd(code.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def _bell(code: Any, square: Any) -> Any:
    q, most = code.fmul(square, _like(square, [_PER_SQUARE])), _like(square, [_MOST_EXPONENT])
    q = code.select(code.fcmp_ordered("<", q, most), q, most)
    power = _like(q, [_SERIES[0]])
    for term in _SERIES[1:]:
        power = _times_plus(code, power, q, _like(q, [term]))
    for _ in range(_SQUARINGS):
        power = code.fmul(power, power)
    return power


def _in_every_lane(code: Any, value: Any) -> Any:
    first = code.insert_element(_GROUP(ir.Undefined), value, ir.IntType(32)(0))
    return code.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic  # type: ignore[untyped-decorator]
def bell(_: Any, square: Any) -> Any:
    """exp(-square / 2), in single precision."""
    return types.float32(types.float32), lambda _, code, __, arguments: _bell(code, *arguments)


@intrinsic  # type: ignore[untyped-decorator]
def add_bell(_: Any, bins: Any, first: Any, centre: Any, scale: Any, top: Any) -> Any:
    """bins[first + j] += top · bell(scale · (j - centre)²), for each j in a group."""

    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
        centre, scale, top = (_in_every_lane(code, value) for value in arguments[2:])
        offset = code.fsub(_like(centre, list(range(LANES))), centre)
        heights = _bell(code, code.fmul(scale, code.fmul(offset, offset)))
        data = context.make_array(signature.args[0])(context, code, arguments[0]).data
        place = code.bitcast(code.gep(data, [arguments[1]]), _GROUP.as_pointer())
        code.store(_times_plus(code, top, heights, code.load(place, align=4)), place, align=4)
        return context.get_dummy_value()

    return types.void(bins, types.intp, types.float32, types.float32, types.float32), generate
