"""A system, with everything that its file refers to resolved."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from cascade.analysis.metric import FRACTION, Figure
from cascade.analysis.metrics import metrics
from cascade.analysis.observers import SinkFace
from cascade.analysis.requirement import Requirement
from cascade.optics.materials import ROOM_C
from cascade.optics.source import Source
from cascade.spec.focal_lengths import focal_length_requirements
from cascade.spec.keys import paths_of, plain_value, with_values
from cascade.spec.limits import Limits
from cascade.spec.manufacturing import Environment, Manufacturing
from cascade.spec.objective import BEST_COUPLING, Goal, Objective
from cascade.spec.problems import Problems
from cascade.spec.processes import Process, ProcessData
from cascade.spec.requirements import Viewpoints, limit_requirements, target_requirements
from cascade.spec.room import clearance_requirements, separation_requirements
from cascade.spec.stages import Slot
from cascade.spec.targets import Target
from cascade.stages.base import Stage
from cascade.stages.sinks import SinkStage

__all__ = ["System"]


@dataclass(frozen=True, eq=False)
class System:
    """What `cascade.load` gives: a source, a chain of slots to fill, and what must be achieved."""

    name: str
    source: Source
    slots: tuple[Slot, ...]
    targets: tuple[Target, ...]
    limits: Limits
    manufacturing: Manufacturing
    environment: Environment
    process_data: ProcessData = field(repr=False)
    processes: Mapping[str, Process] = field(repr=False)
    """The ones that are allowed."""
    document: Mapping[str, Any] = field(repr=False)
    """The system file with its materials, lenses and process data written in: it stands alone."""
    written: Mapping[str, Any] = field(repr=False)
    """The system file as its author has it, with paths that start from `folder`."""
    folder: Path = field(repr=False)
    goal: Goal | None = None
    """What the file asks to `maximise` or `minimise`."""

    def with_value(self, key: str, value: Any) -> System:
        """The same system with one value changed, checked as its file would be.

        `key` is a dotted path into the system file, such as `stages.V.material`. None removes it.
        """
        from cascade.spec.loading import from_document  # noqa: PLC0415 (it imports this module)

        paths = paths_of(self.written, [key])
        changed = with_values(self.written, paths, [plain_value(key, value)])
        return from_document(changed, self.folder, Problems("the system"))

    @cached_property
    def options(self) -> dict[tuple[str, str], Stage]:
        """Every stage that a slot could hold, by its name and its type."""
        return {(stage.name, stage.type): stage for slot in self.slots for stage in slot.kinds}

    @cached_property
    def stages(self) -> dict[tuple[str, str], Stage]:
        """The same under their keys, with a stock stage once for each build of its lenses."""
        return {stage.key: stage for slot in self.slots for stage in slot.options}

    def target(self, metric: str, axis: int = 0) -> Target | None:
        """The one on the metric with that key."""
        return next((t for t in self.targets if (t.metric.key, t.axis) == (metric, axis)), None)

    @cached_property
    def _viewpoints(self) -> Viewpoints:
        planes = tuple(slot.name for slot in self.slots if slot.is_plane)
        return Viewpoints(
            self.targets, planes, 1000 * self.environment.range_m, self.source, self.sink,
            self.slots[-1].is_plane, any(self.scan_deg),
        )  # fmt: skip

    @cached_property
    def sink(self) -> SinkFace | None:
        """The fibre or the detector that the chain ends on."""
        last = self.slots[-1].options[0]
        return SinkFace(last.name, accepts=last.accepts) if isinstance(last, SinkStage) else None

    def figure(self, metric: str, axis: int = 0) -> Figure:
        """The metric with that key, as this system observes and measures it."""
        return self._viewpoints.of(metrics()[metric], axis)

    @cached_property
    def objective(self) -> Objective | None:
        """What is to be made best. Before a sink that no target names, it is the coupling."""
        goal = self.goal
        is_unjudged = self.sink and all(target.metric.place != "sink" for target in self.targets)
        if not goal and is_unjudged and self.manufacturing.rank_by == "yield":
            goal = BEST_COUPLING
        return self.objective_of(goal) if goal else None

    def objective_of(self, goal: Goal) -> Objective:
        return goal.objective(self._viewpoints)

    @cached_property
    def reported_figures(self) -> tuple[Figure, ...]:
        return tuple(self._viewpoints.reported(self.scan_deg))

    @cached_property
    def measures(self) -> dict[str, str]:
        """The measure of each width among a report's metrics."""
        return {
            key: measure.name
            for figure in self.reported_figures
            if figure.measure
            for key, measure in figure.metric.reported_measures(figure.measure, figure.axis).items()
        }

    @property
    def is_fixed(self) -> bool:
        """It leaves the solver nothing to choose."""
        return not any(slot.open_choices for slot in self.slots)

    @property
    def is_for_length(self) -> bool:
        """The shortest design is the best."""
        return self.manufacturing.rank_by == "length" or self.goal == Goal("length_mm", "minimise")

    @property
    def wants_focus(self) -> bool:
        """A plane, a target or the limits allow a focus outside the module."""
        is_asked = any(target.asks_for_focus for target in self.targets)
        is_allowed = self.limits.external_focus or self.source.is_receiver
        return is_asked or self.slots[-1].is_plane or is_allowed

    @cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        """The targets, and then the limits."""
        found: list[Requirement] = []
        for target in self.targets:
            found += target_requirements(target, self._viewpoints.of(target.metric, target.axis))
        allows_focus = self.wants_focus or self.is_fixed
        limits = [*limit_requirements(self.limits, self._viewpoints, allows_focus=allows_focus)]
        stages = list(self.options.values())
        limits += separation_requirements(self.limits, self._viewpoints, stages)
        limits += clearance_requirements(self.limits, stages)
        if self.sink:
            limits = self._before_a_sink(limits)
        return (*found, *focal_length_requirements(self.options.values()), *limits)

    def _before_a_sink(self, limits: list[Requirement]) -> list[Requirement]:
        """Builds are judged by their coupling, which counts what is clipped.

        Where no target names it, a floor of 0 has the trials report its spread all the same.
        """
        passed, coupling = self.figure("passed_fraction"), self.figure("coupling_efficiency")
        limits = [replace(r, as_built=False) if r.figure == passed else r for r in limits]
        if all(target.metric.place != "sink" for target in self.targets):
            margins = replace(coupling.metric.margins, safe=0, aim=0)
            limits.insert(
                0, Requirement(coupling.metric.key, coupling, 0, margins=margins, unit=FRACTION)
            )
        return limits

    @cached_property
    def requirements_as_built(self) -> tuple[Requirement, ...]:
        """Those that count in the yield."""
        return tuple(requirement for requirement in self.requirements if requirement.as_built)

    @cached_property
    def corners(self) -> tuple[tuple[float, float], ...]:
        """The extreme (temperature in °C, wavelength in nm) pairs, without the nominal one."""
        nominal = (ROOM_C, self.source.wavelength_nm)
        temperatures = self.environment.temperature_c or nominal[:1]
        wavelengths = self.environment.wavelength_nm or nominal[1:]
        return tuple(c for c in dict.fromkeys(product(temperatures, wavelengths)) if c != nominal)

    @property
    def scan_deg(self) -> tuple[float, float]:
        """The ranges that its array or mirror scans."""
        scans = [self.source.scan_deg, *(s.scan_deg for s in self.options.values())]
        return max(x for x, _ in scans), max(y for _, y in scans)
