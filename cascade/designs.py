"""Many designs of one chain at once, as the parameters that the solver moves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cascade.assembly import Assembly, optical_surfaces, parts_of
from cascade.optics.surface import Surface
from cascade.optics.types import Floats, Integers, Rows, Values
from cascade.spec.shop import room_for
from cascade.spec.system import System
from cascade.spec.values import MOST_LENGTH_MM
from cascade.stages.base import Parameter, Stage
from cascade.tracing.batch import Batch
from cascade.tracing.fields import scan_fields
from cascade.tracing.geometry import fit_apertures

__all__ = ["Designs"]

_PLANE_OVERSIZE, _PLANE_WALK = 4.0, 0.05
"""An open plane is so many footprints wide, plus room for a beam that points this far off."""
_LEAST_LENGTH_STEP = 0.02
"""Of a design's largest parameter, so that a length near 0 can move."""
_RANGE_STEP = 0.6
"""Of its range: the solver's longest step then moves a conic by a quarter of that."""
_Z_DECIMALS = 10
"""A vertex is a sum of gaps, whose floating-point error should not show in a report."""
_MICROMETRES = 1000
"""In a millimetre. A drawing gives an aperture in whole ones."""
_SHORT_MM = 2
"""A drawing carries a length to a micrometre, or to a tenth of one if it is under this."""


def _as_drawn_mm(lengths: Floats) -> Floats:
    return np.where(np.abs(lengths) < _SHORT_MM, lengths.round(4), lengths.round(3))


