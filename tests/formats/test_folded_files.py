"""Zemax files with mirrors, prisms and coordinate breaks, loaded as a stage for each part."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cascade
from cascade import InputError
from cascade.formats.readers.zmx import read_lens
from tests.conftest import OUTSIDE
from tests.folded import LASER, fixed, mirror, prism, scanner, singlet, system_of
from tests.formats.exported import module
from tests.formats.test_glass_catalogues import needs_outside
from tests.formats.test_vendor_lenses import zmx
from tests.formats.test_zemax_folds import MODULES, START, ours
from tests.formats.zemax_peer import by_optiland, vectors
from tests.tracing.test_folds import LENSES, MIRRORS, PRISMS, SCANNERS

OF_LENSES_TO_BE_MADE = {"max_slope_deg", "max_aspect_ratio"}
HEAD = "UNIT MM\nENPD 1\nFTYP 0 0 1 1 0 0 0\nXFLN 0\nYFLN 0\nWAVM 1 1 1\nPWAV 1"
MIRROR = ["GLAS MIRROR", "DISZ 0"]
GLASS = "GLAS ___BLANK 1 0 1.6 0"
DETECTOR = {"type": "detector", "working_distance_mm": 50, "width_um": 60, "height_um": 40}
STOP = {"type": "plane", "working_distance_mm": 5, "diameter_mm": 1.2}


def move(x=0, y=0, about_x=0, about_y=0, about_z=0, order=0, then=0):
    values = enumerate((x, y, about_x, about_y, about_z, order), 1)
    return ["TYPE COORDBRK", *(f"PARM {at} {value}" for at, value in values), f"DISZ {then}"]


def fold(*face, deg=45, then=-20):
    return [move(about_x=deg), [*face, *MIRROR], move(about_x=deg, then=then)]


def lens(sign=1):
    return [[f"CURV {sign / 50}", GLASS, f"DISZ {3 * sign}"], ["CURV 0", f"DISZ {9 * sign}"]]


def written(folder, *rows, tail=""):
    """Behind a stop, and with the curvature that Optiland needs on every row."""
    rows = [row if "CURV" in str(row) else [*row, "CURV 0"] for row in (["STOP", "DISZ 20"], *rows)]
    (path := Path(folder, "file.zmx")).write_text(zmx(*rows, head=HEAD, tail=tail))
    return path


def stage(path, **keys):
    return {"name": "F", "type": "fixed", "file": str(path), "working_distance_mm": 20} | keys


def stages_of(path, **keys):
    return system_of(LASER, stage(path, **keys)).document["stages"]


def loaded_again(result, folder, *following, **sections):
    file, agf = cascade.export_files(result, folder, "zemax")
    entry = stage(file, working_distance_mm=result.candidate(1).surfaces[0].z_mm)
    source = result.system.written["source"]
    return system_of(source, entry, *following, catalogues=[str(agf)], **sections)


def optical_metrics(result):
    metrics = result.candidate(1).metrics.items()
    return {k: v for k, v in metrics if v is not None and k not in OF_LENSES_TO_BE_MADE}


def assert_same_metrics(again, result):
    assert optical_metrics(again) == pytest.approx(optical_metrics(result), rel=2e-6, abs=1e-7)


@pytest.mark.parametrize("kind", ["scanner at 0°", "behind a fold", "prisms", "tilted", "crossed"])
def test_what_we_export_comes_back_with_the_same_metrics(kind, tmp_path):
    result = fixed(LASER, *MODULES[kind]) if kind in MODULES else module(kind)
    assert_same_metrics(cascade.evaluate(loaded_again(result, tmp_path)), result)


def test_mirrors_alone_come_back_with_their_empty_catalogue(tmp_path):
    result = fixed(LASER, mirror(radius_mm=-300), scanner(20))
    assert_same_metrics(cascade.evaluate(loaded_again(result, tmp_path)), result)


@settings(max_examples=8)
@given(st.permutations(range(4)), st.tuples(MIRRORS, PRISMS, LENSES, SCANNERS))
def test_any_fold_comes_back_with_its_rays_and_its_apertures(order, parts):
    result = fixed(LASER, *(parts[at] for at in order))
    with tempfile.TemporaryDirectory() as folder:
        again = cascade.evaluate(loaded_again(result, folder))
    assert ours(again, (1, -1)) == pytest.approx(ours(result, (1, -1)), rel=0, abs=1e-8)
    for theirs, own in zip(
        again.candidate(1).prescription, result.candidate(1).prescription, strict=True
    ):
        assert theirs.aperture.halves_mm == pytest.approx(own.aperture.halves_mm)


def test_stops_sinks_mounts_and_a_mirrors_keys_come_back(tmp_path):
    package = mirror(name="µ  mirror", reflectance_pct=91, keep_out_mm=4)
    carried = singlet(40, mount={"to": "µ  mirror", "spacer": "invar"})
    result = fixed(LASER, STOP, package, carried, DETECTOR | {"tilt_deg": {"vertical": 5}})
    system = loaded_again(result, tmp_path)
    assert_same_metrics(cascade.evaluate(system), result)
    _, fold_mirror, mounted, _ = system.options.values()
    assert (fold_mirror.name, fold_mirror.keep_out_mm) == ("F.µ mirror", 4)
    assert mounted.mount.carrier == fold_mirror.name
    assert mounted.mount.spacer_per_k == result.system.slots[2].options[0].mount.spacer_per_k
    longer = loaded_again(result, tmp_path / "longer", singlet(90))
    assert [kind for _, kind in longer.options] == ["plane", "mirror", "fixed", "fixed"]


def test_its_report_stands_alone_with_each_part_toleranced_and_exports_again(tmp_path):
    result = fixed(LASER, singlet(90), scanner(10), prism(apex_deg=10, incidence_deg=8))
    making = {"trials": 100, "tolerances": {"F.P2": {"tilt_deg": 0.3}}}
    targets = {"vertical_divergence_deg": {"max": 1, "width": "fwhm"}}
    system = loaded_again(result, tmp_path / "first", manufacturing=making, targets=targets)
    (tmp_path / "report.json").write_text(cascade.evaluate(system).to_json())
    (tmp_path / "first").rename(tmp_path / "gone")
    saved = cascade.Result.load(tmp_path / "report.json")
    parts = saved.candidate(1).manufacturability.lenses
    assert [part.name for part in parts] == ["F.P1", "F.P2", "F.P3"]
    assert parts[1].tolerances["tilt_deg"] == 0.3
    twice = cascade.evaluate(loaded_again(saved, tmp_path / "second"))
    assert ours(twice, (1, 0)) == pytest.approx(ours(result, (1, 0)), rel=0, abs=1e-8)


def test_a_part_in_the_beam_is_a_miss(tmp_path):
    path = written(tmp_path, *fold(deg=5, then=-10), *([*row, "DIAM 5 1"] for row in lens(-1)))
    assert "beam_clearance_mm" in fixed(LASER, stage(path)).candidate(1).misses[0]


def assert_optiland_agrees(path, theirs, at, indices, gap_mm=20):
    """`at` has the numbers of our surfaces among those of `theirs` that are no breaks."""
    steps = vectors(by_optiland(theirs, indices, *START))[np.subtract(at, 1)]
    result = fixed(LASER, stage(path, working_distance_mm=gap_mm))
    assert ours(result, (0, 0)) == pytest.approx(steps, rel=0, abs=1e-8)


@pytest.mark.parametrize("way", ["order 0", "order 1", "surface tilt"])
def test_a_compound_move_is_zemaxs_sequence_of_simple_ones(way, tmp_path):
    """Optiland reads neither the order flag nor surface tilts, so it gets one move at a time."""
    steps = [move(0.3, -0.2), move(about_x=6), move(about_y=-9), move(about_z=25)]
    front, back = lens()
    rows = [move(0.3, -0.2, 6, -9, 25, int(way == "order 1")), front, back]
    if way == "surface tilt":
        rows = [[*front, "SCBD 1 0 0 0.3 -0.2 6 -9 25"], back]
    (tmp_path / "simple").mkdir()
    simple = written(tmp_path / "simple", *steps[:: -1 if way == "order 1" else 1], front, back)
    path = written(tmp_path, *rows)
    vertex = list(by_optiland(simple, {2: 1.6}, *START))[1][1].geometry.cs
    assert_optiland_agrees(path, simple, [2, 3], {2: 1.6}, float(vertex.z))
    assert stages_of(path)[0]["decentre_mm"] == pytest.approx(
        {"horizontal": float(vertex.x), "vertical": float(vertex.y)}
    )


def test_a_surface_tilt_that_is_picked_up_folds_and_one_that_is_reversed_does_not(tmp_path):
    tilt = "SCBD 1 0 0 0 0 45 0 0"
    path = written(tmp_path, [*MIRROR[:1], "DISZ -20", tilt, "SCBD 2 0 1 0 0 0 0 0"], *lens(-1))
    by_tilts = [entry | {"name": ""} for entry in stages_of(path)]
    by_breaks = stages_of(written(tmp_path, *fold(), *lens(-1)))
    assert by_tilts == [entry | {"name": ""} for entry in by_breaks]
    wedge = [GLASS, "DISZ 3", "SCBD 1 0 0 0 0 10 0 0", "SCBD 2 0 2 0 0 0 0 0"]
    (entry,) = stages_of(written(tmp_path, wedge, ["DISZ 5"]))
    assert (entry["type"], entry["apex_deg"]) == ("prism", 10)


def test_parts_that_the_axis_misses_are_where_optiland_has_them(tmp_path):
    """The file's axis ignores the wedge, so the central ray meets no later vertex."""
    rows = [
        [GLASS, "DISZ 4"], move(about_x=8), ["DISZ 0"], move(about_x=-8, then=30),
        *fold("CURV -0.004", "CLAP 0 12", deg=20, then=-30), *fold("SQAP 9 14", deg=-40, then=25),
        *lens(),
    ]  # fmt: skip
    path = written(tmp_path, *rows)
    assert_optiland_agrees(path, path, range(2, 8), {2: 1.6, 6: 1.6})
    surfaces = fixed(LASER, stage(path)).candidate(1).surfaces
    off_mm = np.linalg.norm(np.subtract(surfaces[2].vertex_mm, [0, 0, 54]))
    assert surfaces[2].half_width_mm == pytest.approx(12 - off_mm, abs=0.01)
    assert off_mm > 2


