"""A few planned builds that stand for all of them, and give a yield's gradient."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from cascade.analysis.fidelity import Fidelity
from cascade.analysis.metric import Figure
from cascade.analysis.requirement import Figures
from cascade.assembly import Assembly
from cascade.manufacturing.perturbations import Error, errors_of, step_errors
from cascade.manufacturing.trials import trace_builds, worst_excess
from cascade.optics.types import Floats
from cascade.spec.system import System

__all__ = ["Plan", "plan_near", "planned_builds", "safety_sigmas"]

type Plan = Mapping[int, int]
"""The frequency at which each error swings over the builds, by its `number`."""

_LEAST_PLANNED = 8
_UNIFORM_DEVIATION = 1 / math.sqrt(3)
"""The standard deviation of an error that is uniform from -1 to 1."""
_WEDGE = "wedge_deg"
"""It turns the beam a little, and leaves its width as it is."""
_FEW_ERRORS, _OWN, _SHARED = 18, 12, 3
"""Of more errors than the first, so many keep a frequency of their own. The rest share so many."""
_SIGMAS = (-3, 50)
"""Past these, a design is so plainly failing or safe that the figure should not steer it."""
_LEAST_SPREAD = 1e-5


def _planned_errors(assembly: Assembly) -> list[Error]:
    errors, system = errors_of(assembly) + step_errors(assembly), assembly.system
    is_aimed = system.sink or any(target.region for target in system.targets)
    if is_aimed or system.target("pointing_error"):
        return errors
    return [error for error in errors if error.tolerance != _WEDGE]


def _one_each(errors: Sequence[Error]) -> Plan:
    return {error.number: frequency for frequency, error in enumerate(errors)}


def _planned_shares(count: int) -> Floats:
    """[build, frequency]: waves that are the columns of a Hartley transform.

    Those are orthogonal, so if each error swings as one of them, a linear figure has its true
    variance over these builds, and a quadratic one its true mean.
    """
    builds = max(_LEAST_PLANNED, count + 1)
    phases = 2 * np.pi * np.outer(np.arange(builds), np.arange(builds - count, builds)) / builds
    shares: Floats = (np.cos(phases) + np.sin(phases)) * _UNIFORM_DEVIATION
    return shares


def plan_near(assembly: Assembly, fidelity: Fidelity, also: Sequence[Figure]) -> Plan:
    """For designs near these. If there are many errors, it takes fewer builds than they need.

    Each error is then tried alone, and those that take least of any margin swing together.
    """
    errors = _planned_errors(assembly)
    if len(errors) <= _FEW_ERRORS:
        return _one_each(errors)
    alone = np.vstack([np.zeros(len(errors)), np.eye(len(errors)), -np.eye(len(errors))])
    builds = trace_builds(assembly, fidelity, errors, alone, smoothly=True, also=also)
    ends = [end(builds[figure], axis=1) for figure in also for end in (np.min, np.max)]
    figures = np.column_stack([worst_excess(assembly.system, builds), *ends])
    figures = np.nan_to_num(figures).reshape(len(assembly), len(alone), -1)
    effects = np.maximum(*np.split(np.abs(figures[:, 1:] - figures[:, :1]), 2, axis=1))
    room = np.linalg.norm(effects, axis=1, keepdims=True) + (-figures[:, :1]).clip(min=0)
    places = (-(effects / (room + _LEAST_SPREAD)).max(axis=2).mean(axis=0)).argsort().argsort()
    frequencies = np.where(places < _OWN, places, _OWN + places % _SHARED)
    return dict(zip((error.number for error in errors), frequencies.tolist(), strict=True))


def planned_builds(
    assembly: Assembly, fidelity: Fidelity, also: Sequence[Figure], plan: Plan | None
) -> dict[Figure, Floats]:
    """The figures of a few builds of each design in turn.

    An error that the `plan` lacks, as when a flat face begins to curve, joins its last frequency.
    """
    errors = _planned_errors(assembly)
    plan = plan or _one_each(errors)
    last = max(plan.values(), default=-1)
    shares = _planned_shares(last + 1)[:, [plan.get(error.number, last) for error in errors]]
    return trace_builds(assembly, fidelity, errors, shares, smoothly=True, also=also)


def safety_sigmas(system: System, builds: Figures, designs: int) -> Floats:
    """[design, limit]: how many standard deviations the average build lies inside each limit."""
    worst = worst_excess(system, builds)
    worst = worst.reshape(designs, -1, worst.shape[1])
    sigmas: Floats = (-worst.mean(axis=1) / (worst.std(axis=1) + _LEAST_SPREAD)).clip(*_SIGMAS)
    return sigmas
