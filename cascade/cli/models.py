"""`dataset`, `train` and `models`."""

from pathlib import Path
from typing import Annotated

import typer

from cascade.cli.app import AsJson, Force, Seed, app, progress_bar, say

Rows = Annotated[int | None, typer.Option(help="Lenses to trace, before the 80/20 split.")]


@app.command()
def dataset(
    model: Annotated[str, typer.Argument(help="A shipped model's name, such as V_PC_20.")],
    rows: Rows = None,
    seed: Seed = 0,
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("data/generated"),
    force: Force = False,
) -> None:
    """Trace a model's data set, and write its training and test parts as CSV."""
    from cascade.proposals.dataset_files import write_dataset

    for path in write_dataset(model, out, rows, seed, force=force):
        say(f"Wrote {path}")


@app.command()
def train(
    what: Annotated[str, typer.Argument(help="A shipped model's name.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: NAME.safetensors]")
    ] = None,
    rows: Rows = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Training steps.")] = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Train a Glow model, on a GPU if there is one."""
    from cascade.files import refuse_overwrite
    from cascade.proposals.bench import bench_named
    from cascade.proposals.datasets import split_dataset
    from cascade.proposals.store import save_model
    from cascade.proposals.training import train_variant
    from cascade.report.models import print_cards

    bench = bench_named(what)
    out = out or Path(f"{bench.variant.name}.safetensors")
    refuse_overwrite([out], force=force)
    say("Tracing the data set")
    training, held_out = split_dataset(what, rows, seed)
    with progress_bar(f"Training {bench.variant.name}") as progress:
        model = train_variant(bench, training, held_out, seed=seed, steps=steps, progress=progress)
    save_model(model, out)
    print_cards([model.card])
    say(f"Wrote {out}")


@app.command()
def models(as_json: AsJson = False) -> None:
    """List the shipped models and your own, with their ranges and scores."""
    from cascade.proposals.store import card_of, own_models, shipped_models
    from cascade.report.models import print_cards

    cards = [card_of(path) for path in (*shipped_models().values(), *own_models())]
    print_cards(cards, as_json=as_json)
