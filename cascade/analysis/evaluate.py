"""The one evaluator. The search, the proof, the trials, the charts and the report all call it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from cascade.analysis.beam import WAVES_DECIDE, BeamAt, Profiles, stacked
from cascade.analysis.fidelity import SEARCH, Calibration, Fidelity, Light
from cascade.analysis.metric import DB, Figure
from cascade.analysis.modules import Conditions, Modules
from cascade.analysis.observers import Observer
from cascade.analysis.requirement import Margin, Requirement, passes
from cascade.optics.types import Flags, Floats, Rows
from cascade.tracing.batch import MIDDLE, Batch
from cascade.tracing.fields import FEW_CHANNELS, at_mid_scan, scan_fields

__all__ = ["Evaluation", "evaluate"]

State = Conditions | None
"""A corner of the environment, or None for the modules as prescribed."""
_STACK_DIFFRACTS = 0.06
"""Quick waves give a stack's lobed profile only to 2%. Under this gap, scaled rays do better."""
_FIELDS_AT_ONCE = 128
"""The rays of so many take about 15 MB."""


def _correction(figure: Figure, proven: Floats, rough: Floats) -> Floats:
    """A factor, which is a difference if the figure is in decibels."""
    if figure.metric.units[0] == DB:
        return proven - rough
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num(proven / rough, nan=1, posinf=1)


def _corrected(figure: Figure, values: Floats, correction: Floats) -> Floats:
    if figure.metric.units[0] == DB:
        return (values + correction).clip(min=0)
    return (values * correction).clip(max=1 if figure.metric.place == "sink" else np.inf)


