"""Elements that the user describes: a window, a stock lens, or a shape with free numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

from cascade.optics.materials import Material
from cascade.optics.surface import ASPHERIC_POWERS, FLAT, Pose, Shape, Surface
from cascade.optics.types import SurfaceAxis, Values
from cascade.stages.base import Made, Stage

__all__ = ["Custom", "Fixed", "Imported", "Placed", "shape_of"]

_Side = Literal["front", "back"]
_SIDES: tuple[_Side, _Side] = ("front", "back")


def shape_of[Number: Values](
    prefix: str, axis: SurfaceAxis, values: Mapping[str, Number]
) -> Shape[Number]:
    """One face's shape, from those parameters of its stage whose names have the prefix."""
    terms = (f"{prefix}a{power}" for power in ASPHERIC_POWERS)
    return Shape(
        axis,
        values.get(f"{prefix}radius_mm", FLAT),
        values.get(f"{prefix}conic", 0.0),
        tuple(values[name] for name in terms if name in values),
        values.get(f"{prefix}sweep_radius_mm", FLAT),
    )


@dataclass(frozen=True)
class Placed(Stage):
    """A stage that the user may move off the axis, as (x, y), and then turn about its front vertex.

    `tilt_deg` is (about x, about y).
    """

    tilt_deg: tuple[float, float] = (0.0, 0.0)
    decentre_mm: tuple[float, float] = (0.0, 0.0)

    def pose(self, z_mm: Values) -> Pose[Values]:
        """That of its front vertex."""
        return Pose(z_mm, *self.decentre_mm, *self.tilt_deg)


@dataclass(frozen=True)
class Fixed(Placed):
    """Two faces whose numbers are in `bounds`, as `front_radius_mm`, `back_a4` and so on.

    `faces` gives each one's axis and aperture.
    """

    type = "fixed"
    made: ClassVar[Made] = "in stock"

    faces: tuple[Surface[float], ...] = ()

    @property
    def disturbs(self) -> tuple[int, ...]:
        strongest = {name: max(ends, key=abs) for name, ends in self.bounds.items()}
        shapes = [
            shape_of(f"{side}_", face.shape.axis, strongest)
            for side, face in zip(_SIDES, self.faces, strict=True)
        ]
        if any(shape.is_swept for shape in shapes):
            return (0, 1)
        return tuple(axis for axis in (0, 1) if any(shape.curved_axes[axis] for shape in shapes))

    @property
    def has_stated_aperture(self) -> bool:
        return any(any(face.aperture.stated_axes) for face in self.faces)

    def surfaces(self, values: Mapping[str, Values], z_mm: Values) -> list[Surface[Values]]:
        front = self.pose(z_mm)
        poses = front, front.advanced(values["thickness_mm"])
        return [
            Surface(pose, shape_of(f"{side}_", face.shape.axis, values), face.aperture)
            for side, face, pose in zip(_SIDES, self.faces, poses, strict=True)
        ]


class Custom(Fixed):
    """An element with free numbers, which takes whatever the other stages leave undone."""

    type = "custom"
    made = "to order"
    intricacy = 2


@dataclass(frozen=True)
class Imported(Fixed):
    """A vendor's lens with any number of `faces`, placed from the first, and the media behind."""

    behind: tuple[Material | None, ...] = ()

    @property
    def disturbs(self) -> tuple[int, ...]:
        return (0, 1)

    def media(self, material: Material | None) -> tuple[Material | None, ...]:
        return self.behind

    def surfaces(self, values: Mapping[str, Values], z_mm: Values) -> list[Surface[Values]]:
        front = self.pose(z_mm)
        return [
            Surface(front.advanced(face.pose.z_mm), face.shape, face.aperture)
            for face in self.faces
        ]
