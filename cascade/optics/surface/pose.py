"""Where a surface sits, and which way it faces."""

from dataclasses import dataclass

import numpy as np

from cascade.optics.types import Floats, Values

__all__ = ["Pose", "rotations"]


def rotations(about_x_deg: Values, about_y_deg: Values, about_z_deg: Values) -> Floats:
    """[..., 3, 3]: the matrices Rx · Ry · Rz."""
    angles = np.radians(np.broadcast_arrays(about_x_deg, about_y_deg, about_z_deg))
    (sx, sy, sz), (cx, cy, cz) = np.sin(angles), np.cos(angles)
    rows = [
        [cy * cz, -cy * sz, sy],
        [cx * sz + sx * sy * cz, cx * cz - sx * sy * sz, -sx * cy],
        [sx * sz - cx * sy * cz, sx * cz + cx * sy * sz, cx * cy],
    ]
    return np.ascontiguousarray(np.moveaxis(np.array(rows), (0, 1), (-2, -1)))


@dataclass(frozen=True)
class Pose[Number: Values]:
    """A vertex in the frame of its leg of the axis, and the turns about it.

    They are `tilt_x_deg` about x, then `tilt_y_deg` about the new y, then `twist_deg` about the new
    z, each right-handed. Light arrives along the pose's own +z.
    """

    z_mm: Number | float = 0.0
    decentre_x_mm: Number | float = 0.0
    decentre_y_mm: Number | float = 0.0
    tilt_x_deg: Number | float = 0.0
    tilt_y_deg: Number | float = 0.0
    twist_deg: Number | float = 0.0

    def advanced(self, distance_mm: Values) -> Pose[Values]:
        """Moved along its own axis.

        >>> print(Pose(10.0, tilt_x_deg=90).advanced(2).vertex_mm)
        [ 0. -2. 10.]
        """
        about_x, about_y = np.radians(self.tilt_x_deg), np.radians(self.tilt_y_deg)
        return Pose(
            self.z_mm + distance_mm * np.cos(about_x) * np.cos(about_y),
            self.decentre_x_mm + distance_mm * np.sin(about_y),
            self.decentre_y_mm - distance_mm * np.sin(about_x) * np.cos(about_y),
            self.tilt_x_deg,
            self.tilt_y_deg,
            self.twist_deg,
        )

    @property
    def vertex_mm(self: Pose[float]) -> Floats:
        """(x, y, z)"""
        return np.array([self.decentre_x_mm, self.decentre_y_mm, self.z_mm])

    @property
    def angles_deg(self: Pose[float]) -> tuple[float, float, float]:
        return self.tilt_x_deg, self.tilt_y_deg, self.twist_deg

    @property
    def orientation(self: Pose[float]) -> Floats:
        """The matrix from its own frame to its leg's."""
        return rotations(*self.angles_deg)
