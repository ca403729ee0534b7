"""Other programs, given only our Zemax files, must trace the rays that we do."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cascade
from cascade.formats.readers.agf import read_catalogue
from cascade.formats.writers.bundle import export_files, write_bundle
from cascade.optics.materials import built_in
from cascade.tracing.batch import Batch
from tests import peer
from tests.formats.exported import ARRAY, FIBRE, KINDS, faces, fixed, lens, module, surfaces_of
from tests.formats.zemax_peer import as_documented, header, ours_by_optiland, rows_of

RAYS = np.random.default_rng(0).uniform(-1, 1, (4, 40)) * [[0.05], [0.05], [0.07], [0.07]]
START = (
    np.vstack([RAYS[:2], np.zeros(40)]),
    np.vstack([RAYS[2:], np.sqrt(1 - (RAYS[2:] ** 2).sum(0))]),
)


def ours(result, field=(0.0, 0.0)):
    batch = Batch.of(result.system.source, result.candidates[0].prescription)
    return batch.trace(RAYS, [field]).direction[0, 0, -1]


def traced_by_optiland(result, folder):
    """The rays on the image of the exported file, as Optiland loads it, and that surface."""
    zmx, _ = export_files(result, folder, "zemax")
    assert header(zmx, "WAVM")[1] == result.system.source.wavelength_nm / 1000
    return ours_by_optiland(zmx, *START)[-1]


@pytest.mark.parametrize("kind", ["cylinders", "toroids", "crossed", "tilted", "cemented"])
def test_optiland_loads_the_file_and_gets_our_directions(kind, tmp_path):
    result = module(kind)
    rays, _ = traced_by_optiland(result, tmp_path)
    assert np.array([rays.L, rays.M, rays.N]) == pytest.approx(ours(result), abs=1e-9)


@pytest.mark.parametrize(
    "moves",
    [{}, {"tilt_deg": {"vertical": 20, "horizontal": -8}, "decentre_mm": {"horizontal": 0.5}}],
    ids=["square", "moved"],
)
def test_a_last_plane_is_the_image_on_which_optiland_finds_our_spot(moves, tmp_path):
    ball = lens("B", "N-BK7", axis="both", back={"radius_mm": -3, "conic": -0.4})
    result = fixed(FIBRE, ball, {"name": "P", "type": "plane", "working_distance_mm": 30, **moves})
    rays, image = traced_by_optiland(result, tmp_path)
    image.geometry.localize(rays)
    batch = Batch.of(result.system.source, result.candidates[0].prescription)
    spot = batch.up_to(2, in_its_frame=True).trace(RAYS).position_mm[0, 0, -1, :2]
    assert np.array([rays.x, rays.y]) == pytest.approx(spot, abs=1e-6)
    zmx = tmp_path / "design_1.zmx"
    assert header(zmx, "FTYP")[-1] == 0  # focal, so that spots are lengths


def test_a_planes_stated_aperture_is_in_the_file(tmp_path):
    stop = {"name": "P", "type": "plane", "working_distance_mm": 2, "diameter_mm": 3}
    zmx, _ = export_files(fixed(FIBRE, stop, lens("W")), tmp_path, "zemax")
    assert float(rows_of(zmx, 1)[1]["CLAP"][1]) == 1.5
    assert header(zmx, "FTYP")[-1] == 1


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "mirror"])
def test_read_as_zemax_documents_it_the_file_gives_our_rays_and_apertures(kind, tmp_path):
    result = module(kind)
    surfaces, image = as_documented(*export_files(result, tmp_path, "zemax"))
    *_, (_, leaving, _, passed, _) = peer.walk(surfaces, *START)
    assert image.magnitude() < 1e-12
    assert leaving == pytest.approx(ours(result), abs=1e-9)
    assert passed.tolist() == peer.trace(surfaces_of(result), *START)[2].tolist()
    for theirs, own in zip(surfaces, surfaces_of(result), strict=True):
        corner = [theirs["half_width_mm"], theirs["half_height_mm"], 0]
        in_ours = (peer.frame(own | {"axis": "both"}).inv() * peer.frame(theirs)).apply(corner)
        assert abs(in_ours) == pytest.approx(
            [own["half_width_mm"], own["half_height_mm"], 0], abs=1e-9
        )


def field_cosines(zmx):
    x, y = (
        np.tan(np.radians(header(zmx, key)[: int(header(zmx, "FTYP")[2])]))
        for key in ("XFLN", "YFLN")
    )
    return (np.array([x, y]) / np.sqrt(1 + x**2 + y**2)).T


def test_an_arrays_fields_add_direction_cosines(tmp_path):
    fields = field_cosines(export_files(module("cylinders"), tmp_path / "one", "zemax")[0])
    assert np.degrees(np.arcsin(fields[:5, 0])) == pytest.approx([0, 5, -5, 2.5, -2.5])
    assert np.degrees(np.arcsin(fields[7])) == pytest.approx([5, 4])
    fields = field_cosines(export_files(module("aspheres"), tmp_path / "two", "zemax")[0])
    corners = [(h, v) for h in (0, 5, -5) for v in (0, 3, -3)]
    assert np.degrees(np.arcsin(fields[:9])) == pytest.approx(np.array(corners))


def test_a_fixed_source_is_a_cone_out_to_its_1_e2_angles(tmp_path):
    stripe = {"size_um": {"horizontal": 100}, "width": "1/e2"}
    zmx, _ = export_files(fixed(FIBRE | stripe, lens("L")), tmp_path, "zemax")
    assert header(zmx, "OBNA")[0] == pytest.approx(np.sin(np.radians(3)))
    assert 1 - header(zmx, "VCXN")[0] == pytest.approx(
        np.tan(np.radians(2)) / np.tan(np.radians(3))
    )
    assert header(zmx, "XFLN")[:3] == pytest.approx([0, 0.05, -0.05])


@pytest.mark.parametrize("material", dict.fromkeys(built_in().values()), ids=lambda m: m.name)
def test_the_catalogue_has_the_materials_index_and_drift(material, tmp_path):
    _, agf = export_files(fixed(ARRAY, lens("L", material.name)), tmp_path, "zemax")
    (glass,) = read_catalogue(agf)
    assert len(glass.name) <= 20
    for case in ((1550, 20), (905, material.reference_c), (1550, 85)):
        assert glass.material().index(*case) == pytest.approx(material.index(*case), abs=1e-12)
    assert glass.material().expansion_per_k == pytest.approx(material.expansion_per_k)


def test_the_catalogue_has_the_index_after_moulding(tmp_path):
    """At 1550 nm, LightPath's moulded D-ZK3 is 0.0026 under CDGM's annealed glass."""
    stage = lens("L", "D-ZK3", axis="both", back={"radius_mm": -7, "conic": -2})
    indices = []
    for kind in ("fixed", "custom"):
        _, agf = export_files(fixed(ARRAY, stage | {"type": kind}), tmp_path / kind, "zemax")
        indices.append(read_catalogue(agf)[0].material().index(1550))
    assert indices[0] - indices[1] == pytest.approx(0.0026, abs=3e-4)


def test_the_catalogue_has_the_internal_transmittance(tmp_path):
    """Schott gives 0.665 for 10 mm of N-BK7 at 2500 nm."""
    _, agf = export_files(fixed(ARRAY, lens("L", "N-BK7")), tmp_path, "zemax")
    lines = [line.split() for line in agf.read_text().splitlines()]
    um, passed, thickness_mm = np.array([line[1:] for line in lines if line[0] == "IT"], float).T
    assert np.interp(2.5, um, passed ** (10 / thickness_mm)) == pytest.approx(0.665, abs=0.01)


@settings(max_examples=15)
@given(
    faces(),
    faces(),
    st.sampled_from(["PC", "HZF6", {"index": 1.8}, {"index": 3.4, "name": "硅 Si"}]),
)
def test_our_reader_gets_the_lens_back(front, back, material):
    result = fixed(FIBRE, lens("µ lens", material, front=front, back=back))
    with tempfile.TemporaryDirectory() as folder:
        zmx, agf = export_files(result, Path(folder), "zemax")
        stage = {"name": "L", "type": "fixed", "file": str(zmx), "working_distance_mm": 4}
        again = fixed(FIBRE, stage, catalogues=[str(agf)])
    for theirs, own in zip(surfaces_of(again), surfaces_of(result), strict=True):
        assert theirs.pop("aspheric") == pytest.approx(own.pop("aspheric"), rel=1e-12, abs=0)
        assert theirs.pop("axis") == own.pop("axis")
        assert {k: v or 0 for k, v in theirs.items()} == pytest.approx(
            {k: v or 0 for k, v in own.items()}, abs=1e-11
        )


def test_a_term_that_zemax_lacks_is_refused_but_the_report_is_kept(tmp_path, caplog):
    result = fixed(FIBRE, lens("L", axis="vertical", back={"aspheric": [0] * 6 + [1e-9]}))
    with pytest.raises(cascade.InputError, match="surface 2 has an A16 term"):
        export_files(result, tmp_path, ["csv", "zemax"])
    assert not list(tmp_path.iterdir())
    assert [p.name for p in write_bundle(result, tmp_path, force=False)] == [
        "report.json",
        "report.html",
    ]
    assert "A16" in caplog.text
