"""The source with its scan, channels or field of view, as a Zemax aperture and fields."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from cascade.formats.writers.agf import record
from cascade.formats.writers.text import padded
from cascade.optics.source import Channels, Source
from cascade.optics.types import Floats
from cascade.tracing.sampling import WIDE_DEG

__all__ = ["Launch", "gaussian_note", "launch_of", "scan_places"]

_MOST_FIELDS = 12
_WIDEST_CONE_DEG = 85
"""A half angle. Zemax cannot launch a cone that reaches 90°."""


@dataclass(frozen=True)
class Launch:
    aperture: str
    """The line that sets the system's aperture."""
    fields: list[tuple[float, float]]
    are_angles: bool
    """The fields are directions from an object at infinity, not points of the emitter."""
    extents: tuple[float, float]
    """The beam's size in the pupil along x and y. The larger one fills it."""
    note: str
    z_mm: float = 0.0
    """Where the source's surface lies."""
    is_gaussian: bool = True
    """With 1/e² of the intensity at the pupil's edge. Otherwise the pupil is evenly lit."""

    def lines(self, wavelengths: int, *, is_afocal: bool) -> list[str]:
        count, near = len(self.fields), int(not self.are_angles)
        columns = {"XFLN": [x for x, _ in self.fields], "YFLN": [y for _, y in self.fields]}
        columns["FWGN"] = [1.0] * count
        for key, extent in zip(("VCXN", "VCYN"), self.extents, strict=True):
            columns[key] = [1 - extent / (max(self.extents) or 1.0)] * count
        return [
            self.aperture,
            "GFAC 1 1" if self.is_gaussian else "GFAC 0 0",
            # Field type, telecentric, fields, wavelengths, two defaults, afocal image space.
            record("FTYP", near, near, count, wavelengths, 0, 0, int(is_afocal)),
            *(record(key, *padded(v, _MOST_FIELDS)) for key, v in columns.items()),
        ]


def scan_places(scan_deg: tuple[float, float]) -> list[tuple[float, float]]:
    """The centre first: five places along one scanned axis, or three by three over two."""
    steps = (0.0, 1.0, -1.0) if all(scan_deg) else (0.0, 1.0, -1.0, 0.5, -0.5)
    across, up = (steps if extent else (0.0,) for extent in scan_deg)
    return list(product(across, up))


def _cosines(full_deg: tuple[float, float]) -> Floats:
    """[place, axis]: the directions at the `scan_places` of a scan or a field."""
    return np.sin(np.radians(np.multiply(scan_places(full_deg), full_deg)) / 2)


def _field_angles(directions: Iterable[Floats]) -> list[tuple[float, float]]:
    """Zemax's are those of a ray's slopes. Cosines that are no direction are left out."""
    cosines = np.array([way for way in directions if way @ way < 1][:_MOST_FIELDS])
    slopes = cosines / np.sqrt(1 - np.sum(cosines**2, axis=1, keepdims=True))
    return [(across, up) for across, up in np.degrees(np.arctan(slopes)).tolist()]


def _receiver(source: Source) -> Launch:
    return Launch(
        record("ENPD", 4 * source.emitters[0].sigma_mm),
        _field_angles(_cosines(source.field_deg)),
        True,
        (1.0, 1.0),
        "The stop is the receiver's pupil, evenly lit. The fields span its field of view.",
        is_gaussian=False,
    )


def _array(source: Source) -> Launch:
    """An array adds to direction cosines. Tilting a cone of rays would bow its fan."""
    steers = _cosines(source.scan_deg)
    halves = np.diag([math.sin(math.radians(e.fwhm_deg / 2)) for e in source.emitters])[::-1]
    edges = [steer + sign * half for sign in (1, -1) for steer in steers[:2] for half in halves]
    alone = ", as one channel on the axis" if source.channel_count > 1 else ""
    x, y = (4 * emitter.total_sigma_mm for emitter in source.emitters)
    return Launch(
        record("ENPD", max(x, y) or source.wavelength_nm * 1e-6),
        _field_angles([*steers, *edges]),
        True,
        (x, y),
        f"The stop is the array{alone}. Fields 1 to {len(steers)} are the scan. "
        "The others are rays at half the beam's peak intensity, at the scan's centre and end.",
    )


