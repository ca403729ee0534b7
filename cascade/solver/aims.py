"""What optimisation improves, as residuals for least squares and as a score to choose by.

A design's yield is estimated from each requirement's margin, in standard deviations of the as-built
figure, and its objective from that figure's mean and deviation. The random trials that give the
reported figures play no part, so the choice does not bias them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtri, softmax

from cascade.analysis.evaluate import Evaluation
from cascade.analysis.metric import Figure
from cascade.analysis.metrics.coupling import Peaked
from cascade.analysis.requirement import Figures
from cascade.assembly import Assembly
from cascade.designs import Designs
from cascade.manufacturing.planning import Plan, plan_near, planned_builds, safety_sigmas
from cascade.optics.types import Flags, Floats, Rows
from cascade.solver.steering import blur, follows_blur, is_peaked, off_peak, spread
from cascade.spec.objective import AS_BUILT_QUANTILE, BEST_COUPLING, Objective
from cascade.spec.system import System

__all__ = ["DRAWBACK_OBJECTIVE", "DRAWBACK_YIELD", "LEAST_KEPT_AS_BUILT", "Aim", "Outlook"]

DRAWBACK_YIELD, DRAWBACK_OBJECTIVE = 0.05, 0.01
"""Each of a design's `drawbacks` must gain so much yield, or that share of the objective."""

LEAST_KEPT_AS_BUILT = 0.2
"""Couplers whose builds keep less of the best one's coupling need aligning, and go as drawn."""

_AMPLE_SIGMAS = 4.5  # 3 builds in a million fail: more margin is worth nothing
_ENOUGH_SIGMAS = 3.9  # 50 in a million fail, which the trials cannot see: optimisation stops
_RISK_WEIGHT = 4e-2  # with no margin at all, a requirement's risk weighs as much as the length does
_LEAST_RISK = 0.02  # the residual of a margin of 3.3 deviations: a safer start counts as this one
_LENGTH_WEIGHT = 4e-2  # light, so that the requirements give way to it by less than their slack
_OBJECTIVE_WEIGHT = 0.1  # likewise
_PEAK_WEIGHT = 0.2  # enough to keep a design on its peak while its yield moves it along the ridge
_BOOKKEEPING = 1e-6  # the weight of a residual that lies near -1, only to be read back
_OBJECTIVE_PER_RISK = 0.1  # in choosing, ten points of yield are worth 1% of the objective
_SHARPNESS = 200  # of the smooth maximum over an objective's cases, which is then within 1%
_BALANCE = 30  # of the softer one that shows least squares the cases which are near the worst
_LEAST = 1e-9  # keeps a figure of 0 out of a logarithm


@dataclass(frozen=True)
class Outlook:
    """How designs are likely to fare."""

    sigmas: Floats
    """[design, margin]"""
    badness: Floats
    """[design]: the logarithm of the objective, signed so that lower is better."""

    def take(self, rows: Rows) -> Self:
        return type(self)(self.sigmas[rows], self.badness[rows])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(np.vstack([p.sigmas for p in parts]), np.hstack([p.badness for p in parts]))


def _risk_residuals(sigmas: Floats) -> Floats:
    """Squared in the merit function, these follow minus the logarithm of a normal distribution."""
    return np.maximum(1 - sigmas / _AMPLE_SIGMAS, 0) ** 3


def _risk(sigmas: Floats) -> Floats:
    """[design]: minus the logarithm of the estimated yield."""
    risk: Floats = -log_ndtr(sigmas.clip(max=_AMPLE_SIGMAS)).sum(axis=1)
    return risk


def _logged(figures: Figures, objective: Objective) -> Floats:
    """[design, case]: signed so that lower is better."""
    cases = np.hstack([figures[figure] for figure in objective.figures])
    return np.nan_to_num(objective.sign * np.log(cases.clip(min=_LEAST)), nan=-np.log(_LEAST))


