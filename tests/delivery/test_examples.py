"""Each example of beam delivery solves, and another program agrees with what is reported."""

from functools import cache

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.stats import norm, qmc

import cascade
from cascade.spec.starters import examples
from tests import coupling_peer, peer
from tests.conftest import ROOT, document, solved

LIDARS = [
    "folded_lidar", "eight_channels", "wide_mems", "vcsel_flash", "receiver", "f_theta",
    "prism_pair",
]  # fmt: skip
"""The examples that have a file of tests to themselves."""


@cache
def report(name):
    """Two designs without tolerances."""
    return solved(ROOT / "systems" / f"{name}.yaml", top=2).to_dict()


def first(name):
    return report(name)["candidates"][0]


def assert_solves_and_evaluates_to_itself(name):
    assert [candidate["meets_targets"] for candidate in report(name)["candidates"]] == [True, True]
    assert cascade.evaluate(cascade.Result.from_dict(report(name))).to_dict() == report(name)


@pytest.mark.parametrize("name", sorted(examples().keys() - set(LIDARS)))
def test_an_example_solves_and_its_report_evaluates_to_itself(name):
    assert_solves_and_evaluates_to_itself(name)


def source_of(name):
    return document(ROOT / "systems" / f"{name}.yaml")["source"]


def gaussian(wide_mm, tall_mm):
    return lambda x, y: np.exp(-((x / wide_mm) ** 2) - (y / tall_mm) ** 2)


def laser_rays(wavelength_nm, waists_mm, m2=1.0, power=17):
    """Rays that fill the phase space of a beam with those 1/e² radii."""
    unit = norm.ppf(qmc.Sobol(4, rng=0).random_base2(power).T.clip(1e-12, 1 - 1e-12))
    sizes = np.reshape(waists_mm, (-1, 1)) / 2
    sines = np.sin(unit[2:] * m2 * wavelength_nm * 1e-6 / (4 * np.pi * sizes))
    direction = np.vstack([sines, np.sqrt((1 - (sines**2).sum(axis=0)).clip(min=0))])
    return np.vstack([unit[:2] * sizes, 0 * unit[:1]]), direction


def width_1e2(values):
    """Between the outermost places where the rays' profile is at 1/e² of its peak."""
    reach = 2 * np.ptp(np.quantile(values, norm.cdf([-1, 1])))
    counts, edges = np.histogram(values, 4000, (-reach, reach))
    return peer.width_at(edges[1:], gaussian_filter1d(counts * 1.0, 20), np.exp(-2))


@pytest.mark.parametrize(
    ("name", "fwhm_deg", "mode_um", "least", "method"),
    [
        ("smf28_relay", (6.40, 6.40), 10.4, 0.98, coupling_peer.by_pupils),
        ("diode_to_fibre", (8, 25), 5.9, 0.70, coupling_peer.by_pupil),  # it need not collimate
        ("diode_to_fibre_round", (8, 25), 5.9, 0.90, coupling_peer.by_pupils),
    ],
)
def test_a_single_mode_coupler(name, fwhm_deg, mode_um, least, method):
    design, wavelength_nm = first(name), source_of(name)["wavelength_nm"]
    found = method(design["surfaces"], wavelength_nm, fwhm_deg, mode_um)
    assert found > least
    assert design["metrics"]["coupling_efficiency"] == pytest.approx(found, abs=0.005)


def test_the_pump_coupler():
    design, rays = first("pump_coupler"), peer.launch(source_of("pump_coupler"), (0, 0))
    found = coupling_peer.by_counting(design["surfaces"], *rays, core_um=105, na=0.22)
    assert found > 0.95
    assert design["metrics"]["coupling_efficiency"] == pytest.approx(found, abs=0.002)


def test_the_mode_matcher_puts_spheres_of_a_handy_size_before_the_cavity():
    design = first("mode_matching")
    found = coupling_peer.by_waves(design["surfaces"], 1064, gaussian(0.5, 0.5), 200, 14, 2048)
    assert found > 0.99
    assert design["metrics"]["coupling_efficiency"] == pytest.approx(found, abs=0.002)
    assert design["surfaces"][-1]["z_mm"] == 750
    assert not any(surface["conic"] for surface in design["surfaces"])
    assert 2 < design["metrics"]["max_aspect_ratio"] < 8


def test_the_expander_is_near_the_diffraction_limit():
    design = first("beam_expander")
    place, leaving, _, _ = peer.trace(design["surfaces"], *laser_rays(632.8, 0.315))
    assert width_1e2(place[0]) == pytest.approx(5 * 0.63, abs=0.1)
    assert width_1e2(leaving[0]) < 1.05 * 4 * 632.8e-6 / (np.pi * 5 * 0.63)
    assert not any(surface["conic"] for surface in design["surfaces"])


def test_the_diode_comes_out_round():
    design, sigmas = first("round_diode"), np.radians([8, 30]) / peer.FWHM
    rays = laser_rays(780, 1.1 * 780e-6 / (2 * np.pi * sigmas), m2=1.1)
    place, leaving, passed, _ = peer.trace(design["surfaces"], *rays)
    wide, tall = (peer.fwhm_of(values[passed]) for values in place[:2])
    assert max(wide / tall, tall / wide) < 1.1
    assert design["metrics"]["ellipticity"] == pytest.approx(
        max(wide / tall, tall / wide), abs=0.03
    )
    assert max(width_1e2(values[passed]) for values in leaving[:2]) < 1e-3


def test_the_line_is_even():
    design = first("line_generator")
    _, leaving, passed, _ = peer.trace(design["surfaces"], *laser_rays(650, 1.5, power=19))
    angles = np.degrees(np.arcsin(leaving[0, passed]))
    counts = np.histogram(angles, 24, (-12, 12))[0]
    assert peer.fwhm_of(angles) == pytest.approx(30, abs=1.5)
    assert counts.min() / counts.max() > 0.85


def test_the_disc_is_even():
    design = first("flat_top")
    place, _, passed, _ = peer.trace(design["surfaces"], *laser_rays(1064, 2, power=19))
    radii = np.hypot(*place[:2, passed])
    counts = np.histogram(radii**2, 16, (0, 8**2))[0]  # rings of equal area
    assert counts.min() / counts.max() > 0.85
    assert design["metrics"]["power_in_field"] == pytest.approx(counts.sum() / 2**19, abs=0.005)


SCHOTT = {  # Sellmeier's B and C, from Schott's data sheets
    "N-BK7": ((1.03961212, 0.231792344, 1.01046945), (0.00600069867, 0.0200179144, 103.560653)),
    "N-SF5": ((1.52481889, 0.187085527, 1.42729015), (0.011254756, 0.0588995392, 129.141675)),
    "N-SF2": ((1.47343127, 0.163681849, 1.36920899), (0.0109019098, 0.0585683687, 127.404933)),
}


@pytest.mark.parametrize("wavelength_nm", [450, 520, 638])
def test_one_doublet_collimates_three_colours(wavelength_nm):
    design, square = first("rgb_collimator"), (wavelength_nm / 1000) ** 2
    (lens,) = design["stages"]
    indices = [
        np.sqrt(1 + sum(b * square / (square - c) for b, c in zip(*SCHOTT[glass], strict=True)))
        for glass in lens["material"].split(" + ")
    ]
    faces = [s | {"index_after": n} for s, n in zip(design["surfaces"], [*indices, 1], strict=True)]
    _, leaving, passed, _ = peer.trace(faces, *laser_rays(wavelength_nm, 0.00175))
    assert lens["type"] == "doublet"
    assert width_1e2(leaving[1, passed]) < 0.5e-3
