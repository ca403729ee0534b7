"""The kernel, ray by ray: against Optiland, closed forms and catalogue lenses."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from cascade.optics.source import Source
from cascade.optics.surface import FLAT, Pose, Shape, Surface, by_power
from cascade.tracing.batch import Batch
from cascade.tracing.rework import Rework
from cascade.tracing.sag import sag
from tests import peer
from tests.surfaces import entry_of, refracting

SOURCE = Source.gaussian(1550, 1, 1)


def traced(surfaces, rays, field=(0, 0)):
    """Positions and directions, each [surface, 3, ray]."""
    paths = Batch.of(SOURCE, surfaces).trace(np.array(rays, float).reshape(4, -1), [field])
    return paths.position_mm[0, 0], paths.direction[0, 0]


def bundle(seed=0, count=300):
    return np.random.default_rng(seed).uniform(-1, 1, (4, count)) * [[0.4], [0.4], [0.15], [0.15]]


SHAPES = {
    "flat": {},
    "cylinder": {"radius_mm": -6.0, "conic": -0.6},
    "horizontal cylinder": {"axis": "horizontal", "radius_mm": 7.0, "conic": 0.8},
    "acylinder": {"radius_mm": -6.0, "conic": -1.4, "aspheric": (2e-3, -1e-4, 3e-6)},
    "toroid": {"radius_mm": -6.0, "conic": -0.5, "sweep_radius_mm": -9.0},
    "saddle": {
        "axis": "horizontal",
        "radius_mm": 8.0,
        "sweep_radius_mm": -12.0,
        "aspheric": (1e-3,),
    },
    "swept flat": {"sweep_radius_mm": 7.0},
    "sphere": {"axis": "both", "radius_mm": -7.0},
    "asphere": {"axis": "both", "radius_mm": 9.0, "conic": -2.0, "aspheric": (-1e-3, 2e-5)},
}
MOVED = {
    "decentre_x_mm": 0.2,
    "decentre_y_mm": -0.1,
    "tilt_x_deg": 3,
    "tilt_y_deg": -2,
    "twist_deg": 11,
}


@pytest.mark.parametrize("moves", [{}, MOVED], ids=["centred", "moved"])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_rays_agree_with_optiland(shape, moves):
    surfaces = [refracting(3.0, index_after=1.6, **shape, **moves), refracting(6.0, **shape)]
    rays = bundle()
    position, direction = traced(surfaces, rays)
    entries = [entry_of(surface) for surface in surfaces]
    launched = np.vstack([rays[2:], np.sqrt(1 - rays[2] ** 2 - rays[3] ** 2)])
    theirs = peer.trace(entries, np.vstack([rays[:2], 0 * rays[0]]), launched)
    assert np.isfinite(position).all()
    np.testing.assert_allclose(position[-1], theirs[0], rtol=0, atol=1e-9)
    np.testing.assert_allclose(direction[-1], theirs[1], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("axis", "radius", "conic", "thickness", "index", "terms", "height", "focus"),
    [
        (
            "vertical",
            15.538,
            -1,
            7.5,
            1.777,
            (
                1.1926075e-5,
                -2.9323497e-9,
                -1.8718889e-11,
                -1.7009961e-14,
                3.5481542e-17,
                6.5241296e-20,
            ),
            11.25,
            15.777,
        ),
        (
            "both",
            50.3583,
            -0.789119,
            10.2,
            1.5036,
            (2.10405e-7, 1.76468e-11, 1.02641e-15),
            20,
            93.213,
        ),
    ],
    ids=["Thorlabs AYL2520", "Thorlabs AL50100J"],
)
def test_catalogue_lenses_focus_where_they_should(
    axis, radius, conic, thickness, index, terms, height, focus
):
    lens = [
        refracting(1.0, axis, radius, conic, terms, index_after=index),
        refracting(1 + thickness),
    ]
    y = np.linspace(0.1, height, 30)
    position, direction = traced(lens, [0 * y, y, 0 * y, 0 * y])
    distance = -position[-1, 1] * direction[-1, 2] / direction[-1, 1]
    assert distance == pytest.approx(focus, abs=1.5e-3)


@pytest.mark.parametrize("sweep", [30.0, -30.0])
@pytest.mark.parametrize("radius", [12.0, -12.0])
def test_a_toroid_flips_with_its_signs_and_swaps_with_its_axis(radius, sweep):
    toroid = refracting(4.0, "vertical", radius, sweep_radius_mm=sweep, index_after=1.5)
    assert sag(toroid.shape, 0, 3) == pytest.approx(radius - np.sign(radius) * np.sqrt(144 - 9))
    assert sag(toroid.shape, 3, 0) == pytest.approx(sweep - np.sign(sweep) * np.sqrt(900 - 9))
    assert sag(Shape("vertical", -radius, sweep_radius_mm=-sweep), 2, 3) == pytest.approx(
        -sag(toroid.shape, 2, 3)
    )
    upright = traced([toroid], bundle())[1]
    swapped = traced([toroid.turned()], bundle()[[1, 0, 3, 2]])[1]
    np.testing.assert_allclose(swapped[:, [1, 0, 2]], upright, atol=1e-12)


def test_a_tilted_plate_leaves_rays_parallel():
    plate = [refracting(2.0, index_after=1.5, tilt_x_deg=10), refracting(5.0, tilt_x_deg=10)]
    np.testing.assert_allclose(traced(plate, bundle())[1][-1, :2], bundle()[2:], atol=1e-14)


def test_each_hit_lies_on_the_sag_formulas_sheet():
    sines = np.sin(np.radians(np.linspace(-40, 40, 81)))
    surface = refracting(5.0, radius_mm=3, conic=-2.4, index_after=1.5)
    _, y, z = traced([surface], [0 * sines, 0 * sines, 0 * sines, sines])[0][0]
    np.testing.assert_allclose(z - 5, y**2 / 3 / (1 + np.sqrt(1 + 1.4 * y**2 / 9)), atol=1e-9)
    assert np.isfinite(z).all()


@pytest.mark.parametrize("conic", [-1, -1 - 1e-9, -1 + 1e-9])
def test_a_parabola_needs_no_division_by_zero(conic):
    position, _ = traced(
        [refracting(1.0, radius_mm=-10, conic=conic, index_after=1.5)], [0, 2, 0, 0]
    )
    assert position[0, 2, 0] - 1 == pytest.approx(-0.2, abs=1e-9)


def test_a_changed_radius_traces_as_a_fresh_lens():
    batch = Batch.of(SOURCE, [refracting(2.0, radius_mm=5.0, index_after=1.5)])
    before = batch.trace(bundle()).rows
    work = Rework(batch)
    work.scale_radius(0, 1.01)
    fresh = Batch.of(SOURCE, [refracting(2.0, radius_mm=5.05, index_after=1.5)])
    np.testing.assert_allclose(
        work.batch.trace(bundle()).rows, fresh.trace(bundle()).rows, atol=1e-14
    )
    np.testing.assert_array_equal(batch.trace(bundle()).rows, before)


def test_reflection_missing_and_vignetting_are_told_apart():
    prism = [
        refracting(1.0, index_after=1.56, half_width_mm=1, half_height_mm=1),
        refracting(9.0, tilt_x_deg=45),
    ]
    paths = Batch.of(SOURCE, prism).trace(np.array([[0, 2.0], [0, 0], [0, 0], [0, 0]]))
    assert paths.totally_reflected[0, 0].tolist() == [[False, False], [True, True]]
    assert paths.vignetted[0, 0, 0].tolist() == [False, True]
    ball = Batch.of(SOURCE, [refracting(3.0, "both", 1.0, index_after=1.5)])
    assert ball.trace(np.array([[0.5, 1.5], [0, 0], [0, 0], [0, 0]])).missed[0, 0, 0].tolist() == [
        False,
        True,
    ]


radii = st.one_of(st.just(FLAT), st.floats(4, 60), st.floats(-60, -4))


@st.composite
def lenses(draw):
    def face(z, index):
        axis = draw(st.sampled_from(["vertical", "horizontal", "both"]))
        terms = draw(st.sampled_from([(), (3e-4,), (-2e-4, 1e-5)]))
        sweep = FLAT if axis == "both" else draw(radii)
        return refracting(z, axis, draw(radii), draw(st.floats(-2, 0.5)), terms, sweep, index)

    return [face(3.0, draw(st.floats(1.4, 2))), face(draw(st.floats(5, 9)), 1.0), refracting(12.0)]


def scaled(surface, factor):
    s = surface.shape
    terms = tuple(term / factor ** (power - 1) for power, term in by_power(s.aspheric).items())
    shape = Shape(s.axis, s.radius_mm * factor, s.conic, terms, s.sweep_radius_mm * factor)
    return replace(surface, pose=Pose(surface.pose.z_mm * factor), shape=shape)


@given(lenses())
def test_a_reversed_ray_retraces_its_path(lens):
    rays = bundle(count=20)
    position, direction = traced(lens, rays)
    assume(np.isfinite(direction).all())
    back, front = (Surface(Pose(12 - s.pose.z_mm), s.shape.flipped()) for s in lens[1::-1])
    reverse = [back.into(lens[0].interaction.index_after), front, refracting(12.0)]
    home, heading = traced(reverse, np.vstack([position[-1, :2], -direction[-1, :2]]))
    np.testing.assert_allclose(np.vstack([home[-1, :2], -heading[-1, :2]]), rays, atol=1e-8)


@given(lenses(), st.floats(0.02, 50))
def test_scaling_a_system_keeps_its_angles(lens, factor):
    rays = bundle(count=20)
    larger = traced([scaled(s, factor) for s in lens], rays * [[factor], [factor], [1], [1]])[1]
    np.testing.assert_allclose(larger, traced(lens, rays)[1], atol=1e-8)


@given(lenses())
def test_every_hit_lies_on_its_surfaces_sag(lens):
    x, y, z = traced(lens, bundle(count=20))[0][0]
    np.testing.assert_allclose(z - lens[0].pose.z_mm, sag(lens[0].shape, x, y), atol=1e-10)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_optical_paths_agree_with_optiland(shape):
    surfaces = [refracting(3.0, index_after=1.6, **shape, **MOVED), refracting(6.0, **shape)]
    x, y, across, up = rays = bundle()
    start = np.array([x, y, 0 * x]), np.array([across, up, np.sqrt(1 - across**2 - up**2)])
    entries = [entry_of(surface) for surface in surfaces]
    expected = peer.trace(entries, *start)[3]
    found = Batch.of(SOURCE, surfaces).trace(rays).optical_path_mm[0, 0, -1]
    assert found == pytest.approx(expected, abs=1e-9)


def drawn_shape(rng):
    """An asphere or a toroid with a clear radius of 1 mm, from nearly a conic to far from one."""
    axis = str(rng.choice(["vertical", "horizontal", "both"]))
    radius, sweep = rng.choice([-1, 1], 2) * 10 ** rng.uniform(0.3, 3, 2)
    terms = 10 ** rng.uniform(-9, -1.5) * rng.uniform(-1, 1, rng.integers(1, 6))
    if axis == "both" or rng.random() < 0.3:
        sweep = FLAT
    return Shape(axis, radius, rng.uniform(-4, 1), tuple(terms), sweep)


def zemax_sag(shape, x, y):
    """The manual's formula. It takes complex numbers, which give its slopes to the last digit."""
    u, v = (x, y) if shape.axis == "horizontal" else (y, x)
    u2 = u * u + v * v if shape.axis == "both" else u * u
    c, s = 1 / shape.radius_mm, 1 / shape.sweep_radius_mm
    f = c * u2 / (1 + np.sqrt(1 - (1 + shape.conic) * c * c * u2))
    f = f + sum(term * u2 ** (power // 2) for power, term in by_power(shape.aspheric).items())
    return f + s * v * v / (1 - s * f + np.sqrt((1 - s * f) ** 2 - (s * v) ** 2))


@pytest.mark.parametrize("size_mm", [0.02, 1, 50])
def test_newtons_last_step_leaves_rays_on_the_surface_and_true_to_snell(size_mm):
    rng, tiny = np.random.default_rng(7), 1e-30
    for seed in range(200):
        face = scaled(Surface(Pose(0.5), drawn_shape(rng)), size_mm).into(rng.uniform(1.8, 4))
        before = rng.uniform(1, 1.8)
        rays = bundle(seed, 20) * [[size_mm], [size_mm], [3], [3]]
        position, direction = traced([Surface().into(before), face], rays)
        x, y, z = position[1]
        along_x = zemax_sag(face.shape, x + tiny * 1j, y)
        along_y = zemax_sag(face.shape, x, y + tiny * 1j)
        normal = [-along_x.imag / tiny, -along_y.imag / tiny, np.ones_like(x)]
        bent = face.interaction.index_after * direction[1] - before * direction[0]
        assert abs(z - face.pose.z_mm - along_x.real).max() < 2e-11
        assert abs(np.cross(bent, normal, axis=0)).max() < 2e-11 / size_mm


@pytest.mark.parametrize("shape", ["acylinder", "saddle", "asphere"])
def test_rays_move_smoothly_as_newton_comes_to_need_more_steps(shape):
    """Second differences over steps of 1e-6, while A4 grows from nothing to a strong term."""
    a4 = np.add.outer(np.r_[0, np.geomspace(1e-6, 0.1, 300)], [-1e-6, 0, 1e-6]).ravel()
    face = refracting(3.0, index_after=1.6, **SHAPES[shape] | {"aspheric": (a4,)})
    rows = Batch.of(SOURCE, [face], len(a4)).trace(bundle(count=8)).rows.reshape(301, 3, -1)
    assert abs(np.diff(rows, 2, axis=1)).max() < 1e-11


def test_a_design_traces_the_same_in_any_batch():
    rng = np.random.default_rng(3)
    faces = [Surface(Pose(1.0, tilt_x_deg=tilt), drawn_shape(rng)) for tilt in [0, 2] * 10]
    first, *others = designs = [Batch.of(SOURCE, [face.into(1.5)]) for face in faces]
    alone = [design.trace(bundle()).rows[0] for design in designs]
    np.testing.assert_array_equal(first.joined(others).trace(bundle()).rows, alone)


@pytest.mark.parametrize("count", [1, 7, 9, 265])
def test_rays_that_fill_no_whole_vector_trace_as_the_others(count):
    lens = [refracting(3.0, index_after=1.6, **SHAPES["saddle"], **MOVED), refracting(6.0)]
    among_many = np.array(traced(lens, bundle()))[..., :count]
    np.testing.assert_allclose(traced(lens, bundle()[:, :count]), among_many, rtol=0, atol=1e-12)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_apertures_and_own_frames_keep_their_axes(shape):
    aperture = {"half_width_mm": 0.7, "half_height_mm": 0.4}
    face = refracting(3.0, index_after=1.6, **shape, **MOVED, **aperture)
    x, y, across, up = rays = bundle()
    start = np.array([x, y, 0 * x]), np.array([across, up, np.sqrt(1 - across**2 - up**2)])
    [(_, _, own, passed, _)] = peer.walk([entry_of(face) | aperture], *start)
    paths = Batch.of(SOURCE, [face]).in_own_frames().trace(rays)
    np.testing.assert_allclose(paths.position_mm[0, 0, 0], own + np.c_[[0, 0, 3]], atol=1e-9)
    np.testing.assert_array_equal(paths.passed[0, 0, 0], passed)
