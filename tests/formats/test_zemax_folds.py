"""A folded module's Zemax file, read by other programs, must have its rays where ours are."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cascade.formats.writers.bundle import export_files
from cascade.tracing.batch import Batch, Field
from cascade.tracing.legs import Legs
from tests import peer
from tests.folded import LASER, fixed, mirror, prism, scanner, singlet
from tests.formats.zemax_peer import as_documented, header, ours_by_optiland, rows_of, vectors
from tests.tracing.test_folds import LENSES, MIRRORS, PRISMS, SCANNERS

RAYS = np.random.default_rng(0).uniform(-1, 1, (4, 20)) * [[0.5], [0.5], [0.004], [0.004]]
START = (
    np.vstack([RAYS[:2], np.zeros(20)]),
    np.vstack([RAYS[2:], np.sqrt(1 - (RAYS[2:] ** 2).sum(0))]),
)
RASTER = [Field(*place) for place in product((0, 1, -1), repeat=2)]
"""The configurations of a scan on two axes."""
SCAN = {"horizontal": 20, "vertical": 12}
CYLINDER = singlet(0, front={"axis": "horizontal", "radius_mm": 50})
MOVED = singlet(60, tilt_deg={"vertical": 4, "horizontal": -3}, decentre_mm={"horizontal": 0.4})
MODULES = {
    "scanner": [scanner(SCAN), singlet(40)],
    "scanner at 0°": [singlet(80), scanner(SCAN, incidence_deg=0), MOVED, CYLINDER],
    "behind a fold": [
        mirror(fold="vertical", toward="negative", radius_mm=-200, conic=-1, incidence_deg=20),
        MOVED,
        scanner(SCAN, incidence_deg=35),
        CYLINDER,
        mirror(radius_mm=300, axis="horizontal", fold="vertical"),
    ],
    "prisms": [
        mirror(),
        prism(apex_deg=25, incidence_deg=55),
        prism(apex_deg=20, incidence_deg=40),
        scanner(SCAN, fold="vertical"),
        prism(apex_deg=10, incidence_deg=5, fold="vertical"),
    ],
}


def ours(result, field):
    """[surface, position or direction, axis, ray], in the source's frame."""
    batch = Batch.of(result.system.source, result.candidate(1).prescription)
    legs, paths = Legs.of(batch, as_drawn=False), batch.trace(RAYS, [field])
    return np.stack([legs.positions_mm(paths)[0, 0], legs.directions(paths)[0, 0]], axis=1)


@pytest.mark.parametrize("kind", MODULES)
def test_optiland_finds_our_rays_on_every_surface_across_the_scan(kind, tmp_path):
    result = fixed(LASER, *MODULES[kind])
    zmx, _ = export_files(result, tmp_path, "zemax")
    assert header(zmx, "MNUM")[0] == len(RASTER)
    for configuration in (1, 6, 7):
        *steps, (_, image) = ours_by_optiland(zmx, *START, configuration)
        theirs = vectors(steps)
        assert theirs == pytest.approx(ours(result, RASTER[configuration - 1]), rel=0, abs=1e-9)
    where, way = vectors(ours_by_optiland(zmx, np.zeros((3, 1)), np.c_[[0.0, 0, 1]]))[-2]
    if kind in ("scanner", "prisms"):  # whose central ray is the axis
        centre = np.ravel([image.geometry.cs.x, image.geometry.cs.y, image.geometry.cs.z])
        assert centre == pytest.approx((where + 10 * way).ravel())


@settings(max_examples=8)
@given(st.permutations(range(4)), st.tuples(MIRRORS, PRISMS, LENSES, SCANNERS), st.integers(1, 9))
def test_read_as_zemax_documents_it_any_fold_has_our_rays_and_apertures(order, parts, number):
    result = fixed(LASER, *(parts[at] for at in order))
    with tempfile.TemporaryDirectory() as folder:
        files = export_files(result, Path(folder), "zemax")
        at_rest, swung = (as_documented(*files, each)[0] for each in (1, number))
    theirs = np.array([step[:2] for step in peer.walk(swung, *START)])
    assert theirs == pytest.approx(ours(result, RASTER[number - 1]), rel=0, abs=1e-9)
    for read, own in zip(at_rest, result.to_dict()["candidates"][0]["surfaces"], strict=True):
        corner = peer.placed(read)[1].apply([read["half_width_mm"], read["half_height_mm"], 0])
        assert abs(peer.placed(own)[1].apply(corner, inverse=True)) == pytest.approx(
            [own["half_width_mm"], own["half_height_mm"], 0], abs=1e-9
        )


def test_a_fold_has_zemaxs_usual_form_with_signs_reversed_behind_it(tmp_path):
    result = fixed(LASER, mirror(fold="vertical"), singlet(50))
    rows = rows_of(export_files(result, tmp_path, "zemax")[0], 1)
    into, face, out_of, front, back = rows[2:7]
    assert (into["PARM", 3], face["GLAS"][0], out_of["PARM", 3]) == (45, "MIRROR", 45)
    assert [float(row["DISZ"][0]) for row in (out_of, front, back)] == [-20, -3, -10]
    assert float(front["CURV"][0]) == -1 / 50


def fields_of(zmx):
    count = int(header(zmx, "FTYP")[2])
    return np.transpose([header(zmx, key)[:count] for key in ("XFLN", "YFLN")])


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        ({"vertical": 4}, {(0, y) for y in (-0.6, -0.2, 0.2, 0.6)}),
        ({"horizontal": 2, "vertical": 3}, set(product((-0.2, 0.2), (-0.4, 0, 0.4)))),
        ({"horizontal": 99, "vertical": 51}, set(product((-19.6, 0, 19.6), (-10, 0, 10)))),
    ],
)
def test_channels_are_fields(count, expected, tmp_path):
    channels = {"count": count, "pitch_um": dict.fromkeys(count, 400)}
    source = {"wavelength_nm": 905, "divergence_deg": 5, "channels": channels}
    zmx, _ = export_files(fixed(source, singlet(0, front={})), tmp_path, "zemax")
    assert header(zmx, "FTYP")[0] == 1  # heights on the object
    assert set(map(tuple, fields_of(zmx).round(9).tolist())) == expected


def test_a_receiver_has_an_even_pupil_its_field_and_its_detector_as_the_image(tmp_path):
    source = {"wavelength_nm": 905, "pupil_mm": 8, "field_deg": {"horizontal": 3}}
    detector = {"type": "detector", "working_distance_mm": 50, "width_um": 900, "height_um": 400}
    result = fixed(source, singlet(40), mirror(working_distance_mm=15), detector)
    zmx, _ = export_files(result, tmp_path, "zemax")
    assert (header(zmx, "ENPD"), header(zmx, "GFAC")) == ([8], [0, 0])
    assert fields_of(zmx)[:, 0] == pytest.approx([0, 1.5, -1.5, 0.75, -0.75])
    assert rows_of(zmx, 1)[-1]["SQAP"][:2] == ["0.45", "0.2"]
