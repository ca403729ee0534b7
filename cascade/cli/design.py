"""`design` and `evaluate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import cascade
from cascade.cli.app import MISS, AsJson, Force, Seed, app, progress_bar, say
from cascade.cli.materials import GlassFiles
from cascade.errors import InputError

if TYPE_CHECKING:
    from cascade.results import Result

Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Also write the result's files here.")
]


def _check_out(out: Path | None, force: bool) -> None:
    if out:
        from cascade.formats.writers.bundle import check_free

        check_free(out, force=force)


def _deliver(result: Result, as_json: bool, out: Path | None, force: bool) -> None:
    """Save first. A result that cannot be saved is still printed, so that it is not lost."""
    written = []
    try:
        if out:
            with progress_bar(f"Writing to {out}"):
                from cascade.formats.writers.bundle import write_bundle

                written = write_bundle(result, out, force=force)
    finally:
        if as_json:
            sys.stdout.write(result.to_json())
        else:
            from cascade.report.terminal import print_result

            print_result(result)
    if written:
        say(f"Wrote {len(written)} files to {out}")


@app.command()
def design(
    system: Annotated[Path, typer.Argument(help="A system file.")],
    top: Annotated[int, typer.Option(help="How many different designs to return.")] = 10,
    seed: Seed = 0,
    as_json: AsJson = False,
    out: Out = None,
    force: Force = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Design again at each save, until Ctrl-C.")
    ] = False,
) -> None:
    """Find, prove and rank designs that meet a system's targets."""
    if watch:
        if as_json:
            raise InputError("give --watch or --json, but not both. --out writes report.json")
        with progress_bar("Starting"):
            from cascade.cli.watch.loop import watch_system
        watch_system(system, top=top, seed=seed, out=out, force=force)
    with progress_bar("Designing") as progress:
        loaded = cascade.load(system)
        _check_out(out, force)
        result = cascade.design(loaded, top=top, seed=seed, progress=progress)
    _deliver(result, as_json, out, force)
    if not result.meets_targets:
        raise typer.Exit(MISS)


@app.command()
def evaluate(
    file: Annotated[Path, typer.Argument(help="A system of fixed stages, or a .json report.")],
    seed: Seed = 0,
    as_json: AsJson = False,
    out: Out = None,
    force: Force = False,
) -> None:
    """Trace a fixed system or a saved report."""
    with progress_bar("Tracing"):
        _check_out(out, force)
        result = cascade.evaluate(file, seed=seed)
    _deliver(result, as_json, out, force)
    if result.system.targets and not result.meets_targets:
        raise typer.Exit(MISS)


@app.command()
def restock(
    report: Annotated[Path, typer.Argument(help="A .json report.")],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="SOURCE")] = None,
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--from",
            metavar="SOURCE...",
            help=".zmx or .csv files, folders, patterns, or standard (the default).",
        ),
    ] = None,
    rank: Annotated[int, typer.Option(help="Which design to start from.")] = 1,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="STAGE", help="Leave this lens made to order. Repeat it."),
    ] = None,
    catalogue: GlassFiles = None,
    top: Annotated[int, typer.Option(help="How many different designs to return.")] = 3,
    as_json: AsJson = False,
    out: Out = None,
    force: Force = False,
) -> None:
    """Swap a design's lenses for the nearest stock ones, and say what that costs."""
    named = [*(sources or ()), *(more or ())] or ["standard"]  # a shell expands a pattern to many
    with progress_bar("Restocking"):
        _check_out(out, force)
        result = cascade.restock(
            report, named, rank, top, keep=keep or (), catalogues=catalogue or ()
        )
    _deliver(result, as_json, out, force)
    if not result.meets_targets:
        raise typer.Exit(MISS)
