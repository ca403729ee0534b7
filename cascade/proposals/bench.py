"""One lens alone, as behind a source: where a shipped model's data and answers are traced."""

from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cascade.optics.materials import built_in, name_key
from cascade.optics.source import Source
from cascade.optics.types import Flags, Floats
from cascade.stages.base import Stage
from cascade.stages.terms import Columns, Term, Terms, Variant, joined
from cascade.tracing.batch import Batch, Field
from cascade.tracing.geometry import fit_apertures, measure_geometry
from cascade.tracing.paraxial import Beam
from cascade.tracing.spots import Setting, measure_spots
from lens_models.scoring import percentage_error

__all__ = ["EVENLY", "Bench", "SourceBench", "Traced"]

EVENLY = "_evenly"
"""The column of a drawn table over which its rows are to be evened out."""
_PER_SOURCE = 128
"""The lenses traced behind each source that a conditional model is shown."""

# What makes a lens sound here. These define the shipped data sets, so they stay as they are when
# the solver's own checks change.
_MAX_SLOPE_DEG = 60
_LEAST_PASSED, _LEAST_CORE, _LEAST_DIP, _MOST_SHOULDER = 0.98, 0.9, 0.8, 1.35
_LEAST_GAP_MM, _LEAST_EDGE_MM = 0.05, 0.4
_LEAST_TRACEABLE = 0.5
"""A lens that passes less of its beam has no labels."""


@dataclass(frozen=True)
class Traced:
    parameters: Columns
    observed: Columns
    """The labels, and any branch."""
    evenly: Floats
    sound: Flags
    """The beam is single-peaked, whole and within the label ranges, and the lens has an edge."""
    in_range: Flags
    """The parameters lie within the family's default ranges."""


@dataclass(frozen=True)
class Bench(ABC):
    variant: Variant
    stage: Stage
    note: ClassVar[str]
    """What its trace does and does not show."""

    @property
    @abstractmethod
    def blocks(self) -> int:
        """The depth of its network."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        """The sound ones among `count` random lenses, with their labels and conditions."""

    @abstractmethod
    def retrace(self, features: Columns, conditions: Columns) -> Columns:
        """The parameters, labels, `in_range` and `sound` of lenses with their own conditions."""

    def errors_pct(self, wanted: Floats, found: Floats) -> Floats:
        return percentage_error(wanted, found)


@dataclass(frozen=True)
class SourceBench(Bench):
    terms: Terms
    note = (
        "Traced by rays, at the scan's centre, each lens alone behind the model's source. "
        "`cascade design` also checks the whole module, diffraction and tolerances."
    )

    @property
    def blocks(self) -> int:
        return self.terms.blocks

    @property
    def index(self) -> float | None:
        """The index of a model that serves one material."""
        if self.variant.material is None or self.variant.source is None:
            return None
        return built_in()[name_key(self.variant.material)].index(self.variant.source.wavelength_nm)

    @property
    def source_terms(self) -> list[Term]:
        return [term for term in self.variant.conditions if term.name.startswith("source_")]

    def retrace(self, features: Columns, conditions: Columns) -> Columns:
        """The labels of a lens that loses half of its beam are NaN."""
        count = len(next(iter(features.values())))
        index = conditions["index"] if self.index is None else np.full(count, self.index)
        names = [term.name for term in self.source_terms]
        described = np.reshape([conditions[name] for name in names], (len(names), count)).T
        sources, which = np.unique(described, axis=0, return_inverse=True)
        found: dict[str, Floats] = defaultdict(lambda: np.empty(count))
        for number, numbers in enumerate(sources.tolist()):
            rows = which.ravel() == number
            source = self.variant.source or self.terms.source(
                dict(zip(names, numbers, strict=True))
            )
            some = {name: values[rows] for name, values in features.items()}
            traced = self.trace(some, source, index[rows], "fine")
            found["in_range"][rows], found["sound"][rows] = traced.in_range, traced.sound
            for name, values in {**traced.parameters, **traced.observed}.items():
                found[name][rows] = values
        return dict(found)

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        each = count if self.variant.source else _PER_SOURCE
        return joined([self._behind_one_source(rng, each) for _ in range(count // each)])

    def _behind_one_source(self, rng: np.random.Generator, count: int) -> Columns:
        variant, terms = self.variant, self.terms
        given = {term.name: term.draw(rng, count) for term in variant.conditions}
        given |= {term.name: given[term.name][:1].repeat(count) for term in self.source_terms}
        source = variant.source or terms.source({name: float(v[0]) for name, v in given.items()})
        index = given["index"] if self.index is None else np.full(count, self.index)
        features = terms.draw_features(variant, rng, count)
        traced = self.trace(features, source, index, "quick")
        columns = {
            **given,
            **features,
            **traced.parameters,
            **traced.observed,
            EVENLY: traced.evenly,
        }
        del columns["working_distance_mm"]  # alone on the bench, that is `distance_mm`
        kept = traced.sound & (traced.in_range | (variant.source is None))
        return {name: values[kept] for name, values in columns.items()}

    def trace(self, features: Columns, source: Source, index: Floats, setting: Setting) -> Traced:
        count = len(index)
        beam = Beam.of(source, count)
        values = self.terms.prescribe(features, beam, index, np.ones(count), lambda _, v: v)
        front, back = self.stage.surfaces(values, values["working_distance_mm"])
        batch = Batch.of(source, [front.into(index), back], count)
        whole = fit_apertures(batch, [*self.terms.fields, Field(1.0, 1.0)], _MAX_SLOPE_DEG)
        spots = measure_spots(whole, self.terms.fields, setting=setting)
        observed, evenly, sound = self.terms.observe(spots, beam)
        arrives = (spots.passed > _LEAST_TRACEABLE).all(axis=(1, 2))
        observed = {name: np.where(arrives, values, np.nan) for name, values in observed.items()}
        is_whole = (spots.passed > _LEAST_PASSED) & (spots.core > _LEAST_CORE)
        has_one_peak = (spots.dip > _LEAST_DIP) & (spots.shoulder < _MOST_SHOULDER)
        sound = sound & (is_whole & has_one_peak).all(axis=(1, 2))
        clearance_mm = measure_geometry(whole, fine=False).clearance_mm
        sound &= (clearance_mm > (_LEAST_GAP_MM, _LEAST_EDGE_MM)).all(axis=1)
        for term in self.variant.labels:
            sound &= term.holds(observed[term.name])
        in_range = np.ones(count, bool)
        for parameter in self.stage.parameters:
            if parameter.is_place:  # a model's distance starts at the source, and is not bounded
                continue
            value = values[parameter.name]
            in_range &= np.isclose(value, value.clip(parameter.low, parameter.high), rtol=1e-9)
        return Traced(values, observed, evenly, sound, in_range)
