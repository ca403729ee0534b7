"""Fibre coupling by four methods that share no code with Cascade. Each reads a report's surfaces.

The last surface is the fibre's face.
"""

import numpy as np
from scipy.fft import fft2, fftfreq, ifft2
from scipy.interpolate import LinearNDInterpolator

from tests import peer


def sag(surface, x, y):
    square = {"both": x**2 + y**2, "horizontal": x**2 + 0 * y, "vertical": y**2 + 0 * x}
    square = square[surface["axis"]]
    c = 1 / (surface["radius_mm"] or np.inf)
    under = (1 - (1 + surface["conic"]) * c * c * square).clip(min=0)
    terms = sum(a * square**power for power, a in enumerate(surface["aspheric"], 2))
    return c * square / (1 + np.sqrt(under)) + terms


def _carried(field, line, k, surfaces, z):
    pitch, index = line[1] - line[0], 1.0
    frequency2 = (2 * np.pi * fftfreq(len(line), pitch)) ** 2
    for s in surfaces:
        step = np.exp(-0.5j * frequency2 * (s["z_mm"] - z) / (k * index))
        field = ifft2(fft2(field) * np.outer(step, step))
        u, v = line[:, None] - s.get("decentre_x_mm", 0), line[None] - s.get("decentre_y_mm", 0)
        inside = np.minimum(s["half_width_mm"] - abs(u), s["half_height_mm"] - abs(v))
        if s["axis"] == "both":
            inside = s["half_width_mm"] - np.hypot(u, v)
        field *= (0.5 + inside / pitch).clip(0, 1)
        field *= np.exp(1j * k * (index - s["index_after"]) * sag(s, u, v))
        z, index = s["z_mm"], s["index_after"]
    return field


def by_waves(surfaces, wavelength_nm, field_of, mode_um, size_mm, points=512):
    """Paraxial waves on a grid, with each surface as a thin screen: for beams of a few degrees.

    `field_of(x, y)` gives the source's field.
    """
    line = (np.arange(points) - points // 2) * size_mm / points
    x, y, face = line[:, None], line[None], surfaces[-1]
    field = field_of(x, y).astype(complex)
    arriving = _carried(field, line, 2e6 * np.pi / wavelength_nm, surfaces, 0.0)
    u, v = x - face.get("decentre_x_mm", 0), y - face.get("decentre_y_mm", 0)
    mode = np.exp(-(u**2 + v**2) / (mode_um / 2000) ** 2)
    return abs((arriving * mode).sum()) ** 2 / (abs(field) ** 2).sum() / (mode**2).sum()


def by_pupil(surfaces, wavelength_nm, fwhm_deg, mode_um, points=161):
    """Optiland's optical paths from a point, against the mode's far field: for a fast diode.

    `fwhm_deg` is (horizontal, vertical). Every lens must be far from both waists.
    """
    k, sigmas = 2e6 * np.pi / wavelength_nm, np.radians(fwhm_deg) / peer.FWHM
    a, b = np.meshgrid(*np.outer(sigmas, np.linspace(-4.2, 4.2, points)), indexing="ij")
    intensity = np.exp(-0.5 * ((a / sigmas[0]) ** 2 + (b / sigmas[1]) ** 2))
    sines = np.sin([a.ravel(), b.ravel()])
    with np.errstate(invalid="ignore"):
        direction = np.vstack([sines, np.sqrt(1 - (sines**2).sum(axis=0))])
    place, (ll, mm, _), passed, path = peer.trace(surfaces, np.zeros_like(direction), direction)
    face = surfaces[-1]
    x, y = place[0] - face.get("decentre_x_mm", 0), place[1] - face.get("decentre_y_mm", 0)
    phase = (k * (path - ll * x - mm * y)).reshape(a.shape)
    ll, mm, passed = (values.reshape(a.shape) for values in (ll, mm, passed))
    (l_a, l_b), (m_a, m_b) = np.gradient(ll), np.gradient(mm)
    spread = 1 / (k * mode_um / 2000)
    mode = np.exp(-(ll**2 + mm**2) / (2 * spread**2)) / (2 * np.pi * spread**2)
    amplitude = np.sqrt(intensity * mode * abs(l_a * m_b - l_b * m_a))
    return abs(np.nansum(passed * amplitude * np.exp(1j * phase))) ** 2 / intensity.sum()


def _collimated(surfaces, k, sigmas, line, plane_mm):
    """The field on a plane behind some lenses, from a point with that spread of angles."""
    a, b = np.meshgrid(*np.outer(sigmas, np.linspace(-4.2, 4.2, 201)), indexing="ij")
    sines = np.sin([a.ravel(), b.ravel()])
    with np.errstate(invalid="ignore"):
        direction = np.vstack([sines, np.sqrt(1 - (sines**2).sum(axis=0))])
    place, leaving, passed, path = peer.trace(surfaces, np.zeros_like(direction), direction)
    run = (plane_mm - place[2]) / leaving[2]
    x, y = (place[:2] + run * leaving[:2]).reshape(2, *a.shape)
    (x_a, x_b), (y_a, y_b) = np.gradient(x), np.gradient(y)
    power = np.exp(-0.5 * ((a / sigmas[0]) ** 2 + (b / sigmas[1]) ** 2))
    amplitude = np.sqrt(power / power.sum() / abs(x_a * y_b - x_b * y_a)).ravel()
    kept = passed & np.isfinite(amplitude)
    values = np.column_stack([amplitude, path + run])[kept]
    places = np.column_stack([x.ravel(), y.ravel()])[kept]
    found = LinearNDInterpolator(places, values, fill_value=0)(line[:, None], line[None])
    return found[..., 0] * np.exp(1j * k * found[..., 1]) * (line[1] - line[0])


def by_pupils(surfaces, wavelength_nm, fwhm_deg, mode_um, points=512):
    """Optiland's rays from the source, and back from the fibre, up to the longest air gap.

    Waves then cross that gap, in which the beam must be about collimated.
    """
    k, face = 2e6 * np.pi / wavelength_nm, surfaces[-1]["z_mm"]
    gaps = np.diff([s["z_mm"] for s in surfaces[:-1]])
    cut = 1 + np.argmax(gaps * [s["index_after"] == 1 for s in surfaces[:-2]])
    end, front = surfaces[cut - 1], surfaces[cut]
    size = 2.2 * max(s["half_height_mm"] for s in (end, front))
    line = (np.arange(points) - points // 2) * size / points
    field = _collimated(surfaces[:cut], k, np.radians(fwhm_deg) / peer.FWHM, line, end["z_mm"])
    backwards = [
        s | {"z_mm": face - s["z_mm"], "radius_mm": s["radius_mm"] and -s["radius_mm"]}
        | {"aspheric": [-term for term in s["aspheric"]], "index_after": before["index_after"]}
        for before, s in zip(surfaces[cut - 1 : -2], surfaces[cut:-1], strict=True)
    ][::-1]  # fmt: skip
    mode = _collimated(backwards, k, [2000 / (k * mode_um)] * 2, line, face - front["z_mm"])
    opening = {"radius_mm": None, "conic": 0, "aspheric": [], "index_after": 1}
    screens = [surfaces[-1] | opening | {"z_mm": front["z_mm"], "half_width_mm": size}]
    return abs((_carried(field, line, k, screens, end["z_mm"]) * mode).sum()) ** 2


def by_counting(surfaces, position, direction, core_um, na):
    place, leaving, passed, _ = peer.trace(surfaces, position, direction)
    return np.mean(passed & (np.hypot(*place[:2]) < core_um / 2000) & (np.hypot(*leaving[:2]) < na))