@dataclass(frozen=True)
class Evaluation[M: Modules]:
    """`evaluation[figure]` is [design, case], for any figure. Each is traced on first use.

    The cases run over the fidelity's conditions and lights, and within those over the metric's own.
    """

    modules: M
    requirements: tuple[Requirement, ...]
    fidelity: Fidelity
    _traced: dict[State, dict[Hashable, Profiles]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    _details: dict[State, dict[Hashable, Floats]] = field(default_factory=lambda: defaultdict(dict))
    _values: dict[tuple[Figure, State, Light], Floats] = field(default_factory=dict)
    _batches: dict[State, Batch] = field(default_factory=dict)
    _beams: dict[tuple[Observer, State, Light], BeamAt] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.modules.batch)

    @property
    def states(self) -> list[State]:
        corners, environment = self.modules.corners, self.fidelity.environment
        if environment == "nominal":
            return [None]
        return [*corners] if environment == "corners" else [None, *corners]

    def beam(self, observer: Observer, state: State = None, light: Light = "waves") -> BeamAt:
        if state not in self._batches:
            self._batches[state] = self.modules.under(state) if state else self.modules.batch
        if (key := (observer, state, light)) not in self._beams:
            batch = observer.sees(self.modules, self._batches[state])
            shared = self._traced[state], self._details[state]
            self._beams[key] = BeamAt(self.modules, batch, observer, self.fidelity, light, *shared)
        return self._beams[key]

    def under(self, figure: Figure, state: State, light: Light = "waves") -> Floats:
        """[design, case], for one set of conditions."""
        if (key := (figure, state, light)) not in self._values:
            beam = self.beam(figure.observer, state, light)
            values = figure.metric.measure(beam, figure.axis)
            if figure in self.fidelity.corrections:
                values = _corrected(figure, values, self.fidelity.corrections[figure][:, None])
            if figure.where == "centre":
                values = values[:, : at_mid_scan(beam.fields)]
            if self._leaves_out_channels(figure):
                values = np.hstack([values, self._of_every_channel(figure, state, values)])
            self._values[key] = values
        return self._values[key]

    def _leaves_out_channels(self, figure: Figure) -> bool:
        is_many = self.modules.batch.source.channel_count > FEW_CHANNELS
        is_own = figure.metric.is_of_one_beam and not figure.metric.is_geometry
        return is_many and is_own and self.fidelity.coverage == "proof"

    @cached_property
    def _surveys(self) -> list[Evaluation[M]]:
        """Quick traces: first of the channels that a proof takes, and then of them all in parts."""
        parts = -(-len(scan_fields(self.modules.batch, "corners", "survey")) // _FIELDS_AT_ONCE)
        fidelities = [Fidelity("corners", of_source="proof")]
        fidelities += [
            Fidelity("corners", of_source="survey", some=(at, parts)) for at in range(parts)
        ]
        return [evaluate(self.modules, (), fidelity) for fidelity in fidelities]

    def _of_every_channel(self, figure: Figure, state: State, proven: Floats) -> Floats:
        """[design, 2]: the proven least and most, moved out as far as any other channel lies."""
        few, *parts = (survey.under(figure, state) for survey in self._surveys)
        every = np.hstack(parts)
        moved = [
            end(proven, axis=1) + end(every, axis=1) - end(few, axis=1) for end in (np.min, np.max)
        ]
        return np.column_stack(moved)

    def __getitem__(self, figure: Figure) -> Floats:
        if figure.metric.is_geometry:
            return self.under(figure, None)
        lights = self.fidelity.lights if figure.metric.diffracts else ("waves",)
        parts = [self.under(figure, state, light) for state in self.states for light in lights]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def passes(self, margin: Margin = "none") -> Flags:
        """[design]: it meets every requirement."""
        return passes(self.requirements, self, margin)

    def by(self, *lights: Light) -> Self:
        """The same traces, judged by other lights."""
        return replace(self, fidelity=replace(self.fidelity, lights=lights))

    def take(self, rows: Rows) -> Self:
        taken = type(self)(self.modules.take(rows), self.requirements, self.fidelity.take(rows))
        for state, traced in self._traced.items():
            taken._traced[state] = {seer: own.take(rows) for seer, own in traced.items()}
        for state, details in self._details.items():
            taken._details[state] = {key: own[rows] for key, own in details.items()}
        taken._values.update({key: values[rows] for key, values in self._values.items()})
        return taken

    def joined(self, others: Sequence[Self]) -> Self:
        """With further uncalibrated evaluations of the same chain, keeping what all have traced."""
        parts = [self, *others]
        modules = self.modules.joined([other.modules for other in others])
        whole = type(self)(modules, self.requirements, self.fidelity)
        for state, traced in self._traced.items():
            for observer in traced:
                if all(observer in part._traced[state] for part in others):
                    each = [part._traced[state][observer] for part in parts]
                    whole._traced[state][observer] = Profiles.joined(each)
        for state in self._details:
            whole._details[state] = stacked([part._details[state] for part in parts])
        whole._values.update(stacked([part._values for part in parts]))
        return whole

    def gaps(self) -> dict[Observer, Floats]:
        """[design, axis]: the most that diffraction moves a width that the requirements read."""
        figures = [each.figure for each in self.requirements if each.figure.metric.diffracts]
        return {
            observer: np.maximum.reduce([self.beam(observer, s).profiles.gap for s in self.states])
            for observer in dict.fromkeys(figure.observer for figure in figures)
        }

    def diffracts(self) -> dict[Observer, tuple[bool, bool]]:
        """The axes on which the quick trace needs waves, for any design's width."""
        emitters = self.modules.batch.source.emitters
        least = [_STACK_DIFFRACTS if each.stripes > 1 else WAVES_DECIDE for each in emitters]
        needs = {seer: (gap.max(axis=0) > least).tolist() for seer, gap in self.gaps().items()}
        figures = [each.figure for each in self.requirements] + list(self.modules.objectives)
        read = {f.observer for f in figures if f.metric.diffracts and f.metric.has_quick_waves}
        return {seer: (x and seer in read, y and seer in read) for seer, (x, y) in needs.items()}

    def calibrated(self, base: Fidelity = SEARCH) -> Fidelity:
        """From a proof: a quicker fidelity, corrected to agree with it on these designs."""
        ones = np.ones((len(self), 1, 2))
        plain = {
            observer: Calibration(axes, (MIDDLE,), {"waves": ones, "rays": ones})
            for observer, axes in self.diffracts().items()
        }
        quick = evaluate(self.modules, (), replace(base, coverage="halves", calibrations=plain))
        calibrations = {}
        for observer, calibration in plain.items():
            factors = {}
            for light in calibration.factors:
                proven, rough = (each.beam(observer, None, light).spots for each in (self, quick))
                same = [proven.fields.index(place) for place in rough.fields]
                factors[light] = np.nan_to_num(proven.width[:, same] / rough.width, nan=1)
            calibrations[observer] = replace(calibration, fields=rough.fields, factors=factors)
        of_widths = replace(base, calibrations=calibrations)
        return replace(of_widths, corrections=self._corrections(of_widths))

    def _corrections(self, fidelity: Fidelity) -> dict[Hashable, Floats]:
        quick = evaluate(self.modules, (), fidelity)
        corrections: dict[Hashable, Floats] = {}
        for figure in (*(each.figure for each in self.requirements), *self.modules.objectives):
            if figure.metric.is_calibrated:
                worst = np.max if figure.metric.reports == "most" else np.min
                proven, rough = (worst(each.under(figure, None), axis=1) for each in (self, quick))
                corrections[figure] = _correction(figure, proven, rough)
        return corrections


def evaluate[M: Modules](
    modules: M, requirements: Sequence[Requirement], fidelity: Fidelity
) -> Evaluation[M]:
    return Evaluation(modules, tuple(requirements), fidelity)
