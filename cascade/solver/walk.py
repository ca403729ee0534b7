"""The walk: a beam search over the stage graph, which builds starting designs a stage at a time.

At each node it allocates targets to the stage, draws proposals for it, traces the likeliest, and
passes the best on. A penalty is a sum of relative misses, so 0.1 is a miss of about 10%.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields

import networkx as nx
import numpy as np

from cascade.analysis.evaluate import Evaluation, evaluate
from cascade.analysis.fidelity import SCREENING
from cascade.analysis.metrics.divergence import Divergence
from cascade.analysis.metrics.geometry import Length
from cascade.analysis.metrics.scan import Scan
from cascade.analysis.metrics.waist import FocusRatio
from cascade.analysis.requirement import LOST, Requirement
from cascade.assembly import Assembly
from cascade.designs import Designs
from cascade.graph import SOURCE, Node, exit_node, stage_graph
from cascade.optics.types import Floats, Integers
from cascade.proposals.choice import propose
from cascade.proposals.request import Request
from cascade.solver.allocate import LaterStages, allocate
from cascade.solver.context import Context
from cascade.solver.layout import Plan, needs_layout
from cascade.solver.layout_goals import is_scan_lens
from cascade.solver.merit import worst_miss
from cascade.solver.stock.swaps import with_stock
from cascade.spec.system import System
from cascade.stages.base import Stage
from cascade.stages.stock import Stock
from cascade.stages.terms import Allocation
from cascade.tracing.paraxial import Beam

__all__ = ["Population", "Walk", "far_field_of"]

# For each design that a node passes on:
_DRAWN = 16  # proposals, which cost little beside a trace
_LAID_OUT = 3  # or proposals that each have a layout, which costs about as much as a trace
_TRACED_AIMED = 1.5  # traces, if a model aimed the proposals at their allocations
_TRACED_BLIND = 8  # traces, if they are Sobol samples

_FEWEST_KEPT = 4  # designs that a node passes on, however many materials divide the breadth
_MOST_CHAINS = 4  # chains of one length that go on, as their number multiplies at every slot
_PARENT_PENALTY_SCALE = 0.1  # a parent with this much more penalty is drawn 1/e as often
_SIBLING_PENALTY = 0.01  # on each further child of one parent, to keep the designs varied
_SCAN_LENS_TRUST = 0.002  # it starts far from corrected, so variety is worth more than merit
_OPEN_CHECK_WEIGHT = 0.2  # a miss that later stages can still mend counts for little
_LENGTH_USABLE = 0.85  # of the limit, while stages are to come: they are seldom at their shortest
_SENSITIVITY_WEIGHT = 0.05  # of a proposal that is e times as sensitive
_FAN_OUT_PER_MM = 0.015  # a scanned beam fans out, so a long run of expanders must start compact


@dataclass(frozen=True)
class Population:
    """Designs of one chain so far, with the beam that leaves each, and its penalty."""

    designs: Designs
    beam: Beam
    penalty: Floats
    chain_penalty: float = 0.0
    """That of its best design, with the final targets counted too, to compare it with others."""

    @classmethod
    def at_source(cls, system: System) -> Population:
        return cls(Designs.empty(system), Beam.of(system.source), np.zeros(1))

    @classmethod
    def joined(cls, parts: Sequence[Population]) -> Population:
        columns = (np.concatenate([getattr(p.beam, f.name) for p in parts]) for f in fields(Beam))
        return cls(
            Designs.joined([part.designs for part in parts]),
            Beam(*columns),
            np.concatenate([part.penalty for part in parts]),
            min(part.chain_penalty for part in parts),
        )

    def best(self, count: int) -> Integers:
        return _lowest(self.penalty, count)


@dataclass(frozen=True)
class _Children:
    """Designs with one more stage, which have yet to be traced. Each array has a row for each."""

    designs: Designs
    parents: Integers
    allocation: Allocation | None
    """None where a layout has taken its place."""
    penalty: Floats
    """For their length, and for any miss of their layout."""


@dataclass(frozen=True)
class Walk:
    """One pass from the source to the exit, along the paths that have `stage_count` stages."""

    system: System
    context: Context
    stage_count: int
    breadth: int
    """How many designs each slot passes on."""
    widened: bool = False
    is_bold: bool = False

    def to_exit(self) -> list[Population]:
        return self.to(exit_node(self.system))

    def to(self, end: Node) -> list[Population]:
        """What reaches `end`: a population for each of the best chains."""
        graph = stage_graph(self.system)
        graph = graph.subgraph(nx.ancestors(graph, end) | {end})

        def arriving(node: Node) -> list[Population]:
            edges = graph.in_edges(node, "beams")
            return self._prune([population for *_, beams in edges for population in beams], node)

        for node in nx.lexicographical_topological_sort(graph):
            if node == SOURCE:
                leaving = [Population.at_source(self.system)]
            elif node != end:
                leaving = [self._extend(population, node) for population in arriving(node)]
            for edge in graph.out_edges(node):
                graph.edges[edge]["beams"] = leaving
        return arriving(end)

    @property
    def _trust(self) -> float:
        """How much a penalty says of where refinement will end."""
        return _SCAN_LENS_TRUST if is_scan_lens(self.system) else 1.0

    def _later(self, node: Node, designs: Designs) -> LaterStages:
        """What must follow `node`, for designs that arrive at it."""
        remaining = self.stage_count - len(designs.chain)
        if node == exit_node(self.system):
            return LaterStages((), remaining)
        return LaterStages(self.system.slots[node.slot + 1 :], remaining - 1)

    def _prune(self, populations: list[Population], node: Node) -> list[Population]:
        """Join the populations of each chain, and keep the best few chains of each length."""
        by_chain = defaultdict(list)
        for population in populations:
            if self._later(node, population.designs).is_possible:
                by_chain[population.designs.signature].append(population)
        chains = [Population.joined(parts) for parts in by_chain.values()]
        by_length = defaultdict(list)
        for chain in sorted(chains, key=lambda chain: chain.chain_penalty):
            by_length[len(chain.designs.chain)].append(chain)
        return [chain for rivals in by_length.values() for chain in rivals[:_MOST_CHAINS]]

    def _extend(self, population: Population, node: Node) -> Population:
        """Add the node's stage to the population, and keep `breadth` designs over its materials."""
        stage = node.stage(self.system)
        if self.widened:
            stage = stage.widened()
        later = self._later(node, population.designs)
        kept = max(_FEWEST_KEPT, self.breadth // max(1, len(stage.materials)))
        children = self._propose(population, stage, node.material, later, kept)

        self.context.count_traces(len(children.designs))
        assembly = children.designs.assembly()
        figures = evaluate(assembly, (), SCREENING)
        fwhm_deg, scan_deg = far_field_of(figures)
        reached = [r for r in self.system.requirements if r.figure.observer.is_in(assembly)]
        final_misses = [worst_miss(r, figures) for r in reached if _is_final(r, later)]
        open_misses = [worst_miss(r, figures) for r in reached if not _is_final(r, later)]
        penalty = sum(final_misses, children.penalty)
        if later.count and children.allocation:
            penalty = penalty + _allocation_penalty(stage, children.allocation, fwhm_deg, scan_deg)
        chain_penalty = penalty + _OPEN_CHECK_WEIGHT * sum(open_misses)

        best = _varied_best(self._trust * penalty, children.parents, kept)
        beam = Beam.leaving(assembly.batch.take(best), np.nan_to_num(scan_deg[best]))
        return Population(children.designs.take(best), beam, penalty[best], chain_penalty.min())

    def _propose(
        self, population: Population, stage: Stage, material: int, later: LaterStages, kept: int
    ) -> _Children:
        """Draw many proposals, and keep those that suit the bounds and the length best."""
        rng, is_laid_out = self.context.rng, stage.is_free and needs_layout(self.system)
        if stage.is_free:
            drawn = _LAID_OUT if is_laid_out else _DRAWN
            parents = _draw_parents(self._trust * population.penalty, drawn * kept, rng)
        else:
            parents = population.best(kept)
        beam = population.beam.take(parents)
        request = Request(
            self.system, stage, material, beam, allocate(self.system, stage, beam, later, rng)
        )
        plan = Plan.of(request, later, rng, is_bold=self.is_bold) if is_laid_out else None
        if plan and isinstance(stage, Stock):
            designs, penalty = with_stock(population.designs.take(parents), stage, plan, rng)
            penalty = penalty + self._length_penalty(designs, beam, later)
            rows = _lowest(penalty, int(kept * _TRACED_AIMED))
            return _Children(designs.take(rows), parents[rows], None, penalty[rows])
        proposals = propose(
            plan.asking(request) if plan else request, rng, use_models=self.context.use_models
        )
        if plan:
            proposals = plan.aimed(material, proposals)
        designs = population.designs.take(parents)
        designs = designs.extended(stage, material, proposals.values, proposals.model)
        penalty = self._length_penalty(designs, beam, later)
        if plan:
            penalty = penalty + plan.miss
        traced = int(kept * (_TRACED_AIMED if proposals.aimed else _TRACED_BLIND))
        rows = _lowest(proposals.overshoot + penalty, traced)
        if not plan and self.system.manufacturing.has_tolerances:
            rows = _lowest(
                proposals.overshoot + penalty + _sensitivity_penalty(designs, rng), traced
            )
        if is_scan_lens(self.system):
            rows = _varied_best(self._trust * (proposals.overshoot + penalty), parents, traced)
        allocation = None if plan else request.allocation.take(rows)
        return _Children(designs.take(rows), parents[rows], allocation, penalty[rows])

    def _length_penalty(self, designs: Designs, arriving: Beam, later: LaterStages) -> Floats:
        """For using up length that later stages will need."""
        if designs.chain[-1].made == "plane":
            return np.zeros(len(designs))
        own = designs.by_stage()[-1]
        length_mm = designs.chain[-1].front_mm(own, arriving.z_mm) + designs.chain[-1].length_mm(
            own
        )
        room_mm = self.system.limits.max_length_mm or np.inf
        if later.count:
            room_mm *= _LENGTH_USABLE
        overlength = np.maximum((length_mm + later.min_length_mm) / room_mm - 1, 0)
        extra_expanders = max(0, later.fewest(lambda stage: bool(stage.widens)) - 1)
        return Length.margins.weight * overlength + _FAN_OUT_PER_MM * extra_expanders * length_mm


def _sensitivity_penalty(designs: Designs, rng: np.random.Generator) -> Floats:
    """For the last stage's strongest face, as an error in a length does harm in proportion to it.

    With this noise, the lowest are a sample that is weighted by the square of its radius.
    """
    stage, values = designs.chain[-1], designs.by_stage()[-1]
    radii = [np.abs(values[p.name]) for p in stage.parameters if p.is_radius and p.is_free]
    if not radii:
        return np.zeros(len(designs))
    log_weights = 2 * np.log(np.min(radii, axis=0))
    return np.negative(_SENSITIVITY_WEIGHT * (log_weights + rng.gumbel(size=len(designs))))


def _lowest(penalty: Floats, count: int) -> Integers:
    return np.argsort(penalty, kind="stable")[:count]


def _draw_parents(penalty: Floats, count: int, rng: np.random.Generator) -> Integers:
    weights = np.exp(-(penalty - penalty.min()) / _PARENT_PENALTY_SCALE)
    return rng.choice(len(weights), count, p=weights / weights.sum())


def _varied_best(penalty: Floats, parents: Integers, count: int) -> Integers:
    """The best rows, with a growing handicap on each further child of one parent."""
    order = np.lexsort((penalty, parents))
    better_siblings = np.arange(len(order)) - np.searchsorted(parents[order], parents[order])
    return order[_lowest(penalty[order] + _SIBLING_PENALTY * better_siblings, count)]


def _is_final(requirement: Requirement, later: LaterStages) -> bool:
    """Whether a miss of the requirement is final, as no later stage can mend it."""
    metric, axis = requirement.figure.metric, requirement.figure.axis
    if not later.count:
        return True
    if metric == Scan() and later.most(lambda stage: any(stage.scan_deg)):
        return False
    if metric in (Divergence(), Scan(), FocusRatio()):
        return not later.most(lambda stage: axis in stage.disturbs)
    return not requirement.is_target


def far_field_of(figures: Evaluation[Assembly]) -> tuple[Floats, Floats]:
    """[design, axis]: the FWHM divergence at mid scan, and the scan."""
    scans = [figures.modules.system.figure("scan", axis) for axis in range(2)]
    fwhm_deg = figures.beam(scans[0].observer).spots.fwhm[:, 0]
    return fwhm_deg, np.hstack([figures[scan] for scan in scans])


def _allocation_penalty(
    stage: Stage, allocation: Allocation, fwhm_deg: Floats, scan_deg: Floats
) -> Floats:
    """How far the stage is from its allocation, as a sum of logarithms of ratios."""
    penalty = np.zeros(len(fwhm_deg))
    with np.errstate(divide="ignore", invalid="ignore"):
        over = fwhm_deg / allocation.most_divergence_deg
        under = allocation.least_divergence_deg / fwhm_deg
        for axis in sorted({*stage.collimates, *stage.widens}):
            penalty += np.log(np.maximum(over, under)[:, axis].clip(min=1))
            if axis in stage.widens and allocation.scan_deg[:, axis].all():
                penalty += np.abs(np.log(scan_deg[:, axis] / allocation.scan_deg[:, axis]))
    return np.fmin(penalty, LOST)
