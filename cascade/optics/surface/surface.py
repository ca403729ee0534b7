"""One surface of a prescription."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from cascade.optics.surface.aperture import Aperture
from cascade.optics.surface.bend import Bend
from cascade.optics.surface.interaction import Interaction, Reflection, Refraction
from cascade.optics.surface.pose import Pose
from cascade.optics.surface.shape import Shape
from cascade.optics.types import Values

__all__ = ["Surface"]


@dataclass(frozen=True)
class Surface[Number: Values]:
    """By default it is flat, leads into air, and takes its aperture from the beam.

    >>> front = Surface(Pose(5.0), Shape("vertical", 12.0), Aperture(4.0, 2.0), Refraction(1.5))
    >>> front.shape.curved_axes, front.turned().shape.curved_axes
    ((False, True), (True, False))
    """

    pose: Pose[Number] = field(default_factory=Pose)
    shape: Shape[Number] = field(default_factory=Shape)
    aperture: Aperture[Number] = field(default_factory=Aperture)
    interaction: Interaction[Number] = field(default_factory=Refraction)
    bend: Bend[Number] = field(default_factory=Bend)

    @property
    def reflects(self) -> bool:
        return isinstance(self.interaction, Reflection)

    @property
    def scan_deg(self) -> tuple[float, float]:
        """The scan that it adds to the beam."""
        if isinstance(self.interaction, Reflection):
            return self.interaction.scan_deg
        return (0.0, 0.0)

    @property
    def swing_deg(self: Surface[float]) -> tuple[float, float]:
        """How far it turns either way to give that scan.

        In the plane of its fold, the beam turns twice as far as the mirror. Across it, a turn t
        at an incidence i gives the beam a direction cosine of sin 2t · cos i.
        """

        def swing(scan_deg: float, bend_across_deg: float) -> float:
            sine = math.sin(math.radians(scan_deg / 2)) / math.cos(
                math.radians(bend_across_deg / 2)
            )
            return math.degrees(math.asin(sine)) / 2

        across, up = self.scan_deg
        return swing(across, self.bend.about_x_deg), swing(up, self.bend.about_y_deg)

    def into(self: Surface[Values], index: Values) -> Surface[Values]:
        """With a medium of that index behind it."""
        return replace(self, interaction=replace(self.interaction, index_after=index))

    def turned(self) -> Surface[Number]:
        """After a quarter turn about its own axis."""
        return replace(self, shape=self.shape.turned(), aperture=self.aperture.turned())

    def nearest_clear(self: Surface[float], x_mm: Values, y_mm: Values) -> tuple[Values, Values]:
        """A point of the clear aperture that is as high as the flange is at (x, y)."""
        width, height = self.aperture.halves_mm
        if self.shape.is_revolved:
            return 0.0, np.minimum(np.hypot(x_mm, y_mm), width)
        return np.clip(x_mm, -width, width), np.clip(y_mm, -height, height)
