"""Which tolerance costs the most yield, from a response surface through the trials."""

import numpy as np

from cascade.checks import Figures
from cascade.designs import Assembly
from cascade.manufacturing.response import Basis, combine, fit
from cascade.manufacturing.trials import Trials, as_built_checks
from cascade.optics.types import Floats
from cascade.results import Sensitivity

__all__ = ["sensitivities"]

_MOST_TRIALS = 5000
_LIMITS = 12


def _limits(assembly: Assembly, figures: Figures) -> tuple[Floats, list[str]]:
    """[trial, limit]: the excess over each limit in each case, and the check that it belongs to."""
    checks = as_built_checks(assembly.system)
    parts = [check.excess(figures, "none") for check in checks]
    names = [c.key for c, part in zip(checks, parts, strict=True) for _ in range(part[0].size)]
    return np.hstack([part.reshape(len(part), -1) for part in parts]), names


def sensitivities(assembly: Assembly, trials: Trials) -> tuple[Sensitivity, ...]:
    """Each tolerance of one design, costliest first.

    Every trial is moved by what the surface says that tolerance contributed, and judged again.
    """
    errors, shares = trials.errors, trials.shares[:_MOST_TRIALS]
    excess, names = _limits(assembly, {k: v[:_MOST_TRIALS] for k, v in trials.figures.items()})
    nearest = np.argsort(excess.mean(axis=0) / (excess.std(axis=0) + 1e-9))[-_LIMITS:]
    others_hold = np.delete(excess, nearest, axis=1).max(axis=1, initial=-1) <= 0
    excess, names = excess[:, nearest], [names[at] for at in nearest]
    basis = Basis.of(assembly, errors)
    weights = fit(basis(shares), excess)[0]
    linear, square, of_sums = np.split(weights[1:], [len(errors), 2 * len(errors)])
    sums, margin = basis.sums(shares), np.maximum(-weights[0], 1e-4)
    together = combine(basis.of_sums(sums), of_sums)

    def yield_of(moved: Floats) -> float:
        return float((others_hold & (moved.max(axis=1) <= 0)).mean())

    found = []
    for part, tolerance in dict.fromkeys((error.part, error.tolerance) for error in errors):
        own = np.array([(error.part, error.tolerance) == (part, tolerance) for error in errors])
        some = shares[:, own]
        direct = combine(some, linear[own]) + combine(some * some, square[own])
        own_sums = combine(some, basis.to_signals[own])
        without = excess - direct - together + combine(basis.of_sums(sums - own_sums), of_sums)
        used = (direct[:300] + combine(basis.of_sums(own_sums[:300]), of_sums)).max(axis=0) / margin
        found.append(
            Sensitivity(
                part=part,
                tolerance=tolerance,
                value=float(errors[int(own.argmax())].size[0]),
                yield_cost=round(max(0.0, yield_of(without) - yield_of(excess)), 4),
                margin_share=round(max(0.0, float(used.max())), 3),
                check=names[int(used.argmax())],
            )
        )
    return tuple(sorted(found, key=lambda entry: (-entry.yield_cost, -entry.margin_share)))
