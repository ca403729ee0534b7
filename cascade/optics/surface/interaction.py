"""What a surface does to the light that meets it."""

from dataclasses import dataclass

from cascade.optics.types import Values

__all__ = ["Interaction", "Reflection", "Refraction"]


@dataclass(frozen=True)
class Interaction[Number: Values]:
    """What the two kinds below have in common."""

    index_after: Number | float = 1.0
    """That of the medium in which the light leaves: for a mirror, the one that it came in."""


class Refraction[Number: Values](Interaction[Number]):
    """Snell's law. Between equal indices, as at a plane or a stop, the light goes straight on."""


@dataclass(frozen=True)
class Reflection[Number: Values](Interaction[Number]):
    """A mirror. One that scans turns about its own x, and then about its own y."""

    scan_deg: tuple[float, float] = (0.0, 0.0)
    """The full optical ranges, horizontal and vertical."""
