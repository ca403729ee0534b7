"""The first design hangs neither on the seed nor on how many materials are allowed."""

import numpy as np
import pytest

import cascade
from cascade.analysis.fidelity import SEARCH
from cascade.manufacturing.perturbations import errors_of
from cascade.manufacturing.planning import plan_near, planned_builds
from cascade.manufacturing.trials import run_trials
from cascade.solver.audit import unforeseen_risk
from cascade.solver.context import Context
from cascade.solver.search import Search
from cascade.solver.variations import variations_of
from cascade.solver.verify import split, verify
from tests.conftest import LIDAR, ROOT, document

POINTS = 0.01


def first_yield(vertical, horizontal, seed=0):
    """At commercial grade, where about half of the builds fail."""
    collimator, expander = document()["stages"]
    stages = [collimator | {"material": vertical}, expander | {"material": horizontal}]
    making = {"grade": "commercial", "trials": 10_000}
    system = cascade.load(document(stages=stages, manufacturing=making))
    return cascade.design(system, top=1, seed=seed).candidates[0].manufacturability.yield_


def test_the_first_yield_is_the_same_for_any_seed():
    yields = [first_yield("PC", "PC", seed) for seed in range(4)]
    assert 0.3 < min(yields) < 0.9
    assert np.ptp(yields) < 3 * POINTS


def test_thirty_poor_materials_do_not_hide_the_good_ones():
    resins = [{"name": f"p{at}", "index": 1.4 + 0.005 * at, "kind": "polymer"} for at in range(30)]
    many = ["PC", "HZF6", *resins]
    assert first_yield(many, many) > first_yield("HZF6", "PC") - 2 * POINTS


def test_a_design_is_tried_in_each_other_material_and_at_other_sizes():
    context = Context(np.random.default_rng(0))
    search = Search(cascade.load(LIDAR), context, needed=1, wanted=1)
    search.run()
    design = search.found[0].design
    varied = variations_of(design, context)
    is_changed = varied.materials != design.materials
    assert is_changed.any(axis=0).all()
    assert is_changed.sum(axis=1).max() == 1
    lengths_mm = varied.length_mm[~is_changed.any(axis=1)]
    assert lengths_mm.max() > 1.3 * lengths_mm.min()
    assert np.mean([each.meets_targets for each in verify(split(varied), context)]) > 0.5


def found_for(system):
    search = Search(system, Context(np.random.default_rng(0)), needed=1, wanted=1)
    search.run()
    return search.found[0]


def test_an_estimate_stands_unless_random_builds_clearly_refute_it():
    design = found_for(cascade.load(document(manufacturing={"grade": "commercial"})))
    trials = run_trials(design.proof.modules, SEARCH, 2000, np.random.default_rng(5))
    true_risk = -np.log(trials.passed.mean())
    assert true_risk > 0.5
    assert unforeseen_risk(design, true_risk, seed=0) == 0
    assert 0.01 + unforeseen_risk(design, 0.01, seed=0) == pytest.approx(true_risk, abs=0.25)


def test_a_designs_planned_builds_are_the_same_beside_one_whose_flat_face_is_curved():
    design = found_for(cascade.load(ROOT / "systems" / "beam_expander.yaml")).design
    both = design.take([0, 0])
    both.by_stage()[1]["front_curvature_per_mm"][:] = 0, 1e-3
    alone, beside = both.take([0]).assembly(), both.assembly()
    assert len(errors_of(beside)) > len(errors_of(alone))
    plan = plan_near(alone, SEARCH, ())
    for figure, builds in planned_builds(alone, SEARCH, (), plan).items():
        others = planned_builds(beside, SEARCH, (), plan)[figure]
        assert others[: len(builds)] == pytest.approx(builds, rel=1e-5)
