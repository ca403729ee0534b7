"""The report for a terminal. It fits 80 columns, and reads the same when piped."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from cascade.report.console import console, number, table
from cascade.report.wording import achieved_rows, extra_figures, verdict, yield_sentence
from cascade.results import Candidate, Result
from cascade.spec.system import System

__all__ = ["print_result"]

_MOST_SENSITIVITIES = 5


def _heading(words: str, style: str = "bold") -> Text:
    return Text(f"\n{words}", style=style)


def _graph(system: System) -> Iterator[RenderableType]:
    source = system.source
    across, up = (number(emitter.fwhm_deg, 3) for emitter in source.emitters)
    scan = " x ".join(f"{extent:g}°" for extent in source.scan_deg if extent)
    yield (
        f"source  {source.wavelength_nm:g} nm, {up}° vertical x {across}° horizontal (FWHM)"
        + f", scan {scan}" * bool(scan)
    )
    for slot in system.slots:
        types = " | ".join(
            stage.type + f" ({stage.axis})" * bool(stage.terms) for stage in slot.options
        )
        materials = " | ".join(material.name for material in slot.options[0].materials)
        yield (
            f"  -> {slot.name}{' (optional)' * slot.optional}: {types}"
            + f" in {materials}" * bool(materials)
        )


def _ranking(result: Result) -> RenderableType:
    slots = result.system.slots
    chain_varies = any(slot.optional or len(slot.options) > 1 for slot in slots)

    def row(c: Candidate) -> list[str]:
        making = c.manufacturability
        parts = [
            f"{s.name}:{s.material}" if chain_varies else s.material for s in c.stages if s.material
        ]
        keys = ("vertical_divergence_deg", "horizontal_divergence_deg", "scan_deg")
        return [
            str(c.rank),
            "met" if c.meets_targets else "MISS",
            " ".join(map(str, parts)),
            *(number(c.metrics[key]) for key in keys),
            f"{c.length_mm:.2f}",
            f"{making.yield_:.2%}" if making.trials else "-",
            f"{making.cost:.1f}",
        ]

    headings = [
        "#",
        "",
        "materials",
        "vertical\nFWHM °",
        "horiz.\nFWHM °",
        "scan\n°",
        "length\nmm",
        "yield",
        "rel.\ncost",
    ]
    return table(headings, map(row, result.candidates), left=3)


def _exact(value: float | None) -> str:
    return "flat" if value is None else f"{value:.7g}"


def _prescription(candidate: Candidate) -> Iterator[RenderableType]:
    rows, notes = [], []
    for stage, lens in zip(candidate.stages, candidate.manufacturability.lenses, strict=True):
        made = f", {stage.material}, {lens.process}" if stage.material else ""
        yield f"{stage.name}: {stage.type}{made}" + f", from {stage.model}" * bool(stage.model)
        for at in stage.surfaces:
            s = candidate.surfaces[at]
            sizes = (
                s.z_mm,
                s.radius_mm,
                s.conic,
                round(s.index_after, 5),
                s.half_width_mm,
                s.half_height_mm,
            )
            rows.append([str(at + 1), stage.name, s.axis, *map(_exact, sizes)])
            details = [f"A{4 + 2 * i} {_exact(term)}" for i, term in enumerate(s.aspheric) if term]
            details += [f"sweep radius {_exact(s.sweep_radius_mm)} mm"] * (
                s.sweep_radius_mm is not None
            )
            moves = ("decentre_x_mm", "decentre_y_mm", "tilt_x_deg", "tilt_y_deg", "twist_deg")
            details += [f"{key} {getattr(s, key):.6g}" for key in moves if getattr(s, key)]
            details += [f"mirror, scanning {s.scan_deg[0]:g}° x {s.scan_deg[1]:g}°"] * any(
                s.scan_deg
            )
            notes += [f"Surface {at + 1}: {', '.join(details)}"] * bool(details)
    headings = [
        "",
        "",
        "axis",
        "z\nmm",
        "radius\nmm",
        "conic",
        "index\nafter",
        "half\nwidth",
        "half\nheight",
    ]
    yield ""
    yield table(headings, rows, left=3)
    yield from notes


def _environment(candidate: Candidate) -> RenderableType:
    keys = ("vertical_divergence_deg", "horizontal_divergence_deg", "scan_deg")
    rows = [
        [
            f"{c.temperature_c:g} °C, {c.wavelength_nm:g} nm",
            *(number(c.metrics[key]) for key in keys),
        ]
        for c in candidate.environment
    ]
    return table(["at the corners", "vertical FWHM °", "horizontal FWHM °", "scan °"], rows)


def _details(result: Result, candidate: Candidate) -> Iterator[RenderableType]:
    yield from _prescription(candidate)
    yield ""
    yield table(
        ["", "asked", "centre", "worst", ""], achieved_rows(result.system, candidate), left=2
    )
    if rays := candidate.ray_metrics:
        yield (
            "\nThese are diffraction's figures. Rays alone give "
            f"{number(rays['vertical_divergence_deg'])}° "
            f"vertical and {number(rays['horizontal_divergence_deg'])}° horizontal (FWHM)."
        )
    if candidate.environment:
        yield ""
        yield _environment(candidate)
    yield ""
    yield from (f"{name}: {figure}" for name, figure in extra_figures(result, candidate))
    yield f"\n{yield_sentence(result.system, candidate)}"
    if entries := candidate.manufacturability.sensitivities[:_MOST_SENSITIVITIES]:
        rows = [
            [
                f"{s.part} {s.tolerance}",
                f"±{s.value:g}",
                f"{100 * s.yield_cost:.1f}",
                f"{s.margin_share:.0%}",
            ]
            for s in entries
        ]
        yield ""
        yield table(["costliest tolerances", "", "points of yield", "margin used"], rows)


def _report(result: Result) -> Iterator[RenderableType]:
    count, best = sum(c.meets_targets for c in result.candidates), result.candidates[0]
    yield Text(
        f"{result.system.name}: {verdict(result)}\n", style="bold green" if count else "bold red"
    )
    yield from _graph(result.system)
    yield ""
    yield _ranking(result)
    for candidate in result.candidates:
        if candidate.misses:
            yield _heading(f"Design {candidate.rank} misses", "bold red")
            yield from (f"- {miss}" for miss in candidate.misses)
    if result.blockers:
        yield _heading("What blocks")
        yield from (f"- {blocker.key}: {blocker.reason}" for blocker in result.blockers)
    yield _heading("Design 1" + " (a miss: do not build it)" * (not best.meets_targets))
    if count > 1:
        yield f"{result.why_first}\n"
    yield from _details(result, best)
    yield from (f"\nNote: {note}" for note in result.notes)


def print_result(result: Result) -> None:
    out = console()
    for part in _report(result):
        out.print(part)
