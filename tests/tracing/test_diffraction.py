"""The diffraction integral: against closed forms, and integrals over Optiland's optical paths."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import j0

from cascade.optics.measures import Measure
from cascade.optics.source import Emitter, Source
from cascade.tracing.batch import MIDDLE, Batch
from cascade.tracing.spots import diffracted, measure_spots
from cascade.tracing.wavefront import wavefront_rms_waves
from tests import peer, wave_peer
from tests.conftest import evaluated
from tests.surfaces import refracting

SOURCE = {"wavelength_nm": 905, "divergence_deg": {"vertical": 12.3, "horizontal": 0.3}}
K = 2 * np.pi / 905e-6


def wave(source, surfaces, fine=True):
    batch = Batch.of(source, surfaces)
    return diffracted(batch, measure_spots(batch, [MIDDLE]), (True, True), fine=fine)


def collimator(radius, axis="vertical", half=2.6):
    back = {"radius_mm": radius, "conic": -0.55}
    shape = {"working_distance_mm": 2.5, "thickness_mm": 4.5, "axis": axis, "back": back}
    return shape | {"material": {"index": 1.57978}, "half_width_mm": half, "half_height_mm": half}


def huygens(surfaces, revolved):
    """The FWHM in degrees, from a point source's optical paths to the last surface."""
    sigma = np.radians(12.3) / peer.FWHM
    angle = np.linspace(1e-6 if revolved else -5, 5, 4001) * sigma
    direction = np.array([0 * angle, np.sin(angle), np.cos(angle)])
    (_, y, z), _, passed, path = peer.trace(surfaces, 0 * direction, direction)
    # Power in a ring or strip is conserved, so each one's field times its area is this.
    weight = np.exp(-0.25 * (angle / sigma) ** 2) * np.sqrt(
        np.gradient(y) * (y * angle if revolved else 1)
    )
    field = (weight * np.exp(1j * K * (path - z)))[passed]
    far = np.radians(np.linspace(-0.25, 0.25, 1001))
    if not revolved:
        return peer.width_at(
            np.degrees(far), abs(np.exp(-1j * K * np.outer(far, y[passed])) @ field) ** 2
        )
    radial = abs(j0(K * np.outer(far[500:], y[passed])) @ field) ** 2
    profile = np.interp(np.hypot(far[:, None], far), far[500:], radial, right=0).sum(axis=1)
    return peer.width_at(np.degrees(far), profile)


@pytest.mark.parametrize("fine", [False, True])
@pytest.mark.parametrize(("fwhm", "distance"), [(0.5, 50), (0.5, 10), (0.1, 80), (3, 50), (3, 49)])
def test_a_perfect_lens_gives_the_gaussian_beam(fwhm, distance, fine):
    lens = [
        refracting(distance, "both", index_after=1.5),
        refracting(distance + 0.001, "both", -25.0, -0.6),
    ]
    angle = np.radians(fwhm) / peer.FWHM
    expected = fwhm * np.hypot(1 - distance / 50, 905e-6 / (4 * np.pi * angle**2) / 50)
    assert wave(Source.gaussian(905, fwhm, fwhm), lens, fine).fwhm[0, 0] == pytest.approx(
        expected, rel=5e-3
    )


def test_a_slit_gives_the_sinc_squared_width():
    slit = [refracting(1.0, half_width_mm=50, half_height_mm=1.0)]
    spots = wave(Source.gaussian(905, 0.002, 0.002), slit)
    assert spots.fwhm[0, 0, 1] == pytest.approx(np.degrees(0.8859 * 905e-6 / 2), rel=0.01)


def test_defocus_gives_its_wavefront_error():
    sigma = 10 * np.radians(3) / peer.FWHM
    batch = Batch.of(Source.gaussian(905, 3, 3), [refracting(10.0)])
    assert [wavefront_rms_waves(batch, axis)[0] for axis in (0, 1)] == pytest.approx(
        [sigma**2 / (np.sqrt(2) * 10 * 905e-6)] * 2, rel=0.01
    )


def test_diffraction_reverses_the_order_of_two_collimators():
    first, second = (evaluated(SOURCE, collimator(radius)) for radius in (-3.10095, -3.08855))
    key = "vertical_divergence_deg"
    assert [c["ray_metrics"][key] for c in (first, second)] == pytest.approx(
        [0.0221, 0.0479], rel=0.01
    )
    assert [c["metrics"][key] for c in (first, second)] == pytest.approx([0.0284, 0.0262], rel=0.02)


@pytest.mark.parametrize("axis", ["vertical", "both"])
@pytest.mark.parametrize(
    ("radius", "half"), [(-3.10095, 2.6), (-3.08855, 2.6), (-3.12, 2.6), (-3.095, 0.9)]
)
def test_the_integral_agrees_with_huygens_over_optical_paths(axis, radius, half):
    source = SOURCE | {"divergence_deg": 12.3} if axis == "both" else SOURCE
    candidate = evaluated(source, collimator(radius, axis, half))
    expected = huygens(candidate["surfaces"], axis == "both")
    assert candidate["metrics"]["vertical_divergence_deg"] == pytest.approx(expected, rel=0.015)


