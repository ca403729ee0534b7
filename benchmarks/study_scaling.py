"""A study's time and peak memory at 100 and at 1,000 points.

Each size runs in a fresh process with the default workers: a sample of the lidar module's scan and
length, without tolerances, saved in a temporary folder. The time a point runs from the first
result to the finished table, so it leaves out the start of the processes. Memory is the resident
size, read ten times a second: of the process that holds the study, and of it and its workers added.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

from benchmarks.timing import lidar, print_machine, require
from cascade.studies import Span, study

VARY = {"targets.scan_deg.value": Span(24, 36), "limits.max_length_mm": Span(35, 45)}


def run_study(points):
    times = []
    with tempfile.TemporaryDirectory() as folder:
        table = study(
            lidar("none"), VARY, folder, samples=points,
            progress=lambda *_: times.append(time.perf_counter()),
        ).table  # fmt: skip
        each = (time.perf_counter() - times[1]) / (points - 1)
    require(table["status"].isin(["met", "missed"]).sum() == points, "some points were not solved")
    print(json.dumps([each, int((table["status"] == "met").sum())]))


def measure(points):
    command = [sys.executable, "-m", "benchmarks.study_scaling", "--child", str(points)]
    start, own, together = time.perf_counter(), 0, 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as child:
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                sizes = [p.memory_info().rss / 1e6 for p in (child, *child.children(True))]
                own, together = max(own, sizes[0]), max(together, sum(sizes))
            time.sleep(0.1)
        require(child.returncode == 0, "the study failed")
        each, met = json.loads(child.stdout.read())
    whole = time.perf_counter() - start
    print(
        f"{points:,} points ({met:,} met): {whole:.1f} s, {1000 * each:.0f} ms a point; "
        f"peak {own:.0f} MB, or {together:.0f} MB with its workers",
        flush=True,
    )
    return points, whole, each, own, together


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs")
    parser.add_argument("--child", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        run_study(options.child)
        return
    print_machine()
    small, large = map(measure, (3, 6) if options.tiny else (100, 1000))
    ratios = (b / a for a, b in zip(small, large, strict=True))
    print(
        "{:.0f}x the points: {:.1f}x the time, {:.2f}x the time a point, "
        "{:.2f}x the memory, or {:.2f}x with the workers".format(*ratios)
    )


if __name__ == "__main__":
    main()
