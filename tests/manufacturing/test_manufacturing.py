"""The lens as built: against closed forms and a brute-force Monte Carlo in Optiland."""

import copy
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import cascade
from cascade.analysis.evaluate import evaluate
from cascade.analysis.fidelity import PROOF
from cascade.assembly import assembly_of
from cascade.manufacturing.perturbations import errors_of
from cascade.manufacturing.screening import screened_trials
from cascade.manufacturing.trials import run_trials, wilson
from cascade.optics.materials import built_in
from tests import peer
from tests.conftest import DATA, ROOT, document, evaluated, run_cli, solved

# A slow, thin lens, for which first-order optics holds: f = 20 mm, with the source 2 mm inside
# the focus. The beam then leaves at 3° × defocus / f = 0.3°, and changes by 0.15° a millimetre.
POINT = {"wavelength_nm": 905, "divergence_deg": 3, "size_um": 0}
LENS = {
    "working_distance_mm": 17, "thickness_mm": 1.5, "material": {"index": 1.5}, "axis": "both",
    "back": {"radius_mm": -10, "conic": -0.6},
}  # fmt: skip
WINDOW = {"vertical_divergence_deg": {"value": 0.3, "tolerance": 0.015}}


def making(tolerances, targets=WINDOW, **keys):
    section = {"grade": "none", "trials": 6000, "tolerances": tolerances} | keys
    return evaluated(POINT, LENS, targets=targets, manufacturing=section)["manufacturability"]


@pytest.mark.parametrize(
    ("tolerances", "expected"),
    [
        ({"L0": {"position_mm": 0.25}}, 0.4),
        ({"source": {"position_mm": 0.2}}, 0.5),
        ({"L0": {"thickness_mm": 0.3}}, 0.5),
        ({"L0": {"radius_pct": 1}}, 0.1 / 0.18),
        ({"L0": {"index": 0.01}}, 0.1 / (0.01 * (36 - 1.5 / 1.5**2))),
        ({"source": {"divergence_pct": 10}}, 0.5),
        ({"L0": {"position_mm": 0.2, "thickness_mm": 0.3}}, 1 - 0.75**2),
    ],
    ids=str,
)
def test_yield_matches_its_closed_form(tolerances, expected):
    found = making(tolerances)
    assert found["yield"] == pytest.approx(expected, abs=0.02)
    assert found["yield_interval"][0] < found["yield"] < found["yield_interval"][1]


def test_pointing_error_is_decentre_over_focal_length():
    targets = {"pointing_error_mrad": {"max": 5}}
    found = making({"L0": {"decentre_mm": 0.1}}, targets)
    assert found["yield"] == pytest.approx(np.pi / 4, abs=0.02)
    assert np.degrees(0.005) < found["pointing_error_deg"] < np.degrees(0.005 * np.sqrt(2))
    aligned = making(
        {"L0": {"decentre_mm": 0.1}}, targets, compensators={"L0": {"decentre": {"range_mm": 0.1}}}
    )
    assert (aligned["yield"], aligned["yield_without_compensators"]) == (1, found["yield"])


@pytest.mark.parametrize(
    ("focus", "expected"),
    [
        ({"range_mm": 1}, 1.0),
        ({"range_mm": 0.2}, 0.6),
        ({"range_mm": 1, "resolution_mm": 0.5}, 0.4),
    ],
    ids=str,
)
def test_a_focus_compensator_helps_within_its_range_and_resolution(focus, expected):
    found = making({"L0": {"position_mm": 0.5}}, compensators={"L0": {"focus": focus}})
    assert found["yield"] == pytest.approx(expected, abs=0.02)
    assert found["yield_without_compensators"] == pytest.approx(0.2, abs=0.02)


def test_sensitivities_say_what_each_tolerance_costs():
    tolerances = {"position_mm": 0.15, "thickness_mm": 0.1, "decentre_mm": 0.02}
    found = making({"L0": tolerances})
    assert [s["tolerance"] for s in found["sensitivities"]] == list(tolerances)
    for entry in found["sensitivities"]:
        without = making({"L0": tolerances | {entry["tolerance"]: 0}})
        assert entry["yield_cost"] == pytest.approx(without["yield"] - found["yield"], abs=0.02)
    assert found["sensitivities"][0]["margin_share"] == pytest.approx(1.5, abs=0.1)


