"""A candidate's figures in an engineer's words, for every kind of report."""

import re
from collections import defaultdict
from collections.abc import Iterator

from cascade.analysis.metric import DEG, FRACTION, Figure
from cascade.analysis.metrics import metrics
from cascade.analysis.metrics.power import BareTransmission, CoatedTransmission
from cascade.analysis.metrics.size import SpotSize
from cascade.analysis.observers import Plane
from cascade.optics.materials import ROOM_C
from cascade.optics.measures import Measure
from cascade.optics.source import Source
from cascade.optics.types import AXES
from cascade.report import job
from cascade.report.cases import Cases, case_name
from cascade.report.console import number
from cascade.report.widths import AngleUnit, widths_of
from cascade.results import Candidate, CheckResult, LensMaking, Metrics, Result, StageResult
from cascade.spec.system import System
from cascade.stages.base import Mount

__all__ = [
    "candidates_note", "check_name", "check_title", "environment_sentence", "extra_figures",
    "key_words", "misses", "mount_words", "process_words", "rays_sentence", "sink_name",
    "source_words", "titled",
    "verdict", "yield_details", "yield_sentence",
]  # fmt: skip

_BOUGHT = "bought"
_UNPRICED_COST = "The cost leaves out parts that are bought."
_PRICED_COST = (
    "The cost is in your prices, with the dearest part's for a stock lens that has none. "
    "A lens that is made to order adds only its relative cost."
)
_SPELLINGS = {"m2": "M²", "rayleigh": "Rayleigh", "rms": "RMS"}
_COMPOUNDS = {"f theta": "f-theta", "keep out": "keep-out"}


def _unit_signs() -> dict[str, str]:
    """By the ends of keys."""
    units = (unit for metric in metrics().values() for unit in metric.units)
    return {unit.suffix: unit.symbol for unit in units if unit.suffix}


def titled(words: str) -> str:
    """With a first capital, and any others kept."""
    return words[:1].upper() + words[1:]


def key_words(key: str) -> str:
    """A target's or a limit's key, without its unit and its `min` or `max`."""
    stage, _, own = key.rpartition(".")  # a lens's own limit starts with its name
    stem = re.sub(rf"^(min|max)_|_({'|'.join(_unit_signs())})$", "", own)
    words = " ".join(_SPELLINGS.get(word, word) for word in stem.split("_"))
    for spaced, hyphenated in _COMPOUNDS.items():
        words = words.replace(spaced, hyphenated)
    return f"{words} of {stage}" if stage else words


def check_name(system: System, check: CheckResult) -> str:
    """What it judges and, for a width of which there are many, where."""
    name, extents = key_words(check.key), job.extents(system)
    if not (check.measure and extents):
        return name
    if check.where == "centre" and any(system.scan_deg):
        return f"{name} at the centre"
    return f"{name} over {extents}"


def check_title(check: CheckResult, name: str) -> str:
    """The name, with the check's unit and measure."""
    label = _unit_signs().get(check.unit, check.unit)
    if check.measure:
        label += f" {Measure.named(check.measure).label}"
    return f"{name} ({label})" if label else name


def _waist_words(source: Source) -> list[str]:
    """The size of a Gaussian source, which sets that of its image."""
    if not all(emitter.is_gaussian and emitter.sigma_mm for emitter in source.emitters):
        return []
    up, across = (number(4000 * source.emitters[axis].sigma_mm) for axis in (1, 0))
    if up == across:
        return [f"waist {up} µm across at 1/e²"]
    return [f"waist {up} µm vertical by {across} µm horizontal at 1/e²"]


def _pupil_words(source: Source) -> list[str]:
    words, (across, up) = [f"{4 * source.emitters[0].sigma_mm:g} mm pupil"], source.field_deg
    if across or up:
        words.append(f"full field {across:g}° horizontal by {up:g}° vertical")
    return words


def _channel_words(source: Source) -> list[str]:
    rows = [
        f"{row.count:,} {axis} channels at {1000 * row.pitch_mm:g} µm pitch"
        for axis, row in zip(AXES, source.channels, strict=True)
        if row.count > 1
    ]
    return [" by ".join(rows)] if rows else []


