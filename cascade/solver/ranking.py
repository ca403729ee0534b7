"""Putting candidates in order, and saying why the first is first."""

import math
from collections.abc import Iterator, Sequence

from cascade.results import Candidate, Result
from cascade.solver.aims import DRAWBACK_OBJECTIVE, DRAWBACK_YIELD
from cascade.solver.best_for import best_for
from cascade.solver.criteria import COST, YIELD, Criterion, criteria_of, drawbacks_of, intricacy_of
from cascade.spec.system import System

__all__ = ["ranked_result"]

_CLEARLY_CHEAPER = 0.98
"""Of the first design's cost. The cost model cannot tell a smaller saving."""


def _plainer(system: System, ranked: Sequence[Candidate], first: Criterion) -> list[Candidate]:
    """Those with the fewest drawbacks, of all that have fewer than the best and come near it."""
    if not ranked or system.manufacturing.rank_by != "yield":
        return []
    best, worth = ranked[0], math.inf  # without tolerances, every design does as well
    if system.objective:
        worth = DRAWBACK_OBJECTIVE * abs(first.read(best))
    elif first is YIELD:
        worth = DRAWBACK_YIELD
    near = []
    for candidate in ranked:
        saved = drawbacks_of(system, best) - drawbacks_of(system, candidate)
        is_near = saved > 0 and first.key(candidate) - first.key(best) <= worth * saved
        if is_near and intricacy_of(candidate) == intricacy_of(best):
            near.append((saved, candidate))
    return [candidate for saved, candidate in near if saved == max(count for count, _ in near)]


def _ranked(
    system: System, candidates: Sequence[Candidate], criteria: Sequence[Criterion]
) -> tuple[tuple[Candidate, ...], int]:
    """Those that meet the targets, the simplest lens types first; then the misses, as they came.

    With them comes the number that lead because they are plainer.
    """
    meeting = sorted(
        (candidate for candidate in candidates if candidate.meets_targets),
        key=lambda c: (intricacy_of(c), *(criterion.key(c) for criterion in criteria)),
    )
    plainer = _plainer(system, meeting, criteria[0])
    order = plainer + [
        candidate for candidate in meeting if all(candidate is not c for c in plainer)
    ]
    order += [candidate for candidate in candidates if not candidate.meets_targets]
    ranked = tuple(c.model_copy(update={"rank": rank}) for rank, c in enumerate(order, 1))
    return ranked, len(plainer)


def _reasons(meeting: Sequence[Candidate], criteria: Sequence[Criterion]) -> Iterator[str]:
    """Each step that narrows the designs that meet the targets, until only the first is left."""
    first, *rivals = meeting
    if not rivals:
        yield "It is the only design here that meets every target and limit."
        return
    among = "Of the designs that meet the targets"
    if intricacy_of(first) < intricacy_of(rivals[-1]):
        rivals = [rival for rival in rivals if intricacy_of(rival) == intricacy_of(first)]
        among = f"Of the {len(rivals) + 1} that meet the targets with the simplest lens types"
        if not rivals:
            yield "It meets the targets with the simplest lens types."
            return
    for criterion in criteria:
        claim = f"{among}, it has the {criterion.best} {criterion.name}"
        tied = [rival for rival in rivals if criterion.key(rival) == criterion.key(first)]
        if not tied:
            second = rivals[0]
            yield f"{claim}: {criterion.against(first, second)} for design {second.rank}."
            least_likely_yield = first.manufacturability.yield_interval[0]
            if criterion is YIELD and YIELD.read(second) >= least_likely_yield:
                yield "That difference is within the trials' own scatter."
            return
        others = f"design {tied[0].rank}" if len(tied) == 1 else f"{len(tied)} others"
        yield f"{claim}, {criterion.text(first)}, level with {others}."
        rivals, among = tied, f"Of those {len(tied) + 1}"


def _cheaper_choices(meeting: Sequence[Candidate], criteria: Sequence[Criterion]) -> Iterator[str]:
    """The best-ranked design that costs less than the first, and the cheapest of all."""
    first = meeting[0]
    cheaper = [each for each in meeting if COST.key(each) < _CLEARLY_CHEAPER * COST.key(first)]
    if not cheaper:
        return
    cheapest = min(cheaper, key=COST.key)
    for choice in [cheapest] if cheapest is cheaper[0] else [cheaper[0], cheapest]:
        given_up = [
            f"{criterion.name} ({criterion.against(choice, first)})"
            for criterion in criteria
            if criterion.key(choice) > criterion.key(first)
        ]
        if intricacy_of(choice) > intricacy_of(first):
            given_up.append("the simpler lens types")
        yield (
            f"Design {choice.rank} costs {'least' if choice is cheapest else 'less'}, "
            f"{COST.against(choice, first)}, and gives up {' and '.join(given_up)}."
        )


def _why_first(candidates: Sequence[Candidate], criteria: Sequence[Criterion], plainer: int) -> str:
    meeting = [candidate for candidate in candidates if candidate.meets_targets]
    if not meeting:
        return "No design meets the targets. The first comes nearest."
    if plainer:
        rival, first = meeting[plainer], criteria[0]
        sentences = [
            "It has fewer aspheres, ball-like lenses or cramped gaps than "
            f"design {rival.rank}, which has the {first.best} {first.name}: "
            f"{first.against(rival, meeting[0])}."
        ]
    else:
        sentences = list(_reasons(meeting, criteria))
    sentences += _cheaper_choices(meeting, criteria)
    sensitivities = meeting[0].manufacturability.sensitivities
    if sensitivities and (costliest := sensitivities[0]).yield_cost > 0:
        sentences.append(
            f"The costliest tolerance of design 1 is {costliest.part} {costliest.tolerance} "
            f"(±{costliest.value:g}), at {100 * costliest.yield_cost:.1f} points of yield."
        )
    return " ".join(sentences)


def ranked_result(system: System, seed: int, candidates: Sequence[Candidate]) -> Result:
    criteria = criteria_of(system, candidates)
    order, plainer = _ranked(system, candidates, criteria)
    return Result(
        system, seed, order, _why_first(order, criteria, plainer), measures=system.measures,
        best_for=best_for(system, order),
    )  # fmt: skip
