"""Prescriptions for one model's targets, with no solver and no refinement."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cascade.arguments import checked_count
from cascade.errors import InputError
from cascade.learning.plain import plain_bench
from cascade.optics.types import Flags, Floats
from cascade.proposals.bench import Bench
from cascade.proposals.benches import bench_named, benches
from cascade.proposals.store import Card, card_of, load_model, shipped_models
from cascade.results import plain
from cascade.spec.problems import suggestion
from cascade.stages.terms import Columns
from lens_models.scoring import percentage_error

__all__ = ["Inversion", "Prescription", "Tracer", "invert"]

Tracer = Callable[[Columns], tuple[Columns, Columns, Flags]]
"""From a model's features: the parameters, the traced metrics, and which lenses are sound."""

_MOST = 200
_DRAWN = 64


@dataclass(frozen=True)
class Prescription:
    parameters: dict[str, float]
    traced: dict[str, float | None] | None = None
    """None if it is unverified. A metric is None if the beam is lost."""
    error_pct: float | None = None
    """The largest among the traced metrics, relative to its target."""
    sound: bool | None = None
    """The beam is whole and single-peaked, and the lens can exist."""
    meets_targets: bool | None = None


@dataclass(frozen=True)
class Inversion:
    model: str
    targets: dict[str, float]
    given: dict[str, float]
    tolerance_pct: float
    seed: int
    verified: bool
    note: str
    prescriptions: tuple[Prescription, ...]
    format: int = 1

    @property
    def misses(self) -> bool:
        return self.verified and not any(one.meets_targets for one in self.prescriptions)


def _path_of(model: str) -> Path:
    path = Path(model)
    is_file = path.suffix.lower() == ".safetensors" or path.is_file()
    return path if is_file else shipped_models()[bench_named(model).variant.name]


def _check(card: Card, values: Mapping[str, float]) -> None:
    columns = {column.name: column for column in card.labels + card.conditions}
    for name, value in values.items():
        if name not in columns:
            raise InputError(f"{card.name} takes no {name!r}. {suggestion(name, columns)}")
        low, high = columns[name].low, columns[name].high
        if not low <= value <= high:
            raise InputError(f"{card.name} knows {name} from {low:g} to {high:g}, not {value:g}")
        if name == "branch" and abs(value) != 1:
            raise InputError("branch is 1, for too little power, or -1, for too much")
    if missing := [c for name, c in columns.items() if name not in {*values, "branch"}]:
        needs = ", ".join(f"{c.name} ({c.low:g} to {c.high:g})" for c in missing)
        raise InputError(f"{card.name} needs {needs}. Give each as --target NAME=VALUE")


def _on_bench(
    bench: Bench, given: Mapping[str, float], features: Columns
) -> tuple[Columns, Columns, Flags]:
    count = len(next(iter(features.values())))
    found = bench.retrace(features, {name: np.full(count, value) for name, value in given.items()})
    parameters = {p.name: found[p.name] for p in bench.stage.parameters if p.name in found}
    return parameters, found, found["sound"] > 0


def _judged(
    tracer: Tracer,
    features: Columns,
    targets: Mapping[str, float],
    tolerance_pct: float,
    errors_pct: Callable[[Floats, Floats], Floats],
) -> list[Prescription]:
    """Sound lenses first, and among those the nearest."""
    parameters, metrics, sound = tracer(features)
    if unknown := [name for name in targets if name not in metrics]:
        raise InputError(
            f"a trace gives no {unknown[0]}, so it cannot verify this model. "
            f"{suggestion(unknown[0], metrics)}"
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = np.max(
            [errors_pct(metrics[n], np.array(aim)) for n, aim in targets.items()], axis=0
        )
    return [
        Prescription(
            {name: float(values[at]) for name, values in parameters.items()},
            {name: plain(metrics[name][at]) for name in targets},
            plain(errors[at]),
            bool(sound[at]),
            bool(sound[at] and errors[at] <= tolerance_pct),
        )
        for at in np.lexsort([errors, ~sound])
    ]


def invert(
    model: str, values: Mapping[str, float], *, top: int = 5, seed: int = 0,
    tolerance_pct: float = 2.0, tracer: Tracer | None = None,
) -> Inversion:  # fmt: skip
    """`model` is a shipped name or a file, and `values` holds its labels and conditions.

    A model of one of the shipped variants is traced on its own bench, and any other by `tracer`.
    """
    checked_count("top", top, _MOST)
    if not 0 < tolerance_pct <= 100:
        raise InputError(f"the tolerance is over 0% and at most 100%, not {tolerance_pct:g}%")
    path = _path_of(model)
    card = card_of(path)
    _check(card, values)
    targets = {column.name: values[column.name] for column in card.labels}
    given = {name: value for name, value in values.items() if name not in targets}
    note = "Traced in the system, as `cascade evaluate` traces it."
    errors_pct: Callable[[Floats, Floats], Floats] = percentage_error
    if bench := benches().get(str(card.about.get("variant"))):
        if tracer:
            raise InputError(f"{card.name} is traced behind its own source, so it takes no system")
        tracer = partial(_on_bench, plain_bench(bench) if card.about.get("plain") else bench, given)
        note, errors_pct = bench.note, bench.errors_pct

    count, rng = max(_DRAWN, 2 * top) if tracer else top, np.random.default_rng(seed)
    wanted = {"branch": rng.choice(np.array([-1.0, 1.0]), count)}
    wanted |= {name: np.full(count, float(value)) for name, value in values.items()}
    features = load_model(path).invert(wanted, rng)
    if tracer:
        found = _judged(tracer, features, targets, tolerance_pct, errors_pct)[:top]
    else:
        found = [Prescription({n: float(v[at]) for n, v in features.items()}) for at in range(top)]
        note = (
            "UNVERIFIED: these come from the network alone, and nothing has traced them. "
            "Check each in your simulator, or describe the source and lens with --system."
        )
    return Inversion(
        card.name, targets, given, tolerance_pct, seed, bool(tracer), note, tuple(found)
    )
