"""Saying in a few words what each candidate is best for."""

from collections.abc import Sequence
from itertools import combinations

from cascade.results import Candidate
from cascade.solver.criteria import COST, LENGTH, Criterion, criteria_of, drawbacks_of, intricacy_of
from cascade.spec.system import System

__all__ = ["best_for"]


def _superlative(criterion: Criterion) -> str:
    return "the shortest" if criterion is LENGTH else f"the {criterion.best} {criterion.name}"


def _budget(criterion: Criterion, candidate: Candidate) -> str:
    figure = criterion.text(candidate)
    if criterion is LENGTH:
        return f"within {figure}"
    if criterion is COST:
        return f"at a cost up to {figure}"
    return f"with {criterion.name} {figure} or better"


def _leader(criterion: Criterion, rivals: Sequence[Candidate], ties: Sequence[Criterion]) -> int:
    return min(rivals, key=lambda c: [each.key(c) for each in (criterion, *ties)]).rank


def _no_worse(
    candidate: Candidate, rivals: Sequence[Candidate], criteria: Sequence[Criterion]
) -> list[Candidate]:
    return [r for r in rivals if all(each.key(r) <= each.key(candidate) for each in criteria)]


def _choices(candidate: Candidate) -> list[tuple[str | None, str | None]]:
    return [(stage.material, stage.part) for stage in candidate.stages]


def _alternative(system: System, candidate: Candidate, better: Candidate) -> str:
    """For one that another design matches or beats in everything that is ranked."""
    if intricacy_of(candidate) < intricacy_of(better):
        return f"simpler lens types than design {better.rank}"
    if drawbacks_of(system, candidate) < drawbacks_of(system, better):
        return f"plainer lenses than design {better.rank}"
    if _choices(candidate) == _choices(better):
        return f"another form of design {better.rank}"
    kind = "parts" if candidate.bill_of_materials else "materials"
    return f"other {kind} than design {better.rank}"


def _words(
    system: System, candidate: Candidate, rivals: Sequence[Candidate], criteria: Sequence[Criterion]
) -> str:
    """What it leads in outright, or else under the fewest conditions."""
    varied = [each for each in criteria if len(set(map(each.key, rivals))) > 1]
    if leads := [each for each in varied if _leader(each, rivals, criteria) == candidate.rank]:
        return " and ".join(map(_superlative, leads))
    for count in range(1, len(varied)):
        for lead in varied:
            for held in combinations([each for each in varied if each is not lead], count):
                if _leader(lead, _no_worse(candidate, rivals, held), criteria) == candidate.rank:
                    budgets = ", ".join(_budget(each, candidate) for each in held)
                    return f"{_superlative(lead)} {budgets}"
    better = [each for each in _no_worse(candidate, rivals, criteria) if each is not candidate]
    return _alternative(system, candidate, better[0])


def best_for(system: System, candidates: Sequence[Candidate]) -> tuple[str, ...]:
    """For each of them, in the order of their ranks. A miss is best for nothing."""
    meeting = [candidate for candidate in candidates if candidate.meets_targets]
    if len(meeting) < 2:
        return ()
    criteria = criteria_of(system, candidates)
    return tuple(
        _words(system, each, meeting, criteria) if each.meets_targets else "" for each in candidates
    )
