"""Monte Carlo trials in which only the builds that a reported figure hangs on are traced."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
from scipy.ndimage import maximum_filter1d

from cascade.analysis.fidelity import Fidelity
from cascade.analysis.metric import Figure
from cascade.analysis.requirement import Figures, Requirement, passes
from cascade.assembly import Assembly
from cascade.manufacturing.blas import one_blas_thread
from cascade.manufacturing.glances import glanced_terms, is_worth_a_glance
from cascade.manufacturing.perturbations import Error
from cascade.manufacturing.response import Basis, combine, fit
from cascade.manufacturing.trials import (
    POINTING_QUANTILE,
    Trials,
    draw_shares,
    pointing_of,
    trace_builds,
)
from cascade.optics.types import Flags, Floats
from cascade.spec.objective import AS_BUILT_QUANTILE
from cascade.spec.system import System

__all__ = ["screened_trials", "screened_verdicts"]

_BUILDS_A_TERM = 2.5
_LEAST_BUILDS = 150
_WORTH_A_GLANCE = 0.05
"""The share of the builds that a polynomial leaves in doubt, past which a glance saves time."""
_EXTREMES = 4
"""So many builds are traced at each end of the defocus, the pointing and each figure."""
_SAFETY = 1.5
_KNOTS = 9
"""Points on the curve of the surface's error against the figure."""


def _near_a_limit(
    checks: Sequence[Requirement], low: Figures, high: Figures
) -> tuple[Flags, Flags]:
    """[check, build]: it could pass or fail, and it surely fails, between `low` and `high`."""
    worst, best = [], []
    for check in checks:
        ends = check.excess(low, "none"), check.excess(high, "none")
        worst.append(np.maximum(*ends).max(axis=(1, 2)))
        best.append(np.minimum(*ends).max(axis=(1, 2)))
    fails = np.array(best) > 0
    return (np.array(worst) > 0) & ~fails, fails


def _near_the_quantile(least: Floats, most: Floats, quantile: float) -> Flags:
    """Builds whose figure, from `least` to `most`, could lie on either side of the one reported."""
    band = np.quantile(least, quantile), np.quantile(most, quantile)
    near: Flags = (most > band[0]) & (least < band[1])
    return near


def _near_a_quantile(
    system: System, low: dict[Figure, Floats], high: dict[Figure, Floats]
) -> Flags:
    """Of the pointing error, or of the objective."""
    near = np.zeros(len(next(iter(low.values()))), bool)
    if (pointing := pointing_of(system)) in low:
        near |= _near_the_quantile(
            low[pointing].max(axis=1), high[pointing].max(axis=1), POINTING_QUANTILE
        )
    if objective := system.objective:
        least, most = np.sort(
            [objective.sign * objective.worst(end) for end in (low, high)], axis=0
        )
        near |= _near_the_quantile(least, most, AS_BUILT_QUANTILE)
    return near


def _at_the_ends(columns: Floats) -> Flags:
    """The builds with the least and the most of each column."""
    order = np.argsort(columns, axis=0)
    ends = np.zeros(len(columns), bool)
    ends[order[:_EXTREMES]] = ends[order[-_EXTREMES:]] = True
    return ends


def _achieved(checks: Sequence[Requirement], figures: Figures) -> Floats:
    """[build, check]: what the report's histograms count."""
    return np.array([check.achieved(figures) for check in checks]).T


def _worst_nearby(predicted: Floats, traced: Flags, errors: Floats) -> Floats:
    """[build, figure]: the largest error among the traced builds with the most similar figure."""
    known = predicted[traced]
    order = np.argsort(known, axis=0)
    nearby = maximum_filter1d(
        np.take_along_axis(errors, order, 0), len(errors) // 2, 0, mode="nearest"
    )
    some = np.linspace(0, len(errors) - 1, _KNOTS).astype(int)
    curves = zip(
        predicted.T, np.take_along_axis(known, order[some], 0).T, nearby[some].T, strict=True
    )
    return np.array([np.interp(*curve) for curve in curves]).T


class _Table:
    """Figures as the columns that the response surface is fitted to.

    The pointing error is a distance, so it is its square that is a polynomial in the errors.
    """

    def __init__(self, pointing: Figure, figures: dict[Figure, Floats]) -> None:
        self.pointing, self._keys = pointing, list(figures)
        self._cuts = np.cumsum([figures[key].shape[1] for key in self._keys])[:-1]

    def columns(self, figures: Figures) -> Floats:
        return np.hstack(
            [figures[k] ** 2 if k == self.pointing else figures[k] for k in self._keys]
        )

    def figures(self, columns: Floats) -> dict[Figure, Floats]:
        figures = dict(zip(self._keys, np.split(columns, self._cuts, axis=1), strict=True))
        return {k: np.sqrt(v.clip(min=0)) if k == self.pointing else v for k, v in figures.items()}


@dataclass(frozen=True)
class _Screen:
    """Some builds of one design, and the terms [build, term] of their response surface."""

    assembly: Assembly
    fidelity: Fidelity
    errors: Sequence[Error]
    shares: Floats
    align: bool

    @cached_property
    def basis(self) -> Basis:
        return Basis.of(self.assembly, self.errors)

    @cached_property
    def terms(self) -> Floats:
        return self.basis(self.shares)

    def glanced_terms(self) -> Floats:
        return glanced_terms(self.assembly, self.errors, self.shares, align=self.align)

    @cached_property
    def needs_waves(self) -> Flags:
        """[check]"""
        seers = [seer for seer, own in self.fidelity.calibrations.items() if any(own.diffracts)]
        figures = [check.figure for check in self.assembly.system.requirements_as_built]
        return np.array([each.metric.diffracts and each.observer in seers for each in figures])

    def trace(self, builds: Flags, only: Sequence[Figure] = ()) -> dict[Figure, Floats]:
        some = self.shares[builds]
        return trace_builds(
            self.assembly, self.fidelity, self.errors, some, align=self.align, only=only
        )


