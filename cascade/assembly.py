"""Modules that are ready to trace: their surfaces, with the stages and materials they belong to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

from cascade.analysis.metric import Figure
from cascade.analysis.modules import Conditions
from cascade.errors import InputError
from cascade.mounts import onto_spacers
from cascade.optics.materials import ROOM_C, Material
from cascade.optics.surface import Surface
from cascade.optics.types import Flags, Floats, Integers, Rows
from cascade.results import Candidate, StageResult
from cascade.spec.shop import choose_process, edge_margin_mm, is_bought, is_made, is_polished
from cascade.spec.system import System
from cascade.stages.base import Stage
from cascade.stages.mirror import Mirror
from cascade.stages.sinks import SinkStage
from cascade.stages.stock import Stock
from cascade.tracing.batch import Batch
from cascade.tracing.clearance import Arrangement, Body
from cascade.tracing.geometry import measure_geometry
from cascade.tracing.legs import Legs
from cascade.tracing.rework import Rework

__all__ = ["Assembly", "assembly_of", "indices_of", "optical_surfaces", "parts_of", "stage_of"]

_NEAR_THE_EQUATOR = 0.95
"""Of its radius: a sphere that would run on further is part of a ball, whose side is its edge."""


@dataclass(frozen=True)
class Assembly:
    """Traceable modules, and which surfaces and materials belong to which stage."""

    system: System
    chain: tuple[Stage, ...]
    materials: Integers
    """[design, stage]: a position in that stage's `materials`."""
    batch: Batch
    processes: Integers
    """[design, stage]: a position among the system's processes, for each stage that is made."""
    demands: Floats
    """[design, stage]: its shape as a share of the ablest process's limits. Over 1, none can."""

    @classmethod
    def of(
        cls, system: System, chain: tuple[Stage, ...], materials: Integers, batch: Batch
    ) -> Self:
        """Give each lens the cheapest allowed process that can make it."""
        processes, demands = np.zeros_like(materials), np.zeros(materials.shape)
        slope_deg = measure_geometry(batch, fine=False).slope_deg
        for at, (stage, part) in enumerate(parts_of(chain)):
            if is_made(system, stage):
                processes[:, at], demands[:, at] = choose_process(
                    system, stage, materials[:, at], batch.only(part), slope_deg[:, part]
                )
        return cls(system, chain, materials, batch, processes, demands)

    def __len__(self) -> int:
        return len(self.batch)

    def take(self, rows: Rows) -> Self:
        return replace(
            self,
            materials=self.materials[rows],
            batch=self.batch.take(rows),
            processes=self.processes[rows],
            demands=self.demands[rows],
        )

    def joined(self, others: Sequence[Self]) -> Self:
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in (self, *others)])
            for name in ("materials", "processes", "demands")
        }
        return replace(self, batch=self.batch.joined([other.batch for other in others]), **arrays)

    @cached_property
    def parts(self) -> list[tuple[Stage, slice]]:
        """Each stage with its surfaces."""
        return parts_of(self.chain)

    @property
    def corners(self) -> tuple[Conditions, ...]:
        return self.system.corners

    @property
    def coating_reflectance(self) -> float:
        return self.system.manufacturing.coating_reflectance_pct / 100

    @property
    def mirror_reflectance(self) -> float:
        return math.prod(s.reflectance_pct / 100 for s in self.chain if isinstance(s, Mirror))

    @cached_property
    def arrangement(self) -> Arrangement:
        """A plane is no part. A sink is one, as large as the light that it takes."""
        last, apertures = self.chain[-1], self.batch.apertures_mm.copy()
        is_kept, nothing = self.is_optical.copy(), np.zeros(len(self))
        is_kept[-1] = True
        if isinstance(last, SinkStage):
            sigmas = [last.accepts.sigmas(axis, self.batch.wavelength_nm)[0] for axis in range(2)]
            apertures[:, -1] = 2 * np.array(sigmas)
        bodies, starts = [], np.cumsum([0, *is_kept]).tolist()
        for at, (stage, part) in enumerate(self.parts):
            body = Body(stage.name, slice(starts[part.start], starts[part.stop]), nothing, nothing)
            span_mm = self.batch.span_mm(part)
            if isinstance(stage, Mirror):
                depth_mm = stage.depth_per_span * span_mm
                body = replace(body, depth_mm=depth_mm, keep_out_mm=stage.keep_out_mm)
            elif is_made(self.system, stage):
                margin_mm = edge_margin_mm(self.system, self.processes[:, at], span_mm)
                body = replace(body, margin_mm=margin_mm)
            if stage.made != "plane" or isinstance(stage, SinkStage):
                bodies.append(body)
        batch = self.batch.with_apertures(apertures).only(is_kept)
        return Arrangement(batch, bodies, last.made == "plane")

    @property
    def has_stated_apertures(self) -> bool:
        return any(stage.has_stated_aperture for stage in self.chain)

    @property
    def objectives(self) -> tuple[Figure, ...]:
        return self.system.objective.figures if self.system.objective else ()

    @property
    def stages(self) -> dict[str, slice]:
        return {stage.name: part for stage, part in self.parts}

    @property
    def planes(self) -> dict[str, int]:
        return {stage.name: part.start for stage, part in self.parts if stage.made == "plane"}

    @property
    def made_lenses(self) -> list[slice]:
        return [part for stage, part in self.parts if stage.made == "to order"]

    @property
    def process_demands(self) -> Floats:
        return self.demands[:, [stage.made == "to order" for stage in self.chain]]

    @cached_property
    def is_optical(self) -> Flags:
        return optical_surfaces(self.chain)

    @cached_property
    def is_bought(self) -> Flags:
        return np.array(
            [is_bought(self.system, s) for s in self.chain for _ in range(s.surface_count)]
        )

    @cached_property
    def is_solid(self) -> Flags:
        """[surface]: material, not air, lies behind it."""
        return np.array([m is not None for stage in self.chain for m in stage.media_options[0]])

    @cached_property
    def as_cut(self) -> Batch:
        """With each convex sphere or cylinder of a polished lens running on to its edge."""
        batch, apertures = self.batch, self.batch.apertures_mm.copy()
        polished = [at for at, stage in enumerate(self.chain) if is_polished(stage)]
        for at in polished:
            part = self.parts[at][1]
            margin_mm = edge_margin_mm(self.system, self.processes[:, at], batch.span_mm(part))
            outline = apertures[:, part].max(axis=1, keepdims=True) + margin_mm[:, None, None]
            bulge = batch.curvatures[:, part].copy()
            bulge[:, 1:-1], bulge[:, -1] = np.abs(bulge[:, 1:-1]), -bulge[:, -1]
            runs_on = (bulge > 0) & ~batch.is_aspheric[:, part, None]
            with np.errstate(divide="ignore"):
                reach = np.minimum(outline, _NEAR_THE_EQUATOR / np.abs(bulge))
            own = apertures[:, part]
            own[runs_on] = np.maximum(own, reach)[runs_on]
        return batch.with_apertures(apertures) if polished else batch

    def behind(self, surface: int) -> tuple[list[Material | None], Integers]:
        """The media that can lie behind a surface, as made, and which one each design has."""
        at, stage, first = next(
            (at, stage, part.start)
            for at, (stage, part) in enumerate(self.parts)
            if surface < part.stop
        )
        chosen = self.materials[:, at]
        if stage.unmoulded:
            moulds = np.array([process.moulds for process in self.system.processes.values()])
            chosen = np.where(moulds[self.processes[:, at]], chosen, chosen + len(stage.materials))
        media, places = stage.media_behind(surface - first)
        return media, places[chosen]

    @property
    def prices(self) -> Floats:
        """[design, stage]: what its stock lenses cost, and 0 for the other stages."""
        prices = np.zeros(self.materials.shape)
        for at, stage in enumerate(self.chain):
            if isinstance(stage, Stock):
                prices[:, at] = stage.costs[self.materials[:, at]]
        return prices

    @cached_property
    def prescription(self) -> tuple[Surface[float], ...]:
        """The first design's surfaces."""
        return self.batch.surfaces(0)

    @cached_property
    def media(self) -> list[Material | None]:
        """[surface]: what lies behind it in the first design, as made. None is air."""
        behind = map(self.behind, range(len(self.is_solid)))
        return [options[chosen[0]] for options, chosen in behind]

    def absorption_per_mm(self, wavelength_nm: float) -> Floats:
        absorption = np.zeros_like(self.batch.z_mm)
        for surface in np.flatnonzero(self.is_solid).tolist():
            media, chosen = self.behind(surface)
            each = [medium.absorption_per_mm(wavelength_nm) if medium else 0.0 for medium in media]
            absorption[:, surface] = np.array(each, float)[chosen]
        return absorption

    def under(self, conditions: Conditions) -> Batch:
        """Indices drift, and each lens grows about its front vertex, which the housing carries."""
        temperature_c, wavelength_nm = conditions
        system, z = self.system, self.batch.z_mm
        warmer, housing = temperature_c - ROOM_C, system.environment.housing
        housing_per_k = housing.expansion_per_k if housing else 0.0
        housing_strain, work = warmer * housing_per_k, Rework(self.batch)
        work.stretch_axis(1 + housing_strain)
        work.retune(wavelength_nm)
        for _, part in self.parts:
            strain = np.zeros(len(self))
            for surface in range(part.start, part.stop):
                media, chosen = self.behind(surface)
                if solids := [material for material in media if material]:
                    nominal = system.source.wavelength_nm
                    drifts = [
                        m.index(wavelength_nm, temperature_c) - m.index(nominal) for m in solids
                    ]
                    work.add_index(surface, np.array(drifts)[chosen])
                    strain = warmer * np.array([m.expansion_per_k or 0.0 for m in solids])[chosen]
                work.expand(surface, 1 + strain)
                if solids and surface + 1 < part.stop:
                    growth = (z[:, surface + 1] - z[:, surface]) * (strain - housing_strain)
                    work.shift(slice(surface + 1, part.stop), 2, growth)
        if any(stage.mount for stage in self.chain):
            onto_spacers(work, self.parts, Legs.of(self.batch).vertices_mm, warmer, housing_per_k)
        return work.batch

    def with_indices_as_made(self) -> Self:
        """A mouldable glass is laid out as moulded, but a lens that must be ground is not."""
        fronts = [part.start for stage, part in self.parts if stage.unmoulded]
        if not fronts:
            return self
        work = Rework(self.batch)
        for surface in fronts:
            media, chosen = self.behind(surface)
            work.set_index(surface, indices_of(media, self.system)[chosen])
        return replace(self, batch=work.batch)


