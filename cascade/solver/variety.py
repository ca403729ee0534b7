"""Telling designs apart as an engineer would."""

from collections.abc import Iterable, Sequence

from cascade.designs import Designs

__all__ = ["differs", "distinct"]


def differs(first: Designs, second: Designs) -> bool:
    """Whether two single designs differ in chain or material, or clearly in some parameter.

    A length must differ by 15%, and also by 6% of its range or half of itself. Any other number
    must differ by a tenth of its range.
    """
    if first.signature != second.signature or (first.materials != second.materials).any():
        return True
    for parameter, a, b in zip(
        first.parameters, first.values[0].tolist(), second.values[0].tolist(), strict=True
    ):
        span, size = parameter.high - parameter.low, max(abs(a), abs(b))
        least = (
            max(0.15 * size, min(0.06 * span, 0.5 * size)) if parameter.is_length else 0.1 * span
        )
        if parameter.is_free and abs(a - b) > least:
            return True
    return False


def distinct(designs: Iterable[Designs], count: int, taken: Sequence[Designs] = ()) -> list[int]:
    """The positions of the first `count` single designs that differ from all before and `taken`."""
    kept = list(taken)
    places: list[int] = []
    for place, design in enumerate(designs):
        if len(places) == count:
            break
        if all(differs(design, other) for other in kept):
            kept.append(design)
            places.append(place)
    return places
