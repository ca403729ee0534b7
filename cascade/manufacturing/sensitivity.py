"""Which tolerance costs the most yield, from a response surface through the trials."""

import numpy as np

from cascade.checks import Figures
from cascade.designs import Assembly
from cascade.manufacturing.alignment import aligned, signals
from cascade.manufacturing.errors import built
from cascade.manufacturing.trials import Trials, as_built_checks
from cascade.optics.types import Floats
from cascade.results import Sensitivity

__all__ = ["sensitivities"]

_MOST_TRIALS = 5000


def _basis(shares: Floats, to_signals: Floats) -> Floats:
    """A width follows each error, and more than linearly the defocus and pointing that they sum to."""
    summed = shares @ to_signals
    defocus, pointing = summed[:, :2], np.hypot(summed[:, 2:3], summed[:, 3:])
    return np.hstack([np.ones_like(pointing), shares, shares**2, defocus**2, defocus**3, pointing])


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
    alone = np.eye(len(errors))
    ends = signals(aligned(assembly, built(assembly, errors, np.vstack([alone, -alone]))).batch)
    to_signals = (ends[: len(errors)] - ends[len(errors) :]) / 2
    to_signals /= np.repeat(np.linalg.norm(to_signals.reshape(-1, 2, 2), axis=(0, 2)), 2) + 1e-9
    at_risk = excess.max(axis=0) + 2 * excess.std(axis=0) > 0
    at_risk[np.argsort(excess.mean(axis=0) / (excess.std(axis=0) + 1e-9))[-4:]] = True
    excess, names = excess[:, at_risk], np.array(names)[at_risk].tolist()
    basis = _basis(shares, to_signals)
    weights = np.linalg.solve(basis.T @ basis + 1e-6 * np.eye(basis.shape[1]), basis.T @ excess)
    passed, found = (excess <= 0).all(axis=1).mean(), []
    for part, tolerance in dict.fromkeys((error.part, error.tolerance) for error in errors):
        own = np.array([(error.part, error.tolerance) == (part, tolerance) for error in errors])
        without = excess + (_basis(shares * ~own, to_signals) - basis) @ weights
        used = ((_basis(shares[:200] * own, to_signals) @ weights) - weights[0]).max(axis=0)
        used /= np.maximum(-weights[0], 1e-4)
        found.append(
            Sensitivity(
                part=part,
                tolerance=tolerance,
                value=float(errors[int(own.argmax())].size[0]),
                yield_cost=round(max(0.0, float((without <= 0).all(axis=1).mean() - passed)), 4),
                margin_share=round(max(0.0, float(used.max())), 3),
                check=names[int(used.argmax())],
            )
        )
    return tuple(sorted(found, key=lambda entry: (-entry.yield_cost, -entry.margin_share)))
