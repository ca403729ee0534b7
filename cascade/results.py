"""Candidates and results, as plain values. `Result.to_dict` is the report, format 3."""

import copy
import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_serializer, model_validator

from cascade.errors import InputError
from cascade.files import read_text
from cascade.migration import upgraded
from cascade.optics.surface import (
    ASPHERIC_POWERS,
    FLAT,
    Aperture,
    Bend,
    Pose,
    Reflection,
    Refraction,
    Shape,
    Surface,
)
from cascade.optics.types import SurfaceAxis
from cascade.spec.loading import from_document
from cascade.spec.problems import Problems
from cascade.spec.stock.written import with_only
from cascade.spec.system import System
from cascade.spec.values import Length, Name, Section

__all__ = [
    "AsBuilt", "BillLine", "Blocker", "Candidate", "Change", "CheckResult", "Corner", "LensMaking",
    "Manufacturability", "Metrics", "Result", "Sensitivity", "StageResult", "SurfaceEntry", "plain",
]  # fmt: skip

Metrics = dict[str, float | None]
"""None stands for a figure that does not exist, such as the width of a beam that is lost."""

MOST_REPORT_BYTES = 50_000_000
_HALF_TURN_DEG = 180
_UNLESS_ZERO = {
    "decentre_x_mm", "decentre_y_mm", "tilt_x_deg", "tilt_y_deg", "twist_deg", "scan_deg",
    "reflects", "bend_x_deg", "bend_y_deg", "vertex_mm", "x_axis", "y_axis", "z_axis", "swing_deg",
}  # fmt: skip


_Scan = Annotated[float, Field(ge=0, lt=180)]
_Vector = tuple[float, float, float]


class _Value(Section):
    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)


class SurfaceEntry(_Value):
    """A surface as the report lists it. The keys after the aperture appear only when not zero."""

    PLACEMENT: ClassVar = ("vertex_mm", "x_axis", "y_axis", "z_axis")

    z_mm: float
    axis: SurfaceAxis
    radius_mm: float | None
    conic: float = 0.0
    aspheric: tuple[float, ...] = Field(default=(), max_length=len(ASPHERIC_POWERS))
    sweep_radius_mm: float | None = None
    index_after: float = Field(ge=1)
    half_width_mm: Length
    half_height_mm: Length
    decentre_x_mm: float = 0.0
    decentre_y_mm: float = 0.0
    tilt_x_deg: float = 0.0
    tilt_y_deg: float = 0.0
    twist_deg: float = 0.0
    scan_deg: tuple[_Scan, _Scan] = (0.0, 0.0)
    reflects: bool = False
    bend_x_deg: float = 0.0
    bend_y_deg: float = 0.0
    vertex_mm: _Vector | None = None
    """This and the keys below follow from the others. They place a folded module's surfaces in the
    source's frame."""
    x_axis: _Vector | None = None
    y_axis: _Vector | None = None
    z_axis: _Vector | None = None
    swing_deg: tuple[float, float] = (0.0, 0.0)

    @field_validator("radius_mm", "sweep_radius_mm")
    @classmethod
    def _is_not_zero(cls, radius: float | None) -> float | None:
        if radius == 0:
            raise ValueError("a radius cannot be 0. Write null for a flat")
        return radius

    @model_validator(mode="after")
    def _can_be_scanned(self) -> Self:
        for scan_deg, bend_deg in zip(
            self.scan_deg, (self.bend_x_deg, self.bend_y_deg), strict=True
        ):
            if scan_deg and scan_deg + abs(bend_deg) >= _HALF_TURN_DEG:
                raise ValueError(f"no mirror scans {scan_deg:g}° across such a fold")
        return self

    @model_serializer(mode="wrap")
    def _without_zeros(self, dump: Any) -> dict[str, Any]:
        entries = dump(self).items()
        return {k: v for k, v in entries if k not in _UNLESS_ZERO or (v and v != [0, 0])}

    @classmethod
    def of(cls, surface: Surface[float]) -> Self:
        keys = vars(surface.pose) | vars(surface.shape) | vars(surface.aperture)
        keys |= vars(surface.interaction)
        keys |= {"bend_x_deg": surface.bend.about_x_deg, "bend_y_deg": surface.bend.about_y_deg}
        is_straight_scanner = any(surface.scan_deg) and surface.bend.is_straight
        keys["reflects"] = surface.reflects and not is_straight_scanner
        return cls(**{key: None if v in (FLAT, -FLAT) else v for key, v in keys.items()})

    def surface(self) -> Surface[float]:
        radius_mm, sweep_radius_mm = self.radius_mm or FLAT, self.sweep_radius_mm or FLAT
        return Surface(
            Pose(
                self.z_mm, self.decentre_x_mm, self.decentre_y_mm,
                self.tilt_x_deg, self.tilt_y_deg, self.twist_deg,
            ),
            Shape(self.axis, radius_mm, self.conic, self.aspheric, sweep_radius_mm),
            Aperture(self.half_width_mm, self.half_height_mm),
            Reflection(self.index_after, self.scan_deg)
            if self.reflects or any(self.scan_deg)
            else Refraction(self.index_after),
            Bend(self.bend_x_deg, self.bend_y_deg),
        )  # fmt: skip


