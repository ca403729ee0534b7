"""Training a Glow model for each stage of a system that no shipped model covers."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cascade.analysis.evaluate import evaluate
from cascade.analysis.fidelity import SCREENING
from cascade.analysis.metrics.waist import FocusRatio
from cascade.errors import InputError
from cascade.graph import SOURCE, Node, exit_node, stage_graph
from cascade.optics.types import AXES, Flags, Floats, Integers
from cascade.proposals.glow import shipped_proposals
from cascade.proposals.request import Request
from cascade.proposals.sobol import sobol_values
from cascade.proposals.store import Card, own_model_name, own_model_path, save_model
from cascade.proposals.trained import SCAN_KEYS, arriving_columns
from cascade.solver.allocate import LaterStages, allocate
from cascade.solver.context import Context
from cascade.solver.walk import Population, Walk, far_field_of
from cascade.spec.system import System
from cascade.stages.terms import Columns

__all__ = ["train_stages"]

ProgressBar = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]

_ROWS, _STEPS = 30_000, 10_000  # our defaults for a stage's data set and its training
_FEWEST_ROWS, _MOST_ROWS = 100, 1_000_000  # fewer teach nothing, and more are likely a slip
_PARENTS = 256  # designs of the earlier stages, whose beams the model learns to take


@dataclass(frozen=True)
class _Place:
    """A node of the graph, with the designs that reach it."""

    system: System
    node: Node
    population: Population

    def request(self, rng: np.random.Generator) -> Request:
        stage, later = self.node.stage(self.system), self.system.slots[self.node.slot + 1 :]
        beam = self.population.beam.take(np.arange(_PARENTS) % len(self.population.beam))
        allocation = allocate(self.system, stage, beam, LaterStages(later, len(later)), rng)
        return Request(self.system, stage, self.node.material, beam, allocation)

    def trace(self, parents: Integers, values: Floats) -> tuple[Columns, Flags]:
        """What the stage changes, and which designs keep within the system's limits."""
        stage = self.node.stage(self.system)
        designs = self.population.designs.take(parents)
        assembly = designs.extended(stage, self.node.material, values, None).assembly()
        # Later stages will change where the beam comes to a focus.
        limits = [
            r
            for r in self.system.requirements
            if not r.is_target
            and r.figure.metric != FocusRatio()
            and r.figure.observer.is_in(assembly)
        ]
        figures = evaluate(assembly, limits, SCREENING)
        fwhm_deg, scan_deg = far_field_of(figures)
        labels = {}
        for axis in stage.disturbs:
            labels[f"{AXES[axis]}_divergence_deg"] = fwhm_deg[:, axis]
            if assembly.batch.scan_deg[axis]:
                labels[SCAN_KEYS[axis]] = scan_deg[:, axis]
        return labels, figures.passes()

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
        parents = rng.integers(len(self.population.beam), size=count)
        return parents, sobol_values(self.node.stage(self.system), count, rng)


def train_stages(
    system: System, *, seed: int, rows: int | None, steps: int | None, progress_bar: ProgressBar
) -> list[tuple[Card, Path]]:
    """Train and store the missing models, in the order that light meets their stages."""
    from cascade.learning.stage_training import train_for_stage  # noqa: PLC0415 (loads torch)

    if rows is not None and not _FEWEST_ROWS <= rows <= _MOST_ROWS:
        raise InputError(
            f"a stage's data set holds {_FEWEST_ROWS} to {_MOST_ROWS:,} rows, not {rows:,}"
        )
    context, trained = Context(np.random.default_rng(seed)), []
    for node in sorted(stage_graph(system).nodes - {SOURCE, exit_node(system)}):
        stage = node.stage(system)
        has_a_model = stage.model or stage.is_scale_free
        if stage.made != "to order" or has_a_model or not (stage.is_free and stage.disturbs):
            continue
        walk = Walk(system, context, len(system.slots), _PARENTS)
        place = _Place(system, node, walk.to(node)[0])
        request = place.request(context.rng)
        if shipped_proposals(request, context.rng):
            continue
        name = own_model_name(system, stage, request.material)
        with progress_bar(f"Training {name}") as progress:
            model = train_for_stage(
                name, stage, place, arriving_columns(place.population.beam),
                rows or _ROWS, steps or _STEPS, seed, progress,
            )  # fmt: skip
        path = own_model_path(system, stage, request.material)
        save_model(model, path)
        trained.append((model.card, path))
    return trained
