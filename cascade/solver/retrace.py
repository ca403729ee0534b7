"""Tracing a report afresh. Nothing that it claims about its surfaces is taken on trust."""

import logging
import math
from dataclasses import replace

from cascade.analysis.evaluate import evaluate
from cascade.analysis.fidelity import PROOF
from cascade.assembly import assembly_of
from cascade.errors import InputError
from cascade.results import Candidate, Result
from cascade.solver.best_for import best_for
from cascade.solver.candidates import candidate_of, design_notes
from cascade.solver.consistency import (
    check_chain,
    check_materials,
    check_placement,
    shape_conflicts,
)
from cascade.solver.figures import reported_figures
from cascade.solver.ranking import ranked_result

__all__ = ["reranked", "retraced", "retraced_candidate"]

_RAY_FIGURES = ("vertical_divergence_deg", "horizontal_divergence_deg", "scan_deg", "length_mm")
"""They follow from geometry alone, so a later release gives the same for the same surfaces."""
_SAME_FIGURE = 0.005
"""Relative. It allows for another sampling of the rays."""

log = logging.getLogger("cascade")


def _has_moved(stored: Candidate, fresh: Candidate) -> bool:
    """Whether the surfaces are no longer those that gave the stored figures."""
    before, now = (c.metrics | (c.ray_metrics or {}) for c in (stored, fresh))
    return any(
        not math.isclose(before[key] or 0.0, now.get(key) or 0.0, rel_tol=_SAME_FIGURE)
        for key in _RAY_FIGURES
        if key in before
    )


def retraced_candidate(result: Result, rank: int) -> Candidate:
    """One candidate with the figures and the verdict that its surfaces give now.

    Edited surfaces are traced as they stand, and lose the parameters that no longer describe them.
    Any other disagreement is refused, as the trace would leave the edit out.
    """
    stored = result.candidate(rank).model_copy(update={"rank": rank})
    check_chain(result.system, stored)
    assembly = assembly_of(result.system, stored)
    check_materials(assembly, stored)
    conflicts = shape_conflicts(assembly, stored)
    stages = [
        stage.model_copy(update={"parameters": {}}) if stage.name in conflicts else stage
        for stage in stored.stages
    ]
    proof = evaluate(assembly, result.system.requirements, PROOF)
    fresh = candidate_of(proof, reported_figures(proof)[0], stages, result.seed)
    if not conflicts:
        check_placement(stored, fresh)
    for conflict in conflicts.values():
        if not _has_moved(stored, fresh):
            raise InputError(
                f"candidate {rank} disagrees with itself: {conflict}. Make the two agree, or empty "
                "that stage's `parameters` to have its surfaces traced as they stand"
            )
        log.warning("Candidate %d was edited: %s. Its surfaces are what is traced", rank, conflict)
    return fresh.model_copy(update={"rank": rank})


def _same_demands(stored: Candidate, fresh: Candidate) -> bool:
    before, now = ({(c.key, c.where, c.min, c.max) for c in one.checks} for one in (stored, fresh))
    return bool(before) and before <= now


def retraced(result: Result) -> Result:
    """Every candidate afresh, in its stored place, without any sentence that no longer holds."""
    ranks = range(1, len(result.candidates) + 1)
    candidates = tuple(retraced_candidate(result, rank) for rank in ranks)
    in_order = ranked_result(result.system, result.seed, candidates)
    why_first = in_order.why_first
    if in_order.candidates != candidates:
        why_first = "These are the saved ranks. `cascade evaluate` ranks on the present figures."
    still_blocked = not in_order.meets_targets and _same_demands(result.candidate(1), candidates[0])
    blockers = result.blockers if still_blocked else ()
    notes = result.notes
    if result.system.is_fixed:  # its only notes are of what was traced
        notes = design_notes(result.system, candidates)
    return replace(
        in_order,
        candidates=candidates,
        why_first=why_first,
        best_for=best_for(result.system, candidates),
        blockers=blockers,
        notes=notes,
        traces=result.traces,
        restocked=result.restocked if candidates[0] == result.candidates[0] else (),
    )


def reranked(result: Result) -> Result:
    in_order = ranked_result(result.system, result.seed, result.candidates)
    return replace(
        result,
        candidates=in_order.candidates,
        why_first=in_order.why_first,
        best_for=in_order.best_for,
    )