@dataclass(frozen=True)
class Aim:
    system: System
    as_built: bool
    """Otherwise it is for the design as drawn."""
    plan: Plan | None = None

    def near(self, nominal: Evaluation[Assembly]) -> Self:
        """For designs that stay near these, which fewer builds can then stand for."""
        if not self.as_built:
            return self
        return replace(self, plan=plan_near(nominal.modules, nominal.fidelity, self._figures))

    @property
    def _figures(self) -> tuple[Figure, ...]:
        return self.objective.figures if self.objective else ()

    @property
    def objective(self) -> Objective | None:
        """The user's, or else a coupling that has a target: nobody wants it left off its peak."""
        if self.system.objective or not any(map(is_peaked, self.system.requirements)):
            return self.system.objective
        return self.system.objective_of(BEST_COUPLING)

    @property
    def has_a_peak(self) -> bool:
        objective = self.objective
        if not objective or not isinstance(metric := objective.figures[0].metric, Peaked):
            return False
        return (objective.verb == "maximise") == (metric.reports == "least")

    @property
    def is_for_length(self) -> bool:
        return self.system.manufacturing.rank_by == "length"

    def _badness(self, figures: Figures, objective: Objective) -> Floats:
        if self.has_a_peak:
            figure = objective.figures[0]
            return np.log1p(off_peak(figure, figures[figure]).max(axis=1) ** 2)
        return logsumexp(_SHARPNESS * _logged(figures, objective), axis=1) / _SHARPNESS

    def outlook(self, nominal: Evaluation[Assembly]) -> Outlook:
        count, objective = len(nominal), self.objective
        if not self.as_built:
            badness = self._badness(nominal, objective) if objective else np.zeros(count)
            return Outlook(np.empty((count, 0)), badness)
        builds = planned_builds(nominal.modules, nominal.fidelity, self._figures, self.plan)
        each = (
            self._badness(builds, objective).reshape(count, -1)
            if objective
            else np.zeros((count, 1))
        )
        badness = each.mean(axis=1) + ndtri(AS_BUILT_QUANTILE) * each.std(axis=1)
        return Outlook(safety_sigmas(self.system, builds, count), badness)

    def _spread(self, nominal: Evaluation[Assembly], objective: Objective) -> Floats:
        """[design, residual]: what the objective is made of, with squares that add up to 1.

        Least squares sees from these how its parts trade, which one figure would hide.
        """
        if objective.sign > 0 and follows_blur(objective.figures[0]):
            terms = np.hstack([blur(nominal, figure) for figure in objective.figures])
            terms = terms.reshape(len(nominal), -1)
            terms /= np.linalg.norm(terms, axis=1, keepdims=True) + _LEAST
            return np.hstack([terms, -terms])
        return np.sqrt(softmax(_BALANCE * _logged(nominal, objective), axis=1))

    def residuals(
        self, nominal: Evaluation[Assembly], now: Outlook, start: Outlook, per_mm: Floats
    ) -> Floats:
        """`start` is the outlook of the design that each row began as.

        `per_mm[design]` is the weight of its length. With nothing else to weigh it against, the
        risk counts as a share of the start's, so that a good design moves as boldly as a poor one.
        """
        readings = np.column_stack([now.badness, now.sigmas])
        risks, lengths = _risk_residuals(now.sigmas), nominal[self.system.figure("length")]
        if not self.system.objective:
            at_start = np.linalg.norm(_risk_residuals(start.sigmas), axis=1).clip(_LEAST_RISK, 1)
            risks /= np.where(per_mm > 0, 1.0, at_start)[:, None]
        parts = [_BOOKKEEPING * readings - 1, _RISK_WEIGHT * risks]
        parts.append(_LENGTH_WEIGHT * per_mm[:, None] * lengths)
        if self.is_for_length or not self.objective:
            return np.hstack(parts)
        if self.has_a_peak:
            distances = np.sqrt(np.expm1(now.badness))[:, None]
            parts.append(_PEAK_WEIGHT * spread(nominal, self.objective.figures[0], distances, 0.0))
        else:
            gain = np.exp(now.badness - start.badness)
            parts.append(_OBJECTIVE_WEIGHT * gain[:, None] * self._spread(nominal, self.objective))
        return np.hstack(parts)

    @staticmethod
    def read(residuals: Floats, like: Outlook) -> Outlook:
        """The outlook that gave those `residuals`."""
        readings = (residuals[:, : 1 + like.sigmas.shape[1]] + 1) / _BOOKKEEPING
        return Outlook(readings[:, 1:], readings[:, 0])

    def is_reached(self, outlook: Outlook) -> Flags:
        """Only a yield can be good enough."""
        has_an_end = self.as_built and not self.system.objective
        return np.all(outlook.sigmas >= _ENOUGH_SIGMAS, axis=1) & has_an_end

    def penalty(self, designs: Designs, outlook: Outlook) -> Floats:
        """[design]: how poorly it performs. 0.01 more is about a point of yield less."""
        risk = _risk(outlook.sigmas)
        if not self.system.objective:
            return risk + DRAWBACK_YIELD * designs.drawbacks
        badness = outlook.badness + DRAWBACK_OBJECTIVE * designs.drawbacks
        return risk + badness / _OBJECTIVE_PER_RISK

    def promise(self, designs: Designs, outlook: Outlook) -> Floats:
        """The `penalty` if each figure lay in the middle of its window, which a step can bring."""
        if not self.as_built:
            return self.penalty(designs, outlook)
        sides = np.array([r.sides for r in self.system.requirements_as_built])
        middles = np.add.reduceat(outlook.sigmas, sides.cumsum() - sides, axis=1) / sides
        return self.penalty(designs, replace(outlook, sigmas=middles.repeat(sides, axis=1)))
