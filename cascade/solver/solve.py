"""The solver's entries: design a system, or trace and tolerance designs that are fixed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cascade.designs import Designs, assembly_of
from cascade.errors import InputError
from cascade.manufacturing.budget import Budget, loosest_tolerances
from cascade.proposals.sobol import SOBOL
from cascade.results import Blocker, Candidate, Result
from cascade.solver.candidates import candidate_of, stage_results
from cascade.solver.effort import Effort
from cascade.solver.improve import LEAST_IMPROVED, best_of
from cascade.solver.misses import nearest
from cascade.solver.physics import forbidden
from cascade.solver.proof import method_for, prove
from cascade.solver.ranking import ranked, why_first
from cascade.solver.search import Search
from cascade.spec.system import System

__all__ = ["budget_for", "retrace", "solve", "trace_fixed"]

MOST_CANDIDATES = 200


def _notes(candidates: Sequence[Candidate], system: System) -> list[str]:
    designed = {slot.name for slot in system.slots for s in slot.options if s.made == "to order"}
    blind = dict.fromkeys(
        s.name for c in candidates for s in c.stages if s.model == SOBOL and s.name in designed
    )
    return [
        f"No Glow model covers stage {name}, so it started from Sobol samples. "
        "`cascade train` on the system file trains one for it."
        for name in blind
    ]


def _result(system: System, seed: int, candidates: Sequence[Candidate]) -> Result:
    rank_by = system.manufacturing.rank_by
    order = ranked(candidates, rank_by)
    return Result(system, seed, order, why_first(order, rank_by))


def solve(system: System, top: int, seed: int, *, use_models: bool = True) -> Result:
    if not 1 <= top <= MOST_CANDIDATES:
        raise InputError(f"top must be from 1 to {MOST_CANDIDATES}, not {top}")
    making, effort = system.manufacturing, Effort(np.random.default_rng(seed), use_models)
    chooses = making.grade != "none" or making.tolerances or making.rank_by != "yield"
    search = Search(system, effort, top, 2 * max(top, LEAST_IMPROVED) if chooses else top)
    search.run()
    blockers: tuple[Blocker, ...] = ()
    if search.found:
        finds = best_of(search.found, top, effort)
    else:
        finds, blockers = nearest([design for _, design in search.near], min(top, 3), effort)
        meeting = [find for find in finds if find.proof.meets_targets]
        finds, blockers = (meeting, ()) if meeting else (finds, forbidden(system) + blockers)
    candidates = [candidate_of(f.proof, stage_results(f.design, f.proof), seed) for f in finds]
    notes = _notes(candidates, system) if use_models else []
    if any(find.design.chain[0].is_widened for find in finds):
        notes.append(
            "The default ranges gave too few designs, so their lengths were widened tenfold."
        )
    if not blockers and len(finds) < top:
        notes.append(
            f"Of the {top} clearly different designs asked for, {len(finds)} could be found."
        )
    if not blockers and not search.found:
        notes.append(
            "These meet the targets with less than the usual margin: another tracer may disagree."
        )
    return replace(
        _result(system, seed, candidates),
        blockers=blockers,
        notes=tuple(notes),
        traces=effort.traces,
    )


def trace_fixed(system: System, seed: int) -> Result:
    design = Designs.empty(system)
    for slot in system.slots:
        stage = slot.options[0]
        free = [parameter.name for parameter in stage.parameters if parameter.is_free]
        free += ["material"] * (len(stage.materials) > 1) + ["type"] * (
            slot.optional or len(slot.options) > 1
        )
        if free:
            raise InputError(
                f"stage {slot.name} leaves {', '.join(free)} open, so "
                "there is nothing fixed to trace. "
                "Give each one value, or run design"
            )
        design = design.extended(
            stage, 0, np.array([[p.low for p in stage.parameters]], float), None
        )
    (proof,) = prove(design.assembly(as_drawn=True))
    return _result(system, seed, [candidate_of(proof, stage_results(design, proof), seed)])


def retrace(result: Result) -> Result:
    """Trace a report's surfaces afresh. Nothing that it claims about them is taken on trust."""
    system, seed = result.system, result.seed
    again = [
        candidate_of(prove(assembly_of(system, c))[0], c.stages, seed) for c in result.candidates
    ]
    fresh = _result(system, seed, again)
    blockers = () if fresh.meets_targets else result.blockers
    return replace(
        result, candidates=fresh.candidates, why_first=fresh.why_first, blockers=blockers
    )


def budget_for(system: System, candidate: Candidate, wanted_yield: float, seed: int) -> Budget:
    assembly = assembly_of(system, candidate)
    proofs = prove(assembly)
    if not proofs[0].meets_targets:
        raise InputError(
            f"candidate {candidate.rank} misses its targets, so no tolerances give it a yield"
        )
    return loosest_tolerances(
        assembly, method_for(proofs, assembly, rays_too=False), wanted_yield, seed
    )
