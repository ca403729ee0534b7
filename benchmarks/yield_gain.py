"""What yield optimisation gains, on the paper and general families of the test specs.

For each file: the first candidate's reject rate, over the median reject rate of 20 designs that
merely meet the targets. Those are found with no tolerances set, and then given the same trials.
"""

import numpy as np

import cascade
from tests.conftest import DATA, solved


def main():
    ratios = []
    print("system      first's rejects  median design's  ratio")
    for path in sorted((DATA / "specs").glob("[gp]*.yaml")):
        first = 1 - solved(path, top=10, manufacturing={}).candidates[0].manufacturability.yield_
        report = solved(path, top=20).to_dict()
        report["system"]["manufacturing"]["grade"] = "precision"
        plain = cascade.evaluate(cascade.Result.from_dict(report)).candidates
        median = 1 - np.median([candidate.manufacturability.yield_ for candidate in plain])
        ratios.append(first / median if median else 1.0)
        print(f"{path.stem:11} {first:15.2%} {median:16.2%} {ratios[-1]:6.2f}")
    print(f"median ratio over the files: {np.median(ratios):.2f}")


if __name__ == "__main__":
    main()
