"""The dispersion formulas of Zemax glass catalogues, with coefficients in the catalogues' order."""

import math
from collections.abc import Callable, Sequence

__all__ = ["FORMULAS", "TERMS"]

Formula = Callable[[Sequence[float], float], float]


def _series(*powers: int) -> Formula:
    return lambda a, w: math.sqrt(sum(k * w**p for k, p in zip(a, powers, strict=False)))


def _sellmeier(terms: int) -> Formula:
    return lambda a, w: math.sqrt(
        1 + sum(a[2 * i] * w**2 / (w**2 - a[2 * i + 1]) for i in range(terms))
    )


def _herzberger(a: Sequence[float], w: float) -> float:
    pole = 1 / (w**2 - 0.028)
    return a[0] + a[1] * pole + a[2] * pole**2 + a[3] * w**2 + a[4] * w**4 + a[5] * w**6


FORMULAS: dict[str, Formula] = {
    "constant": lambda a, w: a[0],
    "schott": _series(0, 2, -2, -4, -6, -8),
    "sellmeier1": _sellmeier(3),
    "herzberger": _herzberger,
    "sellmeier2": lambda a, w: math.sqrt(
        1 + a[0] + a[1] * w**2 / (w**2 - a[2] ** 2) + a[3] / (w**2 - a[4] ** 2)
    ),
    "conrady": lambda a, w: a[0] + a[1] / w + a[2] / math.pow(w, 3.5),
    "sellmeier3": _sellmeier(4),
    "handbook1": lambda a, w: math.sqrt(a[0] + a[1] / (w**2 - a[2]) - a[3] * w**2),
    "handbook2": lambda a, w: math.sqrt(a[0] + a[1] * w**2 / (w**2 - a[2]) - a[3] * w**2),
    "sellmeier4": lambda a, w: math.sqrt(
        a[0] + a[1] * w**2 / (w**2 - a[2]) + a[3] * w**2 / (w**2 - a[4])
    ),
    "extended": _series(0, 2, -2, -4, -6, -8, -10, -12),
    "sellmeier5": _sellmeier(5),
    "extended2": _series(0, 2, -2, -4, -6, -8, 4, 6),
    "extended3": _series(0, 2, 4, -2, -4, -6, -8, -10, -12),
}
"""Index from coefficients and a wavelength in µm. Each one's position is its number in an .agf."""

TERMS = dict(zip(FORMULAS, (1, 6, 6, 6, 5, 3, 8, 4, 4, 5, 8, 10, 8, 9), strict=True))
"""How many coefficients each formula takes."""
