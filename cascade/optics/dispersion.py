"""The dispersion formulas of Zemax glass catalogues, with coefficients in the catalogues' order."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

__all__ = [
    "C_LINE_NM", "D_LINE_NM", "FORMULAS", "F_LINE_NM", "G_LINE_NM", "TERMS", "Dispersion",
    "power_series", "sellmeier_sum",
]  # fmt: skip

G_LINE_NM, F_LINE_NM, D_LINE_NM, C_LINE_NM = 435.8343, 486.1327, 587.5618, 656.2725
"""The spectral lines g, F, d and C, at which glass makers quote an index."""

Formula = Callable[[Sequence[float], float], float]

_POWERS = {
    "schott": (0, 2, -2, -4, -6, -8),
    "extended": (0, 2, -2, -4, -6, -8, -10, -12),
    "extended2": (0, 2, -2, -4, -6, -8, 4, 6),
    "extended3": (0, 2, 4, -2, -4, -6, -8, -10, -12),
}
"""The formulas that give n² as a series, with their powers of the wavelength."""
_RESONANCES = {"sellmeier1": 3, "sellmeier3": 4, "sellmeier5": 5}
"""The formulas n² = 1 + Σ Bλ²/(λ² - C), with their number of terms."""
_SECANT_STEPS = 3
"""The index is so nearly linear in a coefficient that these leave no error in ten digits."""


def _series(formula: str) -> Formula:
    powers = _POWERS[formula]
    return lambda a, w: math.sqrt(sum(k * w**p for k, p in zip(a, powers, strict=False)))


def _sellmeier(formula: str) -> Formula:
    terms = _RESONANCES[formula]
    return lambda a, w: math.sqrt(
        1 + sum(a[2 * i] * w**2 / (w**2 - a[2 * i + 1]) for i in range(terms))
    )


def _herzberger(a: Sequence[float], w: float) -> float:
    pole = 1 / (w**2 - 0.028)
    return a[0] + a[1] * pole + a[2] * pole**2 + a[3] * w**2 + a[4] * w**4 + a[5] * w**6


FORMULAS: dict[str, Formula] = {
    "constant": lambda a, w: a[0],
    "schott": _series("schott"),
    "sellmeier1": _sellmeier("sellmeier1"),
    "herzberger": _herzberger,
    "sellmeier2": lambda a, w: math.sqrt(
        1 + a[0] + a[1] * w**2 / (w**2 - a[2] ** 2) + a[3] / (w**2 - a[4] ** 2)
    ),
    "conrady": lambda a, w: a[0] + a[1] / w + a[2] / math.pow(w, 3.5),
    "sellmeier3": _sellmeier("sellmeier3"),
    "handbook1": lambda a, w: math.sqrt(a[0] + a[1] / (w**2 - a[2]) - a[3] * w**2),
    "handbook2": lambda a, w: math.sqrt(a[0] + a[1] * w**2 / (w**2 - a[2]) - a[3] * w**2),
    "sellmeier4": lambda a, w: math.sqrt(
        a[0] + a[1] * w**2 / (w**2 - a[2]) + a[3] * w**2 / (w**2 - a[4])
    ),
    "extended": _series("extended"),
    "sellmeier5": _sellmeier("sellmeier5"),
    "extended2": _series("extended2"),
    "extended3": _series("extended3"),
}
"""Index from coefficients and a wavelength in µm. Each one's position is its number in an .agf."""

TERMS = dict(zip(FORMULAS, (1, 6, 6, 6, 5, 3, 8, 4, 4, 5, 8, 10, 8, 9), strict=True))
"""How many coefficients each formula takes."""


@dataclass(frozen=True)
class Dispersion:
    """One of the formulas, with its coefficients. Those left off the end are zero."""

    formula: str
    coefficients: tuple[float, ...]

    def index(self, wavelength_nm: float) -> float:
        """NaN where the formula has no real value."""
        terms = self.coefficients + (0.0,) * (TERMS[self.formula] - len(self.coefficients))
        try:
            return FORMULAS[self.formula](terms, wavelength_nm / 1000)
        except ArithmeticError, ValueError:
            return math.nan

    def lowered(self, drop: float, wavelength_nm: float) -> Dispersion:
        """With `drop` less index at this wavelength, and nearly the same less at the others.

        The term that varies least takes the change: the constant, or the resonance that lies
        deepest in the ultraviolet.

        >>> round(Dispersion("schott", (2.25, 0.0)).lowered(0.01, 600).index(1550), 9)
        1.49
        """
        terms, at = self.coefficients, 0
        if self.formula in _RESONANCES:
            at = min(range(0, len(terms) - 1, 2), key=lambda b: abs(terms[b + 1]), default=0)

        def changed(by: float) -> Dispersion:
            return replace(self, coefficients=(*terms[:at], terms[at] + by, *terms[at + 1 :]))

        change = -drop
        for _ in range(_SECANT_STEPS):
            if fall := self.index(wavelength_nm) - changed(change).index(wavelength_nm):
                change *= drop / fall
        return changed(change)


def power_series(terms: Mapping[int, float]) -> Dispersion:
    """n² = Σ a·λ^power, from {power: a}, in the first formula that has all of those powers."""
    formula = next(name for name, powers in _POWERS.items() if terms.keys() <= set(powers))
    return Dispersion(formula, tuple(terms.get(power, 0.0) for power in _POWERS[formula]))


def sellmeier_sum(constant: float, resonances: Sequence[tuple[float, float]]) -> Dispersion:
    """n² = 1 + constant + Σ Bλ²/(λ² - C), from each (B, C). A constant is a term with C = 0."""
    terms = [*resonances, (constant, 0.0)] if constant else resonances
    formula = next(name for name, count in _RESONANCES.items() if len(terms) <= count)
    return Dispersion(formula, tuple(number for term in terms for number in term))
