"""The report for a terminal. It fits 80 columns, and reads the same when piped."""

from collections import defaultdict
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from cascade.report import bill, columns, coupling, lenses, prescription, tables, wording
from cascade.report.console import MISS_STYLE, console
from cascade.report.fitting import Fitted
from cascade.results import Candidate, Result
from cascade.spec.stages import Slot
from cascade.stages.base import Stage
from cascade.stages.folding import Folding
from cascade.stages.free_lens import FreeLens
from cascade.stages.mirror import Mirror
from cascade.stages.sinks import SinkStage
from cascade.stages.stock import Stock

__all__ = ["print_result"]

_MOST_SENSITIVITIES = 5


def _heading(words: str, style: str = "bold") -> Text:
    return Text(f"\n{words}", style=style)


def _type(stage: Stage) -> str:
    if isinstance(stage, SinkStage):
        return f"{stage.type}, {stage.accepts.words}"
    if isinstance(stage, Mirror) and not stage.incidence_deg:
        return f"{stage.type} at 0°"
    if isinstance(stage, Folding):
        angle = f" at {stage.incidence_deg:g}°" if isinstance(stage, Mirror) else ""
        return f"{stage.type}{angle} ({stage.fold} fold)"
    has_axis = stage.terms or (isinstance(stage, FreeLens | Stock) and stage.axis != "both")
    return f"{stage.type} ({stage.axis})" if has_axis else stage.type


def _slot(slot: Slot) -> str:
    """Types that are made of the same materials are listed together."""
    name = f"{slot.name} (optional)" if slot.optional else slot.name
    types: dict[str, list[str]] = defaultdict(list)
    for stage in slot.kinds:
        choices = range(len(stage.materials))
        materials = " | ".join(stage.material_name(choice) or "" for choice in choices)
        types[materials and f" in {materials}"].append(_type(stage))
    return f"  -> {name}: {', or '.join(' | '.join(own) + made for made, own in types.items())}"


def _coupling(result: Result, candidate: Candidate) -> Iterator[RenderableType]:
    yield _heading(coupling.headline(result.system, candidate))
    if breakdowns := coupling.tables(result.system, candidate):
        yield from map(Fitted, breakdowns)
        yield coupling.alignment_sentence(result.system)


def _details(result: Result, candidate: Candidate) -> Iterator[RenderableType]:
    if result.system.sink:
        yield from _coupling(result, candidate)
    if objective := columns.objective_sentence(result, candidate):
        yield f"\n{objective}"
    if parts := bill.bill_table(candidate):
        yield _heading("Bill of materials")
        yield Fitted(parts)
        yield from bill.bill_notes(candidate)
    if forms := lenses.lens_table(result, candidate):
        yield Fitted(forms)
    yield Fitted(tables.making(result, candidate))
    yield from map(Fitted, prescription.prescription_tables(result, candidate))
    if prescription.is_placed(candidate):
        yield prescription.prescription_note(result, candidate)
    yield Fitted(tables.achieved(result, candidate))
    if rays := wording.rays_sentence(result, candidate):
        yield f"\n{rays}"
    if candidate.environment:
        yield f"\n{wording.environment_sentence(result.system)}"
        yield Fitted(tables.corners(result, candidate))
    yield ""
    yield from (f"{name}: {figure}" for name, figure in wording.extra_figures(result, candidate))
    yield f"\n{wording.yield_sentence(result.system, candidate)}"
    yield from (f"- {line}" for line in wording.yield_details(result.system, candidate))
    if candidate.manufacturability.sensitivities:
        yield _heading("Costliest tolerances")
        yield Fitted(tables.tolerances(candidate, _MOST_SENSITIVITIES))


def _report(result: Result) -> Iterator[RenderableType]:
    best = result.candidates[0]
    yield Text(
        f"{result.system.name}: {wording.verdict(result)}\n",
        style="bold green" if result.meets_targets else MISS_STYLE,
    )
    yield f"source  {wording.source_words(result)}"
    yield from map(_slot, result.system.slots)
    yield Fitted(tables.candidates(result))
    if note := wording.candidates_note(result):
        yield note
    if purposes := tables.best_for(result):
        yield Fitted(purposes)
    for candidate in result.candidates:
        if candidate.misses:
            yield _heading(f"Design {candidate.rank} misses", MISS_STYLE)
            yield from (f"- {miss}" for miss in wording.misses(result, candidate))
    if result.blockers:
        yield _heading("What blocks")
        yield from (f"- {blocker.key}: {blocker.reason}" for blocker in result.blockers)
    yield _heading("Design 1" if best.meets_targets else "Design 1 (a miss: do not build it)")
    if sum(candidate.meets_targets for candidate in result.candidates) > 1:
        yield result.why_first
    if changes := bill.changes_table(result):
        yield Fitted(changes)
    yield from _details(result, best)
    yield from (f"\nNote: {note}" for note in result.notes)


def print_result(result: Result) -> None:
    out = console()
    for part in _report(result):
        out.print(part)