class StageResult(_Value):
    name: Name
    type: str
    material: str | None
    model: str | None
    """The Glow model that proposed it, `sobol` where none covers it, or None if it needed none."""
    parameters: dict[str, float]
    surfaces: tuple[int, ...]
    """Its positions in the candidate's `surfaces`."""
    part: str | None = Field(default=None, exclude_if=lambda part: part is None)
    reversed: bool | None = Field(default=None, exclude_if=lambda side: side is None)
    """Only a stock stage has these. A reversed part is met from its file's last surface."""

    @property
    def is_plane(self) -> bool:
        """It is a place where the beam is judged, and has no optical surface."""
        return self.type in ("plane", "fibre", "detector")


class BillLine(_Value):
    """One part of a design. What follows `thickness_mm` is known only of a stock lens."""

    stage: str
    description: str
    position_mm: float
    """Along the axis, from the source to the first vertex that light meets."""
    thickness_mm: float
    part: str | None = None
    reversed: bool | None = None
    orientation: str | None = None
    focal_length_mm: float | None = None
    """At the source's wavelength."""
    diameter_mm: float | None = None
    price: float | None = None
    generic: bool = False
    aliases: tuple[str, ...] = ()
    """The same lens in other coatings or mounts."""
    remarks: tuple[str, ...] = ()


class CheckResult(_Value):
    """One target or limit against what was traced, in the user's own unit."""

    key: str
    where: Literal["centre", "everywhere"]
    unit: str
    measure: str | None
    min: float | None
    max: float | None
    achieved: float | None
    """The case that comes closest to a limit, or goes furthest past it."""
    met: bool
    is_target: bool


class LensMaking(_Value):
    name: str
    process: str | None
    """None for a mirror or a bought part, which have no cost unless the user gave a price."""
    tolerances: dict[str, float]
    cost: float
    cost_reasons: tuple[str, ...]
    edge_margin_mm: float
    """The run-out from the clear aperture to the edge."""


class Sensitivity(_Value):
    part: str
    tolerance: str
    value: float
    yield_cost: float
    """The yield that would be gained if this error were nil."""
    margin_share: float
    """The most of any check's margin that this tolerance alone can use up."""
    check: str
    """The check whose margin that is."""


class AsBuilt(_Value):
    """One check's figure over the trials, as a histogram."""

    key: str
    where: Literal["centre", "everywhere"]
    failed: float
    low: float
    high: float
    counts: tuple[int, ...]


class Manufacturability(_Value):
    yield_: float = Field(alias="yield")
    yield_interval: tuple[float, float]
    """95% confidence, by Wilson's formula."""
    trials: int
    yield_without_compensators: float | None = None
    pointing_error_deg: float | None = None
    """Exceeded by 5% of builds. A chain that ends on a fibre has none."""
    objective: float | None = None
    """The figure to `maximise` or `minimise` that 95% of builds reach, in its worst case."""
    cost: float
    lenses: tuple[LensMaking, ...]
    source_tolerances: dict[str, float]
    sensitivities: tuple[Sensitivity, ...] = ()
    as_built: tuple[AsBuilt, ...] = ()
    assumptions: tuple[str, ...] = ()
    """A few sentences on what the yield took for granted."""


class Corner(_Value):
    temperature_c: float
    wavelength_nm: float
    metrics: Metrics
    missed: tuple[str, ...] = ()
    """The keys of the targets and limits that are missed here."""


