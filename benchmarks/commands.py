"""Whole processes: the time and peak memory of each command, beside importing torch and FrEIA.

Each is the median of three runs with the kernels cached, apart from the first run, which has an
empty cache. Linux and macOS only.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.conftest import LIDAR, ROOT


def run(arguments, folder):
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    environment = os.environ | {"CASCADE_CACHE": f"{folder}/cache"}
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env=environment,
        stdout=quiet,
        stderr=quiet,
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def main():
    cli, report = ROOT / "cli.py", "result/report.json"
    export = [cli, "export", report, "--out", "files", "--force", "--format"]
    commands = {
        "import torch, FrEIA": ["-c", "import torch, FrEIA"],
        "design, first run": [cli, "design", LIDAR],
        "design": [cli, "design", LIDAR],
        "design --out": [cli, "design", LIDAR, "--out", "result", "--force"],
        "design --top 100": [cli, "design", LIDAR, "--top", 100],
        "design, 20,000 trials": [cli, "design", "trials.yaml"],
        "--help": [cli, "--help"],
        "check": [cli, "check", LIDAR],
        "evaluate": [cli, "evaluate", report],
        "tolerance": [cli, "tolerance", report],
        "models": [cli, "models"],
        "dataset H_PC": [cli, "dataset", "H_PC", "--force"],
    } | {f"export {kind}": [*export, kind] for kind in ("zemax", "html", "csv", "drawing", "step")}
    with tempfile.TemporaryDirectory() as folder:
        floor = None
        Path(folder, "trials.yaml").write_bytes(LIDAR.read_bytes() + b"  trials: 20000\n")
        for name, arguments in commands.items():
            runs = [run(arguments, Path(folder)) for _ in range(1 if "first" in name else 3)]
            seconds, megabytes = (statistics.median(column) for column in zip(*runs, strict=True))
            floor = floor or seconds
            print(
                f"{name:22} {seconds:6.2f} s {seconds / floor:6.2f}x {megabytes:6.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
