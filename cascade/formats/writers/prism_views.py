"""A prism's principal section and its entrance face, to scale and dimensioned."""

import math
from itertools import pairwise

import numpy as np

from cascade.formats.writers.callouts import within
from cascade.formats.writers.fold_callouts import apex_words
from cascade.formats.writers.module import Module
from cascade.formats.writers.sheet import Sheet
from cascade.formats.writers.text import exact
from cascade.formats.writers.views import rim, scale_words, standard_scale
from cascade.formats.writers.wedge import Wedge
from cascade.optics.types import Floats

__all__ = ["draw_prism"]

_SECTION_X, _FACE_X, _CENTRE_Y = 92.0, 228.0, 146.0
_ROOM_MM = np.array([90.0, 60.0])
_ASIDE, _AXIS_REACH = 9.0, 8.0


def _draw_axis(sheet: Sheet, centres: Floats, ways: Floats) -> None:
    """`ways` are its directions as it arrives, and as it leaves."""
    for a, b in pairwise([centres[0] - _AXIS_REACH * ways[0], *centres]):
        sheet.centre_line(tuple(a), tuple(b))
    sheet.arrow(tuple(centres[1]), tuple(centres[1] + _AXIS_REACH * ways[1]))


def _draw_section(sheet: Sheet, wedge: Wedge, ways: Floats, scale: float) -> None:
    section = wedge.section_mm
    origin = (_SECTION_X, _CENTRE_Y) - scale * (section.min(axis=0) + section.max(axis=0)) / 2
    corners = origin + scale * section
    sheet.outline(corners, hatch="//")
    for at, (a, b) in enumerate(pairwise([*corners, corners[0]])):
        length = f"{math.dist(a, b) / scale:.3f}"
        is_polished = at in (0, len(corners) - 2)
        label = length + within(wedge.part, "outline_mm") if is_polished else f"({length})"
        sheet.slanted_dimension(a, b, _ASIDE, label)
    _draw_axis(sheet, origin + scale * wedge.centres_mm, ways)
    sheet.text(_SECTION_X, 196, "Principal section: the apex is up, light goes →", 8, ha="center")
    angle = f"Apex angle {apex_words(wedge)}, between the entrance and exit faces"
    sheet.text(_SECTION_X, 191.5, angle, 8, ha="center", weight="bold")


def _draw_entrance(sheet: Sheet, wedge: Wedge, scale: float) -> None:
    section, (base, apex) = wedge.section_mm, wedge.ends_mm[0, :, 1]
    x, y = _FACE_X, _CENTRE_Y - scale * float(section[:, 1].min() + section[:, 1].max()) / 2
    left, right = x - scale * wedge.half_height_mm, x + scale * wedge.half_height_mm
    bottom, top = y + scale * base, y + scale * apex
    sheet.outline([(left, bottom), (right, bottom), (right, top), (left, top)])
    across = wedge.part.faces[0].surface.aperture.halves_mm[1 - wedge.fold_axis]
    sheet.path(rim((across, wedge.clear_mm[0]), False) * scale + (x, y), closed=True)
    sheet.centre_line((left - 3, y), (right + 3, y))
    sheet.centre_line((x, bottom - 3), (x, top + 3))
    width = exact(2 * wedge.half_height_mm) + within(wedge.part, "outline_mm")
    sheet.dimension([(left, bottom), (right, bottom)], 0, bottom - _ASIDE, width)
    sheet.dimension([(right, bottom), (right, y)], 1, right + _ASIDE, f"({-base:.3f})")
    sheet.text(x, 196, "The entrance face, and its clear aperture", 8, ha="center")


def draw_prism(sheet: Sheet, module: Module, wedge: Wedge) -> str:
    """Returns the scale, as the title block gives it."""
    size_mm = np.maximum(np.ptp(wedge.section_mm, axis=0), (2 * wedge.half_height_mm, 0))
    scale = standard_scale((_ROOM_MM / size_mm).min())
    front, back = wedge.part.faces
    ways = module.legs.axes[0, [front.number - 1, back.number], :, 2] @ wedge.axes[:, :2]
    _draw_section(sheet, wedge, ways, scale)
    _draw_entrance(sheet, wedge, scale)
    return scale_words(scale)