GALVO = [
    move(about_x=45), move(), MIRROR, [*move(), "PPAR 3 3 -1 0 0"], move(about_x=45, then=-20),
    *lens(-1),
]  # fmt: skip


def swings(*angles):
    settings = (f"PRAM 3 {number} {angle} 0 3" for number, angle in enumerate(angles, 1))
    return "\n".join([f"MNUM {len(angles)} 1", *settings])


def test_a_galvo_with_a_pickup_scans_twice_its_swing(tmp_path):
    galvo, _ = stages_of(written(tmp_path, *GALVO, tail=swings(-7, 0, 3.5, 7)))
    assert (galvo["type"], galvo["scan_deg"]) == ("scanner", {"vertical": 28})


def test_file_surfaces_can_take_a_lens_from_behind_a_mirror_or_start_at_one(tmp_path):
    path = written(tmp_path, *fold(), *lens(-1))
    front, back = read_lens(path, (5, 6)).faces
    assert (front.surface.shape.radius_mm, back.surface.pose.z_mm) == (50, 3)
    assert stages_of(path, file_surfaces=[3, 6]) == stages_of(path)


@needs_outside
def test_a_public_file_of_two_tilted_mirrors_has_optilands_rays():
    path = OUTSIDE / "toroidal_mirror.zmx"
    assert_optiland_agrees(path, path, [2, 4], {}, 160)


