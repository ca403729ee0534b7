"""Regret: how far the first design's yield falls short of the best that is known.

Each example and test spec that is ranked by yield is designed by default with three seeds, and
then with 20 times the starts. A run's regret is the best first design's yield less its own. Every
first design is judged again on the same 4,000 fresh builds, so that none is best by luck. The long
run is left out where every seed yields 99.5%, as it could then add no more than half a point.
For the two slowest systems it would take half an hour, and is credited with 100% in its place.

A plainer design may rank before one that yields up to 5 points more. The second figure allows for
that, by taking those points off for each asphere, ball-like lens or cramped gap.

Arguments name the systems, if not all are wanted.
"""

import sys

import numpy as np
from joblib import Parallel, delayed

import cascade
from cascade.analysis.evaluate import evaluate
from cascade.analysis.fidelity import PROOF
from cascade.assembly import assembly_of
from cascade.manufacturing.perturbations import errors_of
from cascade.manufacturing.screening import screened_trials
from cascade.manufacturing.trials import fidelity_for_builds
from cascade.solver.aims import DRAWBACK_YIELD
from cascade.solver.criteria import drawbacks_of
from cascade.solver.solve import solve
from tests.conftest import DATA, ROOT

SEEDS, EFFORT, BUILDS, NEARLY_ALL = 3, 20, 4000, 0.995
TOO_SLOW = ("folded_lidar", "f_theta")


def fresh_yield(result):
    assembly = assembly_of(result.system, result.candidates[0])
    fidelity = fidelity_for_builds(evaluate(assembly, result.system.requirements, PROOF))
    rng, errors = np.random.default_rng(2027), errors_of(assembly)
    trials = screened_trials(assembly, fidelity, BUILDS, rng, errors, verdicts_only=True)
    return trials.passed.mean() * result.meets_targets


def figures(result):
    plain = fresh_yield(result)
    return plain, plain - DRAWBACK_YIELD * drawbacks_of(result.system, result.candidates[0])


def runs_of(path):
    """[seed, figure], and the figures of the long run."""
    system = cascade.load(path)
    runs = np.array([figures(solve(system, 10, seed)) for seed in range(SEEDS)])
    if runs[:, 0].min() >= NEARLY_ALL:
        return path.stem, runs, runs.max(axis=0)
    if path.stem in TOO_SLOW:
        return path.stem, runs, np.ones(2)
    return path.stem, runs, figures(solve(system, 3, SEEDS, effort=EFFORT))


def is_ranked_by_yield(path):
    system = cascade.load(path)
    return system.manufacturing.has_tolerances and not system.objective


def main(*names):
    paths = [*sorted((ROOT / "systems").glob("*.yaml")), *sorted((DATA / "specs").glob("*.yaml"))]
    paths = [p for p in paths if (p.stem in names or not names) and is_ranked_by_yield(p)]
    on_every_core = Parallel(-1, return_as="generator_unordered", batch_size=1)
    regrets = []
    print(f"{'system':22} {'yield by seed':>17} {'long run':>9} {'regret':>7} {'as ranked':>10}")
    for name, runs, longer in on_every_core(map(delayed(runs_of), paths)):
        regrets += list(own := 100 * (np.maximum(runs.max(axis=0), longer) - runs))
        yields = " ".join(f"{100 * each:5.1f}" for each in runs[:, 0])
        worst = own.max(axis=0)
        print(
            f"{name:22} {yields} {100 * longer[0]:9.1f} {worst[0]:7.1f} {worst[1]:10.1f}",
            flush=True,
        )
    for label, share in (("median", 0.5), ("90th percentile", 0.9), ("worst", 1)):
        plain, as_ranked = np.quantile(regrets, share, axis=0)
        print(f"{label:50} {plain:7.1f} {as_ranked:10.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
