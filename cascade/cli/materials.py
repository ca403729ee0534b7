"""`materials`: search the materials, and describe one."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cascade.cli.app import AsJson, app, progress_bar
from cascade.errors import InputError

if TYPE_CHECKING:
    from cascade.spec.library import Library

GlassFiles = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Also look for glasses in this .agf file. Repeat it."),
]


def checked_wavelength(wavelength: float | None) -> float | None:
    if wavelength is not None and not 0 < wavelength < math.inf:
        raise InputError(f"--wavelength is in nm, and must be over 0, not {wavelength:g}")
    return wavelength


def library_with(catalogues: list[Path] | None) -> Library:
    from cascade.spec.library import Library

    library = Library()
    for path in catalogues or ():
        library.add_catalogue(path)
    return library


@app.command()
def materials(
    words: Annotated[
        list[str] | None,
        typer.Argument(help="A material's name, part of one, or a maker: N-BK7, LAH, schott."),
    ] = None,
    wavelength: Annotated[
        float | None,
        typer.Option(metavar="NM", help="Give the figures here, for materials that cover it."),
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option(help="glass, mouldable-glass, silica, polymer, crystal or infrared."),
    ] = None,
    catalogue: GlassFiles = None,
    as_json: AsJson = False,
) -> None:
    """Search the glasses, polymers and crystals, or describe one."""
    with progress_bar("Searching"):
        from cascade.report.materials import print_materials
        from cascade.spec.material_search import kind_named, search

        wavelength, library = checked_wavelength(wavelength), library_with(catalogue)
        found = search(library, words or [], kind_named(kind) if kind else None, wavelength)
    print_materials(found, wavelength, as_json=as_json)