@pytest.mark.parametrize(
    ("rows", "tail", "message"),
    [
        ([move(about_x=30, about_y=20), MIRROR], "", "surface 3 .* out of both the horizontal"),
        ([move(y=9), ["CURV -0.01", "CONI -1", *MIRROR]], "", "vertex is off the axis"),
        ([move(y=9), ["CLAP 0 5", *MIRROR]], "", "central ray misses it"),
        ([move(y=90), ["CURV -0.02", *MIRROR]], "", "central ray misses it"),
        ([move(about_z=30), ["SQAP 2 3", *MIRROR]], "", "turned 30° about its axis"),
        ([*fold(then=20), *lens(-1)], "", "surface 5 .* lies 20 mm short"),
        ([*fold(), *lens()], "", "surface 5.*thickness_mm: must be at least 0"),
        ([lens()[0], MIRROR, ["DISZ 1"]], "", "surface 3 .* is a MIRROR in glass"),
        ([lens()[0], move(about_x=2), lens()[1]], "", "faces do not share an axis"),
        ([[GLASS, "DISZ 9"], move(about_x=50), ["DISZ 0"]], "", "reflects the central ray totally"),
        ([move(about_x=88), MIRROR], "", r"file: F: incidence_deg must be from 0 to 85"),
        ([[*MIRROR, "SCBD 2 0 3 0 0 0 0 0"]], "", "picks up another surface's tilt"),
        (GALVO, swings(0, 3, 7), "surface 4 .* not as a scanner does"),
        ([*GALVO[:3], *GALVO[4:]], swings(-3, 3), "surface 6 .* moves between configurations"),
        (fold(then=-9) + fold(then=9), "MNUM 2 1\nTHIC 4 2 7", "differs between configurations"),
        ((fold(then=-9) + fold(then=9)) * 13, "", "there are 26 stages. The limit is 24"),
    ],
)
def test_what_no_stage_can_hold_is_refused_by_name(rows, tail, message, tmp_path):
    with pytest.raises(InputError, match=message):
        stages_of(written(tmp_path, *rows, tail=tail))


def test_problems_are_reported_at_the_entries_as_written(tmp_path):
    path = written(tmp_path, *fold(), *lens(-1))
    with pytest.raises(InputError, match=r"reversed does not apply to a file that .*surface 3"):
        stages_of(path, reversed=True)
    with pytest.raises(InputError) as refusal:
        system_of(LASER, stage(path, working_distance_mm=-1, revesred=1), mirror(conik=1))
    keys = {problem.key for problem in refusal.value.problems}
    assert keys == {"stages[0].working_distance_mm", "stages[0].revesred", "stages[1].conik"}
    with pytest.raises(InputError, match="is a MIRROR, so this is not a lens on one straight axis"):
        read_lens(path)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"front": {"radius_mm": 9}}, "take only aperture keys"),
        ({"back": {"half_width_mm": 2}, "diameter_mm": 5}, "but not both"),
    ],
)
def test_a_prisms_faces_take_only_their_own_apertures(keys, message):
    with pytest.raises(InputError, match=message):
        system_of(LASER, prism(**keys))
