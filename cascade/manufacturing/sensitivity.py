"""What each tolerance costs: the margin that it uses alone, and the yield that it loses."""

import numpy as np

from cascade.analysis.fidelity import Fidelity
from cascade.analysis.requirement import Figures
from cascade.assembly import Assembly
from cascade.manufacturing.blas import one_blas_thread
from cascade.manufacturing.response import Basis, combine, fit
from cascade.manufacturing.screening import screened_verdicts
from cascade.manufacturing.trials import Trials, trace_builds
from cascade.optics.types import Flags, Floats
from cascade.results import Sensitivity

__all__ = ["sensitivities"]

_MOST_TRIALS = 5000
_NEAREST_LIMITS = 12
"""Only so many limits and cases come near enough to failing to need a response surface."""
_NEVER_FAILS = 5
"""A limit that no build misses needs none either, if it is so many deviations away."""
_LEAST_MARGIN = 1e-4
_NO_EFFECT = 0.005
"""Any cost that the surface gives a tolerance that uses less of every margin is its own noise."""
_MOST_MISJUDGED = 0.02
"""A surface that gives more builds than this the wrong verdict is checked by tracing."""
_WORTH_TRACING = 0.005
_MOST_TRACED = 6
"""Of the tolerances, the costliest first."""
_RETRACED, _RETRACED_IN_ALL = 400, 600
"""Of the builds that fail, and of those that pass, to measure a cost by tracing: the most for one
tolerance, and for all of them together."""


def _excesses(assembly: Assembly, figures: Figures) -> tuple[Floats, list[str]]:
    """[build, limit]: the excess over each limit in each case, and the check that it belongs to."""
    checks = assembly.system.requirements_as_built
    parts = [check.excess(figures, "none") for check in checks]
    names = [c.key for c, part in zip(checks, parts, strict=True) for _ in range(part[0].size)]
    return np.hstack([part.reshape(len(part), -1) for part in parts]), names


def _margins_used(
    assembly: Assembly, fidelity: Fidelity, trials: Trials
) -> tuple[Floats, list[str]]:
    """[error, limit]: the share of each margin that an error takes alone, at its worse extreme."""
    alone = np.eye(len(trials.errors))
    shares = np.vstack([np.zeros(len(alone)), alone, -alone])
    excess, names = _excesses(assembly, trace_builds(assembly, fidelity, trials.errors, shares))
    worse = np.maximum(*np.split(excess[1:], 2))
    return (worse - excess[0]).clip(min=0) / np.maximum(-excess[0], _LEAST_MARGIN), names


def _predicted_costs(assembly: Assembly, trials: Trials, groups: Flags) -> tuple[Floats, float]:
    """The yield gained without each group of errors, and the share that the surface misjudges.

    Every trial is moved by what a response surface says the group contributed, and judged again.
    """
    count, shares = len(trials.errors), trials.shares[:_MOST_TRIALS]
    excess = _excesses(assembly, {k: v[:_MOST_TRIALS] for k, v in trials.figures.items()})[0]
    sigmas = -excess.mean(axis=0) / (excess.std(axis=0) + 1e-9)
    is_near = (sigmas < _NEVER_FAILS) | (excess.max(axis=0) > 0)
    nearest = np.lexsort((sigmas, ~is_near))[: min(_NEAREST_LIMITS, is_near.sum() or 1)]
    others_hold = np.delete(excess, nearest, axis=1).max(axis=1, initial=-1) <= 0
    excess, basis = excess[:, nearest], Basis.of(assembly, trials.errors)
    weights, residuals = fit(basis(shares), excess)
    linear, square, of_sums = np.split(weights[1:], [count, 2 * count])
    sums = basis.sums(shares)
    together = combine(basis.of_sums(sums), of_sums)

    def verdicts(moved: Floats) -> Flags:
        passed: Flags = others_hold & (moved.max(axis=1) <= 0)
        return passed

    passed, gains = verdicts(excess), []
    for own in groups:
        some = shares[:, own]
        direct = combine(some, linear[own]) + combine(some * some, square[own])
        rest = combine(basis.of_sums(sums - combine(some, basis.to_signals[own])), of_sums)
        gains.append(verdicts(excess - direct - together + rest).mean() - passed.mean())
    return np.array(gains), float((verdicts(excess - residuals) != passed).mean())


def _traced_costs(assembly: Assembly, fidelity: Fidelity, trials: Trials, groups: Flags) -> Floats:
    """The yield gained without each group of errors, by judging failed and passed builds again."""
    count = min(_RETRACED_IN_ALL // len(groups), _RETRACED)
    kinds = [np.flatnonzero(trials.passed == verdict) for verdict in np.unique(trials.passed)]
    builds = np.concatenate([alike[:count] for alike in kinds])
    weights = np.concatenate([np.full(len(k[:count]), len(k) / len(k[:count])) for k in kinds])
    shares = np.where(groups[:, None], 0.0, trials.shares[builds]).reshape(-1, groups.shape[1])
    now = screened_verdicts(assembly, fidelity, trials, shares).reshape(len(groups), -1)
    return np.divide((1.0 * now - trials.passed[builds]) @ weights, len(trials.passed))


@one_blas_thread()
def sensitivities(
    assembly: Assembly, fidelity: Fidelity, trials: Trials
) -> tuple[Sensitivity, ...]:
    """Each tolerance of one design, costliest first."""
    keys = [(error.part, error.tolerance) for error in trials.errors]
    sizes = {key: float(error.size[0]) for key, error in zip(keys, trials.errors, strict=True)}
    groups = np.array([[key == other for other in keys] for key in sizes])
    by_error, names = _margins_used(assembly, fidelity, trials)
    used = combine(groups.astype(float), by_error)
    costs: Floats = np.zeros(len(groups))
    if not trials.passed.all():
        has_effect = used.max(axis=1) >= _NO_EFFECT
        costs[has_effect], misjudged = _predicted_costs(assembly, trials, groups[has_effect])
        is_costly = (costs >= _WORTH_TRACING) | (used.max(axis=1) >= 1)
        is_costly[np.lexsort((-used.max(axis=1), -costs, ~is_costly))[_MOST_TRACED:]] = False
        if misjudged > _MOST_MISJUDGED and is_costly.any():
            costs[is_costly] = _traced_costs(assembly, fidelity, trials, groups[is_costly])
    found = [
        Sensitivity(
            part=part,
            tolerance=tolerance,
            value=size,
            yield_cost=round(max(0.0, float(cost)), 4),
            margin_share=round(float(shares.max()), 3),
            check=names[int(shares.argmax())],
        )
        for ((part, tolerance), size), cost, shares in zip(sizes.items(), costs, used, strict=True)
    ]
    return tuple(sorted(found, key=lambda entry: (-entry.yield_cost, -entry.margin_share)))