def test_far_from_the_limit_the_rays_stand():
    assert "ray_metrics" not in evaluated(SOURCE, collimator(-3.8))


def laser(wavelength_nm, diameter_mm, m2=1.0):
    """With that M² on the vertical axis."""
    sigma = diameter_mm / 4
    angle = math.degrees(wavelength_nm * 1e-6 / (4 * math.pi * sigma))
    return Source(wavelength_nm, (Emitter(angle, sigma), Emitter(m2 * angle, sigma)))


def thin_elements(elements):
    """Each is (gap, focal length or None, diameter or None, fourth-order path)."""
    surfaces, z = [], 0.0
    for gap, focal, diameter, fourth in elements:
        z += gap
        half = dict.fromkeys(("half_width_mm", "half_height_mm"), (diameter or math.nan) / 2)
        radius = -focal / 2 if focal else math.inf
        surfaces += [
            refracting(z, "both", index_after=1.5, **half),
            refracting(z + 1e-3, "both", radius, -2.25, (2 * fourth,), **half),
        ]
    return surfaces


def widths(source, surfaces, range_mm=math.inf):
    """The vertical FWHM and 1/e² width."""
    batch, measures = Batch.of(source, surfaces), (Measure.named("1/e2"),) * 2
    rays = measure_spots(batch, [MIDDLE], measures, setting="dense", range_mm=range_mm)
    waves = diffracted(batch, rays, (False, True), fine=True)
    return np.array([waves.fwhm[0, 0, 1], waves.width[0, 0, 1]])


BENCHES = {
    "near field of an iris": ([(1, None, 1.0, 0)], 20, 4),
    "far field of an iris": ([(1, None, 0.8, 0)], math.inf, 4),
    "focus of a clipped beam": ([(1, 150, 1.45, 0)], 150, 3),
    "aberrated focus": ([(1, 150, None, -4e-3)], 143, 3.6),
    "iris far before a lens": ([(1, None, 1.0, 0), (500, 200, None, 0)], 200, 6),
    "on a lens far behind an iris": ([(1, None, 1.0, 0), (500, 200, None, 0)], 0, 6),
    "two irises": ([(1, None, 1.2, 0), (700, None, 1.2, 0)], math.inf, 8),
    "clipped past a focus": ([(1, 150, None, 0), (450, 300, 2.2, 0)], 1500, 7),
    "spatial filter": ([(1, 200, 1.2, 0), (200, None, 0.25, 0), (400, 400, None, 0)], 100, 7),
    "aberrated into a pinhole": ([(1, 200, None, -4e-3), (200, None, 0.25, 0)], 400, 7),
}


@pytest.mark.parametrize("m2", [1, 1.3])
@pytest.mark.parametrize(("elements", "range_mm", "grid_mm"), BENCHES.values(), ids=BENCHES)
def test_widths_agree_with_a_field_propagated_on_a_grid(elements, range_mm, grid_mm, m2):
    grid, steps = wave_peer.Grid(633, grid_mm, 512), []
    for gap, focal, diameter, fourth in elements:
        steps.append(grid.gap(gap))
        if focal:
            steps.append(grid.lens(focal, fourth))
        if diameter:
            steps.append(grid.iris(diameter))
    if range_mm < math.inf:
        steps.append(grid.gap(range_mm))
    profile = grid.profile(grid.modes(1.0, m2), steps, far=range_mm == math.inf)
    expected = [wave_peer.width(*profile, level) for level in (0.5, math.exp(-2))]
    found = widths(laser(633, 1.0, m2), thin_elements(elements), range_mm)
    assert found == pytest.approx(expected, rel=0.015)


def test_a_clipped_focus_agrees_with_lightpipes():
    import LightPipes as lp

    field = lp.GaussBeam(lp.Begin(5e-3, 633e-9, 1024), 1e-3)
    field = lp.Forvard(lp.Lens(lp.CircAperture(field, 1.45e-3), 0.25), 0.25)
    expected = wave_peer.width(1e3 * field.xvalues, lp.Intensity(field).sum(axis=0))
    found = widths(laser(633, 2.0), thin_elements([(1e-3, 250, 2.9, 0)]), 250)
    assert found[0] == pytest.approx(expected, rel=0.01)


@given(m2=st.floats(1, 20), distance=st.floats(5, 400), range_mm=st.floats(0, 600))
def test_an_unclipped_beam_of_any_coherence_follows_the_gaussian_law(m2, distance, range_mm):
    source, lens = laser(1064, 1.0, m2), thin_elements([(distance, 200, None, 0)])
    a, b = 1 - range_mm / 200, distance + range_mm * (1 - distance / 200)
    sigma = math.hypot(a * 0.25, b * math.radians(source.emitters[1].sigma_deg))
    assert widths(source, lens, range_mm) == pytest.approx([2.3548 * sigma, 4 * sigma], rel=0.01)


