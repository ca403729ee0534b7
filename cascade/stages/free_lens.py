"""What a singlet and a doublet have in common: any size, any bending, and optional aspheres."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import ClassVar, Literal

import numpy as np

from cascade.optics.surface import FLAT, Shape, Surface
from cascade.optics.types import Floats, Values
from cascade.stages.base import GAP, Parameter, Range
from cascade.stages.element import Placed
from cascade.stages.terms import Columns

__all__ = ["ASPHERIC", "CONICS", "CURVATURE", "FORMS", "GAP_MM", "Form", "FreeLens"]

Form = Literal["any", "plano_convex", "plano_concave", "biconvex", "biconcave", "meniscus"]

FORMS: dict[Form, tuple[int, tuple[Range, ...]]] = {
    "any": (0, ((-np.inf, np.inf),)),
    "plano_convex": (1, ((-1, -1), (1, 1))),
    "plano_concave": (-1, ((-1, -1), (1, 1))),
    "biconvex": (1, ((-0.85, 0.85),)),
    "biconcave": (-1, ((-0.85, 0.85),)),
    "meniscus": (0, ((-np.inf, -1.2), (1.2, np.inf))),
}
"""The sign of each one's power, or 0 for either, and the bendings that clearly have that form.
A bending is the sum of the outer curvatures over their difference."""

GAP_MM: Range = (0.1, 5000)
CURVATURE: Range = (-20, 20)
_SIDES = ("front", "back")
_TERMS = {6: 1 / 16, 8: 5 / 128}
"""The powers that a fast lens needs beside its conic, and their coefficients in a unit sphere."""
CONICS = tuple(f"{side}_conic" for side in _SIDES)
ASPHERIC: Mapping[str, Range] = {
    **dict.fromkeys(CONICS, (-10000, 100)),
    **{f"{side}_a{power}": (-1e9, 1e9) for side in _SIDES for power in _TERMS},
}

_WEAKEST_FACE = 0.05
"""Where the form is given, a curved face keeps this share of the stronger one's curvature."""
_THICKNESS_STEP = 0.4
"""Of itself. A thickness is a weak variable, and would otherwise drift to any size."""
_BALL_LIKE, _CRAMPED_MM = 1.5, 0.3
"""A thickness over the shortest radius, and a working distance."""
_LEAST_STEP = 1e-30
_RADIUS_DECIMALS = 10
"""The reciprocal of a curvature has floating-point error, which should not show in a report."""


def _radius_mm(curvature: Values) -> Values:
    with np.errstate(divide="ignore"):
        radius = np.round(np.divide(1.0, curvature), _RADIUS_DECIMALS)
    return np.where(curvature == 0, FLAT, radius)


@dataclass(frozen=True)
class FreeLens(Placed):
    """A curvature, a conic or an aspheric term that starts at 0 stays there."""

    axes = ("both", "vertical", "horizontal")
    is_scale_free = True
    curvatures: ClassVar[tuple[str, ...]]
    """The names of its faces' parameters, from front to back."""
    thicknesses: ClassVar[tuple[str, ...]]

    form: Form = "any"
    aspheric: bool | None = None
    """None leaves it to the solver."""
    focal_length_mm: Range | None = None

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        spherical = ASPHERIC if self.aspheric is False else ()
        return tuple(p for p in super().parameters if p.name not in spherical)

    @property
    def power_per_mm(self) -> Range:
        """The least and the most that it may have."""
        if self.focal_length_mm:
            return 1 / self.focal_length_mm[1], 1 / self.focal_length_mm[0]
        sign = FORMS[self.form][0]
        return (0.0 if sign > 0 else -np.inf), (0.0 if sign < 0 else np.inf)

    def length_mm(self, values: Mapping[str, Values]) -> Values:
        return sum(values[name] for name in self.thicknesses)

    def _strongest(self, values: Mapping[str, Values]) -> Floats:
        return np.maximum.reduce([np.abs(values[name]) for name in self.curvatures])

    def held(self, values: Columns) -> dict[str, tuple[Floats, Floats]]:
        held, weakest = {}, _WEAKEST_FACE * self._strongest(values)
        for name in values.keys() & {*ASPHERIC, self.curvatures[0], self.curvatures[-1]}:
            value = values[name]
            low, high = np.where(value == 0, 0, -np.inf), np.where(value == 0, 0, np.inf)
            if self.form != "any" and name not in ASPHERIC:
                low = np.where(value > 0, np.minimum(weakest, value), low)
                high = np.where(value < 0, np.maximum(-weakest, value), high)
            held[name] = low, high
        return held

    def steps(self, values: Columns) -> dict[str, Floats]:
        place = self.parameters[0].name
        steps = {place: values[place] + self.length_mm(values)}
        steps |= dict.fromkeys(self.curvatures, self._strongest(values) + 1 / GAP_MM[1])
        steps |= {name: _THICKNESS_STEP * values[name] for name in self.thicknesses}
        for side in _SIDES:
            conic = np.abs(values.get(f"{side}_conic", 0.0))
            steps[f"{side}_conic"] = 2 + conic
            for power, coefficient in _TERMS.items():
                natural = coefficient * self._strongest(values) ** (power - 1)
                steps[f"{side}_a{power}"] = natural + _LEAST_STEP
        return steps

    @property
    def optional_aspheric(self) -> tuple[str, ...]:
        if self.aspheric is not None:
            return ()
        return tuple(name for name in ASPHERIC if name not in self.bounds)

    def drawbacks(self, values: Mapping[str, Values]) -> Values:
        """An asphere, a ball-like body and a cramped gap, unless the user's own keys ask for it."""
        found = [np.any([values[name] != 0 for name in self.optional_aspheric], axis=0)]
        if not self.bounds.keys() & set(self.thicknesses):
            found.append(self.length_mm(values) * self._strongest(values) > _BALL_LIKE)
        if GAP in values and GAP not in self.bounds:
            found.append(np.less(values[GAP], _CRAMPED_MM))
        return sum(1.0 * each for each in found)

    def surfaces(self, values: Mapping[str, Values], z_mm: Values) -> list[Surface[Values]]:
        front, depths = (
            self.pose(z_mm),
            accumulate((values[name] for name in self.thicknesses), initial=0.0),
        )
        shapes = [Shape[Values](self.axis, _radius_mm(values[name])) for name in self.curvatures]
        for at, side in zip((0, -1), _SIDES, strict=True):
            terms = (0.0, *(values.get(f"{side}_a{power}", 0.0) for power in _TERMS))
            shapes[at] = replace(shapes[at], conic=values.get(f"{side}_conic", 0.0), aspheric=terms)
        return [Surface(front.advanced(d), shape) for d, shape in zip(depths, shapes, strict=True)]
