"""`study`."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from cascade.cli.app import FAULT, MISS, AsJson, Seed, app, progress_bar, say
from cascade.errors import InputError

_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
_SPAN = re.compile(rf"{_NUMBER}:{_NUMBER}(?::\s*(\d{{1,18}})\s*)?")
_FORMS = "Write KEY=A,B,C or KEY=LOW:HIGH:STEPS"


def _sweep(options: list[str]) -> dict[str, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    from cascade.studies import Span

    sweep: dict[str, Any] = {}
    for option in options:
        key, equals, values = (part.strip() for part in option.partition("="))
        if key in sweep:
            raise InputError(f"--vary names {key} twice. Keep one")
        if span := _SPAN.fullmatch(values):
            sweep[key] = Span(float(span[1]), float(span[2]), int(span[3]) if span[3] else None)
        elif not equals or re.match(f"{_NUMBER}:", values):
            raise InputError(f"--vary {option}: cannot be read. {_FORMS}")
        else:
            try:
                sweep[key] = YAML(typ="safe", pure=True).load(f"[{values}]")
            except (YAMLError, ValueError, RecursionError) as error:
                raise InputError(f"--vary {option}: cannot be read. {_FORMS}") from error
    return sweep


@app.command()
def study(
    system: Annotated[Path, typer.Argument(help="A system file.")],
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="KEY=VALUES",
            help="Such as targets.scan_deg.value=25:45:5 (from, to, steps) or "
            "stages.V.material=PC,HZF6. Repeat it for each key.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Saves here, and resumes from here.")],
    samples: Annotated[
        int | None, typer.Option(help="Draw this many points, in place of the whole grid.")
    ] = None,
    maximise: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="An objective of the Pareto front.")
    ] = None,
    minimise: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Likewise. Both can be repeated.")
    ] = None,
    top: Annotated[int, typer.Option(help="How many designs to keep at each point.")] = 1,
    seed: Seed = 0,
    workers: Annotated[int | None, typer.Option(help="Processes on this machine.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    allow_mixed: Annotated[
        bool, typer.Option("--allow-mixed", help="Resume even after an upgrade or a new model.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Design a system at each point of a sweep over its keys."""
    with progress_bar("Designing", is_steady=True) as progress:
        from cascade import studies
        from cascade.studies.summary import print_study, to_json, write_summary

        found = studies.study(
            system, _sweep(vary), out, samples=samples, seed=seed, top=top, workers=workers,
            scheduler=scheduler, progress=progress, allow_mixed=allow_mixed,
        )  # fmt: skip
    goals = (maximise or (), minimise or ())
    with progress_bar(f"Writing to {out}"):
        written = write_summary(found, *goals)
    if as_json:
        sys.stdout.write(to_json(found, *goals))
    else:
        print_study(found, *goals)
    say(f"Wrote {', '.join(path.name for path in written)} to {out}")
    statuses = set(found.table["status"])
    if "failed" in statuses:
        say("Some points failed. The same command tries them again.")
        raise typer.Exit(FAULT)
    if "met" not in statuses:
        raise typer.Exit(MISS)