@pytest.mark.parametrize(
    "emitter",
    [
        Emitter(5.0, 0.012 / math.sqrt(12), "top_hat"),
        Emitter(5.0, 0.001, stripes=3, pitch_mm=0.005),
    ],
    ids=["stripe", "stack"],
)
def test_a_broad_emitter_behind_a_slit_is_its_near_field_blurred_by_the_slit(emitter):
    focal, slit, wavelength = 10.0, 0.8, 905e-6
    mode_mm = wavelength / (4 * math.pi * math.radians(5.0))
    half = {"half_width_mm": 5, "half_height_mm": slit / 2}
    lens = [
        refracting(focal, radius_mm=focal / 2, conic=-2.25, index_after=1.5, **half),
        refracting(focal + 0.05, **half),
    ]
    y, angles = np.linspace(-slit / 2, slit / 2, 401), np.linspace(-4e-3, 4e-3, 2001)
    pupil = np.exp(-0.25 * (y / (focal * math.radians(5.0))) ** 2)
    point = abs(np.exp(2j * np.pi / wavelength * np.outer(angles, y)) @ pupil) ** 2
    spread = math.sqrt(max(emitter.sigma_mm**2 - mode_mm**2, 1e-10))
    near = sum(np.exp(-0.5 * ((focal * angles - at) / spread) ** 2) for at in (-5e-3, 0, 5e-3))
    if emitter.profile == "top_hat":
        near = abs(focal * angles) < 0.006
    profile = np.degrees(angles), np.convolve(point, near, "same")
    expected = [wave_peer.width(*profile, level) for level in (0.5, math.exp(-2))]
    source = Source(905, (Source.gaussian(905, 0.3, 1).emitters[0], emitter))
    assert widths(source, lens) == pytest.approx(expected, rel=0.015)


def test_an_aperture_far_from_the_waist_clips_what_the_gaussian_law_says():
    source = laser(633, 0.6)
    sigma = math.hypot(0.15, 5000 * math.radians(source.emitters[0].sigma_deg))
    batch = Batch.of(source, thin_elements([(5000, None, 4 * sigma, 0)]))
    passed = measure_spots(batch, [MIDDLE], may_clip=True).passed[0, 0]
    assert passed == pytest.approx(1 - math.exp(-2), abs=0.005)


def test_a_slit_at_a_stripes_image_passes_its_share_of_the_width():
    stripe = Emitter(1.1, 0.1 / math.sqrt(12), "top_hat")
    source = Source(905, (stripe, Source.gaussian(905, 1, 1).emitters[1]))
    slit = refracting(16.0, half_width_mm=0.03, half_height_mm=5)
    batch = Batch.of(source, [*thin_elements([(8, 4, None, 0)]), slit])
    quick, dense = (
        measure_spots(batch, [MIDDLE], setting=setting, may_clip=True).passed[0, 0, 0]
        for setting in ("quick", "dense")
    )
    assert dense == pytest.approx(0.6, abs=0.03)
    assert quick == pytest.approx(dense, abs=0.005)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_two_dozen_stops_in_a_row_diffract_as_an_angular_spectrum_does():
    waist_mm, rayleigh_mm, plates = 0.5, K * 0.5**2 / 2, []
    x_mm, step_mm = np.linspace(-60, 60, 2**15, retstep=True)
    angles = 2 * np.pi * np.fft.fftfreq(len(x_mm), step_mm) / K
    field = np.exp(-((x_mm / waist_mm) ** 2))
    places_mm = rayleigh_mm * np.tan(np.linspace(0, 1.4, 25))
    for z_mm, gap_mm in zip(places_mm[1:].tolist(), np.diff(places_mm).tolist(), strict=True):
        half_mm = 1.4 * waist_mm * math.hypot(1, z_mm / rayleigh_mm)
        sizes = {"thickness_mm": 1, "half_width_mm": half_mm, "half_height_mm": half_mm}
        plates.append({"material": "N-BK7", "working_distance_mm": gap_mm} | sizes)
        field = np.fft.ifft(np.fft.fft(field) * np.exp(-0.5j * K * angles**2 * (gap_mm + 1 / 1.5)))
        field *= np.abs(x_mm) < half_mm
    power = np.abs(np.fft.fftshift(np.fft.fft(field, 2**19))) ** 2
    expected_deg = np.degrees(angles[1] / 16) * np.count_nonzero(power > power.max() / 2)

    source = {"wavelength_nm": 905, "beam_diameter_mm": 2 * waist_mm}
    targets = {"divergence_mrad": {"max": 2, "width": "1/e2"}}
    found_deg = evaluated(source, *plates, targets=targets)["metrics"]["vertical_divergence_deg"]
    by_rays_deg = np.degrees(waist_mm / rayleigh_mm) * math.sqrt(2 * math.log(2))
    assert abs(expected_deg / by_rays_deg - 1) > 0.04
    assert found_deg == pytest.approx(expected_deg, rel=0.015)
