"""Any chain: other sources, deep cascades, and choices of stage."""

from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cascade
from cascade.graph import SOURCE, exit_node, stage_graph
from cascade.learning.own_models import train_stages
from tests import peer
from tests.conftest import DATA, ROOT, document, solved
from tests.drawn import FAMILIES, solvable_system
from tests.solver.test_design import assert_meets, assert_peer_agrees

SYSTEMS = ROOT / "systems"
V = {"name": "V", "type": "collimator", "material": "PC"}
CUSTOM = {
    "name": "C", "type": "custom", "axis": "vertical", "material": "N-BK7",
    "working_distance_mm": [2, 8], "thickness_mm": [2, 6],
    "front": {"radius_mm": [15, 60]}, "back": {"radius_mm": [-8, -2], "conic": [-1.2, 0]},
}  # fmt: skip
NARROWED = {"vertical_divergence_deg": {"value": 2, "tolerance": 0.1}}
QUIETLY = {
    "seed": 0,
    "rows": 3000,
    "steps": 500,
    "progress_bar": lambda _: nullcontext(lambda *_: None),
}


def expander(name, **keys):
    return {"name": name, "type": "scan_expander", "material": "N-SF11"} | keys


@settings(max_examples=6)
@given(st.sampled_from(FAMILIES), st.integers(0, 10_000))
def test_a_drawn_system_is_solved_and_what_is_reported_as_met_is_met(family, seed):
    system = solvable_system(family, np.random.default_rng(seed))
    (candidate,) = cascade.design(cascade.load(system), top=1).to_dict()["candidates"]
    assert candidate["meets_targets"]
    assert_meets(system, candidate["metrics"], margin=0)
    assert_peer_agrees(system, candidate, power=18)


def test_default_ranges_widen_for_a_long_focus_and_say_so():
    result = solved(SYSTEMS / "fibre_collimator.yaml", top=1)
    focal_mm = result.candidates[0].surfaces[1].radius_mm / (
        1 - result.candidates[0].surfaces[0].index_after
    )
    # A 5 ± 0.4 mm beam from 7.5° FWHM, which is 12.74° at 1/e².
    assert focal_mm == pytest.approx(5 / np.radians(12.74), rel=0.08)
    far = {
        "vertical_beam_size_mm": {"value": 20, "tolerance": 1},
        "vertical_divergence_deg": {"max": 0.5},
    }
    result = solved(
        stages=[V],
        targets=far,
        limits={},
        source={"wavelength_nm": 1550, "divergence_deg": {"vertical": 20, "horizontal": 0.2}},
    )
    assert result.meets_targets
    assert "widened" in result.notes[0]


def test_bounds_and_fixed_parameters_hold():
    bounded = V | {
        "thickness_mm": 3.25,
        "bounds": {"working_distance_mm": [4, 5], "conic": [-0.6, -0.6]},
    }
    for candidate in solved(stages=[bounded, expander("H")]).candidates:
        values = candidate.stages[0].parameters
        assert candidate.meets_targets
        assert (values["thickness_mm"], values["conic"]) == (3.25, -0.6)
        assert 4 <= values["working_distance_mm"] <= 5


def test_a_fixed_aperture_and_a_least_clearance_hold():
    limits = {"min_source_clearance_mm": 2.5}
    for candidate in solved(
        stages=[V | {"half_height_mm": 2.0}, expander("H")], limits=limits
    ).candidates:
        assert candidate.meets_targets
        assert [s.half_height_mm for s in candidate.surfaces[:2]] == [2.0, 2.0]
        assert candidate.surfaces[0].z_mm >= 2.5


def test_two_collimators_share_one_target():
    result = solved(
        stages=[V, V | {"name": "V2"}], targets={"vertical_divergence_deg": {"max": 0.8}}
    )
    assert len(result.candidates) == 3
    assert all(
        c.meets_targets and c.metrics["vertical_divergence_worst_deg"] < 0.8
        for c in result.candidates
    )


@pytest.mark.parametrize(("scan", "names"), [(15, "V"), (30, "VA"), (130, "VAB")])
def test_the_simplest_chain_that_meets_the_targets_is_chosen(scan, names):
    stages = [V | {"optional": True}, *(expander(name, optional=True) for name in "ABC")]
    targets = NARROWED | {
        "scan_deg": {"value": scan, "tolerance": 0.5},
        "horizontal_divergence_deg": {"max": 8},
    }
    for candidate in solved(
        stages=stages, targets=targets, limits={"max_length_mm": 70}
    ).candidates:
        assert candidate.meets_targets
        assert [s.type for s in candidate.stages] == ["collimator"] + ["scan_expander"] * (
            len(names) - 1
        )


@pytest.mark.parametrize(("most", "chosen"), [(3.0, "collimator"), (0.15, "curved_collimator")])
def test_a_plain_type_is_preferred_where_it_will_do(most, chosen):
    source = document()["source"] | {"scan_deg": 30}
    stage = V | {"type": ["curved_collimator", "collimator"]}
    best = solved(
        source=source, stages=[stage], targets={"vertical_divergence_deg": {"max": most}}
    ).candidates[0]
    assert (best.meets_targets, best.stages[0].type) == (True, chosen)


def test_the_graph_has_a_node_for_each_alternative_and_edges_past_optional_stages():
    system = cascade.load(
        document(stages=[V | {"material": ["PC", "PMMA"]}, expander("H", optional=True)])
    )
    graph = stage_graph(system)
    assert (len(graph), graph.out_degree(SOURCE), graph.in_degree(exit_node(system))) == (5, 2, 3)


