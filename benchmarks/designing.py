"""Warm times of `cascade.design` for ten candidates, each as a multiple of the first row's.

The argument is `lidar`, `stages` or `examples`. Each time is the median of three runs after one to
warm up, or else the second run's if that takes over two seconds. A first run of over 15 s is not
repeated, so design the examples once beforehand to compile every kernel.
"""

import statistics
import sys
import time
from unittest.mock import patch

import numpy as np

import cascade
from cascade.analysis.fidelity import SEARCH
from cascade.assembly import assembly_of
from cascade.manufacturing.trials import run_trials
from tests.conftest import DATA, LIDAR, ROOT, document

NO_YIELD = {"manufacturing": {"grade": "none"}}
NOT_REPEATED_S, REPEATED_ONCE_S = 15, 2


def once(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def seconds(work):
    if (first := once(work)) > NOT_REPEATED_S:
        return first
    if (second := once(work)) > REPEATED_ONCE_S:
        return second
    return statistics.median([second, once(work), once(work)])


def designing(path, top=10, **sections):
    system = cascade.load(document(path, **sections))

    def work():
        if not cascade.design(system, top=top).meets_targets:
            raise SystemExit(f"{path} was not solved")

    return seconds(work)


def deep(stages):
    """A collimator and expanders that each widen the scan 1.25 times, or five times in all."""
    gain = min(1.25 ** (stages - 1), 5)
    expanders = [
        {"name": f"H{at}", "type": "scan_expander", "material": "D-ZLAF52LA"}
        for at in range(1, stages)
    ]
    return {
        "source": document()["source"] | {"scan_deg": 8},
        "stages": document()["stages"][:1] + expanders,
        "targets": {
            "vertical_divergence_deg": {"value": 2, "tolerance": 0.1},
            "scan_deg": {"value": 8 * gain, "tolerance": 0.5},
            "horizontal_divergence_deg": {"max": 0.625 * gain},
        },
        "limits": {"max_length_mm": 20 * stages},
    }


def windows(stages):
    """The lidar module behind flat windows, with its tolerances."""
    plate = {"type": "fixed", "material": "N-BK7", "working_distance_mm": 1, "thickness_mm": 1}
    plates = [{"name": f"W{at}"} | plate for at in range(stages - 2)]
    return {"stages": document()["stages"] + plates, "limits": {}}


def plain_trials():
    result = cascade.design(LIDAR)
    modules = [assembly_of(result.system, candidate) for candidate in result.candidates]
    return seconds(lambda: [run_trials(m, SEARCH, 2000, np.random.default_rng(0)) for m in modules])


def lidar():
    yield "lidar module, no yield", designing(LIDAR, **NO_YIELD)
    with patch("cascade.analysis.beam.diffracted", lambda batch, spots, axes, fine: spots):
        yield "  without the diffraction check", designing(LIDAR, **NO_YIELD)
    yield "  with yields", designing(LIDAR, manufacturing={"optimise_yield": False})
    yield "  with yield optimisation", designing(LIDAR)
    yield "  ten times 2,000 trials, all traced", plain_trials()
    yield "  100 candidates", designing(LIDAR, top=100)
    yield "  20,000 trials each", designing(LIDAR, manufacturing={"trials": 20_000})
    specs = {path.stem: designing(path, **NO_YIELD) for path in (DATA / "specs").glob("*.yaml")}
    yield "test specs, no yield: median", statistics.median(specs.values())
    yield f"  slowest ({max(specs, key=specs.get)})", max(specs.values())


def stages():
    for count in (2, 4, 8, 16, 24):
        yield f"{count} stages, of which 2 are lenses", designing(LIDAR, **windows(count))
        yield f"{count} lenses, no yield", designing(LIDAR, **deep(count), **NO_YIELD)


def examples():
    yield "the default lidar run", designing(LIDAR)
    for path in sorted((ROOT / "systems").glob("*.yaml")):
        yield path.stem, designing(path)


def main(part="lidar"):
    first = None
    for name, taken in {"lidar": lidar, "stages": stages, "examples": examples}[part]():
        first = first or taken
        print(f"{name:40} {taken:7.3f} s {taken / first:7.1f}x", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