@one_blas_thread()
def screened_trials(
    assembly: Assembly, fidelity: Fidelity, count: int, rng: np.random.Generator,
    errors: Sequence[Error], *, align: bool = True, verdicts_only: bool = False,
) -> Trials:  # fmt: skip
    """The builds and figures of `run_trials`, for a fraction of the tracing.

    A response surface is fitted to a first sample and to the builds with the most defocus and
    pointing. Its doubt is 1.5 times the worst error that it has made on similar builds. Every
    build is then traced that is in doubt for a check and, unless only the verdicts matter, for the
    reported quantiles or a figure's range. The rest get the prediction plus the error made on one
    of the sample, within the range that tracing found.
    """
    screen = _Screen(assembly, fidelity, errors, draw_shares(errors, count, rng), align)
    sample = min(count, max(_LEAST_BUILDS, int(_BUILDS_A_TERM * screen.terms.shape[1])))
    traced = (np.arange(count) < sample) | _at_the_ends(screen.basis.sums(screen.shares))
    return _completed(screen, traced, screen.trace(traced), sample, verdicts_only=verdicts_only)


def screened_verdicts(
    assembly: Assembly, fidelity: Fidelity, trials: Trials, shares: Floats
) -> Flags:
    """Which of some further builds pass. Those of the `trials` that were traced are the sample."""
    sample = int(trials.traced.sum())
    together = np.vstack([trials.shares[trials.traced], shares])
    known = {figure: values[trials.traced] for figure, values in trials.figures.items()}
    screen = _Screen(assembly, fidelity, trials.errors, together, align=True)
    traced = np.arange(len(together)) < sample
    return _completed(screen, traced, known, sample, verdicts_only=True).passed[sample:]


@dataclass(frozen=True)
class _Forecast:
    """What a response surface makes of every build. Each array is [build, column]."""

    predicted: Floats
    doubt: Floats
    likely: Floats
    """With the error that was made on one of the sample, and within the range that was traced."""

    @classmethod
    def of(cls, terms: Floats, values: Floats, traced: Flags, sample: int) -> Self:
        known = values[traced]
        weights, errors_made = fit(terms[traced], known)
        predicted = combine(terms, weights)
        doubt = _SAFETY * _worst_nearby(predicted, traced, np.abs(errors_made))
        predicted[traced], doubt[traced] = known, 0.0
        borrowed = errors_made.T.take(np.arange(len(terms)) % sample, axis=1).T.clip(-doubt, doubt)
        return cls(predicted, doubt, (predicted + borrowed).clip(known.min(0), known.max(0)))


def _completed(
    screen: _Screen, traced: Flags, first: dict[Figure, Floats], sample: int, *, verdicts_only: bool
) -> Trials:
    """`first` are the figures of the builds `traced` so far, which start with the sample.

    Where diffraction is costly, a build that is in doubt only for rays' figures gets only those.
    """
    system, terms = screen.assembly.system, screen.terms
    table, checks = _Table(pointing_of(system), first), system.requirements_as_built
    known = table.columns(first)
    values: Floats = np.empty((len(traced), known.shape[1]), order="F")
    values[traced] = known
    by_rays: Flags = np.zeros(len(traced), bool)
    seek_ends, may_glance = not verdicts_only, is_worth_a_glance(screen.assembly)
    while not traced.all():
        wanted = ~traced
        if np.isfinite(values[traced]).all():  # no surface fits a lost beam
            forecast = _Forecast.of(terms, values, traced, sample)
            low, high = (table.figures(forecast.predicted + s * forecast.doubt) for s in (-1, 1))
            in_doubt, fails = _near_a_limit(checks, low, high)
            if verdicts_only:
                in_doubt, wanted = in_doubt & ~fails.any(axis=0), np.zeros_like(traced)
            else:
                wanted = _near_a_quantile(system, low, high)
            if may_glance and (wanted | in_doubt.any(axis=0)).mean() > _WORTH_A_GLANCE:
                terms, may_glance = screen.glanced_terms(), False
                continue
            if seek_ends:
                wanted |= _at_the_ends(_achieved(checks, table.figures(forecast.predicted)))
                seek_ends = False
            if screen.needs_waves.any():
                by_rays, in_doubt = in_doubt.max(axis=0), in_doubt[screen.needs_waves]
            wanted |= in_doubt.any(axis=0)
            values, wanted = forecast.likely, wanted & ~traced
        if not wanted.any():
            break
        values[wanted] = table.columns(screen.trace(wanted))
        traced |= wanted
    figures = table.figures(values)
    if (by_rays := by_rays & ~traced).any():
        of_rays = [check.figure for check in compress(checks, ~screen.needs_waves)]
        for figure, own in screen.trace(by_rays, of_rays).items():
            figures[figure][by_rays] = own
    return Trials(screen.errors, screen.shares, figures, passes(checks, figures), traced)