def misbuilt(candidate, rng):
    """One build's surfaces, drawn here from the tolerances that the report lists."""
    surfaces = copy.deepcopy(candidate["surfaces"])
    for stage, lens in zip(
        candidate["stages"], candidate["manufacturability"]["lenses"], strict=True
    ):
        front, back = (surfaces[at] for at in stage["surfaces"])
        e = {name: rng.uniform(-size, size, 2) for name, size in lens["tolerances"].items()}
        swing = np.radians(e["tilt_deg"]) * (back["z_mm"] - front["z_mm"])
        front["index_after"] += e["index"][0]
        back["z_mm"] += e["thickness_mm"][0]
        for i, s in enumerate((front, back)):
            edge = s["half_width_mm" if s["axis"] == "horizontal" else "half_height_mm"]
            curvature = 1 / (s["radius_mm"] or np.inf) / (1 + e["radius_pct"][i] / 100)
            s["radius_mm"] = 1 / (curvature - 8e-3 * e["form_um"][i] / edge**2)
            s["aspheric"] = [4e-3 * e["form_um"][i] / edge**4]
            s["z_mm"] += e["position_mm"][0]
            s["decentre_x_mm"], s["decentre_y_mm"] = e["decentre_mm"] + i * (
                e["surface_decentre_mm"] + swing[::-1] * (1, -1)
            )
            s["tilt_x_deg"], s["tilt_y_deg"] = e["tilt_deg"] + i * e["wedge_deg"]
            s["twist_deg"] = e["twist_deg"][0] + i * e["surface_twist_deg"][0]
    return surfaces


def test_the_spread_of_builds_matches_a_brute_force_monte_carlo():
    section = {
        "grade": "commercial",
        "optimise_yield": False,
        "tolerances": {"source": {"position_mm": 0, "divergence_pct": 0}},
    }
    targets = {"vertical_divergence_deg": {"value": 2, "tolerance": 0.1}, "scan_deg": {"min": 25}}
    stages = [stage | {"material": "PC"} for stage in document()["stages"]]
    (candidate,) = solved(top=1, stages=stages, targets=targets, manufacturing=section).to_dict()[
        "candidates"
    ]
    rng, source = np.random.default_rng(0), document()["source"]
    widths = np.array(
        [peer.beam(source, misbuilt(candidate, rng), (0, 0), 12)[1][1] for _ in range(300)]
    )
    passed = binomtest(int((abs(widths - 2) <= 0.1).sum()), len(widths)).proportion_ci(0.99)
    found = candidate["manufacturability"]
    assert passed.low < found["yield"] < passed.high < 0.95
    histogram = found["as_built"][0]
    centres = np.linspace(histogram["low"], histogram["high"], 2 * len(histogram["counts"]) + 1)[
        1::2
    ]
    assert centres.repeat(histogram["counts"]).std() == pytest.approx(widths.std(), rel=0.1)


@given(st.integers(1, 5000), st.floats(0, 1))
def test_the_interval_is_wilsons(trials, share):
    expected = binomtest(round(share * trials), trials).proportion_ci(method="wilson")
    assert wilson(round(share * trials), trials) == pytest.approx(tuple(expected), abs=1e-6)


@pytest.mark.parametrize(
    ("material", "housing", "expansion"), [("PC", "aluminium", 23.6e-6), ("N-BK7", "PC", 68e-6)]
)
def test_heat_defocuses_as_the_thin_lens_formula_says(material, housing, expansion):
    glass = built_in()[material.lower().replace("-", "")]
    index = glass.index(905)
    lens = LENS | {
        "material": material,
        "thickness_mm": 0.6,
        "back": {"radius_mm": 20 * (1 - index)},
    }
    environment = {"temperature_c": [20, 100], "housing": housing}
    found = evaluated(POINT | {"divergence_deg": 1}, lens, environment=environment)
    drift = {"PC": -1.305e-4 + 1.1e-6, "N-BK7": 2.4e-6}[material]  # relative to air, as catalogued
    focus = 20 * 80 * (glass.expansion_per_k - drift / (index - 1))
    distance = 17 + 0.6 / index
    hot = 1 - (distance + 17 * 80 * expansion) / (20 + focus)
    change = (
        found["environment"][0]["metrics"]["vertical_divergence_deg"]
        - found["metrics"]["vertical_divergence_deg"]
    )
    assert change == pytest.approx(hot - (1 - distance / 20), rel=0.04)


def test_a_material_without_thermal_data_is_an_error_not_zero_drift():
    with pytest.raises(cascade.InputError, match=r"n=1\.5 has no thermal data"):
        evaluated(POINT, LENS, environment={"temperature_c": [-40, 85], "housing": "steel"})


def test_under_a_bonnet_the_collimator_is_glass_and_holds_at_every_corner():
    for candidate in solved(ROOT / "systems" / "automotive_lidar.yaml").candidates:
        assert (candidate.meets_targets, candidate.stages[0].material) == (True, "D-ZLAF52LA")
        widths = [corner.metrics["vertical_divergence_deg"] for corner in candidate.environment]
        assert len(set(widths)) == 4
        assert widths == pytest.approx([2] * 4, abs=0.1)


def test_optimising_cuts_the_reject_rate():
    path = ROOT / "tests" / "data" / "specs" / "paper_08.yaml"
    # No design can do much about the spread of sources or of resins, so both are stated closely.
    resin = {"index": 0.001}
    known = {"source": {"divergence_pct": 0}, "V": resin, "H": resin}
    section = {"grade": "precision", "tolerances": known}
    best = solved(path, manufacturing=section).candidates[0].manufacturability.yield_
    report = solved(path, top=7).to_dict()
    report["system"]["manufacturing"] |= section
    plain = [
        c.manufacturability.yield_
        for c in cascade.evaluate(cascade.Result.from_dict(report)).candidates
    ]
    assert 1 - best <= (1 - np.median(plain)) / 2


