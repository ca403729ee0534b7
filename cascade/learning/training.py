"""Training a shipped model's network, and scoring it as the paper does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from cascade.learning.plain import plain_bench
from cascade.optics.types import Floats
from cascade.proposals.bench import Bench
from cascade.stages.terms import Columns, Term
from lens_models.card import Architecture, Card, Column
from lens_models.model import Model
from lens_models.paper import EPOCHS, inverse_mlp, paper_steps, train_as_paper
from lens_models.training import Progress, train

__all__ = [
    "Progress", "Recipe", "card_for", "columns", "error_scores", "fit", "mlp_for", "paper_steps",
    "score", "train_variant", "with_scores",
]  # fmt: skip

Recipe = Literal["cascade", "paper"]

STEPS = 30_000
_WIDTH_FOR_ONE_CASE, _WIDTH_IF_CONDITIONAL = 48, 64
_SCORED_ROWS_A_SOURCE = 3000


def columns(
    terms: Sequence[Term], *, bounded: bool = False, plain: bool = False
) -> tuple[Column, ...]:
    """With `plain`, the network sees the quantities standardised and nothing more."""
    return tuple(
        Column(
            name=t.name,
            low=t.low,
            high=t.high,
            log=t.log and not plain,
            bounded=bounded and not plain,
        )
        for t in terms
    )


def card_for(bench: Bench, seed: int, recipe: Recipe = "cascade") -> Card:
    variant, plain = bench.variant, recipe == "paper"
    width = _WIDTH_FOR_ONE_CASE if variant.source else _WIDTH_IF_CONDITIONAL
    return Card(
        name=variant.name,
        features=columns(variant.features, bounded=True, plain=plain),
        labels=columns(variant.labels, plain=plain),
        conditions=columns(variant.conditions, plain=plain),
        architecture=Architecture(blocks=bench.blocks, width=width),
        seed=seed,
        about={"variant": variant.name, "plain": plain},
    )


def fit(
    card: Card, rows: Columns, held_out: Columns, recipe: Recipe, steps: int | None,
    progress: Progress | None,
) -> Model:  # fmt: skip
    """Train by either recipe. The paper's counts `steps` in epochs."""
    if recipe == "paper":
        return train_as_paper(card, rows, held_out, steps or EPOCHS, progress)
    return train(card, rows, steps or STEPS, progress)


def error_scores(label: str, errors_pct: Floats) -> dict[str, float]:
    """The mean and median of those that are numbers, as a card keeps them."""
    known = errors_pct[np.isfinite(errors_pct)]
    kinds = {"mean": known.mean(), "median": np.median(known)} if len(known) else {}
    return {f"{label}_{kind}_error_pct": round(float(value), 4) for kind, value in kinds.items()}


def score(
    bench: Bench, invert: Callable[[Columns], Columns], held_out: Columns
) -> dict[str, float]:
    """Invert each held-out target once, re-trace, and compare: no selection and no refinement."""
    if bench.variant.source is None:
        held_out = {name: values[:_SCORED_ROWS_A_SOURCE] for name, values in held_out.items()}
    found = bench.retrace(invert(held_out), held_out)
    scores: dict[str, float] = {}
    for label in bench.variant.labels:
        errors = bench.errors_pct(held_out[label.name], found[label.name])
        scores |= error_scores(label.name, errors)
    scores["untraceable_pct"] = 100 * float(np.isnan(errors).mean())
    scores["out_of_range_pct"] = 100 * (1 - float(found["in_range"].mean()))
    return {name: round(float(value), 4) for name, value in scores.items()} | {"rows": len(errors)}


def with_scores(model: Model, scores: dict[str, float]) -> Model:
    return replace(model, card=model.card.model_copy(update={"scores": scores}))


def train_variant(
    bench: Bench, rows: Columns, held_out: Columns, *, seed: int = 0, recipe: Recipe = "cascade",
    steps: int | None = None, progress: Progress | None = None,
) -> Model:  # fmt: skip
    bench = plain_bench(bench) if recipe == "paper" else bench
    model = fit(card_for(bench, seed, recipe), rows, held_out, recipe, steps, progress)
    rng = np.random.default_rng(seed)
    return with_scores(model, score(bench, lambda wanted: model.invert(wanted, rng), held_out))


def mlp_for(bench: Bench, rows: Columns, seed: int) -> Callable[[Columns], Columns]:
    """The paper's baseline: a regression from the labels to the features of `plain_bench`."""
    return inverse_mlp(card_for(plain_bench(bench), seed, "paper"), rows)
