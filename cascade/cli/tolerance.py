"""`tolerance`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import cascade
from cascade.cli.app import MISS, AsJson, Seed, app, progress_bar


@app.command()
def tolerance(
    file: Annotated[Path, typer.Argument(help="A .json report, or a system file to design first.")],
    wanted: Annotated[
        float, typer.Option("--yield", help="The yield to reach, as a fraction.")
    ] = 0.95,
    rank: Annotated[int, typer.Option(help="Which candidate.")] = 1,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find the loosest tolerances that still give a yield."""
    with progress_bar("Tolerancing"):
        budget = cascade.tolerance(file, wanted, rank=rank, seed=seed)
    if as_json:
        entries = {key.rstrip("_"): value for key, value in vars(budget).items()}
        sys.stdout.write(json.dumps({"format": 1, **entries}, indent=1) + "\n")
    else:
        from cascade.report.budget import print_budget

        print_budget(budget)
    if not budget.reached:
        raise typer.Exit(MISS)
