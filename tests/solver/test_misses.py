"""A miss names what blocks it, and what it says can be reached is so."""

from functools import cache

import numpy as np
import pytest

import cascade
from cascade.solver.etendue import etendue_blocker
from tests.conftest import DATA, document, solved
from tests.solver.test_chains import NARROWED, V

CASES = DATA / "cases"


def case(name, **sections):
    return solved(CASES / f"{name}.yaml", top=1, **sections)


@cache
def false_bound():
    return case("false_bound")


def reached(result, key):
    """The blocker under `key` that a design stands behind. An estimate comes before it."""
    return [blocker for blocker in result.blockers if blocker.key == key][-1]


def test_a_miss_names_the_limit_that_blocks_and_a_value_that_can_be_reached():
    missed = solved(limits={"max_length_mm": 4})
    assert not missed.meets_targets
    blocker = next(b for b in missed.blockers if b.key == "max_length_mm")
    assert solved(limits={"max_length_mm": 1.02 * blocker.reachable}).meets_targets


def test_a_miss_names_the_bound_that_blocks():
    stage = V | {
        "working_distance_mm": 5,
        "thickness_mm": 3,
        "bounds": {"back_radius_mm": [-12, -6]},
    }
    (blocker,) = solved(stages=[stage], targets=NARROWED).blockers
    assert "back_radius_mm is at its bound of -6" in blocker.reason
    # Paraxially the lens leaves 20° × (1 - 6.92 × 0.5633 / 6).
    assert blocker.reachable == pytest.approx(7.0, rel=0.3)


def test_diffraction_forbids_a_narrow_beam_from_a_small_aperture():
    targets = {"vertical_divergence_deg": {"max": 0.01}, "vertical_beam_size_mm": {"max": 1}}
    blocker = solved(stages=[V], targets=targets).blockers[0]
    assert "diffraction" in blocker.reason
    assert blocker.reachable == pytest.approx(np.degrees(0.4413 * 1550e-6 / 1), rel=1e-3)


def test_no_figure_is_given_as_a_floor_that_a_design_goes_under():
    result = false_bound()
    key = "vertical_divergence_deg"
    (check,) = [check for check in result.candidates[0].checks if check.key == key]
    # A Gaussian beam has M² × 0.4413 λ / size = 0.715°, and the lens reshapes it to less.
    assert check.achieved < 0.7
    assert "étendue" in result.blockers[0].reason
    assert [b.reachable for b in result.blockers if b.key == key] == [None, check.achieved]
    assert not any("0.715" in blocker.reason for blocker in result.blockers)


def test_both_sides_of_a_trade_are_named():
    blocker = reached(false_bound(), "vertical_beam_size_mm")
    assert blocker.reachable == pytest.approx(1.6 * 0.715 / 0.117, rel=0.2)  # étendue is conserved


def test_a_mirror_is_not_blamed_for_a_divergence_that_later_lenses_could_lower():
    mirror = {"name": "M", "type": "scanner", "scan_deg": 2, "diameter_mm": 1}
    source = {"wavelength_nm": 1550, "divergence_deg": 10}

    def blocker(*stages):
        targets = {"vertical_divergence_deg": {"max": 1e-4}}
        system = cascade.load(document(source=source, stages=list(stages), targets=targets))
        return etendue_blocker(system, system.targets[0], np.inf)

    assert "aperture of M" in blocker(V | {"axis": "both"}, mirror).reason
    assert blocker(V | {"axis": "both"}, mirror, V | {"name": "V2"}) is None


@pytest.mark.parametrize("asked", [0.05, 0.005, 1e-5])
def test_the_nearest_value_is_the_same_however_far_off_the_target_is(asked):
    result = case("far_reachable", targets={"vertical_divergence_deg": {"max": asked}})
    # The weakest lens has R = 120 mm and n = 1.515, and the beam's FWHM is 0.4413 λ / 0.01°.
    size_mm, focal_mm = 0.4413 * 633e-6 / np.radians(0.01), 120 / 0.515
    assert reached(result, "vertical_divergence_deg").reachable == pytest.approx(
        np.degrees(size_mm / focal_mm), rel=0.02
    )