@pytest.mark.parametrize("rank_by", ["cost", "length"])
def test_ranking_by_cost_or_length(lidar, rank_by):
    def figure(candidate):
        return candidate.manufacturability.cost if rank_by == "cost" else candidate.length_mm

    result = solved(manufacturing={"rank_by": rank_by, "trials": 200})
    figures = [figure(candidate) for candidate in result.candidates]
    assert figures == sorted(figures)
    assert figures[0] < 0.6 * figure(lidar.candidates[0])
    assert figures[0] <= 1.02 * min(map(figure, lidar.candidates))
    assert rank_by in result.why_first


def test_a_shape_limit_picks_the_process_and_only_an_unmakeable_lens_is_refused():
    def process(radius, **keys):
        lens = {
            **LENS,
            "type": "custom",
            "material": "fused silica",
            "working_distance_mm": 2,
            "back": {"radius_mm": radius},
        }
        found = evaluated(POINT, lens, manufacturing={"grade": "none"} | keys)
        return found["manufacturability"]["lenses"][0]["process"], found["meets_targets"]

    assert process(-5) == process(12) == ("grinding", True)
    assert process(5) == ("micro grinding", True)
    assert process(5, processes="Grinding") == ("grinding", False)


def test_the_solver_keeps_to_the_allowed_process():
    stages = [stage | {"material": "N-SF11"} for stage in document()["stages"]]
    section = {"grade": "none", "processes": "grinding"}
    for candidate in solved(stages=stages, limits={}, manufacturing=section).candidates:
        assert candidate.meets_targets
        assert candidate.stages[1].parameters["front_radius_mm"] <= -10


def test_a_vendors_file_replaces_our_figures(tmp_path):
    ours = (ROOT / "cascade" / "spec" / "processes.yaml").read_text("utf-8")
    (tmp_path / "vendor.yaml").write_text(
        ours.replace(
            "radius_pct: 0.25, thickness_mm: 0.020", "radius_pct: 0.07, thickness_mm: 0.020"
        ),
        "utf-8",
    )
    lens = LENS | {"type": "custom", "material": "D-ZK3"}
    section = {"process_file": str(tmp_path / "vendor.yaml"), "trials": 100}
    found = evaluated(POINT, lens, manufacturing=section)
    assert found["manufacturability"]["lenses"][0]["tolerances"]["radius_pct"] == 0.07


@pytest.mark.parametrize("start", [0.05, 2])
def test_the_loosest_tolerance_matches_its_closed_form(start):
    system = {
        "source": POINT,
        "stages": [{"name": "L", "type": "fixed", **LENS}],
        "targets": WINDOW,
    }
    system["manufacturing"] = {"grade": "none", "tolerances": {"L": {"position_mm": start}}}
    budget = cascade.tolerance(cascade.evaluate(cascade.load(system)), 0.5)
    assert budget.tolerances == {"L": {"position_mm": pytest.approx(0.2, abs=0.021)}}
    assert budget.reached


def test_tolerance_from_the_command_line_gives_the_yield_asked(lidar, tmp_path):
    (tmp_path / "report.json").write_text(lidar.to_json())
    budget = json.loads(
        run_cli("tolerance", tmp_path / "report.json", "--yield", 0.9, "--json").stdout
    )
    for part, sizes in budget["started_from"].items():
        assert all(budget["tolerances"][part][name] >= size for name, size in sizes.items())
    report = lidar.to_dict()
    report |= {"candidates": report["candidates"][:1], "seed": 8}
    report["system"]["manufacturing"]["tolerances"] = budget["tolerances"]
    assert (
        0.89
        < cascade.evaluate(cascade.Result.from_dict(report)).candidates[0].manufacturability.yield_
        < 0.95
    )


@pytest.mark.parametrize(
    "path",
    [
        DATA / "specs" / f"{name}.yaml"
        for name in ("paper_05", "general_03", "curved_01", "fibre_02")
    ]
    + [ROOT / "systems" / "diode_collimator.yaml"],
    ids=lambda path: path.stem,
)
def test_screening_gives_the_verdicts_of_tracing_every_build(path):
    report = solved(path, top=1).to_dict()
    report["system"]["manufacturing"] |= document(path).get("manufacturing", {}) | {
        "grade": "precision"
    }
    result = cascade.Result.from_dict(report)
    assembly = assembly_of(result.system, result.candidates[0])
    fidelity = evaluate(assembly, assembly.system.requirements, PROOF).calibrated()
    errors = errors_of(assembly)
    every, screened = (
        trials(assembly, fidelity, 1500, np.random.default_rng(0), errors).passed
        for trials in (run_trials, screened_trials)
    )
    assert 0 < every.mean() < 1
    assert (every == screened).all()