def parts_of(chain: Sequence[Stage]) -> list[tuple[Stage, slice]]:
    ends = list(accumulate((stage.surface_count for stage in chain), initial=0))
    return [(stage, slice(*ends[at : at + 2])) for at, stage in enumerate(chain)]


def optical_surfaces(chain: Sequence[Stage]) -> Flags:
    """[surface]: it is not a plane's."""
    return np.array(
        [stage.made != "plane" for stage in chain for _ in range(stage.surface_count)], bool
    )


def indices_of(media: Sequence[Material | None], system: System) -> Floats:
    return np.array([m.index(system.source.wavelength_nm) if m else 1.0 for m in media])


def stage_of(system: System, entry: StageResult) -> tuple[Stage, int] | None:
    """The stage that a report's entry stands for, and its choice of material or of part."""
    for stage in system.stages.values():
        if (stage.name, stage.type) != (entry.name, entry.type):
            continue
        names = [stage.material_name(at) for at in range(len(stage.materials))]
        if isinstance(stage, Stock):
            if (choice := stage.choice_of(entry.part, entry.reversed)) is not None:
                return stage, choice
        elif not names or entry.material in names:
            return stage, names.index(entry.material) if names else 0
    return None


def assembly_of(system: System, candidate: Candidate) -> Assembly:
    """A reported candidate's own surfaces, with the stages and materials that they belong to."""
    chain, chosen = [], []
    for entry in candidate.stages:
        if not (found := stage_of(system, entry)):
            raise InputError(
                f"candidate {candidate.rank}'s stage {entry.name} "
                "does not match the report's system"
            )
        chain.append(found[0])
        chosen.append(found[1])
    count = parts_of(chain)[-1][1].stop
    if count != len(candidate.surfaces):
        raise InputError(
            f"candidate {candidate.rank} has {len(candidate.surfaces)} surfaces, "
            f"but its stages have {count}"
        )
    batch = Batch.of(system.source, candidate.prescription)
    return Assembly.of(system, tuple(chain), np.array([chosen]), batch)
