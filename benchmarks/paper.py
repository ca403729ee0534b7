"""Every figure on docs/paper.md.

python -m benchmarks.paper run results.json           # trains; a GPU serves the paper's recipe
python -m benchmarks.paper run results.json --grid    # the same for lens V, on a grid of lenses
python -m benchmarks.paper report results.json        # prints the tables
"""

import json
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import numpy as np
import typer

from benchmarks.paper_grid import split_grid
from cascade.files import atomic
from cascade.learning.datasets import split_dataset
from cascade.proposals.benches import benches

LENS_V = ["V_PC_20", "V_PC_25", "V_HZF6_20", "V_HZF6_25"]
SIX = [*LENS_V, "H_PC", "H_HZF6"]
# The slowest come first, so that they start first.
METHODS = {
    "paper": "Paper's recipe",
    "long": "Our recipe, longer",
    "ours": "Our recipe, same steps",
    "mlp": "MLP",
    "chance": "Any training lens",
}
COLUMNS = ["chance", "mlp", "paper", "ours", "long"]
SEED = 1
LAST_EPOCHS = 50
"""The losses are noisy, so a table gives their median over so many."""
VERIFICATIONS = 5

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def _by_chance(rows, rng):
    """Ignores the target, and so shows how much of a small error is owed to narrow data."""

    def invert(wanted):
        picked = rng.integers(len(rows["distance_mm"]), size=len(wanted["distance_mm"]))
        return {key: values[picked] for key, values in rows.items()}

    return invert


def measure(name, method, rows, held_out, steps, seed):
    """Train one method on one variant, score it, and verify it on the first held-out targets."""
    if method != "paper":  # networks 48 wide gain nothing from a GPU
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    from cascade.learning.plain import plain_bench
    from cascade.learning.training import mlp_for, score, train_variant

    bench, rng, start = benches()[name], np.random.default_rng(seed), time.process_time()
    if method == "mlp":
        invert, training = mlp_for(bench, rows, seed), {}
    elif method == "chance":
        invert, training = _by_chance(rows, rng), {}
    else:
        recipe = "paper" if method == "paper" else "cascade"
        model = train_variant(bench, rows, held_out, seed=seed, recipe=recipe, steps=steps)
        invert, training = lambda wanted: model.invert(wanted, rng), model.card.training
    seconds = time.process_time() - start
    bench = plain_bench(bench) if method in ("paper", "mlp") else bench
    asked = {key: values[:VERIFICATIONS] for key, values in held_out.items()}
    found = bench.retrace(invert(asked), asked)
    return {
        "seconds": seconds,
        "training": training,
        "scores": score(bench, invert, held_out),
        "asked": {term.name: asked[term.name].tolist() for term in bench.variant.labels},
        "found": {key: values.tolist() for key, values in found.items()},
    }


def _print_data(name, rows, held_out):
    print(f"{name}: {len(rows['distance_mm'])} rows, and {len(held_out['distance_mm'])} held out")
    for label in benches()[name].variant.labels:
        low, middle, high = np.quantile(rows[label.name], [0, 0.5, 1])
        print(f"  {label.name} {low:.3g} to {high:.3g}, median {middle:.3g}", flush=True)


def _chosen(asked, known):
    if unknown := set(asked or ()) - set(known):
        raise typer.BadParameter(f"{', '.join(sorted(unknown))}: choose from {', '.join(known)}")
    return [name for name in known if not asked or name in asked]


@app.command()
def run(
    results: Path, grid: bool = False, variant: list[str] | None = None,
    method: list[str] | None = None, rows: int = 3000, epochs: int = 500, long_steps: int = 15_000,
    seed: int = SEED, workers: int = 1,
):  # fmt: skip
    """Train and score each method on each variant, saving each result as it comes.

    `--variant` and `--method` may be repeated. `--rows` sizes the random data sets only.
    """
    from cascade.learning.training import paper_steps

    names = _chosen(variant, LENS_V if grid else SIX)
    methods = _chosen(method, list(METHODS))
    data = {n: split_grid(n, seed) if grid else split_dataset(n, rows, seed) for n in names}
    done = {name: {} for name in names}
    for name in names:
        _print_data(name, *data[name])

    def steps(name, method):
        same = paper_steps(len(data[name][0]["distance_mm"]), epochs)
        return {"paper": epochs, "ours": same, "long": long_steps}.get(method)

    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, spawn, max_tasks_per_child=1) as pool:
        jobs = {
            pool.submit(measure, name, way, *data[name], steps(name, way), seed): (name, way)
            for way in methods
            for name in names
        }
        for job in as_completed(jobs):
            name, way = jobs[job]
            if job.exception():  # the other results are not thrown away for it
                print(name, way, "failed:", repr(job.exception()), flush=True)
                continue
            done[name][way] = result = job.result()
            print(name, way, f"{result['seconds']:.0f} s", result["scores"], flush=True)
            with atomic(results) as partial:
                partial.write_text(json.dumps({"format": 1, "variants": done}))


