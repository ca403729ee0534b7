"""Lens V's data in the paper's manner: a full sweep of its four parameters, on one branch."""

import numpy as np
from scipy.optimize import elementwise

from cascade.learning.plain import plain_bench
from cascade.proposals.benches import benches
from cascade.tracing.paraxial import Beam
from lens_models.data import split

# We could not obtain the paper's ranges. These keep the source inside the focal length, and θ at
# a few degrees: its misses of about 0.1° make its mean error of 2.65% where θ is about 4°.
RANGES = {"distance_mm": (4, 5), "thickness_mm": (3, 4), "conic": (-0.9, -0.3)}
BACK_RADIUS_MM = {"PC": (-5.4, -4.6), "HZF6": (-6.7, -5.7)}
LEVELS = (7, 7, 7, 9)
"""Values of each parameter, which make about as many lenses as the random data set holds."""
DIVERGING = 1
"""The branch of a lens with too little power to collimate the beam."""


def _defocus(bench, lenses):
    """The feature that our recipe sees in place of the back radius."""
    term = bench.variant.features[-1]

    def excess_curvature(defocus, radius_mm, *others):
        features = dict(zip(RANGES, others, strict=True)) | {term.name: defocus}
        beam, ones = Beam.of(bench.variant.source, len(defocus)), np.ones(len(defocus))
        lens = bench.terms.prescribe(features, beam, bench.index * ones, ones, lambda _, v: v)
        return 1 / lens["back_radius_mm"] - 1 / radius_mm

    known = [lenses[name] for name in ("back_radius_mm", *RANGES)]
    return {term.name: elementwise.find_root(excess_curvature, (term.low, term.high), args=known).x}


def split_grid(name, seed):
    """Training and test rows: the grid's lenses whose beam is sound and still diverges."""
    bench = benches()[name]
    ranges = RANGES | {"back_radius_mm": BACK_RADIUS_MM[bench.variant.material]}
    axes = [np.linspace(*ends, count) for ends, count in zip(ranges.values(), LEVELS, strict=True)]
    lenses = {key: grid.ravel() for key, grid in zip(ranges, np.meshgrid(*axes), strict=True)}
    found = plain_bench(bench).retrace(lenses, {})
    kept = (found["sound"] == 1) & (found["branch"] == DIVERGING)
    table = lenses | _defocus(bench, lenses) | {k: found[k] for k in ("divergence_deg", "branch")}
    return split({key: values[kept] for key, values in table.items()}, seed)