def source_words(result: Result) -> str:
    source = result.system.source
    words = [f"{source.wavelength_nm:g} nm"]
    if source.is_receiver:
        words += _pupil_words(source)
    else:
        for width in widths_of(result):
            words.append(width.text(source.emitters[width.axis].sigma_deg * width.measure.sigmas))
    if job.delivers(result.system):
        words += _waist_words(source)
    words += _channel_words(source)
    for axis, extent in zip(AXES, source.scan_deg, strict=True):
        if extent:
            words.append(f"{extent:g}° {axis} scan")
    return ", ".join(words)


def sink_name(system: System) -> str:
    """What a chain that delivers its light ends on: `fibre`, `detector` or `plane`."""
    return system.slots[-1].options[0].type


def mount_words(mount: Mount) -> str:
    if mount.spacer_per_k is None:
        return mount.carrier
    spacer = f"{1e6 * mount.spacer_per_k:.4g} ppm/K"
    if mount.spacer_name:
        spacer = f"{mount.spacer_name} ({spacer})"
    return f"{mount.carrier}, by a spacer of {spacer}"


def process_words(stage: StageResult, lens: LensMaking) -> str:
    """A part with no process is bought, unless it has no material either, as a mirror has none."""
    return lens.process or (_BOUGHT if stage.material else "-")


def candidates_note(result: Result) -> str:
    """What the table of candidates leaves unsaid, if anything."""
    system, sentences = result.system, []
    if (extents := job.extents(system)) and job.shows_far_field(system):
        sentences.append(f"Widths are at the centre of {extents}, and the worst is the widest.")
    if extents and any(t.metric == SpotSize() and t.everywhere for t in system.targets):
        sentences.append(f"A spot is at the centre of {extents}, and its worst is the one judged.")
    if system.corners:
        figures = "Figures as drawn" if job.delivers(system) else "Angles"
        sentences.append(
            f"{figures} are at {ROOM_C:g} °C and {system.source.wavelength_nm:g} nm; "
            "the verdict and the yield cover the whole environment."
        )
    if any(
        _BOUGHT
        in map(process_words, candidate.stages, candidate.manufacturability.lenses, strict=True)
        for candidate in result.candidates
    ):
        sentences.append(_PRICED_COST if job.has_prices(system) else _UNPRICED_COST)
    return " ".join(sentences)


def misses(result: Result, candidate: Candidate) -> Iterator[str]:
    """Each miss, and then every temperature and wavelength at which there is one."""
    yield from candidate.misses
    if any(corner.missed for corner in candidate.environment):
        failing = [case for case in Cases(result, candidate).coldest_first() if case.missed]
        yield f"It misses at {'; '.join(map(case_name, failing))}."


def rays_sentence(result: Result, candidate: Candidate) -> str:
    """How far rays alone are off, if they are."""
    if not (rays := candidate.ray_metrics):
        return ""
    widths, moved = widths_of(result) if job.shows_far_field(result.system) else [], []
    if any(width.degrees(rays) != width.degrees(candidate.metrics) for width in widths):
        moved.append(" and ".join(width.text(width.degrees(rays)) for width in widths))
    differing = {key: value for key, value in rays.items() if value != candidate.metrics.get(key)}
    for label, words in _listed(result, differing).items():
        moved.append(f"{words} for the {label[0].lower()}{label[1:]}")
    return f"These are diffraction's figures. Rays alone give {'; '.join(moved)}." if moved else ""


def environment_sentence(system: System) -> str:
    environment, ranges = system.environment, []
    for ends, unit in ((environment.temperature_c, "°C"), (environment.wavelength_nm, "nm")):
        if ends:
            ranges.append(f"from {ends[0]:g} to {ends[1]:g} {unit}")
    words = f"The targets must hold {' and '.join(ranges)}."
    if environment.temperature_c and (housing := environment.housing):
        name = f", {housing.name}," if housing.name else ""
        words += f" The housing{name} expands by {housing.expansion_per_k * 1e6:.4g} ppm/K."
    return words


def _figure_words(result: Result, figure: Figure, value: float) -> str:
    metric, unit = figure.metric, figure.metric.units[0]
    if unit == FRACTION:
        words = [f"{value:.1%}"]
    else:
        words = [f"{number(value, 3)}°" if unit == DEG else number(value, 3)]
        words.append("" if unit == DEG else unit.symbol)
    if measure := result.measures.get(metric.name(figure.axis)):
        words.append(Measure.named(measure).label)
    if metric.per_axis:
        words.append(AXES[figure.axis])
    return " ".join(filter(None, words))


