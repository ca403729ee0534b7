"""Planes, fibres and made doublets in every export."""

import math
import re
from functools import cache

import numpy as np
import pytest
from optiland.fileio import load_zemax_file

from cascade.formats.writers.bundle import export_files
from cascade.formats.writers.module import Module
from tests.delivering import DOUBLET, LASER, RELAY, SMF, evaluated, fibre, plane, relay, singlet
from tests.formats.test_drawing import needs_poppler, rows_of, text_of
from tests.formats.test_zemax import RAYS, header, ours, traced_by_optiland
from tests.formats.test_zemax import rows_of as zemax_rows

GREEN = {"wavelength_nm": 587.6, "divergence_deg": 10}
MULTIMODE = fibre(4 / 3, core_um=50, na=0.2, decentre_mm={"vertical": 0.01})


@cache
def achromat():
    return evaluated(GREEN, DOUBLET, manufacturing={"trials": 100})


def notes_of(zmx):
    return " ".join(line[7:].strip() for line in zmx.read_text().splitlines() if line[:4] == "NOTE")


def test_a_multimode_fibre_is_the_image_and_optiland_stops_the_rays_outside_its_core(tmp_path):
    result = evaluated(SMF, *RELAY, MULTIMODE)
    rays, image = traced_by_optiland(result, tmp_path)
    assert np.array([rays.L, rays.M, rays.N]) == pytest.approx(ours(result), abs=1e-7)
    assert rays.z == pytest.approx(24 + 2 / 3, abs=1e-3)
    image.geometry.localize(rays)
    is_inside = np.hypot(rays.x, rays.y) < 0.025
    assert 0 < is_inside.sum() < RAYS.shape[1]
    assert (rays.i > 0).tolist() == is_inside.tolist()
    assert "set NA to 0.2." in notes_of(tmp_path / "design_1.zmx")


def test_a_single_modes_waist_and_na_are_in_the_notes(tmp_path):
    mode = {"mode_field_diameter_um": {"horizontal": 8, "vertical": 4}}
    zmx, _ = export_files(evaluated(SMF, *RELAY, fibre(4 / 3, **mode)), tmp_path, "zemax")
    pattern = (
        r"mode has 1/e2 waist radii of (\S+) mm in x and (\S+) mm in y.* of (\S+) and (\S+)\. C"
    )
    found = list(map(float, re.search(pattern, notes_of(zmx)).groups()))
    spread = 1550e-6 / math.pi
    assert found == pytest.approx([0.004, 0.002, spread / 0.004, spread / 0.002], rel=1e-3)
    assert "source has 1/e2 waist radii of 0.0052 mm in x" in notes_of(zmx)
    assert "CLAP" not in zemax_rows(zmx, 1)[-1]


def test_a_laser_beam_is_launched_collimated_from_its_waist_and_focuses_on_the_plane(tmp_path):
    source = LASER | {"beam_diameter_mm": 3, "waist_position_mm": -100}
    result = evaluated(source, singlet("L", 10, 50, 0, 3), plane(98))
    zmx, _ = export_files(result, tmp_path, "zemax")
    assert float(zemax_rows(zmx, 1)[1]["DISZ"][0]) == 110
    assert header(zmx, "ENPD") == [3]
    optic = load_zemax_file(str(zmx), agf_dirs=tmp_path)
    rays = optic.trace_generic(0.0, 0.0, 0.0, 1.0, 1.064)
    assert (rays.y[0], rays.M[0]) == pytest.approx((0, -1.5 / 100), abs=1e-3)


def test_a_doublets_elements_are_edged_to_one_outline():
    result = evaluated(GREEN, {key: DOUBLET[key] for key in DOUBLET if key != "diameter_mm"})
    (doublet,) = Module.of(result.system, result.candidates[0]).lenses
    front, back = doublet.pieces()
    assert front.front.surface.aperture != back.back.surface.aperture
    assert front.half_size_mm == back.half_size_mm


def test_a_doublet_has_both_glasses_and_optiland_gets_our_rays(tmp_path):
    rays, _ = traced_by_optiland(achromat(), tmp_path)
    assert np.array([rays.L, rays.M, rays.N]) == pytest.approx(ours(achromat()), abs=1e-7)
    rows = zemax_rows(tmp_path / "design_1.zmx", 1)[1:4]
    assert [row.get("GLAS", [""])[0][:5] for row in rows] == ["N-BK7", "N-SF5", ""]
    assert [float(row["DISZ"][0]) for row in rows[:2]] == [4, 2.5]
    assert [1 / float(row["CURV"][0]) for row in rows] == pytest.approx([62.8, -45.7, -128.2])


