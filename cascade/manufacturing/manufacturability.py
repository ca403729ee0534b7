"""One design's manufacturability, as the report gives it."""

from collections.abc import Sequence

import numpy as np

from cascade.analysis.evaluate import Evaluation
from cascade.analysis.requirement import Requirement
from cascade.assembly import Assembly
from cascade.manufacturing.assumptions import assumptions
from cascade.manufacturing.knobs import knobs_of
from cascade.manufacturing.perturbations import errors_of
from cascade.manufacturing.processes import Making, plan_making
from cascade.manufacturing.screening import screened_trials
from cascade.manufacturing.sensitivity import sensitivities
from cascade.manufacturing.tolerances import tolerances_of
from cascade.manufacturing.trials import (
    POINTING_QUANTILE,
    Trials,
    fidelity_for_builds,
    pointing_of,
    wilson,
)
from cascade.results import AsBuilt, LensMaking, Manufacturability, plain
from cascade.spec.manufacturing import SOURCE
from cascade.stages.stock import Stock

__all__ = ["manufacturability"]

_BINS = 30
_LEAST_SPAN = 1e-6
"""Of a histogram, for a figure that no error moves."""
_STREAM = 1
"""Keeps the trials' random numbers apart from any that the search draws from the same seed."""


def _lens(
    assembly: Assembly, at: int, making: Making | None, tolerances: dict[str, float]
) -> LensMaking:
    stage, price = assembly.chain[at], float(assembly.prices[0, at])
    name = stage.name
    if making is None:
        is_priced = isinstance(stage, Stock) and stage.picks[assembly.materials[0, at]].part.price
        reason = "your price" if is_priced else "no price, so taken as the dearest part's"
        return LensMaking(
            name=name,
            process=None,
            tolerances=tolerances,
            cost=price,
            cost_reasons=(reason,) if price else (),
            edge_margin_mm=0,
        )
    process = list(assembly.system.processes)[making.process[0]]
    factors = {reason: float(factor[0]) for reason, factor in making.cost_factors.items()}
    reasons = [f"{process} {factors.pop('process'):.3g}"]
    reasons += [f"{reason} x{factor:.3g}" for reason, factor in factors.items() if factor != 1]
    return LensMaking(
        name=name,
        process=process,
        tolerances=tolerances,
        cost=round(float(making.cost[0]), 2),
        cost_reasons=tuple(reasons),
        edge_margin_mm=float(making.edge_margin_mm[0]),
    )


def _histograms(assembly: Assembly, trials: Trials) -> tuple[AsBuilt, ...]:
    found = []
    for check in assembly.system.requirements_as_built:
        values = trials.achieved(check) * check.unit.per_base
        values = values[np.isfinite(values)].round(9)
        if values.size:
            least, most = float(values.min()), float(values.max())
            ends = min(least, most - _LEAST_SPAN), most
            counts, edges = np.histogram(values, _BINS, ends)
            failed = round(1 - float(check.met(trials.figures).mean()), 6)
            low, high = plain(edges[0]), plain(edges[-1])
            found.append(
                AsBuilt(
                    key=check.key,
                    where=check.figure.where,
                    failed=failed,
                    low=low or 0,
                    high=high or 0,
                    counts=counts.tolist(),
                )
            )
    return tuple(found)


def _failing_all(simulated: Manufacturability, keys: Sequence[str]) -> Manufacturability:
    """For a design that misses limits which are judged on it alone, and so hold for every build."""
    reason = (
        f"Every build misses {' and '.join(keys)}, as the design does. "
        f"Otherwise, {simulated.yield_:.1%} would pass."
    )
    is_aligned = simulated.yield_without_compensators is not None
    return simulated.model_copy(
        update={
            "yield_": 0.0,
            "yield_interval": (0.0, 0.0),
            "yield_without_compensators": 0.0 if is_aligned else None,
            "assumptions": (reason, *simulated.assumptions),
        }
    )


def manufacturability(
    proof: Evaluation[Assembly], seed: int, missed: Sequence[Requirement]
) -> Manufacturability:
    """`missed` is what the nominal design misses. With no tolerances, every build is that one."""
    assembly, meets, objective = proof.modules, not missed, proof.modules.system.objective
    tolerances = {
        part: {name: float(size[0]) for name, size in sizes.items()}
        for part, sizes in tolerances_of(assembly).items()
    }
    lenses = [
        _lens(assembly, at, making, tolerances[assembly.chain[at].name])
        for at, making in enumerate(plan_making(assembly))
    ]
    exact = Manufacturability.model_validate(
        {
            "yield": float(meets),
            "yield_interval": (float(meets), float(meets)),
            "trials": 0,
            "cost": round(sum(lens.cost for lens in lenses), 2),
            "objective": plain(objective.as_built(proof)) if objective else None,
            "lenses": lenses,
            "source_tolerances": tolerances[SOURCE],
        }
    )
    errors, count = errors_of(assembly), assembly.system.manufacturing.trials
    if not errors:
        return exact
    fidelity = fidelity_for_builds(proof)

    def trials(*, align: bool) -> Trials:
        rng = np.random.default_rng([seed, _STREAM])
        return screened_trials(
            assembly, fidelity, count, rng, errors, align=align, verdicts_only=not align
        )

    made = trials(align=True)
    pointing_deg = None
    if (pointing := made.figures.get(pointing_of(assembly.system))) is not None:
        pointing_deg = plain(float(np.quantile(pointing.max(axis=1), POINTING_QUANTILE)))
    low, high = wilson(int(made.passed.sum()), count)
    unaligned = float(trials(align=False).passed.mean()) if knobs_of(assembly) else None
    simulated = exact.model_copy(
        update={
            "yield_": float(made.passed.mean()),
            "yield_interval": (round(low, 6), round(high, 6)),
            "trials": count,
            "yield_without_compensators": unaligned,
            "pointing_error_deg": pointing_deg,
            "objective": plain(objective.as_built(made.figures)) if objective else None,
            "sensitivities": sensitivities(assembly, fidelity, made) if meets else (),
            "as_built": _histograms(assembly, made),
            "assumptions": assumptions(assembly, tolerances),
        }
    )
    shared = list(dict.fromkeys(each.key for each in missed if not each.as_built))
    return _failing_all(simulated, shared) if shared else simulated
