"""Training a model on one stage's own parameters, behind whatever comes before it."""

from typing import Protocol

import numpy as np

from cascade.errors import InputError
from cascade.learning.datasets import evened
from cascade.learning.training import columns, error_scores, fit, with_scores
from cascade.optics.types import Flags, Floats, Integers
from cascade.stages.base import Stage
from cascade.stages.terms import Columns, Term, joined
from lens_models.card import Architecture, Card
from lens_models.data import split
from lens_models.model import Model
from lens_models.scoring import percentage_error
from lens_models.training import Progress

__all__ = ["train_for_stage"]

_PARENT = "_parent"
_AT_ONCE = 16_384
_SURPLUS, _PATIENCE = 4, 30
"""For each row wanted: the sound lenses that suffice, and the most lenses that are traced."""
_LEAST_SOUND_ROWS = 100
_VARIES = 1e-4
"""The relative spread over which a figure of the arriving beam becomes a condition."""


class Place(Protocol):
    """A stage behind a set of earlier designs, its parents."""

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
        """Parents, and values[row, parameter]."""

    def trace(self, parents: Integers, values: Floats) -> tuple[Columns, Flags]:
        """The labels, and which rows are sound."""


def _table(
    stage: Stage, place: Place, rows: int, rng: np.random.Generator
) -> tuple[Columns, list[str]]:
    names, parts, sound_rows = [p.name for p in stage.parameters], [], 0
    for _ in range(1 + _PATIENCE * rows // _AT_ONCE):
        parents, values = place.draw(_AT_ONCE, rng)
        labels, sound = place.trace(parents, values)
        drawn = {**dict(zip(names, values.T, strict=True)), **labels, _PARENT: parents + 0.0}
        parts.append({name: column[sound] for name, column in drawn.items()})
        sound_rows += int(sound.sum())
        if sound_rows >= _SURPLUS * rows:
            break
    if sound_rows < _LEAST_SOUND_ROWS:
        raise InputError(
            f"almost no lens within stage {stage.name}'s ranges keeps to the limits, "
            "so there is nothing to train on. Run design to see what blocks"
        )
    table = joined(parts)
    kept = evened(np.log([table[name] for name in labels]).sum(axis=0), rows, rng)
    return {name: column[kept] for name, column in table.items()}, list(labels)


def train_for_stage(
    name: str, stage: Stage, place: Place, arriving: Columns, rows: int, steps: int, seed: int,
    progress: Progress,
) -> Model:  # fmt: skip
    """`arriving` describes each parent's beam. What varies in it becomes a condition."""
    rng = np.random.default_rng(seed)
    table, labels = _table(stage, place, rows, rng)
    varying = [
        key for key, values in arriving.items() if np.ptp(values) > _VARIES * np.abs(values).max()
    ]
    table = {**table, **{key: arriving[key][table[_PARENT].astype(int)] for key in varying}}

    def spanned(keys: list[str], *, log: bool) -> list[Term]:
        return [Term(key, float(table[key].min()), float(table[key].max()), log) for key in keys]

    card = Card(
        name=name,
        features=columns(
            [Term(p.name, p.low, p.high) for p in stage.parameters if p.is_free], bounded=True
        ),
        labels=columns(spanned(labels, log=True)),
        conditions=columns(spanned(varying, log=False)),
        architecture=Architecture(blocks=8, width=48),
        seed=seed,
    )
    training, held_out = split(table, seed)
    model = fit(card, training, held_out, "cascade", steps, progress)
    proposed = {**held_out, **model.invert(held_out, rng)}
    values = np.column_stack([proposed[parameter.name] for parameter in stage.parameters])
    found = place.trace(held_out[_PARENT].astype(int), values)[0]
    scores = {"rows": float(len(values)), "out_of_range_pct": 0.0}
    for label in labels:
        errors = percentage_error(held_out[label], found[label])
        scores |= error_scores(label, errors)
        scores["untraceable_pct"] = float(100 * np.isnan(errors).mean())
    return with_scores(model, scores)
