"""How the optical axis turns at a mirror, or at a prism's face."""

from dataclasses import dataclass

import numpy as np

from cascade.optics.types import Values

__all__ = ["Bend"]


@dataclass(frozen=True)
class Bend[Number: Values]:
    """The turn of the frame at a surface's vertex: about x, or else about y.

    Each straight leg of the axis has a frame of its own, in which z is the path from the source.
    Behind a mirror, z is then reversed, so a mirror's bend is twice its tilt and its frame is the
    mirror image of the one before. Light therefore travels along +z on every leg.
    """

    about_x_deg: Number | float = 0.0
    about_y_deg: Number | float = 0.0

    @property
    def is_straight(self) -> bool:
        return not (np.any(self.about_x_deg) or np.any(self.about_y_deg))
