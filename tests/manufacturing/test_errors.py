"""Wedge, twist, cure shift and the source's spread, and the truth of what is reported of them."""

import math

import numpy as np
import pytest
from scipy.stats import ks_2samp

import cascade
from cascade.analysis.evaluate import evaluate
from cascade.analysis.fidelity import PROOF
from cascade.assembly import assembly_of
from cascade.manufacturing.perturbations import errors_of
from cascade.manufacturing.screening import screened_trials
from cascade.manufacturing.trials import run_trials
from tests.conftest import evaluated
from tests.manufacturing.test_manufacturing import LENS, POINT, WINDOW, making

PLATE = {"working_distance_mm": 5, "thickness_mm": 2, "material": {"index": 1.5}}
FIBRE = {"wavelength_nm": 1064, "mode_field_diameter_um": 10}
COLLIMATOR = LENS | {"working_distance_mm": 18, "thickness_mm": 3}
CLIPPING = LENS | {"diameter_mm": 2.6}
SQUARE_QUANTILE = 1.1965
"""Of points spread evenly over a square of half side 1, 95% lie within this radius."""


def toleranced(source, stage, tolerances, targets=None, trials=2000):
    section = {"grade": "none", "trials": trials, "tolerances": tolerances}
    return evaluated(source, stage, targets=targets or {}, manufacturing=section)


def histogram(candidate, key):
    return next(h for h in candidate["manufacturability"]["as_built"] if h["key"] == key)


def test_a_wedge_turns_the_beam_as_a_thin_prism_does():
    found = toleranced(POINT, PLATE, {"L0": {"wedge_deg": 0.2}})["manufacturability"]
    assert found["pointing_error_deg"] == pytest.approx(0.5 * 0.2 * SQUARE_QUANTILE, rel=0.015)


def test_a_face_twisted_against_the_other_spreads_the_beam_across():
    # The back's power of 1/40 mm, turned by 5°, bends a ray at height y sideways by y sin 5° / 40.
    source = {"wavelength_nm": 905, "divergence_deg": {"vertical": 3, "horizontal": 0.01}}
    lens = PLATE | {"axis": "vertical", "working_distance_mm": 20, "thickness_mm": 0.6}
    lens |= {"front": {"radius_mm": 20}, "back": {"radius_mm": -20}}
    targets = {"horizontal_divergence_deg": {"max": 1}}
    found = toleranced(source | {"size_um": 0}, lens, {"L0": {"surface_twist_deg": 5}}, targets)
    widest = 3 * 20.2 * math.sin(math.radians(5)) / 40
    assert histogram(found, *targets)["high"] == pytest.approx(widest, rel=0.03)


def test_alignment_cannot_undo_the_shift_as_adhesive_cures():
    tolerances = {"L0": {"position_mm": 0.5, "cure_shift_mm": 0.25}}
    found = making(tolerances, compensators={"L0": {"focus": {"range_mm": 1}}})
    assert found["yield"] == pytest.approx(0.1 / 0.25, abs=0.02)
    assert any("±250 µm" in line for line in found["assumptions"])


def test_a_cure_shift_on_a_lens_that_is_not_aligned_is_an_error():
    with pytest.raises(cascade.InputError, match=r"cure_shift_mm.*compensator"):
        making({"L0": {"cure_shift_mm": 0.01}})


@pytest.mark.parametrize(("grade", "pct"), [("commercial", 10), ("precision", 5), ("high", 2)])
def test_no_grade_takes_the_divergence_as_exact(grade, pct):
    targets = {"vertical_divergence_deg": {"value": 3, "tolerance": 0.03}}
    found = evaluated(POINT, PLATE, targets=targets, manufacturing={"grade": grade})
    assert found["manufacturability"]["yield"] == pytest.approx(1 / pct, abs=0.03)
    assert any(f"±{pct}%" in line for line in found["manufacturability"]["assumptions"])


@pytest.mark.parametrize(
    ("keys", "growth"), [({}, 1.1), ({"m2": 1.5}, 1.1), ({"m2": 20}, 1.1), ({"size_um": 40}, 1)]
)
def test_a_waist_keeps_its_m2_at_another_wavelength_and_an_emitter_its_divergence(keys, growth):
    source = {"wavelength_nm": 1000, "divergence_deg": 2} | keys
    found = evaluated(source, PLATE, environment={"wavelength_nm": [1000, 1100]})
    ratio = found["environment"][0]["metrics"]["vertical_divergence_deg"] / 2
    assert ratio == pytest.approx(growth, rel=0.01)


def test_the_pointing_quantile_is_that_of_a_decentre_over_the_focal_length():
    found = toleranced(FIBRE, COLLIMATOR, {"L0": {"decentre_mm": 0.05}}, trials=20_000)
    expected = math.degrees(0.05 / 20) * SQUARE_QUANTILE
    assert found["manufacturability"]["pointing_error_deg"] == pytest.approx(expected, rel=0.006)


def test_no_build_passes_more_than_all_the_light():
    found = toleranced(POINT, CLIPPING, {"L0": {"decentre_mm": 0.6}}, WINDOW)
    passed = histogram(found, "min_passed_fraction")
    assert 0 < passed["low"] < 0.98 < passed["high"] <= 1


def test_screened_figures_are_those_of_tracing_every_build():
    tolerances = {"L": {"decentre_mm": 0.5, "position_mm": 0.15, "tilt_deg": 1, "wedge_deg": 0.5}}
    system = cascade.load(
        {
            "source": POINT,
            "stages": [{"name": "L", "type": "fixed"} | CLIPPING],
            "targets": WINDOW,
            "manufacturing": {"grade": "none", "trials": 100, "tolerances": tolerances},
        }
    )
    assembly = assembly_of(system, cascade.evaluate(system).candidates[0])
    fidelity = evaluate(assembly, assembly.system.requirements, PROOF).calibrated()
    errors = errors_of(assembly)
    every, screened = (
        trials(assembly, fidelity, 4000, np.random.default_rng(0), errors)
        for trials in (run_trials, screened_trials)
    )
    quantiles = [
        np.quantile(own.figures[system.figure("pointing_error")].max(axis=1), 0.95)
        for own in (every, screened)
    ]
    assert quantiles[0] == pytest.approx(quantiles[1], rel=1e-6)
    for check in system.requirements_as_built:
        true, found = every.achieved(check), screened.achieved(check)
        assert (check.met(every.figures) == check.met(screened.figures)).all()
        assert true.min() <= found.min() <= found.max() <= true.max()
        assert np.ptp(found) >= 0.95 * np.ptp(true)
        assert ks_2samp(true, found).statistic < 0.05


def test_the_cost_of_a_tolerance_that_clips_is_what_removing_it_gains():
    def made(**changes):
        sizes = {"decentre_mm": 0.6, "position_mm": 0.12, "index": 1e-6} | changes
        return toleranced(POINT, CLIPPING, {"L0": sizes}, WINDOW)["manufacturability"]

    found = made()
    for entry in found["sensitivities"]:
        gained = made(**{entry["tolerance"]: 1e-9})["yield"] - found["yield"]
        assert entry["yield_cost"] == pytest.approx(gained, abs=0.04)
