"""Where one surface sits in the module, for whatever draws or exports it."""

import numpy as np
from scipy.spatial.transform import Rotation

from cascade.optics.surface import Surface
from cascade.optics.types import Floats

__all__ = ["angles_deg", "orientation", "vertex_mm"]


def vertex_mm(surface: Surface[float]) -> Floats:
    return np.array([surface.decentre_x_mm, surface.decentre_y_mm, surface.z_mm])


def angles_deg(surface: Surface[float]) -> tuple[float, float, float]:
    """Turns about x, then about the new y, then about the new z."""
    return surface.tilt_x_deg, surface.tilt_y_deg, surface.twist_deg


def orientation(surface: Surface[float]) -> Floats:
    """The matrix from the surface's own frame to the module's."""
    return Rotation.from_euler("XYZ", angles_deg(surface), degrees=True).as_matrix()
