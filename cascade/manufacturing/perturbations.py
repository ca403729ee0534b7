"""The independent errors of a build, and modules built with given amounts of each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cascade.assembly import Assembly
from cascade.manufacturing.alignment import aligned
from cascade.manufacturing.knobs import knobs_of
from cascade.manufacturing.tolerances import tolerances_of
from cascade.mounts import moving_with
from cascade.optics.types import Floats
from cascade.spec.manufacturing import SOURCE
from cascade.stages.base import Stage
from cascade.tracing.geometry import curved_axes
from cascade.tracing.rework import AT_THE_SOURCE, Datum, Rework, Surfaces

__all__ = ["Error", "built", "errors_of", "is_toleranced", "step_errors"]

_Change = Callable[[Rework, Floats], None]
_Changes = Iterator[tuple[str, _Change | None]]
"""Each with the name of the tolerance that governs it. One that would change nothing is None."""

_X, _Y, _Z = range(3)
_CURE = "cure_shift_mm"


@dataclass(frozen=True)
class Error:
    """One random variable, uniform within ± `size[design]`. A tolerance can govern several."""

    part: str
    tolerance: str
    size: Floats
    apply: _Change
    number: int
    """It is the same for any designs of the chain, whichever of its other errors they lack."""


def _if(has_effect: object, change: _Change) -> _Change | None:
    return change if has_effect else None


def _shift(surfaces: Surfaces, axis: int, datum: Datum | None = None) -> _Change:
    return lambda work, mm: work.shift(surfaces, axis, mm, datum)


def _turn(surfaces: Surfaces, axis: int, datum: Datum | None = None) -> _Change:
    return lambda work, deg: work.turn(surfaces, axis, deg, datum)


def _source_changes(assembly: Assembly) -> _Changes:
    """What is mounted to the source moves and turns with it."""
    carried = moving_with(assembly.parts, SOURCE)

    def along(axis: int) -> _Changes:
        def move(work: Rework, mm: Floats) -> None:
            work.shift_source(axis, mm)
            if carried:
                work.shift(carried, axis, mm, AT_THE_SOURCE)

        def point(work: Rework, deg: Floats) -> None:
            work.point_source(axis, deg)
            if carried:  # toward +x is about +y, and toward +y about -x
                work.turn(carried, 1 - axis, deg if axis == _X else -deg, AT_THE_SOURCE)

        yield "position_mm", move
        if axis != _Z:
            yield "pointing_deg", point
            yield "divergence_pct", lambda work, pct: work.scale_divergence(axis, 1 + pct / 100)

    for axis in (_X, _Y, _Z):
        yield from along(axis)


def _stage_changes(assembly: Assembly, stage: Stage, part: slice) -> _Changes:
    """Sliding a cylinder along itself, for one, changes nothing."""
    shapes, solid = [s.shape for s in assembly.prescription], assembly.is_solid
    curved = curved_axes(assembly.batch).max(axis=0)
    has_direction = curved.max(axis=1) & np.array([not shape.is_revolved for shape in shapes])

    has_radius = assembly.batch.has_radius.max(axis=0)
    has_sweep = [shape.is_swept for shape in shapes]

    def of_surface(s: int) -> _Changes:
        yield "form_um", lambda work, um: work.deform(s, um / 1000)
        yield "radius_pct", _if(has_radius[s], lambda work, p: work.scale_radius(s, 1 + p / 100))
        yield "radius_pct", _if(has_sweep[s], lambda work, p: work.scale_sweep(s, 1 + p / 100))
        if solid[s]:
            yield "index", lambda work, change: work.add_index(s, change)

    def against_the_front(s: int) -> _Changes:
        face = slice(s, s + 1)
        yield "thickness_mm", _shift(slice(s, part.stop), _Z)
        for axis in (_X, _Y):
            yield "surface_decentre_mm", _if(curved[s, axis], _shift(face, axis))
            yield "wedge_deg", _turn(face, axis)
        is_crossed = has_direction[s] and has_direction[part.start : s].any()
        yield "surface_twist_deg", _if(is_crossed, _turn(face, _Z))

    is_mirror = stage.made == "mirror"
    if is_mirror:
        yield "flatness_um", lambda work, um: work.bow(part.start, um / 1000)
    if stage.made != "plane":
        for surface in range(part.start, part.stop):
            yield from of_surface(surface)
            if surface > part.start:
                yield from against_the_front(surface)
    moving, datum = moving_with(assembly.parts, stage.name), Datum(part.start, is_mirror)
    yield from (("tilt_deg", _turn(moving, axis, datum)) for axis in (_X, _Y))
    can_twist = has_direction[moving].any() or (stage.is_lens and assembly.batch.bends[part].any())
    yield "twist_deg", _if(can_twist, _turn(moving, _Z, datum))
    yield "position_mm", _shift(moving, _Z, datum)
    for axis in (_X, _Y):
        matters = curved[moving, axis].any() or not curved[part].any()  # a flat has its aperture
        yield "decentre_mm", _if(matters, _shift(moving, axis, datum))
    for knob in knobs_of(assembly):
        if knob.surfaces == part:
            yield _CURE, knob.move


def is_toleranced(assembly: Assembly) -> bool:
    return bool(errors_of(assembly))


def errors_of(assembly: Assembly) -> list[Error]:
    tolerances = tolerances_of(assembly)
    changes = [(SOURCE, *change) for change in _source_changes(assembly)]
    for stage, part in assembly.parts:
        if tolerances[stage.name]:
            changes += [(stage.name, *change) for change in _stage_changes(assembly, stage, part)]
    return [
        Error(part, name, tolerances[part][name], change, number)
        for number, (part, name, change) in enumerate(changes)
        if change and name in tolerances[part] and tolerances[part][name].any()
    ]


def step_errors(assembly: Assembly) -> list[Error]:
    """What each knob's resolution leaves, for builds that are aligned `smoothly`."""
    return [
        Error("", _CURE, np.full(len(assembly), step / 2), knob.move, -1 - at)
        for at, knob in enumerate(knobs_of(assembly))
        if (step := knob.adjustment.resolution_mm)
    ]


def built(
    assembly: Assembly,
    errors: Sequence[Error],
    shares: Floats,
    *,
    align: bool,
    smoothly: bool = False,
) -> Assembly:
    """Each design in turn, built once for each row of `shares[build, error]`, from -1 to 1.

    A lens that is aligned then moves again, as its adhesive cures.
    """

    def changed(builds: Assembly, *, curing: bool) -> Assembly:
        work = Rework(builds.batch)
        for error, share in zip(errors, shares.T, strict=True):
            if (error.tolerance == _CURE) == curing:
                error.apply(work, np.outer(error.size, share).ravel())
        return replace(builds, batch=work.batch)

    copies = assembly.take(np.arange(len(assembly)).repeat(len(shares)))
    mounted = changed(copies, curing=False)
    if align and assembly.system.manufacturing.compensators:
        return changed(aligned(assembly, mounted, smoothly=smoothly), curing=True)
    return mounted
