"""Active alignment: moving lenses until each build's beam looks like the nominal one."""

from dataclasses import replace

import numpy as np

from cascade.analysis.observers import Plane
from cascade.assembly import Assembly
from cascade.manufacturing.knobs import Knob, knobs_of, settable, turned
from cascade.manufacturing.peaking import Peaking
from cascade.optics.types import Floats
from cascade.tracing.batch import MIDDLE
from cascade.tracing.matching import far_field_signals
from cascade.tracing.pilot import Pilot
from cascade.tracing.rework import Rework

__all__ = ["aligned", "signals"]

_PROBE_MM = 1e-3
_LEAST_EFFECT = 1e-4
"""A mix of knobs that does less than this share of the strongest one's is left alone."""


def _judged_planes(assembly: Assembly) -> list[str]:
    """A fibre, and those that a target or the objective is on, in the order of the light."""
    system = assembly.system
    observers = [system.sink, *(figure.observer for figure in assembly.objectives)]
    named = {target.plane for target in system.targets}
    named |= {observer.stage for observer in observers if isinstance(observer, Plane)}
    return [name for name in assembly.planes if name in named]


def _watched(assembly: Assembly, knob: Knob) -> str | None:
    """The plane on which the bench watches the beam as a knob turns, or None for the far field."""
    judged, start = _judged_planes(assembly), knob.surfaces.start
    for name, surface in assembly.planes.items():
        if surface == start or (surface > start and name in judged):
            return name
    return None


def _signals_on(plane: str | None, assembly: Assembly) -> Floats:
    """[design, 6]: each axis's width from the source's divergence, aim, and width from its size.

    The widths add in quadrature. Each is linear in a defocus, which their sum is not. A diode or
    a fibre shows its defocus in the first, and a laser's wide beam in the second.
    """
    batch = Plane(plane).sees(assembly, assembly.batch) if plane else assembly.batch
    pilot = Pilot.of(batch, batch.launch([MIDDLE]))
    if plane:
        of_size, of_divergence = np.moveaxis(pilot.footprint_rates[:, -1], -1, 0)
        aim = pilot.height[:, -1]
    else:
        of_size = np.degrees(pilot.cosine_rates[:, -1] * pilot.beam_scale)[..., 0]
        aim, of_divergence = far_field_signals(batch)
    return np.nan_to_num(np.hstack([of_divergence, aim, of_size]))


def signals(assembly: Assembly) -> Floats:
    """What a bench shows at mid scan: on the last plane that a target names, or far away."""
    planes = _judged_planes(assembly)
    return _signals_on(planes[-1] if planes else None, assembly)


def _moves(nominal: Assembly, builds: Assembly, knobs: list[Knob], plane: str | None) -> Floats:
    """[build, knob], in mm."""
    wanted, responses = _signals_on(plane, nominal), []
    for knob in knobs:
        probe = Rework(nominal.batch)
        knob.move(probe, _PROBE_MM)
        probed = _signals_on(plane, replace(nominal, batch=probe.batch))
        responses.append((probed - wanted) / _PROBE_MM)
    inverse = np.linalg.pinv(np.stack(responses, axis=-1), rcond=_LEAST_EFFECT)
    seen = _signals_on(plane, builds).reshape(len(nominal), -1, wanted.shape[1])
    moves = np.einsum("dks,dbs->dbk", inverse, wanted[:, None] - seen)
    return moves.reshape(-1, len(knobs))


def aligned(nominal: Assembly, builds: Assembly, *, smoothly: bool = False) -> Assembly:
    """The `builds` of each design in turn, adjusted at room temperature as far as the knobs go.

    Knobs that are watched in one place turn together, and those nearer the source go first.
    If they turn `smoothly`, they have no steps, and the builds follow the design's parameters.
    """
    groups: dict[str | None, list[Knob]] = {}
    for knob in knobs_of(nominal):
        groups.setdefault(_watched(nominal, knob), []).append(knob)
    for plane, knobs in groups.items():
        if (fibre := nominal.system.sink) and plane == fibre.stage:
            peaking = Peaking(nominal, knobs, fibre)
            moves = peaking.like_the_design(builds) if smoothly else peaking.to_the_peak(builds)
        else:
            moves = _moves(nominal, builds, knobs, plane)
        builds = turned(builds, knobs, settable(knobs, moves, in_steps=not smoothly))
    return builds
