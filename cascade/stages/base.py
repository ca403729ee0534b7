"""What every lens family provides."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np

from cascade.optics.materials import Material
from cascade.optics.surface import Aperture, Surface
from cascade.optics.types import AXES, Floats, Integers, SurfaceAxis, Values
from cascade.stages.terms import Columns, Terms

__all__ = ["GAP", "PATH", "Made", "Mount", "Parameter", "Range", "Stage"]

Range = tuple[float, float]
Made = Literal["to order", "in stock", "mirror", "plane"]

GAP, PATH = "working_distance_mm", "path_mm"
"""The two ways to place a stage: from the previous vertex, or from the source."""

_WIDENING = 10.0


@dataclass(frozen=True)
class Parameter:
    """A number of a stage. As a key of the system file, its name ends in what kind it is."""

    name: str
    low: float
    high: float

    @property
    def is_length(self) -> bool:
        return self.name.endswith("_mm") and not self.is_curvature

    @property
    def is_curvature(self) -> bool:
        return self.name.endswith("curvature_per_mm")

    @property
    def is_radius(self) -> bool:
        return self.name.endswith("radius_mm")

    @property
    def is_angle(self) -> bool:
        return self.name.endswith("_deg")

    @property
    def is_conic(self) -> bool:
        return self.name.endswith("conic")

    @property
    def dimension(self) -> int:
        """The power of a length that it is. An aspheric term multiplies a power of the height."""
        if term := re.search(r"(?:^|_)a(\d+)$", self.name):
            return 1 - int(term[1])
        return -1 if self.is_curvature else int(self.is_length)

    @property
    def is_place(self) -> bool:
        return self.name in (GAP, PATH)

    @property
    def is_free(self) -> bool:
        return self.low < self.high


@dataclass(frozen=True)
class Mount:
    """What carries a stage, in place of the housing."""

    carrier: str
    """The name of another stage, or `source`."""
    spacer_per_k: float | None = None
    """The expansion of what lies between the two. None is the housing's."""
    spacer_name: str | None = None


