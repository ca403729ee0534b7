"""Where the beam points, and the figures of the scan as a whole."""

import numpy as np

from cascade.analysis.beam import BeamAt
from cascade.analysis.metric import DEG, FRACTION, MRAD, Margins, Metric
from cascade.optics.types import Floats
from cascade.tracing.batch import MIDDLE, Field
from cascade.tracing.spots import Spots, measure_spots

__all__ = ["PointingError", "ResolvablePoints", "Scan", "ScanBow", "ScanNonlinearity"]

_CEILING_WEIGHT = 0.3
"""Such a figure can be 0, so it is judged against its limit, and moves far more than a width."""
_CENTRE_DECIMALS = 5
"""In degrees: past these, the centre of a profile is rounding noise."""


def _line(spots: Spots, axis: int) -> tuple[Floats, Floats, Floats]:
    """Places, centres and widths along the scan line through the middle, from end to end."""
    along = sorted(
        (field.scan[axis], at)
        for at, field in enumerate(spots.fields)
        if not field.scan[1 - axis] and field.in_source == spots.fields[0].in_source
    )
    places, rows = np.array([place for place, _ in along]), [at for _, at in along]
    centre, width = spots.centre[:, rows, axis], spots.width[:, rows, axis]
    if places[0] == 0:  # a centred module is traced on one side only
        places = np.concatenate([-places[:0:-1], places])
        centre, width = np.hstack([-centre[:, :0:-1], centre]), np.hstack([width[:, :0:-1], width])
    return places, centre, width


class _OfOneScanAxis(Metric):
    """The key without an axis is the horizontal one's."""

    per_axis = True
    is_of_one_beam = False

    def stem(self, axis: int) -> str:
        return f"vertical_{self.key}" if axis else self.key

    def applies(self, scan_deg: tuple[float, float], axis: int) -> bool:
        return scan_deg[axis] > 0


class Scan(_OfOneScanAxis):
    key = "scan"
    label = "Scan"
    units = (DEG,)
    margins = Margins(safe=0.001, aim=0.004)
    shown = "headline"

    def applies(self, scan_deg: tuple[float, float], axis: int) -> bool:
        return axis == 0 or scan_deg[axis] > 0

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        centre = _line(beam.rays, axis)[1]
        return np.abs(centre[:, -1:] - centre[:, :1])


class ResolvablePoints(_OfOneScanAxis):
    """How many beam widths fit along the scan."""

    key = "resolvable_points"
    label = "Resolvable points"
    is_width = True
    targets = "none"

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        _, centre, width = _line(beam.spots, axis)
        return np.abs(np.trapezoid(1 / width, centre, axis=1))[:, None]


class ScanNonlinearity(_OfOneScanAxis):
    """The largest departure from a straight line between the ends, as a share of the range."""

    key = "scan_nonlinearity"
    label = "Scan's departure from linear"
    units = (FRACTION,)
    targets = "none"

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        places, centre, _ = _line(beam.spots, axis)
        span = centre[:, -1:] - centre[:, :1]
        straight = centre[:, :1] + span * (places + 1) / 2
        departure: Floats = np.abs((centre - straight) / span).max(axis=1, keepdims=True)
        return departure


class ScanBow(_OfOneScanAxis):
    """The most that a scan line along one axis strays sideways from its own middle."""

    key = "scan_bow"
    label = "Bow of a scan line"
    units = (DEG,)
    margins = Margins(safe=0, aim=0.02, weight=_CEILING_WEIGHT)
    targets = "ceiling"

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        spots = beam.rays
        rows = {field: at for at, field in enumerate(spots.fields)}
        middles = [rows[field._replace(**{Field._fields[axis]: 0.0})] for field in spots.fields]
        strays = np.abs(spots.centre - spots.centre[:, middles])[..., 1 - axis]
        bow: Floats = strays.max(axis=1, keepdims=True)
        return bow

    def reported(self, beam: BeamAt, axis: int) -> dict[str, Floats]:
        return {self.name(axis): self.measure(beam, axis)[:, 0].round(_CENTRE_DECIMALS)}


class PointingError(Metric):
    key = "pointing_error"
    label = "Pointing error"
    units = (DEG, MRAD)
    margins = Margins(safe=0, aim=0, weight=_CEILING_WEIGHT)
    targets = "ceiling"
    shown = "never"
    is_of_one_beam = False

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        if beam.has_rays and not any(beam.batch.source.extended_axes):
            centre = beam.rays.centre
        else:
            centre = measure_spots(beam.batch, [MIDDLE]).centre
        return np.hypot(centre[:, :1, 0], centre[:, :1, 1])
