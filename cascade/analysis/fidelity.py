"""How closely modules are looked at, from a glance in the search to the proof that is reported."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, Self

import numpy as np

from cascade.analysis.observers import Observer
from cascade.optics.types import Floats, Integers, Rows
from cascade.tracing.batch import Field
from cascade.tracing.fields import Coverage

__all__ = ["CENTRE", "PROOF", "ROUGH", "SCREENING", "SEARCH", "Calibration", "Fidelity", "Light"]

Light = Literal["waves", "rays"]
"""`waves` are the figures that are reported: diffraction's, wherever it matters."""


_OTHER_SIDE = 1e-3
"""A field is likest to itself, and next to its mirror image."""


@lru_cache(maxsize=64)
def _likest(wanted: tuple[Field, ...], known: tuple[Field, ...]) -> Integers:
    a, b = np.array(wanted)[:, None], np.array(known)
    unlike = np.abs(np.abs(a) - np.abs(b)) + _OTHER_SIDE * np.abs(a - b)
    likest: Integers = unlike.sum(axis=-1).argmin(axis=1)
    return likest


@dataclass(frozen=True)
class Calibration:
    """What a proof has taught about the widths that the quick trace gives one observer."""

    diffracts: tuple[bool, bool]
    """The axes on which the quick trace must work out diffraction too."""
    fields: tuple[Field, ...]
    factors: Mapping[Light, Floats]
    """[design, field, axis]: the proven width over the quick one."""

    def at(self, light: Light, fields: tuple[Field, ...]) -> Floats:
        return self.factors[light][:, _likest(fields, self.fields)]


@dataclass(frozen=True)
class Fidelity:
    coverage: Coverage
    fine_rays: bool = False
    fine_waves: bool = False
    """Otherwise, diffraction is worked out only where a calibration asks, and on fewer rays."""
    environment: Literal["nominal", "corners", "both"] = "both"
    lights: tuple[Light, ...] = ("waves",)
    """Each gives a figure cases of its own. With `rays` too, a user's ray tracer will agree."""
    calibrations: Mapping[Observer, Calibration] = field(default_factory=dict)
    corrections: Mapping[Hashable, Floats] = field(default_factory=dict)
    """[design], for each figure that `is_calibrated`: what makes the quick value the proven one."""
    of_source: Coverage | None = None
    """The coverage of the channels or field angles, if it is not that of the scan."""
    rough: bool = False
    """Fewer rays than a search has. Calibrated, they serve to compare builds."""
    some: tuple[int, int] = (0, 1)
    """The first of those fields that is traced, and the step to the next."""

    def take(self, rows: Rows) -> Self:
        calibrations = {
            observer: replace(own, factors={k: v[rows] for k, v in own.factors.items()})
            for observer, own in self.calibrations.items()
        }
        corrections = {figure: own[rows] for figure, own in self.corrections.items()}
        return replace(self, calibrations=calibrations, corrections=corrections)


SCREENING = Fidelity("corners", environment="nominal")
"""For proposals, most of which are dropped."""
SEARCH = Fidelity("search")
"""For refinement. Its figures are smooth in every parameter."""
ROUGH = Fidelity("search", rough=True)
"""For optimisation as built, which traces every design many times over."""
PROOF = Fidelity("proof", fine_rays=True, fine_waves=True)
"""For every verdict."""
CENTRE = Fidelity("centre", fine_waves=True, environment="nominal")
"""For sizes that are reported but not judged, which quick rays give to about 0.5%."""
