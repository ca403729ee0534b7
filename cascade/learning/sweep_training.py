"""Training a model on a user's sweep, whose simulator cannot be asked again."""

import numpy as np

from cascade.learning.sweeps import Sweep
from cascade.learning.training import Progress, Recipe, columns, error_scores, fit, with_scores
from cascade.stages.terms import Columns, Term
from lens_models.card import Architecture, Card
from lens_models.data import split
from lens_models.model import Model
from lens_models.scoring import percentage_error

__all__ = ["train_on_sweep"]

_STEPS = 5000
_WIDE_RANGE = 30
"""A parameter whose ends differ by over this factor was probably swept by its logarithm."""


def _spanned(table: Columns, log_above: float) -> list[Term]:
    """A positive column is seen by its logarithm if its ends differ by over that factor."""
    ends = {name: (float(values.min()), float(values.max())) for name, values in table.items()}
    return [Term(n, low, high, 0 < log_above * low < high) for n, (low, high) in ends.items()]


def train_on_sweep(
    sweep: Sweep, *, seed: int = 0, recipe: Recipe = "cascade", steps: int | None = None,
    progress: Progress | None = None,
) -> Model:  # fmt: skip
    """Its scores are those of the network's own forward estimate on the held-out rows."""
    plain = recipe == "paper"
    card = Card(
        name=sweep.name,
        features=columns(_spanned(sweep.parameters, _WIDE_RANGE), bounded=True, plain=plain),
        labels=columns(_spanned(sweep.metrics, 1), plain=plain),
        architecture=Architecture(blocks=8, width=48),
        seed=seed,
    )
    rows, held_out = split({**sweep.parameters, **sweep.metrics}, seed)
    model = fit(card, rows, held_out, recipe, steps if plain else steps or _STEPS, progress)
    scores: dict[str, float] = {}
    for name, estimate in model.predict(held_out).items():
        with np.errstate(divide="ignore", invalid="ignore"):  # a metric can be 0
            scores |= error_scores(name, percentage_error(estimate, held_out[name]))
    return with_scores(model, scores | {"rows": len(estimate)})
