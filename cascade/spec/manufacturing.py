"""The `manufacturing` and `environment` sections."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from cascade.optics.materials import name_key
from cascade.spec.problems import suggestion
from cascade.spec.processes import Grade, Percent, ProcessData, Tolerances
from cascade.spec.values import (
    FileName,
    Name,
    NonNegative,
    Pair,
    Positive,
    Section,
    Whole,
    choice,
    one_or_more,
)

__all__ = [
    "SOURCE", "Adjustment", "Environment", "Housing", "Manufacturing", "RankBy", "housing_named",
]  # fmt: skip

SOURCE = "source"
"""The name under which the source's own tolerances stand."""

_GradeOrNone = Literal["none", Grade]
RankBy = Literal["yield", "cost", "length"]

_HOUSINGS = {
    "aluminium": 23.6e-6, "aluminum": 23.6e-6, "magnesium": 26e-6, "zinc": 27e-6, "brass": 19e-6,
    "stainless steel": 17.3e-6, "steel": 12e-6, "titanium": 8.6e-6, "kovar": 5.5e-6,
    "invar": 1.3e-6, "PC": 68e-6, "polycarbonate": 68e-6, "copper": 16.5e-6,
    "copper tungsten": 6.5e-6, "aluminium nitride": 4.5e-6, "alumina": 7e-6, "silicon": 2.6e-6,
}  # fmt: skip


class Adjustment(Section):
    range_mm: Annotated[Positive, Field(le=10)]
    """How far it can move either way."""
    resolution_mm: NonNegative = 0.001


class Compensators(Section):
    focus: Adjustment | None = None
    decentre: Adjustment | None = None


def _imperfections(text: str) -> str:
    if not re.match(r"5/\s*(\d+\s*[x×]\s*\d*[.,]?\d+|\d+-\d+|-$)", text):
        raise ValueError(
            f"{text!r} is not in ISO 10110-7's form. Write 5/3x0.16 to allow three "
            "imperfections of 0.16 mm, or 5/60-40 for a scratch and dig"
        )
    return text


class Manufacturing(Section):
    grade: Annotated[_GradeOrNone, choice(_GradeOrNone)] = "precision"
    tolerances: dict[str, Tolerances] = {}
    compensators: dict[str, Compensators] = {}
    processes: Annotated[tuple[Name, ...], *one_or_more(Name)] = ()
    process_file: FileName | None = None
    process_data: ProcessData | None = None
    trials: Whole = Field(default=2000, ge=100, le=200_000)
    optimise_yield: bool = True
    rank_by: Annotated[RankBy, choice(RankBy)] = "yield"
    coating_reflectance_pct: Percent = 0.5
    coating: Name = "antireflection"
    """What a drawing calls the coating. Its reflectance is `coating_reflectance_pct`."""
    surface_quality: Annotated[Name, AfterValidator(_imperfections)] = "5/3x0.16"
    """The surface imperfections that a drawing allows, as ISO 10110-7 writes them."""

    @property
    def has_tolerances(self) -> bool:
        return self.grade != "none" or bool(self.tolerances)


class Housing(Section):
    name: Name | None = None
    expansion_per_k: float = Field(ge=-1e-3, le=1e-3)


def housing_named(given: str) -> Housing | None:
    for name, expansion in _HOUSINGS.items():
        if name_key(name) == name_key(given):
            return Housing(name=name, expansion_per_k=expansion)
    return None


def _housing(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if housing := housing_named(value):
        return housing
    raise ValueError(
        f"{value!r} is unknown. Give {{expansion_per_k: ...}}. {suggestion(value, _HOUSINGS)}"
    )


class Environment(Section):
    temperature_c: Pair | None = None
    wavelength_nm: Pair | None = None
    housing: (
        Annotated[Housing, BeforeValidator(_housing, json_schema_input_type=str | Housing)] | None
    ) = None
    range_m: Annotated[Positive, Field(le=1e6)] = 100
    """The distance at which the report gives the beam's size."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.temperature_c and not self.housing:
            raise ValueError("a temperature range needs the housing, such as housing: aluminium")
        if self.temperature_c and not -200 <= self.temperature_c[0] <= self.temperature_c[1] <= 300:
            raise ValueError("temperature_c must lie between -200 and 300 °C")
        return self
