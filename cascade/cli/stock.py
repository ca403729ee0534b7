"""`stock`: list the lenses that a `stock` stage could pick from."""

import gc
import math
from pathlib import Path
from typing import Annotated

import typer

from cascade.cli.app import AsJson, app, progress_bar
from cascade.cli.materials import GlassFiles, checked_wavelength, library_with
from cascade.errors import InputError

_Span = Annotated[str | None, typer.Option(metavar="MM|LOW:HIGH", help="About this, or a range.")]


def _span(option: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    low, colon, high = text.partition(":")
    try:
        ends = (float(low or "-inf"), float(high or "inf")) if colon else (float(low), float(low))
    except ValueError:
        ends = math.nan, math.nan
    if not ends[0] <= ends[1]:
        raise InputError(f"{option} is a number in mm, or a range such as 20:50, not {text!r}")
    return ends


@app.command()
def stock(
    sources: Annotated[
        list[str] | None,
        typer.Argument(help=".zmx or .csv files, folders, patterns, or standard (the default)."),
    ] = None,
    more: Annotated[list[str] | None, typer.Option("--from", hidden=True)] = None,
    match: Annotated[
        list[str] | None,
        typer.Option(metavar="WORD", help="In the name, form or glass: LA1, doublet, N-BK7."),
    ] = None,
    focal_length: _Span = None,
    diameter: _Span = None,
    wavelength: Annotated[
        float | None,
        typer.Option(metavar="NM", help="Give the focal lengths here, and choose coatings for it."),
    ] = None,
    catalogue: GlassFiles = None,
    skipped: Annotated[bool, typer.Option("--skipped", help="Say why files were skipped.")] = False,
    as_json: AsJson = False,
) -> None:
    """List and filter stock lenses."""
    with progress_bar("Reading the lenses"):
        from cascade.optics.materials import ROOM_C
        from cascade.report.stock import print_stock
        from cascade.spec.stock.catalogue import open_catalogue
        from cascade.spec.stock.filters import Wanted, about
        from cascade.spec.stock.standard import STANDARD

        gc.disable()  # a large folder makes many objects and no cycles, and the process soon ends
        wanted = Wanted(
            checked_wavelength(wavelength),
            tuple(match or ()),
            about(_span("--focal-length", focal_length), is_focal=True),
            about(_span("--diameter", diameter)),
        )
        named = [*(sources or ()), *(more or ())] or [STANDARD]
        found = open_catalogue(named, Path(), library_with(catalogue), wavelength)
        if wavelength:
            found = found.usable_under([(ROOM_C, wavelength)])
    print_stock(found, wanted.among(found.parts), wavelength, with_reasons=skipped, as_json=as_json)