def test_the_csv_has_both_glasses_and_the_fibre(tmp_path):
    result = evaluated(GREEN, plane(1, "stop"), DOUBLET, MULTIMODE)
    rows = rows_of(export_files(result, tmp_path, "csv")[0])
    assert [row["kind"] for row in rows] == ["plane", "lens", "lens", "lens", "fibre"]
    glasses = [(row["material_after"], row["z_to_next_mm"]) for row in rows[1:3]]
    assert glasses == [("N-BK7", "4.0"), ("N-SF5", "2.5")]
    assert [(row["core_um"], row["na"]) for row in rows[-2:]] == [("", ""), ("50.0", "0.2")]
    last = rows_of(export_files(relay(), tmp_path / "single", "csv")[0])[-1]
    assert last["vertical_mode_field_diameter_um"] == "10.4"


@needs_poppler
def test_a_doublets_drawing_has_each_element_and_the_cementing(tmp_path):
    (pdf,) = export_files(achromat(), tmp_path, "drawing")
    crown, _, flint, _, cemented, _ = (" ".join(p.split()) for p in text_of(pdf).split("\f"))
    for page, phrases in (
        (crown, ("element 1 of 2", "N-BK7", "R 62.8 ±", "% CX", "thickness 4 ±", "n = 1.5167")),
        (flint, ("element 2 of 2", "N-SF5", "R 45.7 ±", "% CC", "thickness 2.5 ±", "R 128.2 ±")),
        (cemented, ("(6.5)", "Element 2: N-SF5, surfaces 2 and 3", "Cement at surface 2")),
    ):
        assert [phrase for phrase in phrases if phrase not in page] == []
    assert (crown.count("Coating:"), flint.count("Coating:")) == (1, 1)
    diameter = float(re.search(r"Ø ([.\d]+)", crown)[1])
    sags = sum(radius - math.sqrt(radius**2 - diameter**2 / 4) for radius in (62.8, 45.7))
    edge = float(re.search(r"the edge is ([.\d]+) thick", crown)[1])
    assert edge == pytest.approx(4 - sags, abs=1e-3)


@needs_poppler
def test_the_assembly_places_the_fibre_and_lens_numbers_skip_planes(tmp_path):
    name = r"$\frac{F$"
    making = {"trials": 100, "tolerances": {name: {"position_mm": 0.007}}}
    making["compensators"] = {name: {"decentre": {"range_mm": 0.1}}}
    stages = plane(0.5, "stop", diameter_mm=0.9), singlet("L", 3.5, 2, -2, 2.5), fibre(4.6, name)
    paths = export_files(evaluated(SMF, *stages, manufacturing=making), tmp_path, "drawing")
    assert [path.name for path in paths] == ["design_1_lens_1_L.pdf", "design_1_assembly.pdf"]
    text = " ".join(text_of(paths[1], "-raw").split())
    for phrase in (
        "(0.5)", "(3.5)", "(4.6)", f"{name} (fibre): z = 11.1 ±0.007, then aligned in decentre",
        "Aperture Ø 0.9", "mode field diameter 10.4 µm", "Insertion loss",
        "vertical offset (µm): ±",
    ):  # fmt: skip
        assert phrase in text


def test_step_has_a_solid_for_each_glass_and_a_face_for_the_core(tmp_path):
    cad = pytest.importorskip("build123d", reason="needs the cad extra")
    lens, assembly = export_files(evaluated(GREEN, DOUBLET, MULTIMODE), tmp_path, "step")
    crown, flint = cad.import_step(lens).solids()
    for solid, ends in ((crown, [0, 4]), (flint, [4, 6.5])):
        hits = solid.find_intersection_points(cad.Axis((1e-3, 0, -1), (0, 0, 1)))
        assert sorted(point.Z for point, _ in hits) == pytest.approx(ends, abs=1e-4)
    core = max(cad.import_step(assembly).faces(), key=lambda face: face.center().Z)
    assert core.area == pytest.approx(math.pi * 0.025**2)
    assert tuple(core.center()) == pytest.approx((0, 0.01, 16.5 + 4 / 3), abs=1e-3)
