"""Warm times of random systems with mixed features, as multiples of the default lidar run's.

Each is one of `solvability`'s fifteen kinds, with a random grade of tolerances and 2,000 trials.
Some get a temperature range, a choice of materials, a window, or a lens that is aligned. One in
five has its targets tightened threefold, and is likely a miss. Arguments: a seed and a count.
"""

import sys
import time
from collections import defaultdict

import numpy as np

import cascade
from benchmarks.timing import median_seconds
from tests.conftest import LIDAR
from tests.drawn import FAMILIES, solvable_system
from tests.drawn_deliveries import GLASSES, KINDS, solvable_job

WINDOW = {"type": "fixed", "material": "N-BK7", "working_distance_mm": 1, "thickness_mm": 0.5}


def tighten(targets):
    for key, target in targets.items():
        if key in ("coupling_efficiency", "uniformity", "power_in_field"):
            target["min"] = 1 - (1 - target["min"]) / 3
        elif key != "ellipticity" and target.keys() <= {"max", "width"}:
            target["max"] /= 3


def mixed_system(kind, rng):
    system = (solvable_system if kind in FAMILIES else solvable_job)(kind, rng)
    stages, making = (
        system["stages"],
        {"grade": str(rng.choice(["commercial", "precision", "high"]))},
    )
    if rng.random() < 0.3:
        system["environment"] = {"temperature_c": [0, 60], "housing": "aluminium"}
    if rng.random() < 0.3 and "material" in stages[0]:
        others = rng.choice(GLASSES, 2, replace=False).tolist()
        stages[0]["material"] = list(dict.fromkeys([stages[0]["material"], *others]))
    if rng.random() < 0.2 and stages[-1]["type"] not in ("plane", "fibre"):
        stages.append({"name": "window"} | WINDOW)
    if rng.random() < 0.4:
        aligned = stages[-1] if stages[-1]["type"] == "fibre" else stages[0]
        knobs = {"focus": {"range_mm": 0.3}, "decentre": {"range_mm": 0.1}}
        making["compensators"] = {aligned["name"]: knobs}
    if rng.random() < 0.2:
        tighten(system["targets"])
    return system | {"manufacturing": making}


def main(seed=2027, count=200):
    rng, kinds = np.random.default_rng(int(seed)), [*FAMILIES, *KINDS]
    lidar = median_seconds(lambda: cascade.design(LIDAR), 3)
    print(f"The default lidar run takes {lidar:.2f} s.", flush=True)
    ratios = defaultdict(list)
    for number in range(int(count)):
        kind = kinds[number % len(kinds)]
        system = cascade.load(mixed_system(kind, rng))
        started = time.perf_counter()
        verdict = "met" if cascade.design(system).meets_targets else "missed"
        ratio = (time.perf_counter() - started) / lidar
        print(f"{number:4} {kind:9} {verdict:7} {ratio:6.1f}", flush=True)
        for group in (verdict, "all"):
            ratios[group].append(ratio)
    print("        systems  median  95th percentile  slowest  within 5x  within 20x")
    for group, own in ratios.items():
        median, most, slowest = np.quantile(own, [0.5, 0.95, 1])
        within = "".join(f"{np.mean(np.array(own) <= ratio):11.0%}" for ratio in (5, 20))
        print(f"{group:7} {len(own):7} {median:7.1f} {most:16.1f} {slowest:8.1f}{within}")


if __name__ == "__main__":
    main(*sys.argv[1:])