def _table(title, headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n")


def _figure(value):
    return f"{float(f'{value:.3g}'):g}"


def _draw_curves(variants, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(max(8, 1.8 * len(variants)), 4), layout="constrained")
    grid = figure.subplots(2, len(variants), sharex=True, sharey="row", squeeze=False)
    for row, (loss, published) in zip(grid, (("mse", 0.001), ("mmd", 0.025)), strict=True):
        for axes, name in zip(row, variants, strict=True):
            for part in ("test", "train"):
                axes.semilogy(
                    variants[name]["paper"]["training"][f"{part}_{loss}"], lw=0.6, label=part
                )
            axes.axhline(published, color="black", ls=":", label="paper")
            axes.set(title=name) if loss == "mse" else axes.set(xlabel="epoch")
        row[0].set_ylabel({"mse": "MSE of Y", "mmd": "MMD of X"}[loss])
    grid[0, -1].legend(fontsize="small")
    figure.savefig(path, dpi=80)


def _print_scores(variants, methods):
    errors, lost, times = [], [], []
    for name, results in variants.items():
        scores = [results[method]["scores"] for method in methods]
        for label in results[methods[0]]["asked"]:
            keys = [f"{label}_{kind}_error_pct" for kind in ("mean", "median")]
            errors.append([name, label, *(" / ".join(_figure(s[k]) for k in keys) for s in scores)])
        lost.append(
            [name, *(f"{s['untraceable_pct']:.1f} / {s['out_of_range_pct']:.1f}" for s in scores)]
        )
        times.append([name, *(f"{results[method]['seconds']:.0f}" for method in methods)])
    names = [METHODS[method] for method in methods]
    _table("Mean / median error, %", ["Variant", "Metric", *names], errors)
    _table("Untraceable / out of range, %", ["Variant", *names], lost)
    _table("Training, CPU s", ["Variant", *names], times)


def _print_losses(variants):
    keys = [f"{part}_{loss}" for loss in ("mse", "mmd") for part in ("train", "test")]
    rows = []
    for name, results in variants.items():
        curves = results["paper"]["training"]
        rows.append([name, *(f"{np.median(curves[key][-LAST_EPOCHS:]):.2g}" for key in keys)])
    _table("Losses", ["Variant", "MSE, train", "MSE, test", "MMD, train", "MMD, test"], rows)


def _print_verifications(variants, methods):
    for name, results in variants.items():
        asked, lens = results["paper"]["asked"], results["paper"]["found"]
        parameters = [parameter.name for parameter in benches()[name].stage.parameters]
        sides = [asked, *(results[method]["found"] for method in methods)]
        rows = [
            [
                *(", ".join(f"{side[label][at]:.4g}" for label in asked) for side in sides),
                ", ".join(f"{lens[key][at]:.3f}" for key in parameters),
            ]
            for at in range(VERIFICATIONS)
        ]
        names = [METHODS[method] for method in methods]
        _table(f"### {name}", ["Asked", *names, "Lens from the paper's recipe"], rows)


@app.command()
def report(results: Path, curves: Path | None = None):
    """Print the tables as Markdown, for the methods that every variant has a result of.

    `--curves` names a picture for the losses of the paper's recipe.
    """
    variants = json.loads(results.read_text())["variants"]
    methods = [m for m in COLUMNS if all(m in done for done in variants.values())]
    if not methods:
        raise typer.BadParameter("no method has a result for every variant")
    _print_scores(variants, methods)
    if "paper" in methods:
        _print_losses(variants)
        _print_verifications(variants, methods)
        if curves:
            _draw_curves(variants, curves)


if __name__ == "__main__":
    app()
