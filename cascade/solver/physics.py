"""Targets that no lens can meet: the bounds that étendue and diffraction set."""

import math
from collections.abc import Iterator

from scipy.special import ndtri

from cascade.optics.types import AXES
from cascade.results import Blocker, plain
from cascade.spec.system import System

__all__ = ["forbidden"]


def _narrowest(system: System, axis: int) -> Iterator[tuple[float, str]]:
    """Lower bounds on the beam's angular deviation in degrees, each with its cause.

    The product of a beam's size and angle never shrinks. These hold for a Gaussian beam.
    """
    emitter, name = system.source.emitters[axis], AXES[axis]
    emittance = emitter.total_sigma_mm * emitter.sigma_deg
    law = "diffraction" if system.source.coherent[axis] else "the source's étendue"
    scan, gain = system.target("scan", axis), 1.0
    if scan and system.scan_deg[axis]:
        gain = scan.window[0] / system.scan_deg[axis]
    widening = f"the scan must widen {gain:.3g} times, and the divergence with it (étendue)"
    if system.source.scan_deg[axis] and scan:
        yield emitter.sigma_deg * gain, widening

    # An aperture passes the required share if it spans this many deviations either way.
    reach = float(ndtri(0.5 + max(system.limits.min_passed_fraction, 0.5) / 2))
    for slot in system.slots:
        halves = [(s.half_width_mm, s.half_height_mm)[axis] for s in slot.options]
        is_mirror = all(stage.made == "mirror" for stage in slot.options)
        if (
            not slot.optional
            and all(half > 0 for half in halves)
            and (is_mirror or slot is system.slots[-1])
        ):
            cause = (
                f"{law} limits a beam that fits the {2 * max(halves):g} mm aperture of {slot.name}"
            )
            after = gain if is_mirror and scan else 1.0
            yield after * emittance * reach / max(halves), cause + f", and {widening}" * (after > 1)
    if (size := system.target("beam_size", axis)) and size.measure and size.window[1] < math.inf:
        cause = f"{law} limits a beam of {size.window[1]:g} mm {name} size"
        yield emittance * size.measure.sigmas / size.window[1], cause


def forbidden(system: System) -> tuple[Blocker, ...]:
    blockers = []
    for axis in range(2):
        target = system.target("divergence", axis)
        bounds = list(_narrowest(system, axis))
        if target and target.measure and bounds:
            sigma_deg, cause = max(bounds)
            least = sigma_deg * target.measure.sigmas * target.per_unit
            if least > (asked := target.window[1] * target.per_unit):
                reason = (
                    f"Physics forbids {asked:.4g} {target.unit}: {cause}. "
                    f"With the rest met, no lens gives under {least:.4g} "
                    f"{target.unit} ({target.measure.label})."
                )
                blockers.append(Blocker(key=target.key, reachable=plain(least), reason=reason))
    return tuple(blockers)