def _emitter(source: Source) -> Launch:
    angles = [
        min(math.radians(2 * e.sigma_deg), math.radians(_WIDEST_CONE_DEG)) for e in source.emitters
    ]
    x, y = (
        0.0 if coherent else e.stripe_centres_mm[-1] + 2 * e.sigma_mm
        for e, coherent in zip(source.emitters, source.coherent, strict=True)
    )
    return Launch(
        record("OBNA", math.sin(max(angles)), 0),
        list(dict.fromkeys([(0.0, 0.0), (x, 0.0), (-x, 0.0), (0.0, y), (0.0, -y)])),
        False,
        (math.tan(angles[0]), math.tan(angles[1])),
        "The object is the source, with a Gaussian cone out to 1/e2. "
        "Fields off the axis lie two standard deviations across a broad emitter.",
    )


def _spread_over(row: Channels, most: int) -> list[float]:
    """The centres of that many channels at most, evenly from one end to the other."""
    chosen = np.linspace(0, row.count - 1, min(row.count, most)).round().astype(int)
    return (chosen * row.pitch_mm - row.reach_mm).tolist()


def _channels(source: Source) -> Launch:
    """Each is a field, from the middle outward, or else those that bound the others are."""
    across, up = source.channels
    shorter = min(across.count, up.count)
    few = min(shorter, math.isqrt(_MOST_FIELDS))
    many = _MOST_FIELDS // few if shorter == few else few
    counts = (few, many) if across.count == shorter else (many, few)
    places = product(*map(_spread_over, source.channels, counts, strict=True))
    fields = sorted(((x, y) for x, y in places), key=lambda place: math.hypot(*place))
    note = (
        f"The fields are the centres of {len(fields)} of the {source.channel_count} channels, "
        "each with a Gaussian cone out to 1/e2."
    )
    return replace(_emitter(source), fields=fields, note=note)


def _laser_beam(source: Source) -> Launch:
    x, y = (4 * emitter.sigma_mm for emitter in source.emitters)
    across, up = (2 * emitter.sigma_deg for emitter in source.emitters)
    return Launch(
        record("ENPD", max(x, y)),
        [(0.0, 0.0), (across, 0.0), (0.0, up)],
        True,
        (x, y),
        "The stop is the beam's waist, out to 1/e2. Fields 2 and 3 are its 1/e2 half angles.",
    )


def _arrives_collimated(source: Source, first_z_mm: float) -> bool:
    """The first surface lies within its Rayleigh range, where a cone would not have its size."""
    return all(
        e.is_gaussian
        and e.sigma_deg < WIDE_DEG
        and e.sigma_mm > math.radians(e.sigma_deg) * abs(first_z_mm - e.waist_z_mm)
        for e in source.emitters
    )


def launch_of(source: Source, first_z_mm: float) -> Launch:
    """Rays start from the vertical waist, as Zemax has one object for both axes."""
    if source.is_receiver:
        return _receiver(source)
    if any(source.scan_deg):
        return _array(source)
    if source.channel_count > 1:
        launch = _channels(source)
    elif _arrives_collimated(source, first_z_mm):
        launch = _laser_beam(source)
    else:
        launch = _emitter(source)
    if not (z_mm := source.emitters[1].waist_z_mm):
        return launch
    note = f"{launch.note} The source's surface is its waist, at z = {z_mm:g} mm in the report."
    return replace(launch, note=note, z_mm=z_mm)


def gaussian_note(source: Source) -> Iterator[str]:
    """What Zemax's Gaussian beam and physical optics analyses ask of a Gaussian source."""
    if all(emitter.is_gaussian and emitter.sigma_mm for emitter in source.emitters):
        x, y = (2 * emitter.sigma_mm for emitter in source.emitters)
        yield (
            f"Rays do not give a diffraction-limited spot. For a Gaussian beam or physical optics, "
            f"the source has 1/e2 waist radii of {x:.6g} mm in x and {y:.6g} mm in y, with an M2 "
            f"of {source.m2(0):.4g} and {source.m2(1):.4g}."
        )
