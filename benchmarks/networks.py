"""Whether the Glow networks earn their place: the same solver with Sobol starts in their stead.

Every test spec is solved for ten designs without tolerances, over three seeds, by each in turn.
The Sobol solver runs at each of several screening sizes, and is credited with its best for each
family: its fewest traces and, separately, its shortest time. A trace is one nominal module, whole
or in part, at every field. "Search" is the time before proving and writing up, which both share.

With the argument `yield`, each spec has its default run instead, at precision grade. Sobol's is
repeated with 2, 4 and 8 times the starts, until its first design's yield is within a point of
Glow's on the same seed. It is charged for that last run alone, even if that still falls short.
"""

import sys
import time
from collections import defaultdict
from unittest.mock import patch

import numpy as np

import cascade
from cascade.solver import search, solve, walk
from tests.conftest import DATA, document

SCREENINGS, EFFORTS = (1.5, 4, 8), (1, 2, 4, 8)


def spent(system, seed, **options):
    """Traces, seconds, seconds in the search alone, and designs accepted."""
    proving, accept = [], search.Search._accept

    def timed(self, waiting):
        started = time.perf_counter()
        refused = accept(self, waiting)
        proving.append((time.perf_counter() - started, time.perf_counter()))
        return refused

    with patch.object(search.Search, "_accept", timed):
        started = time.perf_counter()
        result = solve.solve(system, 10, seed, **options)
    searching = proving[-1][1] - started - sum(seconds for seconds, _ in proving)
    met = sum(candidate.meets_targets for candidate in result.candidates)
    return np.array([result.traces, time.perf_counter() - started, searching, met])


def default_run(system, seed, **options):
    started = time.perf_counter()
    first = solve.solve(system, 10, seed, **options).candidates[0]
    return time.perf_counter() - started, first.manufacturability.yield_


def to_the_same_yield():
    totals = defaultdict(lambda: np.zeros(5))
    for path in sorted((DATA / "specs").glob("*.yaml")):
        system = cascade.load(path)
        solve.solve(system, 1, 0)
        for seed in range(2):
            seconds, wanted = default_run(system, seed)
            for effort in EFFORTS:
                theirs, reached = default_run(system, seed, use_models=False, effort=effort)
                if is_level := reached >= wanted - 0.01:
                    break
            row = [1, seconds, theirs, effort > 1, not is_level]
            totals[path.stem.partition("_")[0]] += row
    totals["all"] = sum(totals.values())
    print("family    runs  s: Glow  Sobol  ratio  needed more starts  never level")
    for family, (runs, glow, sobol, more, never) in totals.items():
        times = f"{glow / runs:8.2f} {sobol / runs:6.2f} {sobol / glow:6.1f}"
        print(f"{family:9} {runs:4.0f} {times} {more:19.0f} {never:12.0f}")


def to_ten_designs():
    totals = defaultdict(lambda: np.zeros((1 + len(SCREENINGS), 4)))
    for path in sorted((DATA / "specs").glob("*.yaml")):
        system = cascade.load(document(path, manufacturing={"grade": "none"}))
        spent(system, 0), spent(system, 0, use_models=False)
        for seed in range(3):
            rows = [spent(system, seed)]
            for size in SCREENINGS:
                with patch.object(walk, "_TRACED_BLIND", size):
                    rows.append(spent(system, seed, use_models=False))
            totals[path.stem.partition("_")[0]] += rows
    totals["all"] = sum(totals.values())
    print("per design   traces: Glow  Sobol  ratio     ms: Glow  Sobol  ratio   search ratio")
    for family, total in totals.items():
        each = total[:, :3] / total[:, 3:] * [1, 1000, 1000]
        glow, sobol = each[0], each[1:].min(axis=0)
        cells = (f"{glow[i]:12.1f} {sobol[i]:6.1f} {sobol[i] / glow[i]:6.1f}" for i in range(2))
        print(f"{family:12} {' '.join(cells)} {sobol[2] / glow[2]:14.1f}")


if __name__ == "__main__":
    to_the_same_yield() if sys.argv[1:] == ["yield"] else to_ten_designs()
