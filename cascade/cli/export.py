"""`export`."""

from pathlib import Path
from typing import Annotated

import typer

import cascade
from cascade.cli.app import Force, app, progress_bar, say
from cascade.errors import InputError


@app.command()
def export(
    report: Annotated[Path, typer.Argument(help="A saved .json report.")],
    formats: Annotated[
        list[str] | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="zemax, step, drawing, csv, json or html. Repeat it, or use commas. "
            "[default: the first four]",
        ),
    ] = None,
    ranks: Annotated[
        list[int] | None,
        typer.Option("--rank", metavar="N", help="Which design. Repeat it for more. [default: 1]"),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Every design of the report.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="[default: NAME_export, beside the report NAME.json]"),
    ] = None,
    force: Force = False,
) -> None:
    """Write Zemax files, STEP solids, drawings and tables from a saved report."""
    if every and ranks:
        raise InputError("give --rank or --all, but not both")
    names = ",".join(formats).split(",") if formats else None
    folder = out or report.with_name(f"{report.stem}_export")
    with progress_bar("Exporting"):
        result = cascade.load_report(report)
        chosen = range(1, len(result.candidates) + 1) if every else ranks or [1]
        paths = cascade.export_files(result, folder, names, chosen, force)
    for path in paths:
        say(f"Wrote {path}")
