"""How much of a surface passes light."""

import math
from dataclasses import dataclass

from cascade.optics.types import Values

__all__ = ["FROM_BEAM", "Aperture"]

FROM_BEAM = math.nan
"""A size that nobody stated, which is still to be found from the traced beam."""


@dataclass(frozen=True)
class Aperture[Number: Values]:
    """A clear aperture about the vertex: a circle on a revolved shape, and else a rectangle."""

    half_width_mm: Number | float = FROM_BEAM
    half_height_mm: Number | float = FROM_BEAM

    @property
    def halves_mm(self: Aperture[float]) -> tuple[float, float]:
        """Along x, and along y."""
        return self.half_width_mm, self.half_height_mm

    @property
    def stated_axes(self: Aperture[float]) -> tuple[bool, bool]:
        """Whether it has a size along x, and along y."""
        return self.half_width_mm > 0, self.half_height_mm > 0

    def overridden_by(self, other: Aperture[float]) -> Aperture[Number]:
        """With each size that `other` states."""
        has_width, has_height = other.stated_axes
        return Aperture(
            other.half_width_mm if has_width else self.half_width_mm,
            other.half_height_mm if has_height else self.half_height_mm,
        )

    def turned(self) -> Aperture[Number]:
        """After a quarter turn about z."""
        return Aperture(self.half_height_mm, self.half_width_mm)
