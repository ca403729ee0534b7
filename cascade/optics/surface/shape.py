"""The figure of a surface about its own vertex. `tracing.sag` compiles its equation."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from cascade.optics.types import SurfaceAxis, Values

__all__ = ["ASPHERIC_POWERS", "FLAT", "Shape", "by_power"]

FLAT = math.inf
"""The radius of a surface without curvature."""

ASPHERIC_POWERS = range(4, 21, 2)
"""Those of the terms A4 to A20."""


def by_power[Term](aspheric: Iterable[Term]) -> dict[int, Term]:
    """Aspheric terms under the powers that they multiply.

    >>> by_power([0.002, -0.0001])
    {4: 0.002, 6: -0.0001}
    """
    return dict(zip(ASPHERIC_POWERS, aspheric, strict=False))


def _reversed(radius_mm: float) -> float:
    return radius_mm if radius_mm == FLAT else -radius_mm


@dataclass(frozen=True)
class Shape[Number: Values]:
    """A profile along `axis`: a conic with even aspheric terms.

    It is revolved about z if `axis` is `both`. Otherwise it is swept across the axis, straight for
    a cylinder, or round `sweep_radius_mm` for a toroid.
    """

    axis: SurfaceAxis = "vertical"
    radius_mm: Number | float = FLAT
    conic: Number | float = 0.0
    aspheric: tuple[Number, ...] = ()
    sweep_radius_mm: Number | float = FLAT

    @property
    def is_revolved(self) -> bool:
        return self.axis == "both"

    @property
    def has_radius(self: Shape[float]) -> bool:
        return math.isfinite(self.radius_mm)

    @property
    def is_swept(self: Shape[float]) -> bool:
        return math.isfinite(self.sweep_radius_mm)

    @property
    def is_aspheric(self: Shape[float]) -> bool:
        """The profile is neither straight nor a circle."""
        return any(self.aspheric) or (self.conic != 0 and self.has_radius)

    @property
    def curved_axes(self: Shape[float]) -> tuple[bool, bool]:
        """Whether the sag changes along x, and along y."""
        along, across = self.has_radius or any(self.aspheric), self.is_swept
        if self.is_revolved:
            return along, along
        return (along, across) if self.axis == "horizontal" else (across, along)

    @property
    def is_flat(self: Shape[float]) -> bool:
        return not any(self.curved_axes)

    @property
    def has_direction(self: Shape[float]) -> bool:
        """Whether a turn about z changes it."""
        return not (self.is_revolved or self.is_flat)

    def flipped(self: Shape[float]) -> Shape[float]:
        """As light from the other side meets it."""
        return replace(
            self,
            radius_mm=_reversed(self.radius_mm),
            aspheric=tuple(0.0 - term for term in self.aspheric),  # -term would print a 0 as -0
            sweep_radius_mm=_reversed(self.sweep_radius_mm),
        )

    def turned(self) -> Shape[Number]:
        """After a quarter turn about z."""
        if self.is_revolved:
            return self
        return replace(self, axis="horizontal" if self.axis == "vertical" else "vertical")
