"""One refracting surface, as a prescription lists it."""

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

from cascade.optics.types import SurfaceAxis, Values

__all__ = ["FLAT", "FROM_BEAM", "Surface"]

FLAT = math.inf
"""The radius of a surface without curvature."""

FROM_BEAM = math.nan
"""An aperture that is still to be sized from the traced beam."""

Number = TypeVar("Number", bound=Values, covariant=True)


@dataclass(frozen=True)
class Surface(Generic[Number]):
    """A conic with even aspheric terms along `axis`: a cylinder, a toroid or a revolved surface.

    `Surface[float]` belongs to one design. In `Surface[Values]` any number may be an array with
    one entry for each design of a batch.

    The surface is turned about its vertex: first by `twist_deg` about z, then `tilt_y_deg` about
    y, then `tilt_x_deg` about x, each right-handed. A surface with `scan_deg` (the full optical
    ranges, horizontal and vertical) is an unfolded mirror, and rotates the beam about its vertex.
    """

    z_mm: Number
    axis: SurfaceAxis = "vertical"
    radius_mm: Number | float = FLAT
    conic: Number | float = 0.0
    aspheric: tuple[Number, ...] = ()
    sweep_radius_mm: Number | float = FLAT
    index_after: Number | float = 1.0
    half_width_mm: Number | float = FROM_BEAM
    half_height_mm: Number | float = FROM_BEAM
    decentre_x_mm: Number | float = 0.0
    decentre_y_mm: Number | float = 0.0
    tilt_x_deg: Number | float = 0.0
    tilt_y_deg: Number | float = 0.0
    twist_deg: Number | float = 0.0
    scan_deg: tuple[float, float] = (0.0, 0.0)
