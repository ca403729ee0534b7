"""The ways in which engineers state the width of a beam."""

import math
from dataclasses import dataclass
from typing import Literal

from scipy.special import ndtri

__all__ = ["FWHM", "Measure"]


@dataclass(frozen=True)
class Measure:
    """A full width: at a `level` of the peak, four deviations, or holding a share of the power."""

    name: str
    kind: Literal["level", "moment", "enclosed"]
    level: float = 0.0

    @classmethod
    def named(cls, name: str) -> Measure:
        """`fwhm`, `1/e2`, `d4sigma`, or a share of enclosed power such as `86.5%`."""
        if name.endswith("%"):
            return cls(name, "enclosed", float(name[:-1]) / 100)
        return {
            "fwhm": cls(name, "level", 0.5),
            "1/e2": cls(name, "level", math.exp(-2)),
            "d4sigma": cls(name, "moment"),
        }[name]

    @property
    def label(self) -> str:
        names = {"fwhm": "FWHM", "1/e2": "1/e²", "d4sigma": "D4σ"}
        return names.get(self.name, f"{self.name} of power")

    @property
    def sigmas(self) -> float:
        """This width of a Gaussian, in standard deviations."""
        if self.kind == "enclosed":
            return 2 * float(ndtri(0.5 + self.level / 2))
        return 4.0 if self.kind == "moment" else 2 * math.sqrt(-2 * math.log(self.level))


FWHM = Measure.named("fwhm")
