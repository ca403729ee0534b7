"""A flat front and a conic back, which sets the divergence on an axis: the paper's lens V."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from cascade.optics.source import Source
from cascade.optics.surface import Pose, Shape, Surface
from cascade.optics.types import Flags, Floats, Values
from cascade.stages.base import Range, Stage
from cascade.stages.terms import Allocation, Columns, Confine, Term, Terms, Variant, paper_source
from cascade.tracing.paraxial import Beam
from cascade.tracing.spots import Spots

__all__ = ["CONDITIONS", "FEATURES", "LABELS", "Collimator", "CollimatorTerms"]

# The models see the back radius as a defocus, 1 - (reduced distance to the source) / f, through
# an asinh that spends as much of the range on 0.1% to 1% as on 10% to 100%.
_FINE_DEFOCUS = 0.004
_DEFOCUS = Term("defocus", -6.2, 6.2)
_BRANCH = Term("branch", -1, 1)
_SIZE = Term("source_sigma_mm", 2e-5, 0.3, log=True)

FEATURES = (
    Term("distance_mm", 0.3, 24, log=True),
    Term("thickness_mm", 0.7, 10, log=True),
    Term("conic", -1.5, 0),
    _DEFOCUS,
)
LABELS = (Term("divergence_deg", 0.004, 25, log=True),)
CONDITIONS = (
    _BRANCH,
    Term("index", 1.38, 2.1),
    Term("source_divergence_deg", 2.5, 45, log=True),
    _SIZE,
)
_PAPER_FEATURES = (Term("distance_mm", 0.5, 12), Term("thickness_mm", 1, 8), *FEATURES[2:])

_LEAST_OF_MOST = 0.3
"""Where a divergence has only a maximum, this share of it stands in for the minimum."""
_AIM = (0.2, 0.8)
"""The part of an allocation that proposals aim at, on a log scale. It keeps clear of both ends."""
_CORRECTING_CONIC = (-0.57, 0.06)
"""The mean and deviation of the conics that correct such a lens, which narrow beams need."""
_MOST_KEPT_RATIO = 0.7
"""A lens that leaves more of the source's divergence than this is no collimator to learn from."""


class CollimatorTerms(Terms):
    """The same divergence comes from too little power (`branch` 1) and from too much (-1)."""

    blocks = 8
    variants: ClassVar[tuple[Variant, ...]] = (
        *(
            Variant(
                f"V_{material}_{fwhm}", "vertical", _PAPER_FEATURES,
                (Term("divergence_deg", 0.5, 12, log=True),), (_BRANCH,),
                material, paper_source(fwhm),
            )
            for material in ("PC", "HZF6")
            for fwhm in (20, 25)
        ),
        Variant("collimator", "vertical", FEATURES, LABELS, CONDITIONS),
        Variant("collimator_revolved", "both", FEATURES, LABELS, CONDITIONS),
    )  # fmt: skip

    def behind_mm(self, beam: Beam) -> Floats:
        return beam.waist_distance_mm[:, self.along(beam.divergence_deg)]

    def conditions(self, beam: Beam, index: Floats, scale: Floats) -> Columns:
        axis = self.along(beam.divergence_deg)
        return {
            "index": index,
            "source_divergence_deg": beam.divergence_deg[:, axis],
            _SIZE.name: np.clip(beam.waist_sigma_mm[:, axis] / scale, _SIZE.low, _SIZE.high),
        }

    def ask(
        self, allocation: Allocation, beam: Beam, scale: Floats, rng: np.random.Generator
    ) -> Columns:
        axis = self.along(beam.divergence_deg)
        least, most = (
            allocation.least_divergence_deg[:, axis],
            allocation.most_divergence_deg[:, axis],
        )
        least = np.where(least > 0, least, _LEAST_OF_MOST * most)
        return {
            "divergence_deg": least * (most / least) ** rng.uniform(*_AIM, len(beam)),
            "branch": rng.choice(np.array([-1.0, 1.0]), len(beam)),
        }

    def prescribe(
        self, features: Columns, beam: Beam, index: Floats, scale: Floats, confine: Confine
    ) -> Columns:
        behind = self.behind_mm(beam)
        gap = confine("working_distance_mm", scale * features["distance_mm"] - behind)
        thickness = confine("thickness_mm", scale * features["thickness_mm"])
        focus = 1 - _FINE_DEFOCUS * np.sinh(features["defocus"])
        radius = (1 - index) * (behind + gap + thickness / index) / focus
        return {
            "working_distance_mm": gap,
            "thickness_mm": thickness,
            "conic": confine("conic", features["conic"]),
            "back_radius_mm": confine("back_radius_mm", radius),
        }

    def source(self, conditions: Mapping[str, float]) -> Source:
        source = paper_source(conditions["source_divergence_deg"])
        emitter = replace(source.emitters[1], sigma_mm=conditions[_SIZE.name])
        return replace(
            source, emitters=(emitter if self.axis == "both" else source.emitters[0], emitter)
        )

    def draw_features(self, variant: Variant, rng: np.random.Generator, count: int) -> Columns:
        features = dict(super().draw_features(variant, rng, count))
        if variant.source is None:
            near = rng.normal(*_CORRECTING_CONIC, count)
            features["conic"] = np.where(rng.random(count) < 0.5, near, features["conic"])
        return features

    def observe(self, spots: Spots, beam: Beam) -> tuple[Columns, Floats, Flags]:
        fwhm = spots.fwhm[:, 0, 1]
        labels = {"divergence_deg": fwhm, "branch": np.sign(spots.vergence[:, 0, 1])}
        ratio = fwhm / beam.divergence_deg[:, 1]
        return labels, np.log(ratio), ratio < _MOST_KEPT_RATIO


class Collimator(Stage):
    type = "collimator"
    defaults: ClassVar[Mapping[str, Range]] = {
        "working_distance_mm": (0.5, 12),
        "thickness_mm": (1, 8),
        "conic": (-1.5, 0),
        "back_radius_mm": (-12, -1),
    }

    @property
    def collimates(self) -> tuple[int, ...]:
        return self.acts_along

    @property
    def terms(self) -> Terms:
        return CollimatorTerms(self.axis)

    def surfaces(self, values: Mapping[str, Values], z_mm: Values) -> list[Surface[Values]]:
        back_z = z_mm + values["thickness_mm"]
        return [
            Surface(Pose(z_mm), Shape(self.axis)),
            Surface(Pose(back_z), Shape(self.axis, values["back_radius_mm"], values["conic"])),
        ]
