"""Materials as a system file names or defines them."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WrapSerializer, model_validator

from cascade.errors import InputError
from cascade.optics.dispersion import FORMULAS
from cascade.optics.materials import Material, built_in, name_key
from cascade.spec.fields import Name, Pair, Section, choice

__all__ = ["Kind", "Library", "MaterialEntry", "MaterialSection"]

_Kind = Literal["glass", "mouldable glass", "silica", "polymer"]
Kind = Annotated[_Kind, choice(_Kind)]
_Drift = Annotated[float, Field(ge=-1e-2, le=1e-2)]


class MaterialSection(Section):
    """A name alone refers to a known material. With `index` or `formula`, it defines one."""

    name: Name | None = None
    index: float | None = Field(default=None, gt=1, le=6)
    formula: Annotated[str, choice(list(FORMULAS))] | None = None
    coefficients: tuple[float, ...] = Field(default=(), max_length=10)
    range_nm: Pair | None = None
    kind: Kind = "glass"
    schott_thermal: tuple[float, float, float, float, float, float] | None = None
    dn_dt_per_k: _Drift | None = None
    expansion_per_k: _Drift | None = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        defined = (self.index is not None) + (self.formula is not None)
        if defined > 1 or (not defined and self.model_fields_set != {"name"}):
            raise ValueError("give a name alone, an index, or a formula with its coefficients")
        if self.formula and not self.coefficients:
            raise ValueError("a formula needs its coefficients")
        return self

    @classmethod
    def of(cls, material: Material) -> Self:
        return cls.model_validate({k: v for k, v in asdict(material).items() if v is not None})

    def defined(self) -> Material | None:
        if self.index is None and self.formula is None:
            return None
        given: dict[str, Any] = {key: getattr(self, key) for key in Material.__dataclass_fields__}
        if self.index is not None:
            given |= {"formula": "constant", "coefficients": (self.index,)}
        given["name"] = self.name or f"n={self.index or self.formula}"
        return Material(**given)


MaterialEntry = Annotated[
    MaterialSection,
    BeforeValidator(
        lambda value: {"name": value} if isinstance(value, str) else value,
        json_schema_input_type=str | MaterialSection,
    ),
    WrapSerializer(lambda entry, plain: plain(entry) if entry.defined() else entry.name),
]


class Library:
    """Finds materials by name: the file's own first, then the built-in ones."""

    def __init__(self, own: Iterable[Material] = ()) -> None:
        self._known = built_in() | {name_key(material.name): material for material in own}
        self.used: dict[str, Material] = {}
        """What has been looked up, under its own name."""

    def named(self, name: str) -> Material:
        if name_key(name) not in self._known:
            names = ", ".join(dict.fromkeys(material.name for material in self._known.values()))
            raise InputError(
                f"no material is called {name!r}. Give {{index: ...}}, or one of: {names}"
            )
        material = self._known[name_key(name)]
        self.used[material.name] = material
        return material

    def resolve(self, entry: MaterialSection) -> Material:
        return entry.defined() or self.named(str(entry.name))

    def definitions(self) -> list[dict[str, Any]]:
        """The `materials` section that lets a document stand alone."""
        return [
            MaterialSection.of(material).model_dump(mode="json", exclude_unset=True)
            for material in self.used.values()
        ]
