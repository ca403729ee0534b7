"""Optical materials: index against wavelength and temperature, and the built-in catalogue."""

import json
import math
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from cascade.errors import InputError
from cascade.optics.dispersion import FORMULAS

__all__ = ["ROOM_C", "Material", "built_in", "name_key"]

ROOM_C = 20.0
"""The temperature at which prescriptions hold."""


def _air_index(wavelength_um: float, temperature_c: float) -> float:
    """At one atmosphere, by Kohlrausch's formula as in Schott's TIE-19."""
    w2 = wavelength_um**2
    standard = (6432.8 + 2949810 * w2 / (146 * w2 - 1) + 25540 * w2 / (41 * w2 - 1)) * 1e-8
    return 1 + standard / (1 + 3.4785e-3 * (temperature_c - 15))


@dataclass(frozen=True)
class Material:
    """A glass or polymer. Indices are relative to air at the same temperature.

    The index's drift comes from `schott_thermal` (D0, D1, D2, E0, E1, λtk) or from a constant,
    absolute `dn_dt_per_k`. With neither, or without `expansion_per_k`, it has no thermal data.
    """

    name: str
    formula: str
    coefficients: tuple[float, ...]
    range_nm: tuple[float, float] | None = None
    kind: Literal["glass", "mouldable glass", "silica", "polymer"] = "glass"
    schott_thermal: tuple[float, ...] | None = None
    dn_dt_per_k: float | None = None
    expansion_per_k: float | None = None
    reference_c: float = ROOM_C
    """The temperature at which the formula holds."""

    @property
    def has_thermal_data(self) -> bool:
        drifts = self.schott_thermal is not None or self.dn_dt_per_k is not None
        return drifts and self.expansion_per_k is not None

    def index(self, wavelength_nm: float, temperature_c: float = ROOM_C) -> float:
        if self.range_nm and not self.range_nm[0] <= wavelength_nm <= self.range_nm[1]:
            low, high = self.range_nm
            raise InputError(
                f"{self.name} has data from {low:g} to {high:g} nm, not at {wavelength_nm:g} nm. "
                "Choose another material, load a catalogue that covers it, or give {index: ...}"
            )
        w = wavelength_nm / 1000
        try:
            n = FORMULAS[self.formula]((*self.coefficients, *[0.0] * 10), w)
        except (ArithmeticError, ValueError):
            n = math.nan
        if not 1 <= n <= 6:
            raise InputError(f"{self.name}'s formula gives no real index at {wavelength_nm:g} nm")
        if not self.has_thermal_data and temperature_c != ROOM_C:
            raise InputError(
                f"{self.name} has no thermal data, so it cannot be traced at {temperature_c:g} °C. "
                "Choose another material, or give it dn_dt_per_k and expansion_per_k"
            )
        warmer = temperature_c - self.reference_c
        if warmer == 0 or (self.schott_thermal is None and self.dn_dt_per_k is None):
            return n
        drift = (self.dn_dt_per_k or 0.0) * warmer
        if self.schott_thermal:
            d0, d1, d2, e0, e1, edge = self.schott_thermal
            band = (e0 + e1 * warmer) / (w**2 - edge * abs(edge) or math.nan)
            drift = (n**2 - 1) / (2 * n) * warmer * (d0 + d1 * warmer + d2 * warmer**2 + band)
        n = (n * _air_index(w, self.reference_c) + drift) / _air_index(w, temperature_c)
        if not 1 <= n <= 6:
            raise InputError(f"{self.name}'s thermal data give no index at {temperature_c:g} °C")
        return n


def name_key(name: str) -> str:
    """A name without case or separators: `hzf6` is H-ZF6, while ZF6 stays another glass."""
    return re.sub(r"[\s_-]", "", name).casefold()


@cache
def built_in() -> dict[str, Material]:
    """The shipped materials, under the `name_key` of each name and alias."""
    catalogue = json.loads(files(__package__).joinpath("materials.json").read_text("utf-8"))
    materials: dict[str, Material] = {}
    for entry in catalogue["materials"]:
        names = [entry["name"], *entry.pop("aliases", [])]
        fields: dict[str, Any] = {
            key: tuple(v) if isinstance(v, list) else v for key, v in entry.items()
        }
        materials |= dict.fromkeys(map(name_key, names), Material(**fields))
    return materials
