"""Where each row of a Zemax file lies, after the thicknesses, breaks and tilts before it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from cascade.formats.readers.zmx_rows import Row
from cascade.optics.surface import Pose, Surface
from cascade.optics.surface.pose import rotations
from cascade.optics.types import Floats

__all__ = ["Frame", "first_frame", "frames_of", "tidy"]

_DECIMALS = 9
"""Of a millimetre or a degree. Past them, a place that was worked out holds only rounding error."""
_PARAMETERS = range(1, 7)
"""A break's: along x and y, about x, y and z, and the order of these."""
_EXPLICIT, _PICK_UP, _REVERSE = 0, 1, 2
"""The tilt after a surface is its own, or else repeats or undoes the one before it."""


def tidy(number: float) -> float:
    return round(float(number), _DECIMALS) + 0.0


class Frame(NamedTuple):
    origin_mm: Floats
    axes: Floats
    """Its columns are x, y and z, of either hand."""

    def shifted(self, x_mm: float, y_mm: float, z_mm: float) -> Self:
        return self._replace(origin_mm=self.origin_mm + self.axes @ (x_mm, y_mm, z_mm))

    def turned(self, about_x_deg: float, about_y_deg: float, about_z_deg: float = 0.0) -> Self:
        return self._replace(axes=self.axes @ rotations(about_x_deg, about_y_deg, about_z_deg))

    def posed(self, surface: Surface[float], own: Frame) -> Surface[float]:
        """A surface that lies in the frame `own`, as light along this one's +z meets it.

        Every shape is its own mirror image in x and y, so the hands of the frames do not matter.
        """
        x_mm, y_mm, z_mm = ((own.origin_mm - self.origin_mm) @ self.axes).tolist()
        (xx, xy, xz), _, (nx, ny, nz) = (own.axes.T @ self.axes).tolist()
        if nz < 0:
            surface, nx, ny, nz = replace(surface, shape=surface.shape.flipped()), -nx, -ny, -nz
        about_x, about_y = math.atan2(-ny, nz), math.atan2(nx, math.hypot(ny, nz))
        sine, cosine = math.sin(about_x), math.cos(about_x)
        along_x = xx * math.cos(about_y) + (xy * sine - xz * cosine) * math.sin(about_y)
        twist_deg = math.degrees(math.atan2(xy * cosine + xz * sine, along_x))
        quarters = round(twist_deg / 90)
        twist_deg = 0.0 if surface.shape.is_revolved else twist_deg - 90 * quarters
        pose = Pose(z_mm, x_mm, y_mm, math.degrees(about_x), math.degrees(about_y), twist_deg)
        return replace(surface.turned() if quarters % 2 else surface, pose=pose)


def _moved(frame: Frame, values: Sequence[float], unit: float) -> Frame:
    """Decentred, then turned about x, y and z. The order flag reverses that sequence."""
    x, y, about_x, about_y, about_z, is_backward = values
    if not any(values[:-1]):
        return frame
    if not is_backward:
        return frame.shifted(unit * x, unit * y, 0).turned(about_x, about_y, about_z)
    turned = frame.turned(0, 0, about_z).turned(0, about_y).turned(about_x, 0)
    return turned.shifted(unit * x, unit * y, 0)


def _surface_tilts(row: Row) -> tuple[list[float], list[float]]:
    """Those before and after a surface, each as a break's parameters."""
    before, after = (
        [row.flag(key, at) for at in (2, 3, 4, 5, 6, 0)] for key in ("SCBD 1", "SCBD 2")
    )
    mode = row.flag("SCBD 2", 1)
    if mode == _PICK_UP:
        return before, before
    if mode == _REVERSE:
        return before, [*(-value for value in before[:-1]), not before[-1]]
    if mode != _EXPLICIT:
        raise row.error("picks up another surface's tilt, which is not supported. Make it explicit")
    return before, after


def _break_values(
    row: Row, configuration: int, varied: dict[tuple[int, int], float]
) -> list[float]:
    """`varied` gathers those that the configuration sets, under their row and parameter."""
    for at in _PARAMETERS:
        source, scale, offset, column = (row.flag(f"PPAR {at}", place) for place in range(4))
        if (at, configuration) in row.settings:
            varied[row.number, at] = row.settings[at, configuration]
        elif column and any(number == source for number, _ in varied):
            raise row.error("picks up another column of a break that scans, which is not supported")
        elif (int(source), at) in varied:
            varied[row.number, at] = scale * varied[int(source), at] + offset
    return [varied.get((row.number, at), row.value(f"PARM {at}")) for at in _PARAMETERS]


def first_frame(skipped: Sequence[Row]) -> Frame:
    """That of the first row to be read, where light that has passed the `skipped` runs along +z.

    Of their breaks only quarter turns count, as those say which way up a cylinder is.
    """
    onward = (-1.0) ** sum(row.is_mirror for row in skipped)
    turns = [row.value("PARM 5") for row in skipped if row.is_break]
    frame = Frame(np.zeros(3), np.diag([1.0, 1.0, onward]))
    return _moved(frame, [0, 0, 0, 0, sum(turn for turn in turns if not turn % 90), 0], 1.0)


def frames_of(
    rows: Sequence[Row], start: Frame, first: Row, unit: float, configuration: int = 0
) -> Iterator[Frame]:
    """Each row's own. Configuration 0 is the file as it was saved.

    The way along z to the `first` surface that matters is left out, as it may be infinite.
    """
    frame, varied = start, dict[tuple[int, int], float]()
    for row in rows:
        if row.is_break:
            frame = _moved(frame, _break_values(row, configuration, varied), unit)
            yield frame
        elif "SCBD 1" in row.records or "SCBD 2" in row.records:
            before, after = _surface_tilts(row)
            yield (frame := _moved(frame, before, unit))
            frame = _moved(frame, after, unit)
        else:
            yield frame
        if row is not rows[-1] and (row.number >= first.number or frame.axes[:2, 2].any()):
            frame = frame.shifted(0, 0, unit * row.value("DISZ"))