@dataclass(frozen=True)
class Stage(ABC):
    """One element of a chain, with the materials and ranges that the solver may choose from.

    Its first parameter is `working_distance_mm`, the air gap from the previous vertex, or else
    the `path_mm` that its `bounds` give.
    """

    type: ClassVar[str]
    defaults: ClassVar[Mapping[str, Range]] = {}
    """The family's parameters and their default ranges."""
    axes: ClassVar[tuple[SurfaceAxis, ...]] = ("vertical", "horizontal", "both")
    """The axes that it can have. The first is the default."""
    made: ClassVar[Made] = "to order"
    is_scale_free: ClassVar[bool] = False
    """Its default ranges take in every size of module, so a first-order layout must place it."""
    intricacy: ClassVar[int] = 0
    """Among chains of equal length, the one with the lowest sum is the simplest."""

    name: str
    axis: SurfaceAxis
    materials: tuple[Material, ...] = ()
    bounds: Mapping[str, Range] = field(default_factory=dict)
    aperture: Aperture[float] = field(default_factory=Aperture)
    """The sizes that the user stated, which hold for each of its surfaces."""
    model: str | None = None
    """The path of a model that the user chose for this stage."""
    is_widened: bool = False
    thickest_mm: float = math.inf
    """The most that can be made or is allowed. It cuts the default range of the thickness."""
    unmoulded: tuple[Material, ...] = ()
    """Where `materials` are as moulded: the same ones, as a lens that must be ground has them."""
    mount: Mount | None = field(default=None, kw_only=True)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        ranges = dict(self.defaults)
        for name, (low, high) in self.defaults.items():
            if self.is_widened and Parameter(name, low, high).is_length:
                factor = _WIDENING if low > 0 else 1 / _WIDENING
                ranges[name] = (low / factor, high * factor)
        if "thickness_mm" in ranges:
            low, high = ranges["thickness_mm"]
            ranges["thickness_mm"] = (min(low, self.thickest_mm / 2), min(high, self.thickest_mm))
        if PATH in self.bounds:
            ranges = {PATH: self.bounds[PATH]} | {k: v for k, v in ranges.items() if k != GAP}
        return tuple(Parameter(name, *ends) for name, ends in (ranges | dict(self.bounds)).items())

    @property
    def key(self) -> tuple[str, str]:
        """What tells it from the system's other stages."""
        return self.name, self.type

    @property
    def is_free(self) -> bool:
        """Whether the solver may move any of its parameters."""
        return any(parameter.is_free for parameter in self.parameters)

    def front_mm(self, values: Mapping[str, Values], previous_mm: Values) -> Values:
        """The z of its first vertex, behind a vertex at `previous_mm`."""
        return values[PATH] if PATH in values else previous_mm + values[GAP]

    def length_mm(self, values: Mapping[str, Values]) -> Values:
        """From its first vertex to its last, where its parameters say."""
        return values.get("thickness_mm", 0.0)

    def held(self, values: Columns) -> dict[str, tuple[Floats, Floats]]:
        """Narrower bounds for each design, within which a refinement keeps its form."""
        return {}

    def steps(self, values: Columns) -> dict[str, Floats]:
        """For each design, a large change in the parameters whose ranges do not suggest one."""
        return {}

    @property
    def optional_aspheric(self) -> tuple[str, ...]:
        """The parameters that should be 0 if spheres do the job."""
        return ()

    def drawbacks(self, values: Mapping[str, Values]) -> Values:
        """How many things about each design an engineer would rather do without."""
        return 0.0

    @property
    def is_lens(self) -> bool:
        return self.made in ("to order", "in stock")

    def widened(self) -> Self:
        """The same stage with each default length's range ten times wider at both ends."""
        return self if self.is_scale_free else replace(self, is_widened=True)

    @property
    def acts_along(self) -> tuple[int, ...]:
        """The positions in `AXES` of the axes that it has power on."""
        return (0, 1) if self.axis == "both" else (AXES.index(self.axis),)

    @property
    def collimates(self) -> tuple[int, ...]:
        """The axes whose divergence it is asked to set."""
        return ()

    @property
    def widens(self) -> tuple[int, ...]:
        """The axes whose scan it is asked to set."""
        return ()

    @property
    def disturbs(self) -> tuple[int, ...]:
        """The axes whose divergence or scan it changes, whether asked to or not."""
        return self.acts_along

    @property
    def terms(self) -> Terms | None:
        """How the family's Glow models see it, if it has any."""
        return None

    @property
    def scan_deg(self) -> tuple[float, float]:
        """The scan that it adds to the beam."""
        return (0.0, 0.0)

    @property
    def opening_mm(self) -> tuple[float, float]:
        """The half sizes of its stated aperture, as the arriving beam sees them."""
        return self.aperture.halves_mm

    @property
    def has_stated_aperture(self) -> bool:
        return any(self.aperture.stated_axes)

    def media(self, material: Material | None) -> tuple[Material | None, ...]:
        """What lies behind each of its surfaces when made of `material`. None is air."""
        return (material, None)

    @property
    def media_options(self) -> list[tuple[Material | None, ...]]:
        """Its `media` for each of its `materials`, and then for each of the `unmoulded`."""
        return [self.media(material) for material in (*self.materials, *self.unmoulded) or (None,)]

    def media_behind(self, surface: int) -> tuple[list[Material | None], Integers]:
        """What can lie behind one of its surfaces, and which of those each of its options has."""
        options = self.media_options
        return [media[surface] for media in options], np.arange(len(options))

    @property
    def surface_count(self) -> int:
        return len(self.media(None))

    def material_name(self, choice: int) -> str | None:
        """What a report calls one of its `media_options`."""
        return " + ".join(medium.name for medium in self.media_options[choice] if medium) or None

    @abstractmethod
    def surfaces(self, values: Mapping[str, Values], z_mm: Values) -> list[Surface[Values]]:
        """Its surfaces, with the first vertex at `z_mm`. Indices and apertures are added later."""

    def built(
        self, values: Mapping[str, Values], z_mm: Values, choices: Integers, wavelength_nm: float
    ) -> list[Surface[Values]]:
        """Its `surfaces` with their indices, for each design's choice among `media_options`."""
        return self._with_indices(self.surfaces(values, z_mm), choices, wavelength_nm)

    def _with_indices(
        self, surfaces: list[Surface[Values]], choices: Integers, wavelength_nm: float
    ) -> list[Surface[Values]]:
        found = []
        for at, surface in enumerate(surfaces):
            media, places = self.media_behind(at)
            indices = np.array([medium.index(wavelength_nm) if medium else 1.0 for medium in media])
            found.append(surface.into(indices[places[choices]]))
        return found
