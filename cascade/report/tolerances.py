"""Charts of a candidate as built: the spread of each figure, and the tolerances behind it."""

import numpy as np

from cascade.report.chart import BLUE, INK, Chart, Mark, NothingToPlot, upright
from cascade.report.wording import check_title
from cascade.results import AsBuilt, Candidate, CheckResult, Result

__all__ = ["as_built_charts", "sensitivity_charts"]

_MOST_BARS = 6


def _require(found: object, candidate: Candidate) -> None:
    if not candidate.manufacturability.trials:
        raise NothingToPlot("No tolerances are set, so no builds were simulated.")
    if not found:
        raise NothingToPlot("No beam leaves the simulated builds, so there is none to plot.")


def _histogram(spread: AsBuilt, check: CheckResult, trials: int, scans: bool) -> Chart:
    edges = np.linspace(spread.low, spread.high, len(spread.counts) + 1)
    shares = 100 * np.array(spread.counts) / trials
    marks = [Mark("area", edges.repeat(2), np.pad(shares.repeat(2), 1), BLUE)]
    marks += [upright(end, label="limit") for end in (check.min, check.max) if end is not None]
    if check.achieved is not None:
        marks.append(upright(check.achieved, INK, "without errors"))
    title = check_title(check.key, "", None).removesuffix(f" {check.unit}").capitalize()
    if scans and "divergence" in check.key:
        title += ", centre of the scan" if check.where == "centre" else ", worst in the scan"
    return Chart(
        title,
        check_title(check.key, check.unit, check.measure),
        "share of builds (%)",
        tuple(marks),
        f"Failed by {round(spread.failed * trials):,} of {trials:,} builds.",
        y_span=(0.0, 1.08 * shares.max()),
    )


def as_built_charts(result: Result, candidate: Candidate) -> list[Chart]:
    making, scans = candidate.manufacturability, any(result.system.scan_deg)
    _require(making.as_built, candidate)
    checks = {(check.key, check.where): check for check in candidate.checks}
    return [_histogram(s, checks[s.key, s.where], making.trials, scans) for s in making.as_built]


def sensitivity_charts(result: Result, candidate: Candidate) -> list[Chart]:
    entries = candidate.manufacturability.sensitivities
    _require(entries, candidate)
    charts = []
    for title, x_label, figure in (
        ("Costliest tolerances", "yield gained if the error were nil (points)", "yield_cost"),
        ("Tightest tolerances", "margin that the error alone can use up (%)", "margin_share"),
    ):
        ranked = sorted(entries, key=lambda entry: -getattr(entry, figure))[:_MOST_BARS]
        sizes, marks = [100 * getattr(entry, figure) for entry in ranked], []
        for row, (entry, size) in enumerate(zip(ranked, sizes, strict=True)):
            top, words = -row - 0.55, f"{entry.part} {entry.tolerance} ±{entry.value:g}"
            marks.append(Mark("area", [0, size, size, 0], [top, top, top - 0.35, top - 0.35]))
            marks.append(Mark("text", [0], [top], INK, words, "start"))
        if sizes[0] or figure == "margin_share":
            spans = (0.0, 1.05 * sizes[0] or 1.0), (-_MOST_BARS - 0.05, 0.0)
            charts.append(Chart(title, x_label, "", tuple(marks), "", *spans))
    return charts
