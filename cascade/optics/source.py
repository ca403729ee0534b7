"""The light source: a distribution in position and in angle on each axis."""

import math
from dataclasses import dataclass, replace
from typing import Literal

__all__ = ["FWHM_SIGMAS", "Channels", "Emitter", "Source", "limit_sigma_mm"]

FWHM_SIGMAS = 2 * math.sqrt(2 * math.log(2))
_AIRY_FWHM = 1.029
"""In wavelengths over the pupil's diameter."""


def limit_sigma_mm(wavelength_nm: float, sigma_deg: float) -> float:
    """The standard deviation of a diffraction-limited waist that diverges by `sigma_deg`."""
    return wavelength_nm * 1e-6 / (4 * math.pi * math.radians(sigma_deg))


@dataclass(frozen=True)
class Channels:
    """A row of separate emitters along one axis, centred on the optical axis."""

    count: int = 1
    pitch_mm: float = 0.0

    @property
    def reach_mm(self) -> float:
        """From the middle to the outermost one's centre."""
        return (self.count - 1) * self.pitch_mm / 2

    @property
    def places(self) -> tuple[float, ...]:
        """Each one's centre, as a share of the reach.

        >>> Channels(5, 0.4).places
        (-1.0, -0.5, 0.0, 0.5, 1.0)
        """
        gaps = self.count - 1
        return tuple((2 * at - gaps) / max(gaps, 1) for at in range(self.count))


@dataclass(frozen=True)
class Emitter:
    """The source along one axis. The far field is Gaussian; the near field has a `profile`.

    `sigma_mm` is the standard deviation of one stripe, whatever its profile. A `disc` is a uniform
    circle, on both axes at once. The waist lies at `waist_z_mm`, which is negative inside the chip.
    """

    sigma_deg: float
    sigma_mm: float
    profile: Literal["gaussian", "top_hat", "disc"] = "gaussian"
    stripes: int = 1
    pitch_mm: float = 0.0
    waist_z_mm: float = 0.0
    has_fixed_size: bool = False
    """Its size is the emitter's own. Otherwise it is a waist, set by M² and the divergence."""
    copies: Channels = Channels()
    """Where an array's emitters are taken together, as one."""

    @property
    def fwhm_deg(self) -> float:
        return FWHM_SIGMAS * self.sigma_deg

    @property
    def stripe_centres_mm(self) -> list[float]:
        own = [(i - (self.stripes - 1) / 2) * self.pitch_mm for i in range(self.stripes)]
        return [place * self.copies.reach_mm + at for place in self.copies.places for at in own]

    @property
    def total_sigma_mm(self) -> float:
        """The standard deviation of the whole near field."""
        rows = (Channels(self.stripes, self.pitch_mm), self.copies)
        spread = sum(row.pitch_mm**2 * (row.count**2 - 1) / 12 for row in rows)
        return math.sqrt(self.sigma_mm**2 + spread)

    @property
    def is_gaussian(self) -> bool:
        return self.profile == "gaussian" and self.stripes == self.copies.count == 1


@dataclass(frozen=True)
class Source:
    """One beam, and how it is repeated or steered. Each pair is (horizontal, vertical)."""

    wavelength_nm: float
    emitters: tuple[Emitter, Emitter]
    scan_deg: tuple[float, float] = (0.0, 0.0)
    """A phased array's full ranges."""
    channels: tuple[Channels, Channels] = (Channels(), Channels())
    is_receiver: bool = False
    """It is light from afar that fills a round pupil, from anywhere in the full `field_deg`."""
    field_deg: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def gaussian(
        cls, wavelength_nm: float, horizontal_deg: float, vertical_deg: float, scan_deg: float = 0.0
    ) -> Source:
        """A diffraction-limited beam, from its FWHM divergences."""
        x, y = (
            Emitter(fwhm / FWHM_SIGMAS, limit_sigma_mm(wavelength_nm, fwhm / FWHM_SIGMAS))
            for fwhm in (horizontal_deg, vertical_deg)
        )
        return cls(wavelength_nm, (x, y), (scan_deg, 0.0))

    @classmethod
    def received(
        cls, wavelength_nm: float, pupil_mm: float, field_deg: tuple[float, float]
    ) -> Source:
        """Each beam spreads as much as the core of the pupil's Airy pattern."""
        fwhm_deg = math.degrees(_AIRY_FWHM * 1e-6 * wavelength_nm / pupil_mm)
        disc = Emitter(fwhm_deg / FWHM_SIGMAS, pupil_mm / 4, "disc", has_fixed_size=True)
        return cls(wavelength_nm, (disc, disc), is_receiver=True, field_deg=field_deg)

    @property
    def channel_count(self) -> int:
        return self.channels[0].count * self.channels[1].count

    @property
    def extended_axes(self) -> tuple[bool, bool]:
        """Those along which it has several channels, or a field."""
        x, y = (self.channels[a].count > 1 or self.field_deg[a] > 0 for a in range(2))
        return x, y

    @property
    def is_whole_array(self) -> bool:
        """It is an array `as_one`. Its emitters fill in each other's fringes, so rays serve."""
        return any(emitter.copies.count > 1 for emitter in self.emitters)

    def as_one(self) -> Source:
        """With all its channels lit together."""
        x, y = (replace(e, copies=row) for e, row in zip(self.emitters, self.channels, strict=True))
        return replace(self, emitters=(x, y), channels=(Channels(), Channels()))

    def m2(self, axis: int) -> float:
        """The beam quality from second moments: 1 at the diffraction limit."""
        emitter = self.emitters[axis]
        return emitter.total_sigma_mm / limit_sigma_mm(self.wavelength_nm, emitter.sigma_deg)

    @property
    def coherent(self) -> tuple[bool, bool]:
        """Which axes carry a single Gaussian mode, and so have a diffraction integral."""
        x, y = (self.emitters[a].is_gaussian and abs(self.m2(a) - 1) < 0.02 for a in range(2))
        return x, y
