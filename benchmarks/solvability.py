"""The share of freshly drawn, solvable systems that the solver solves. Arguments: seed, count."""

import sys
import time
from collections import defaultdict

import numpy as np

import cascade
from tests.drawn import FAMILIES, solvable_system


def main(seed=2027, count=200):
    rng, outcomes = np.random.default_rng(seed), defaultdict(list)
    cascade.design("systems/lidar_module.yaml", top=1)
    for number in range(count):
        family = FAMILIES[number % len(FAMILIES)]
        system = solvable_system(family, rng)
        started = time.perf_counter()
        result = cascade.design(cascade.load(system))
        met = sum(candidate.meets_targets for candidate in result.candidates)
        outcomes[family].append((met, time.perf_counter() - started))
        if not met:
            print("unsolved:", system, result.candidates[0].misses)
    outcomes["all"] = [outcome for family in FAMILIES for outcome in outcomes[family]]
    print("family   systems  solved  with ten  median s  slowest s")
    for family, rows in outcomes.items():
        met, seconds = np.array(rows).T
        figures = (
            f"{(met > 0).sum():7} {(met == 10).sum():9} "
            f"{np.median(seconds):9.2f} {seconds.max():10.2f}"
        )
        print(f"{family:8} {len(rows):7} {figures}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
