"""`init`, `check` and `schema`: help with writing a system file."""

import json
import shlex
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

import cascade
from cascade.cli.app import BAD_INPUT, app, progress_bar, say
from cascade.text import one_line


@app.command()
def init(
    path: Annotated[Path, typer.Argument(help="The file to write.")] = Path("system.yaml"),
    example: Annotated[str, typer.Option(help="The example to start from.")] = "lidar_module",
    show: Annotated[bool, typer.Option("--list", help="List the examples instead.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the file, keeping a copy.")
    ] = False,
) -> None:
    """Write a commented system file to start from."""
    from cascade.files import keep_copy
    from cascade.spec.starters import examples, write_starter

    if show:
        for name, file in examples().items():
            heading = takewhile(lambda line: line[:1] == "#", file.read_text("utf-8").splitlines())
            typer.echo("\n   ".join([name, *(line[1:] for line in heading)]))
        return
    starters = [file.read_bytes() for file in examples().values()]
    if force and path.is_file() and path.read_bytes() not in starters:
        keep_copy(path)
    write_starter(path, example, force=force)
    say(f"Wrote {path}. Edit it, then run: cascade design {shlex.quote(str(path))}")


@app.command()
def check(
    systems: Annotated[list[Path], typer.Argument(help="One or more system files.")],
) -> None:
    """Report every error in a system file, without solving it."""
    is_sound = True
    for path in systems:
        try:
            with progress_bar(f"Checking {path}"):
                from cascade.spec.outline import summary

                lines = summary(cascade.load(path))
        except cascade.InputError as error:
            say(str(error))
            is_sound = False
        else:
            typer.echo("\n  ".join([f"{one_line(str(path))}: no errors", *lines]))
    if not is_sound:
        raise typer.Exit(BAD_INPUT)


@app.command()
def schema() -> None:
    """Print the system file's JSON Schema, for an editor."""
    from cascade.spec.schema import json_schema

    typer.echo(json.dumps(json_schema(), indent=1))
