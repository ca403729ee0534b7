"""The report as one web page that needs no other file, and as a fragment for a notebook."""

from collections.abc import Callable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from cascade.report import (
    beam,
    bill,
    caustic,
    channels,
    columns,
    comparison,
    coupling,
    footprints,
    job,
    layout,
    lenses,
    pictures,
    prescription,
    receiver,
    scan,
    svg,
    tables,
    tolerances,
    wording,
)
from cascade.report.chart import Chart, NothingToPlot
from cascade.results import Candidate, Result

__all__ = ["notebook_html", "render_html", "watched_html"]


def _attempt(
    charts: Callable[[Result, Candidate], list[Chart]], result: Result, candidate: Candidate
) -> list[Chart] | str:
    """The charts, or why there are none."""
    try:
        return charts(result, candidate)
    except NothingToPlot as reason:
        return str(reason)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("cascade.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        attempt=_attempt, beam=beam, bill=bill, caustic=caustic, channels=channels, columns=columns,
        comparison=comparison, coupling=coupling, footprints=footprints, job=job, layout=layout,
        lenses=lenses, pictures=pictures, prescription=prescription, receiver=receiver, scan=scan,
        svg=svg, tables=tables, tolerances=tolerances, wording=wording,
    )  # fmt: skip
    return templates


def render_html(result: Result) -> str:
    """The whole report. Save it as UTF-8."""
    return _templates().get_template("page.html").render(result=result, version=None)


def watched_html(result: Result | None, version: int) -> str:
    """The page of `design --watch`, which asks its server for `status` and follows that.

    The page without a result is version 0, and each new result's is the next.
    """
    name = "page.html" if result else "page.waiting.html"
    return _templates().get_template(name).render(result=result, version=version)


def notebook_html(result: Result) -> str:
    """The verdict, the candidates and the first one's layout and checks, without scripts."""
    return _templates().get_template("notebook.html").render(result=result)
