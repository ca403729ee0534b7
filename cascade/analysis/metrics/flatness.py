"""A beam that is shaped to light a region: how evenly it does, and how much of it lands there."""

import numpy as np

from cascade.analysis.beam import BeamAt
from cascade.analysis.metric import FRACTION, Margins, Metric
from cascade.optics.region import Region
from cascade.optics.types import Floats
from cascade.tracing.lighting import DARK, Lighting

__all__ = ["OverRegion", "PowerInField", "Uniformity", "ZoneRatios"]

_DIM_ZONE = 0.5
"""A zone counts as having at least this share of the peak, so that none divides by the dark."""


class OverRegion(Metric):
    """Its target gives the `region`, and with it whether it is taken far away or on a plane."""

    units = (FRACTION,)
    diffracts = is_calibrated = True
    is_of_one_beam = has_quick_waves = False
    reports = "least"

    def __init__(self, region: Region | None = None) -> None:
        self.region = region

    def _lighting(self, beam: BeamAt) -> Lighting:
        if self.region is None:
            raise ValueError(f"{self.key} needs a target that gives over_deg or over_mm")
        return beam.lighting(self.region)


class Uniformity(OverRegion):
    """The least intensity in the region over the greatest."""

    key = "uniformity"
    label = "Uniformity over the field"
    margins = Margins(safe=0.012, aim=0.035, weight=0.5, relative=False)

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        return self._lighting(beam).uniformity


class ZoneRatios(Uniformity):
    """Each zone's least intensity over each zone's greatest. The least of them is the uniformity.

    A `min` holds for them all, so the solver sees a dip, an ear and a falling edge at once.
    """

    margins = Margins(safe=0.012, aim=0.035, weight=0.3, relative=False)

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        lighting = self._lighting(beam)
        most = np.maximum(lighting.most, _DIM_ZONE * lighting.most.max(axis=-1, keepdims=True))
        ratios = lighting.least[..., :, None] / most.clip(min=DARK)[..., None, :]
        return ratios.reshape(len(ratios), -1)


class PowerInField(OverRegion):
    """The share of the source that lands in the region. No reflection or absorption counts."""

    key = "power_in_field"
    label = "Power in the field"
    margins = Margins(safe=0.004, aim=0.015, relative=False)

    def measure(self, beam: BeamAt, axis: int) -> Floats:
        return self._lighting(beam).power
