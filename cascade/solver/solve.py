"""The solver's entry: search for designs, then optimise them or diagnose the miss."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from threading import Event

import numpy as np

from cascade.errors import InputError
from cascade.proposals.sobol import SOBOL
from cascade.results import Blocker, Candidate, Result
from cascade.solver.candidates import candidate_of, design_notes, stage_results
from cascade.solver.context import DONE, Context, Progress
from cascade.solver.diagnose import diagnose
from cascade.solver.figures import Reported, reported_figures
from cascade.solver.optimise import optimise
from cascade.solver.ranking import ranked_result
from cascade.solver.ratchet import ratcheted
from cascade.solver.search import Search
from cascade.solver.verify import Verified, by_chain
from cascade.spec.system import System
from cascade.stages.stock import Stock

__all__ = ["MOST_CANDIDATES", "solve"]

MOST_CANDIDATES = 200

# Progress in percent after each phase, roughly as a toleranced design spends its time.
_SEARCHED, _CHOSEN = 30, 60


def solve(
    system: System,
    top: int,
    seed: int,
    *,
    use_models: bool = True,
    effort: int = 1,
    progress: Callable[[int, int], None] | None = None,
    cancel: Event | None = None,
) -> Result:
    """The best `top` designs, or the nearest misses and what blocks them.

    `progress` is called with (done, total). Setting `cancel` raises `Cancelled` at the next trace.
    """
    context = Context(np.random.default_rng(seed), use_models, cancel, effort, Progress(progress))
    context.begin(0, _SEARCHED)
    search = Search.for_the_best(system, top, context)
    search.run()
    context.begin(_SEARCHED, _CHOSEN)

    if not (search.found or search.near_misses):
        raise InputError("there are too few parts for the stock stages. Check their quantities")
    blockers: tuple[Blocker, ...] = ()
    if search.found:
        chosen = optimise(ratcheted(search.found, context), top, context)
    else:
        chosen, blockers = diagnose(search.near_misses, top, context)
    context.begin(_CHOSEN, _CHOSEN)

    reported: dict[int, Reported] = {}
    for positions, proofs in by_chain(chosen):
        reported.update(zip(positions, reported_figures(proofs), strict=True))
    candidates = []
    for at, verified in enumerate(chosen):
        stages = stage_results(verified.design, verified.proof.modules)
        candidates.append(candidate_of(verified.proof, reported[at], stages, seed))
        done = _CHOSEN + (DONE - _CHOSEN) * len(candidates) // len(chosen)
        context.begin(done, done)

    notes = _untrained_notes(candidates, system) if use_models else []
    notes += _skipped_notes(system)
    notes += _search_notes(chosen, top)
    notes += design_notes(system, candidates)
    result = ranked_result(system, seed, candidates)
    return replace(result, blockers=blockers, notes=tuple(notes), traces=context.traces)


def _untrained_notes(candidates: Sequence[Candidate], system: System) -> list[str]:
    designed = {s.name for s in system.options.values() if s.made == "to order"}
    untrained = dict.fromkeys(
        s.name for c in candidates for s in c.stages if s.model == SOBOL and s.name in designed
    )
    return [
        f"No Glow model covers stage {name}, so it started from Sobol samples. "
        "`cascade train` on the system file trains one for it."
        for name in untrained
    ]


def _skipped_notes(system: System) -> list[str]:
    counts = [
        f"{stage.skipped:,} for {stage.name}"
        for stage in system.options.values()
        if isinstance(stage, Stock) and stage.skipped
    ]
    advice = "`cascade stock --skipped` on the same sources and --wavelength gives the reasons."
    return [f"Stock files or parts were skipped: {', '.join(counts)}. {advice}"] if counts else []


def _search_notes(chosen: Sequence[Verified], top: int) -> Iterator[str]:
    if any(verified.design.is_widened for verified in chosen):
        yield "The default ranges gave too few designs, so their lengths were widened tenfold."
    if not chosen[0].meets_targets:
        return
    if len(chosen) < top:
        yield f"Of the {top} clearly different designs asked for, {len(chosen)} could be found."
    if not all(verified.is_safe for verified in chosen):
        yield "These meet the targets with less than the usual margin: another tracer may disagree."
