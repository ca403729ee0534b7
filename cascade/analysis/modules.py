"""What the analysis needs to know of a batch of modules."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol, Self

from cascade.optics.types import Flags, Floats, Rows
from cascade.tracing.batch import Batch
from cascade.tracing.clearance import Arrangement

if TYPE_CHECKING:
    from cascade.analysis.metric import Figure

__all__ = ["Conditions", "Modules"]

Conditions = tuple[float, float]
"""A temperature in °C, and a wavelength in nm."""


class Modules(Protocol):
    """Designs of one chain, or builds of them. `cascade.assembly.Assembly` is the one in use."""

    @property
    def batch(self) -> Batch:
        """As prescribed: at room temperature and the source's wavelength."""

    @property
    def as_cut(self) -> Batch:
        """With the apertures out to where the faces really end, which is `batch` if no further."""

    @property
    def corners(self) -> Sequence[Conditions]:
        """The extremes of the environment."""

    @property
    def objectives(self) -> Sequence[Figure]:
        """The figures that are to be made best, though nothing is required of them."""

    @property
    def stages(self) -> Mapping[str, slice]:
        """Each stage's surfaces."""

    @property
    def planes(self) -> Mapping[str, int]:
        """The surface of each `plane`, `fibre` or `detector` stage."""

    @property
    def is_optical(self) -> Flags:
        """[surface]: it is a lens's or a mirror's, and not a plane."""

    @property
    def has_stated_apertures(self) -> bool:
        """Some aperture was given, and not sized to clear the beam."""

    @property
    def coating_reflectance(self) -> float: ...

    @property
    def mirror_reflectance(self) -> float:
        """Of all the mirrors together."""

    @property
    def arrangement(self) -> Arrangement:
        """The parts as solids."""

    @property
    def is_solid(self) -> Flags:
        """[surface]: material, not air, lies behind it."""

    @property
    def is_bought(self) -> Flags:
        """[surface]: it belongs to a part that nobody has to make."""

    @property
    def made_lenses(self) -> Sequence[slice]:
        """The surfaces of each lens that is made to order."""

    @property
    def process_demands(self) -> Floats:
        """[design, made lens]: its shape, as a share of the ablest process's limits."""

    def under(self, conditions: Conditions) -> Batch: ...

    def absorption_per_mm(self, wavelength_nm: float) -> Floats:
        """[design, surface]: of the medium behind it, and NaN where that is unknown."""

    def take(self, rows: Rows) -> Self: ...

    def joined(self, others: Sequence[Self]) -> Self: ...
