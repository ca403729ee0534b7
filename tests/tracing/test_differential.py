"""A beamlet's neighbours, to first order, against the same rays traced one by one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade.assembly import assembly_of
from cascade.optics.surface import Aperture, Pose, Refraction, Surface
from cascade.tracing.batch import Batch, Field
from cascade.tracing.kernel import leaving_beamlets, leaving_rays
from tests.folded import LASER, fixed, mirror, prism, scanner, singlet
from tests.surfaces import refracting
from tests.tracing.test_tracer import MOVED, SHAPES, SOURCE, bundle, drawn_shape

NUDGE = 1e-7


def slopes(trace, batch, rays, fields):
    """[beam, row, coordinate, ray]"""
    nudged = np.hstack([rays, *(rays + NUDGE * way[:, None] for way in np.eye(4))])
    traced = trace(batch.table, batch.launch(fields), nudged)
    traced = traced.reshape(*traced.shape[:2], 5, -1)
    return (traced[:, :, 1:] - traced[:, :, :1]) / NUDGE


def assert_follows_real_rays(batch, rays, fields=((0, 0),)):
    real = slopes(leaving_rays, batch, rays, fields)
    assert np.isfinite(real).all()
    assert slopes(leaving_beamlets, batch, rays, fields) == pytest.approx(real, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("moves", [{}, MOVED], ids=["centred", "moved"])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_neighbours_land_leave_and_fill_apertures_as_real_rays_do(shape, moves):
    front = refracting(3.0, index_after=1.6, half_width_mm=1, half_height_mm=1.2, **shape, **moves)
    back = refracting(6.0, half_width_mm=1.5, half_height_mm=1.4, **shape)
    assert_follows_real_rays(Batch.of(SOURCE, [front, back]), bundle(count=150))


@given(st.integers(0, 10_000))
def test_they_do_so_on_any_asphere_or_toroid(seed):
    rng = np.random.default_rng(seed)
    surfaces = [
        Surface(Pose(z_mm), drawn_shape(rng), Aperture(1, 1), Refraction(index))
        for z_mm, index in ((1.0, 1.5), (2.0, 1.0))
    ]
    assert_follows_real_rays(Batch.of(SOURCE, surfaces), bundle(seed, count=9))


def test_a_lost_ray_has_lost_neighbours():
    batch = Batch.of(SOURCE, [refracting(3.0, "both", 0.5, index_after=1.5)])
    found = slopes(leaving_beamlets, batch, np.array([[0, 0.6], [0, 0], [0, 0], [0, 0]]), [(0, 0)])
    assert np.isfinite(found[0, :6, :, 0]).all()
    assert np.isnan(found[0, :6, :, 1]).all()


def test_they_pass_prisms_mirrors_and_a_scanner_in_every_position():
    result = fixed(
        LASER, prism(apex_deg=15, incidence_deg=30), singlet(60),
        scanner({"horizontal": 12, "vertical": 8}), mirror(radius_mm=-90, incidence_deg=20),
    )  # fmt: skip
    batch = assembly_of(result.system, result.candidates[0]).batch
    fields = [Field(), Field(1, 0), Field(-1, 1)]
    assert_follows_real_rays(batch, bundle(count=70) / 20, fields)