def test_an_uncovered_stage_starts_from_sobol_until_its_own_model_is_trained(tmp_path, monkeypatch):
    monkeypatch.setenv("CASCADE_CACHE", str(tmp_path))
    sections = {"stages": [CUSTOM], "targets": NARROWED}
    before = solved(**sections)
    assert (before.meets_targets, before.candidates[0].stages[0].model) == (True, "sobol")
    assert "Sobol" in before.notes[0]
    ((card, path),) = train_stages(cascade.load(document(**sections)), **QUIETLY)
    assert card.scores["vertical_divergence_deg_median_error_pct"] < 25
    after = solved(**sections)
    assert (after.meets_targets, after.candidates[0].stages[0].model) == (True, card.name)
    other = solved(stages=[CUSTOM | {"thickness_mm": [2, 7]}], targets=NARROWED)
    assert other.candidates[0].stages[0].model == "sobol"
    path.write_bytes(path.read_bytes()[:999])
    assert solved(**sections).candidates[0].stages[0].model == "sobol"
    assert train_stages(cascade.load(document()), **QUIETLY) == []


def test_a_stage_before_a_plane_can_have_its_own_model(tmp_path, monkeypatch):
    monkeypatch.setenv("CASCADE_CACHE", str(tmp_path))
    stages = [CUSTOM, {"name": "wall", "type": "plane", "path_mm": 200}]
    system = cascade.load(document(stages=stages, targets=NARROWED, limits={}))
    ((card, path),) = train_stages(system, **QUIETLY | {"rows": 1000, "steps": 20})
    assert path.is_file()
    assert "vertical_divergence_deg_median_error_pct" in card.scores


def test_targets_in_other_units_and_measures_are_met_in_them():
    target = {"vertical_divergence_mrad": {"value": 60, "tolerance": 2, "width": "86.5%"}}
    source = {"wavelength_nm": 1550, "divergence_deg": {"vertical": 20, "horizontal": 0.2}}
    report = solved(top=1, stages=[V], targets=target, source=source).to_dict()
    _, leaving, passed, _ = peer.trace(
        report["candidates"][0]["surfaces"], *peer.launch(source, (0, 0), 15)
    )
    assert 2000 * np.quantile(abs(np.arcsin(leaving[1, passed])), 0.865) == pytest.approx(60, abs=2)
    assert report["measures"]["vertical_width_deg"] == "86.5%"
    assert report["measures"]["vertical_divergence_deg"] == "fwhm"


def test_optiland_confirms_the_mems_transmitter():
    path = SYSTEMS / "mems_transmitter.yaml"
    (candidate,) = solved(path, top=1).to_dict()["candidates"]
    source = document(path)["source"] | {
        "profile": dict.fromkeys(("vertical", "horizontal"), "top_hat")
    }
    assert candidate["surfaces"][4]["half_width_mm"] == 1.5
    assert_peer_agrees({"source": source}, candidate)


def test_optiland_confirms_the_two_axis_figures():
    path = SYSTEMS / "two_axis_array.yaml"
    (candidate,) = solved(path, top=1).to_dict()["candidates"]
    source = document(path)["source"] | {"divergence_deg": {"vertical": 0.15, "horizontal": 0.15}}
    beams = {f: peer.beam(source, candidate["surfaces"], f) for f in [(1, 0), (0, 1), (1, 1)]}
    found = candidate.get("ray_metrics", {}) | candidate["metrics"]
    assert found["scan_deg"] == pytest.approx(2 * beams[1, 0][0][0], rel=1e-3)
    assert found["vertical_scan_deg"] == pytest.approx(2 * beams[0, 1][0][1], rel=1e-3)
    assert found["scan_bow_deg"] == pytest.approx(
        abs(beams[1, 1][0][1] - beams[0, 1][0][1]), abs=5e-3
    )
    worst = np.max([beam[1] for beam in beams.values()], axis=0)
    assert [
        found[f"{axis}_divergence_worst_deg"] for axis in ("horizontal", "vertical")
    ] == pytest.approx(worst, rel=0.015)


def test_a_largest_beam_size_holds_over_the_whole_scan():
    targets = document()["targets"] | {"horizontal_beam_size_mm": {"max": 0.3}}
    (candidate,) = solved(top=1, targets=targets).to_dict()["candidates"]
    rays = peer.launch(document()["source"], (1, 0), 15)
    (x, _, z), (across, _, along), passed, _ = peer.trace(candidate["surfaces"], *rays)
    on_plane = x + (candidate["surfaces"][-1]["z_mm"] - z) * across / along
    check = next(c for c in candidate["checks"] if c["key"] == "horizontal_beam_size_mm")
    assert check["achieved"] == pytest.approx(peer.fwhm_of(on_plane[passed]), rel=0.03)
    assert candidate["metrics"]["horizontal_beam_size_mm"] < check["achieved"] <= 0.3


@pytest.mark.parametrize("seed", range(3))
def test_a_stripe_is_coupled_into_a_small_aperture_at_its_image(seed):
    path = DATA / "cases" / "pump_coupler.yaml"
    system = cascade.load(document(path, manufacturing={"grade": "none"}))
    (candidate,) = cascade.design(system, top=1, seed=seed).to_dict()["candidates"]
    rays = peer.launch(document(path)["source"], (0, 0), 15)
    _, _, passed, _ = peer.trace(candidate["surfaces"], *rays)
    assert passed.mean() >= 0.95