def test_the_nearest_value_is_the_worst_over_the_scan():
    targets = document()["targets"] | {"vertical_divergence_deg": {"max": 0.001}}
    result = solved(top=1, targets=targets)
    metrics = result.candidates[0].metrics
    worst = max(
        metrics[f"vertical_{key}_deg"] or 0 for key in ("divergence_worst", "local_divergence")
    )
    assert reached(result, "vertical_divergence_deg").reachable == pytest.approx(worst, rel=1e-3)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_grazing_window_is_blamed_on_its_tilt(sign):
    lens, window = document(CASES / "grazing_window.yaml")["stages"]

    def tilted(degrees):
        return case("grazing_window", stages=[lens, window | {"tilt_deg": {"horizontal": degrees}}])

    blockers = tilted(sign * 70).blockers
    assert blockers[0].key == "tilt_deg"
    assert "W's tilt" in blockers[0].reason
    assert "min_gap_mm" not in [blocker.key for blocker in blockers]
    assert 30 < sign * blockers[0].reachable < 70
    assert tilted(0.95 * blockers[0].reachable).meets_targets


def test_a_harmless_tilt_is_not_blamed():
    assert "tilt_deg" not in [blocker.key for blocker in false_bound().blockers]


def test_a_miss_in_the_heat_names_the_temperature_and_the_target():
    result = case("hot_miss")
    blocker = reached(result, "temperature_c")
    assert "105 °C" in blocker.reason
    assert 20 < blocker.reachable < 105
    assert reached(result, "vertical_divergence_deg").reachable == pytest.approx(2, abs=0.15)


def test_every_check_is_named_where_no_single_one_is_to_blame():
    plate = {"name": "P", "type": "fixed", "material": "N-BK7"}
    result = solved(top=1, stages=[plate | {"working_distance_mm": 50, "thickness_mm": 1}])
    missed = {check.key for check in result.candidates[0].checks if not check.met}
    assert missed == {"vertical_divergence_deg", "scan_deg", "max_length_mm"}
    assert {blocker.key for blocker in result.blockers} == missed


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_scan_that_is_far_too_wide_is_a_plain_miss():
    result = cascade.design(CASES / "wide_scan_miss.yaml", top=1)
    assert not result.meets_targets
    assert result.blockers[0].reachable == pytest.approx(0.23 * 69.5 / 15)
    assert "estimate" in result.blockers[0].reason
    assert 30 < reached(result, "scan_deg").reachable < 69.5


def test_a_round_lens_that_misses_on_both_axes_is_told_what_it_can_reach():
    def focusing(most_um):
        lens = {"name": "L", "type": "custom", "axis": "both", "material": "N-BK7"}
        lens |= {"working_distance_mm": 5, "thickness_mm": 3, "front": {"radius_mm": [20, 200]}}
        return solved(
            top=1,
            source={"wavelength_nm": 633, "beam_diameter_mm": 2},
            stages=[lens, {"name": "work", "type": "plane", "path_mm": 120}],
            targets={"spot_size_um": {"max": most_um, "width": "1/e2"}},
            limits={},
        )

    missed = focusing(10)
    reachable = [reached(missed, f"{a}_spot_size_um").reachable for a in ("vertical", "horizontal")]
    # 4 λ f / (π D), with the lens 114 mm before the plane.
    assert reachable == pytest.approx([4 * 0.633 * 114 / (np.pi * 2)] * 2, rel=0.03)
    assert focusing(1.05 * max(reachable)).meets_targets


def test_a_miss_says_where_all_of_a_broad_stripes_light_is_lost():
    system = document(CASES / "pump_coupler_witness.yaml")
    system["stages"][-1]["diameter_mm"] = 0.05
    (candidate,) = cascade.evaluate(system).candidates
    lost_pct = float(candidate.misses[0].partition("%")[0])
    assert lost_pct == pytest.approx(100 * (1 - candidate.metrics["passed_fraction"]), abs=1)
    assert lost_pct > 10


@pytest.mark.parametrize("manufacturing", [{"trials": 100}, {"grade": "none"}])
def test_no_build_passes_of_a_design_that_misses_a_limit(manufacturing):
    system = document(CASES / "opaque.yaml", manufacturing=manufacturing)
    made = cascade.evaluate(system).candidates[0].manufacturability
    assert made.yield_ == 0
    assert not made.trials or "min_transmission" in made.assumptions[0]
