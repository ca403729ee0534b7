"""`dataset`, `train`, `invert` and `models`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import cascade
from cascade.cli.app import MISS, AsJson, Force, Seed, app, progress_bar, say
from cascade.errors import InputError

if TYPE_CHECKING:
    from cascade.learning.datasets import Mapper
    from cascade.stages.terms import Columns

Rows = Annotated[int | None, typer.Option(help="Lenses to trace, before the 80/20 split.")]
Names = list[str] | None


def _counting(mapper: Mapper, progress: Callable[[int, int], None]) -> Mapper:
    """The writing that follows counts as one more part, so that the bar's clock runs on."""

    def counted(trace: Callable[[int], Columns], parts: Sequence[int]) -> Iterator[Columns]:
        for done, columns in enumerate(mapper(trace, parts), 1):
            progress(done, len(parts) + 1)
            yield columns

    return counted


@app.command()
def dataset(
    model: Annotated[str, typer.Argument(help="A shipped model's name, such as V_PC_20.")],
    rows: Rows = None,
    seed: Seed = 0,
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("data/generated"),
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Trace on this Dask cluster.")
    ] = None,
    force: Force = False,
) -> None:
    """Trace a model's data set, and write its training and test parts as CSV."""
    with progress_bar("Tracing") as progress:
        from cascade.learning.dataset_files import write_dataset
        from cascade.studies.cluster import cluster_mapper

        with cluster_mapper(scheduler) if scheduler else nullcontext(map) as mapper:
            paths = write_dataset(model, out, rows, seed, _counting(mapper, progress), force=force)
    for path in paths:
        say(f"Wrote {path}")


def _refuse(kind: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} means nothing to training {kind}. Remove it")


def _train_system(path: Path, seed: int, rows: int | None, steps: int | None) -> None:
    with progress_bar(f"Training for {path}", is_steady=True):
        from cascade.learning.own_models import train_stages
        from cascade.report.models import print_cards

        system = cascade.load(path)
        trained = train_stages(system, seed=seed, rows=rows, steps=steps, progress_bar=progress_bar)
    for card, stored in trained:
        print_cards([card])
        say(f"Wrote {stored}")
    if not trained:
        say("Models already cover every stage, so there is nothing to train.")


@app.command()
def train(
    what: Annotated[
        str, typer.Argument(help="A shipped model's name, a system .yaml, or a sweep .csv.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: NAME.safetensors]")
    ] = None,
    recipe: Annotated[
        Literal["cascade", "paper"] | None, typer.Option(help="[default: cascade]")
    ] = None,
    rows: Rows = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Train on what `dataset` wrote there.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Training steps; epochs for the paper's recipe.")
    ] = None,
    parameter: Annotated[
        Names, typer.Option(metavar="[NAME=]COLUMN", help="A sweep's parameter. Repeat it.")
    ] = None,
    metric: Annotated[
        Names, typer.Option(metavar="[NAME=]COLUMN", help="A sweep's metric. Repeat it.")
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, typer.Option(help="Where a sweep leaves it in doubt.")
    ] = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Train a Glow model, on a GPU if there is one."""
    path, of_sweeps = Path(what), {"parameter": parameter, "metric": metric, "decimal": decimal}
    if path.suffix.lower() in (".yaml", ".yml"):
        _refuse("a system's stages", out=out, recipe=recipe, data=data, **of_sweeps)
        _train_system(path, seed, rows, steps)
        return
    with progress_bar("Starting"):
        from cascade.files import refuse_overwrite
        from cascade.learning.dataset_files import read_dataset
        from cascade.learning.datasets import split_dataset
        from cascade.learning.sweeps import read_sweep
        from cascade.proposals.benches import bench_named
        from cascade.proposals.store import save_model
        from cascade.report.models import print_cards
    name = path.stem if path.suffix else bench_named(what).variant.name
    out = out or Path(f"{name}_paper.safetensors" if recipe == "paper" else f"{name}.safetensors")
    if out.suffix != ".safetensors" or out.is_dir():
        raise InputError(f"--out names the model's file, such as {name}.safetensors, not {out}")
    refuse_overwrite([out], force=force)
    fit: Callable[..., Any]
    with progress_bar("Preparing the data"):
        if path.suffix:
            _refuse("on a sweep", rows=rows, data=data)
            sweep = read_sweep(path, parameter or (), metric or (), decimal)
            from cascade.learning.sweep_training import train_on_sweep

            fit = partial(train_on_sweep, sweep)
        else:
            _refuse("a shipped variant", **of_sweeps)
            if data:
                _refuse("on a saved data set", rows=rows)
            say(f"{'Reading' if data else 'Tracing'} the data set")
            parts = read_dataset(name, data) if data else split_dataset(name, rows, seed)
            from cascade.learning.training import train_variant

            fit = partial(train_variant, bench_named(name), *parts)
    out.parent.mkdir(parents=True, exist_ok=True)  # a bad folder fails now, not after the training
    with progress_bar(f"Training {name}", is_steady=True) as progress:
        model = fit(seed=seed, recipe=recipe or "cascade", steps=steps, progress=progress)
    save_model(model, out)
    print_cards([model.card])
    say(f"Wrote {out}")


def _values(options: list[str]) -> dict[str, float]:
    from cascade.formats.readers.spreadsheets import column_key

    values: dict[str, float] = {}
    for option in options:
        name, _, value = option.rpartition("=")
        name = column_key(name)
        if name in values:
            raise InputError(f"--target names {name} twice. Keep one")
        try:
            values[name] = float(value if name else "")
        except ValueError:
            raise InputError(
                f"--target {option}: write NAME=NUMBER, with a decimal point and no unit"
            ) from None
    return values


@app.command()
def invert(
    model: Annotated[str, typer.Argument(help="A shipped model's name, or a .safetensors file.")],
    target: Annotated[
        Names,
        typer.Option(metavar="NAME=VALUE", help="Repeat it for each metric and condition."),
    ] = None,
    system: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Trace a sweep's model as this system's open stage."),
    ] = None,
    top: Annotated[int, typer.Option(help="How many prescriptions to return.")] = 5,
    tolerance: Annotated[
        float, typer.Option(metavar="PCT", help="A traced metric further off than this misses.")
    ] = 2.0,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Ask one model for prescriptions, and trace them where that is possible."""
    with progress_bar("Inverting"):
        from cascade.learning import inversion
        from cascade.learning.stage_tracer import stage_tracer
        from cascade.report.models import print_inversion

        tracer = stage_tracer(cascade.load(system)) if system else None
        found = inversion.invert(
            model, _values(target or []), top=top, seed=seed, tolerance_pct=tolerance, tracer=tracer
        )
    print_inversion(found, as_json=as_json)
    if found.misses:
        raise typer.Exit(MISS)


@app.command()
def models(as_json: AsJson = False) -> None:
    """List the shipped models and your own, with their ranges and scores."""
    with progress_bar("Reading the models"):
        from cascade.proposals.store import known_cards
        from cascade.report.models import print_cards

        cards = known_cards()
    print_cards(cards, as_json=as_json)
