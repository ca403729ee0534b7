"""A candidate's figures in an engineer's words, for every kind of report."""

from collections.abc import Iterator

from cascade.optics.measures import Measure
from cascade.optics.types import AXES
from cascade.report.console import number
from cascade.results import Candidate, CheckResult, Metrics, Result
from cascade.spec.system import System

__all__ = [
    "achieved_rows",
    "check_title",
    "divergence",
    "extra_figures",
    "verdict",
    "yield_sentence",
]

_UNITS = {"deg": "°"}
_ALWAYS_SHOWN = (
    "min_core_fraction",
    "min_passed_fraction",
    "min_thickness_mm",
    "min_gap_mm",
    "max_length_mm",
)


def _asked(check: CheckResult) -> str:
    if check.min is not None and check.max is not None:
        if check.where == "centre":
            return f"{(check.min + check.max) / 2:.6g} ± {(check.max - check.min) / 2:.4g}"
        return f"{check.min:g} to {check.max:g}"
    return f"min {check.min:g}" if check.max is None else f"max {check.max:g}"


def check_title(key: str, unit: str, measure: str | None) -> str:
    words = key.removesuffix(f"_{unit}").removeprefix("min_").removeprefix("max_").replace("_", " ")
    notes = [_UNITS.get(unit, unit), Measure.named(measure).label if measure else ""]
    return f"{words} ({' '.join(filter(None, notes))})" if any(notes) else words


def divergence(system: System, axis: int, metrics: Metrics, *, worst: bool) -> float | None:
    """One axis's divergence among `metrics`, in the measure and the unit of its target."""
    is_fwhm = system.measures("divergence")[axis].name == "fwhm"
    degrees = metrics[f"{AXES[axis]}_{'divergence' if is_fwhm else 'width'}{'_worst' * worst}_deg"]
    target = system.target("divergence", axis)
    return degrees and degrees * (target.per_unit if target else 1.0)


def achieved_rows(system: System, candidate: Candidate) -> Iterator[list[str]]:
    """What was asked against what was traced: title, asked, centre, worst, verdict."""
    metrics, by_key = candidate.metrics, {target.key: target for target in system.targets}
    for axis in (1, 0):
        if not system.target("divergence", axis):
            name = f"{AXES[axis]}_divergence"
            figures = (number(metrics[f"{name}{part}_deg"]) for part in ("", "_worst"))
            yield [check_title(name, "deg", "fwhm"), "", *figures, ""]
    for key in dict.fromkeys(check.key for check in candidate.checks):
        checks = [check for check in candidate.checks if check.key == key]
        first, last, met = checks[0], checks[-1], all(check.met for check in checks)
        centre, worst = "", number(last.achieved)
        if (target := by_key.get(key)) and target.quantity == "divergence":
            middle, edge = (
                divergence(system, target.axis or 0, metrics, worst=w) for w in (False, True)
            )
            centre, worst = number(middle), worst if last.where == "everywhere" else number(edge)
        elif target and target.quantity in ("beam_size", "scan"):
            centre = number(metrics.get(key, 0.0))
        if target or not met or key in _ALWAYS_SHOWN:
            asked = ", ".join(map(_asked, checks))
            yield [
                check_title(key, first.unit, first.measure),
                asked,
                centre,
                worst,
                "met" if met else "MISS",
            ]


def extra_figures(result: Result, candidate: Candidate) -> Iterator[tuple[str, str]]:
    """What an engineer asks next, as (name, figure)."""
    system, m, measures = result.system, candidate.metrics, result.measures

    def per_axis(stem: str, unit: str) -> str:
        keys = {
            axis: f"{axis}_{stem}" for axis in AXES[::-1] if m.get(f"{axis}_{stem}") is not None
        }
        labels = {
            key: f" {Measure.named(measures[key]).label}" if key in measures else ""
            for key in keys.values()
        }
        return ", ".join(
            f"{number(m[key], 3)} {unit}{labels[key]} {axis}" for axis, key in keys.items()
        )

    def percent(key: str) -> str:
        return "-" if m.get(key) is None else f"{m[key]:.1%}"

    lines = {
        "Beam at the exit": per_axis("beam_size_mm", "mm"),
        f"Beam at {system.environment.range_m:g} m": per_axis("beam_size_at_range_mm", "mm"),
        "Wavefront error": per_axis("wavefront_rms_waves", "waves RMS"),
        "Transmission": ", ".join(
            f"{percent(f'transmission_{s}')} {s}" for s in ("bare", "coated")
        ),
    }
    for prefix, name in (("", "Scan"), ("vertical_", "Vertical scan")):
        if (points := m.get(f"{prefix}resolvable_points")) is not None:
            lines[name] = (
                f"{number(m[f'{prefix}scan_deg'])}°, {points:.0f} resolvable points "
                f"({Measure.named(measures[f'{prefix}resolvable_points']).label}), "
                f"{percent(f'{prefix}scan_nonlinearity')} from linear"
            )
    if m.get("scan_bow_deg"):
        lines["Bow of a scan line"] = f"{number(m['scan_bow_deg'], 3)}°"
    if m.get("max_slope_deg") is not None:
        lines["Shape"] = (
            f"steepest slope {number(m['max_slope_deg'], 3)}°, aspect "
            f"ratio {number(m['max_aspect_ratio'], 2)}"
        )
    for lens in candidate.manufacturability.lenses:
        if lens.cost_reasons:
            lines[f"Relative cost of {lens.name}"] = (
                f"{lens.cost:g} ({', '.join(lens.cost_reasons)})"
            )
    return ((name, figure) for name, figure in lines.items() if figure)


def verdict(result: Result) -> str:
    count = sum(candidate.meets_targets for candidate in result.candidates)
    if not result.system.targets:
        return "no targets" + ", and a limit is missed" * (not count)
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
        words += f" As built, 95% point within {making.pointing_error_deg:.2g}°."
    return words