class Candidate(_Value):
    rank: int
    meets_targets: bool
    misses: tuple[str, ...]
    stages: tuple[StageResult, ...] = Field(min_length=1)
    surfaces: tuple[SurfaceEntry, ...] = Field(min_length=1)
    metrics: Metrics
    ray_metrics: Metrics | None = None
    """Present where diffraction differs from the rays by over 1%, and so moves `metrics`."""
    checks: tuple[CheckResult, ...]
    environment: tuple[Corner, ...] = ()
    unknown_absorption: tuple[str, ...] = ()
    """The materials whose absorption is not known, and so is not in the transmission."""
    manufacturability: Manufacturability
    bill_of_materials: tuple[BillLine, ...] | None = None
    """Present where a stage is a stock lens."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if [at for stage in self.stages for at in stage.surfaces] != list(
            range(len(self.surfaces))
        ):
            raise ValueError("its stages must list each of its surfaces once, in order")
        if len(self.manufacturability.lenses) != len(self.stages):
            raise ValueError("manufacturability must have one entry of lenses for each stage")
        return self

    @model_serializer(mode="wrap")
    def _without_absent_rays(self, dump: Any) -> dict[str, Any]:
        return {k: v for k, v in dump(self).items() if v is not None}

    @property
    def prescription(self) -> tuple[Surface[float], ...]:
        return tuple(entry.surface() for entry in self.surfaces)

    @property
    def length_mm(self) -> float:
        """To the last optical vertex."""
        optical = [stage.surfaces[-1] for stage in self.stages if not stage.is_plane]
        return self.surfaces[optical[-1]].z_mm if optical else 0.0


class Blocker(_Value):
    """Why nothing meets the targets."""

    key: str
    reachable: float | None
    """The nearest value found while everything else holds, or an estimate if `reason` says so."""
    reason: str


class Change(_Value):
    """A figure of a design before and after its lenses were swapped for stock ones."""

    key: str
    before: float | None
    after: float | None


class _Report(_Value):
    format: Literal[3]
    system: dict[str, Any]
    seed: int = Field(ge=0)
    candidates: tuple[Candidate, ...] = Field(min_length=1, max_length=1000)
    measures: dict[str, str] = {}
    why_first: str = ""
    blockers: tuple[Blocker, ...] = ()
    notes: tuple[str, ...] = ()
    traces: int = 0
    restocked: tuple[Change, ...] = Field(default=(), exclude_if=lambda changes: not changes)
    best_for: tuple[str, ...] = Field(default=(), exclude_if=lambda words: not words)


@dataclass(frozen=True)
class Result:
    system: System
    seed: int
    candidates: tuple[Candidate, ...]
    why_first: str = ""
    blockers: tuple[Blocker, ...] = ()
    notes: tuple[str, ...] = ()
    traces: int = 0
    """How many nominal modules the search traced, whole or in part."""
    measures: Mapping[str, str] = field(default_factory=dict)
    """The measure of each width among the metrics."""
    restocked: tuple[Change, ...] = ()
    """From `restock`: the first candidate beside the design that it came from."""
    best_for: tuple[str, ...] = ()
    """For each candidate, in a few words. There are none unless several meet the targets."""

    @property
    def meets_targets(self) -> bool:
        return any(candidate.meets_targets for candidate in self.candidates)

    def candidate(self, rank: int) -> Candidate:
        if not 1 <= rank <= len(self.candidates):
            raise InputError(
                f"there is no candidate {rank}: the ranks run from 1 to {len(self.candidates)}"
            )
        return self.candidates[rank - 1]

    def to_dict(self) -> dict[str, Any]:
        """The report. It stands alone: no other file is needed to trace or export it."""
        own = {
            name: getattr(self, name) for name in _Report.model_fields.keys() - {"format", "system"}
        }
        used = {(s.name, s.part) for candidate in self.candidates for s in candidate.stages}
        system = copy.deepcopy(with_only(self.system.document, used))
        return _Report(format=3, system=system, **own).model_dump(mode="json")

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n"

    @classmethod
    def from_dict(cls, report: Mapping[str, Any], origin: str = "the report") -> Self:
        problems = Problems(origin)
        if not isinstance(report, Mapping) or "candidates" not in report:
            raise InputError(f"{origin}: is not a Cascade report, as it has no candidates")
        version = report.get("format")
        if version not in (1, 2, 3):
            raise InputError(f"{origin}: this release reads formats 1 to 3, not {version!r}")
        stored = problems.validate(_Report, upgraded(report))
        problems.raise_any()
        own = dict(stored or ())
        del own["format"]
        own["system"] = from_document(own["system"], Path.cwd(), problems)
        return cls(**own)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved report as it stands, without tracing it."""
        text = read_text(Path(path), MOST_REPORT_BYTES)
        try:
            report = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: is not a whole JSON report: {error}") from error
        return cls.from_dict(report, str(path))


def plain(value: float) -> float | None:
    """A figure for the report: seven significant digits, or None where there is none."""
    return float(f"{value:.7g}") if math.isfinite(value) else None