@dataclass(frozen=True)
class Designs:
    system: System
    chain: tuple[Stage, ...]
    materials: Integers
    values: Floats
    """[design, parameter], stage after stage."""
    models: NDArray[np.object_]
    """[design, stage]: the name of the model that proposed it."""

    @classmethod
    def empty(cls, system: System) -> Self:
        """The bare source: one design with no stages."""
        return cls(system, (), np.empty((1, 0), int), np.empty((1, 0)), np.empty((1, 0), object))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("materials", "values", "models")
        }
        return replace(parts[0], **arrays)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Rows) -> Self:
        return replace(
            self, materials=self.materials[rows], values=self.values[rows], models=self.models[rows]
        )

    def extended(
        self, stage: Stage, material: int | Integers, values: Floats, model: str | None
    ) -> Self:
        return replace(
            self,
            chain=(*self.chain, stage),
            materials=np.column_stack([self.materials, np.full(len(self), material)]),
            values=np.hstack([self.values, values]),
            models=np.column_stack([self.models, np.full(len(self), model, object)]),
        )

    @property
    def signature(self) -> tuple[tuple[str, str], ...]:
        """The path through the graph, apart from the materials."""
        return tuple(stage.key for stage in self.chain)

    @property
    def is_widened(self) -> bool:
        return any(stage.is_widened for stage in self.chain)

    @property
    def intricacy(self) -> int:
        return sum(stage.intricacy for stage in self.chain)

    @property
    def parameters(self) -> list[Parameter]:
        return [parameter for stage in self.chain for parameter in stage.parameters]

    @property
    def drawbacks(self) -> Floats:
        """[design]: those of all its stages."""
        pairs = zip(self.chain, self.by_stage(), strict=True)
        return np.zeros(len(self)) + sum(stage.drawbacks(values) for stage, values in pairs)

    @property
    def length_mm(self) -> Floats:
        """[design]: to the last optical vertex."""
        return self.batch().z_mm[:, optical_surfaces(self.chain)].max(axis=1, initial=0)

    def with_spheres(self, at: int) -> Self:
        """With the optional aspheric terms of that stage at 0."""
        designs = replace(self, values=self.values.copy())
        for name in self.chain[at].optional_aspheric:
            designs.by_stage()[at][name][:] = 0
        return designs

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """[design, parameter]: the stages' ranges, and within those what keeps each one's form."""
        ends = []
        for stage, values in zip(self.chain, self.by_stage(), strict=True):
            held, free = stage.held(values), np.full(len(self), np.inf)
            ends += [
                np.clip(held.get(p.name, (-free, free)), p.low, p.high) for p in stage.parameters
            ]
        low, high = np.transpose(ends, (1, 2, 0))
        return low, high

    @cached_property
    def own_steps(self) -> list[dict[str, Floats]]:
        """Each stage's `steps`."""
        pairs = zip(self.chain, self.by_stage(), strict=True)
        return [stage.steps(values) for stage, values in pairs]

    @property
    def steps(self) -> Floats:
        """[design, parameter]: a large change. Unless its stage knows better, a length's is in
        proportion to itself, and any other's to its range.
        """
        sizes, spans = np.abs(self.values), np.array([p.high - p.low for p in self.parameters])
        is_usual = [not stage.is_scale_free for stage in self.chain for _ in stage.parameters]
        lengths = sizes + _LEAST_LENGTH_STEP * sizes.max(
            axis=1, keepdims=True, where=is_usual, initial=1e-3
        )
        steps = np.where([p.is_length for p in self.parameters], lengths, _RANGE_STEP * spans)
        columns = iter(steps.T)
        for stage, own in zip(self.chain, self.own_steps, strict=True):
            for parameter, column in zip(stage.parameters, columns, strict=False):
                column[:] = own.get(parameter.name, column)
        return steps

    def by_stage(self) -> list[dict[str, Floats]]:
        columns = iter(self.values.T)
        return [{p.name: next(columns) for p in stage.parameters} for stage in self.chain]

    def batch(self) -> Batch:
        """The surfaces, with only those apertures that are stated."""
        surfaces: list[Surface[Values]] = []
        for stage, values, chosen in zip(
            self.chain, self.by_stage(), self.materials.T, strict=True
        ):
            start = stage.front_mm(values, surfaces[-1].pose.z_mm if surfaces else 0.0)
            for surface in stage.built(values, start, chosen, self.system.source.wavelength_nm):
                aperture = surface.aperture.overridden_by(stage.aperture)
                pose = replace(surface.pose, z_mm=np.round(surface.pose.z_mm, _Z_DECIMALS))
                surfaces.append(replace(surface, pose=pose, aperture=aperture))
        return Batch.of(self.system.source, surfaces, len(self))

    def assembly(self, *, as_drawn: bool = False) -> Assembly:
        """The lenses, with each open aperture sized to the beam: to a micrometre, if `as_drawn`."""
        batch = self.batch()
        sized = self._sized(batch)
        if as_drawn:
            drawn = np.floor(sized.apertures_mm * _MICROMETRES).clip(min=1) / _MICROMETRES
            sized = sized.with_apertures(
                np.where(batch.apertures_mm > 0, batch.apertures_mm, drawn)
            )
        return Assembly.of(self.system, self.chain, self.materials, sized).with_indices_as_made()

    def _sized(self, batch: Batch) -> Batch:
        """A plane crowds no lens, and its own open aperture is one that no beam can reach."""
        fields, steepest = scan_fields(batch, "corners"), self.system.limits.max_slope_deg
        is_optical, apertures = optical_surfaces(self.chain), batch.apertures_mm.copy()
        if not is_optical.all():
            footprints = fit_apertures(batch, fields, steepest).apertures_mm
            ample = _PLANE_OVERSIZE * footprints + _PLANE_WALK * batch.z_mm[..., None]
            apertures = np.where(apertures > 0, apertures, ample.clip(max=MOST_LENGTH_MM))
        if is_optical.any():
            parts = parts_of([stage for stage in self.chain if stage.made != "plane"])
            lenses = batch.only(is_optical)
            room = room_for(self.system, parts, lenses)
            apertures[:, is_optical] = fit_apertures(lenses, fields, steepest, room).apertures_mm
        return batch.with_apertures(apertures)

    def rounded(self) -> Self:
        """To the digits that a drawing carries."""
        values = self.values.copy()
        for column, parameter in zip(values.T, self.parameters, strict=True):
            if parameter.is_length:
                column[:] = _as_drawn_mm(column)
            elif parameter.is_curvature:
                with np.errstate(divide="ignore"):
                    column[:] = 1 / _as_drawn_mm(1 / column)
            elif parameter.is_conic or parameter.is_angle:
                column[:] = column.round(4)
            else:
                column[:] = [float(f"{term:.5e}") for term in column]
        low, high = np.transpose([(p.low, p.high) for p in self.parameters])
        return replace(self, values=values.clip(low, high))