def figure_label(system: System, figure: Figure) -> str:
    plane = figure.observer.stage if isinstance(figure.observer, Plane) else None
    label = figure.metric.label.format(range_m=system.environment.range_m, plane=plane)
    if figure.metric == SpotSize() and (extents := job.extents(system)):
        return f"{label}, at the centre of {extents}"
    return label


def _listed(result: Result, values: Metrics) -> dict[str, str]:
    """Those of the values that have no table of their own, in words, by their labels."""
    parts: dict[str, list[str]] = defaultdict(list)
    for figure in result.system.reported_figures:
        value = values.get(figure.metric.name(figure.axis))
        is_listed = figure.metric.shown == "listed" and job.shows(result.system, figure)
        if is_listed and value is not None:
            parts[figure_label(result.system, figure)].append(_figure_words(result, figure, value))
    return {label: ", ".join(words) for label, words in parts.items()}


def extra_figures(result: Result, candidate: Candidate) -> Iterator[tuple[str, str]]:
    """Every metric that has no table of its own, and the costs, as (name, figure)."""
    lines = _listed(result, candidate.metrics)
    for metric in (BareTransmission, CoatedTransmission):
        if candidate.unknown_absorption and metric.label in lines:
            unknown = ", ".join(candidate.unknown_absorption)
            lines[metric.label] += f" at most, as the absorption of {unknown} is unknown"
    for lens in candidate.manufacturability.lenses:
        if lens.cost_reasons:
            lines[f"Relative cost of {lens.name}"] = (
                f"{lens.cost:g} ({', '.join(lens.cost_reasons)})"
            )
    return iter(lines.items())


def verdict(result: Result) -> str:
    count = sum(candidate.meets_targets for candidate in result.candidates)
    if not result.system.targets:
        return "no targets" if count else "no targets, and a limit is missed"
    if count:
        return f"{count} design{'s meet' if count > 1 else ' meets'} the targets"
    return "NO design meets the targets"


def yield_sentence(system: System, candidate: Candidate) -> str:
    making = candidate.manufacturability
    if not making.trials:
        return "No tolerances are set, so no yield was estimated."
    low, high = making.yield_interval
    words = (
        f"Yield {making.yield_:.2%} (95% interval {low:.2%} to {high:.2%}) "
        f"in {making.trials:,} trials, grade {system.manufacturing.grade}."
    )
    if making.yield_without_compensators is not None:
        words += f" Without alignment it is {making.yield_without_compensators:.2%}."
    if making.pointing_error_deg is not None:
        unit = AngleUnit.of(system, system.target("pointing_error"))
        words += f" As built, 95% point within {unit.text(making.pointing_error_deg, 2)}."
    return words


def _failures(system: System, candidate: Candidate) -> Iterator[str]:
    """Each check that some builds fail, the commonest first."""
    making, checks = candidate.manufacturability, {(c.key, c.where): c for c in candidate.checks}
    for spread in sorted(making.as_built, key=lambda spread: -spread.failed):
        if spread.failed:
            name = check_name(system, checks[spread.key, spread.where])
            yield f"{name} ({100 * spread.failed:.3g}%)"


def _compensators(system: System, candidate: Candidate) -> Iterator[str]:
    for stage in candidate.stages:
        for kind, adjustment in system.manufacturing.compensators.get(stage.name, ()):
            if adjustment:
                words = f"{stage.name} {kind}, over ±{adjustment.range_mm:g} mm"
                if adjustment.resolution_mm:
                    words += f" in steps of {adjustment.resolution_mm:g} mm"
                yield words


def yield_details(system: System, candidate: Candidate) -> Iterator[str]:
    """Which checks the failing builds fail, and what the yield assumed."""
    making = candidate.manufacturability
    if not making.trials:
        return
    if failures := list(_failures(system, candidate)):
        yield f"Checks that builds fail, as a share of all builds: {', '.join(failures)}."
    elif making.yield_ == 1:
        yield "No simulated build fails a check."
    if system.sink and not any(target.metric.place == "sink" for target in system.targets):
        yield "No target is on the coupling, so the yield says nothing of it."
    yield from making.assumptions
    if compensators := list(_compensators(system, candidate)):
        yield f"Compensators: {'; '.join(compensators)}."
