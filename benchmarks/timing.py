"""What the benchmarks share: the machine, timers, and one-core workers for the peers."""

import os
import platform
import statistics
import time
from importlib.metadata import version
from pathlib import Path

import numba
from joblib.externals.loky import ProcessPoolExecutor
from ruamel.yaml import YAML

import cascade

CORES = numba.config.NUMBA_NUM_THREADS
_LIDAR = Path(__file__).parent.parent / "systems" / "lidar_module.yaml"
_THREADS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def lidar(grade):
    return cascade.load(YAML(typ="safe").load(_LIDAR) | {"manufacturing": {"grade": grade}})


def print_machine(*packages):
    versions = "".join(f", {name} {version(name)}" for name in packages)
    print(f"{CORES} of {os.cpu_count()} cores, {platform.machine()}, ", end="")
    print(f"Python {platform.python_version()}{versions}", flush=True)


def median_seconds(work, seconds, prepare=tuple):
    """Of `work(*prepare())` over `seconds`, after one call to warm up. `prepare` is not timed."""
    work(*prepare())
    times, end = [], time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        arguments = prepare()
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


class Workers:
    """A single-threaded process for each core: how a serial peer uses the whole machine."""

    def __enter__(self):
        env = dict.fromkeys(_THREADS, "1")
        self.pools = [ProcessPoolExecutor(1, env=env) for _ in range(CORES)]
        return self

    def __exit__(self, *_):
        for pool in self.pools:
            pool.shutdown(kill_workers=True)

    def on_each(self, work, *arguments):
        """The same call in all of them at once."""
        return [call.result() for call in [pool.submit(work, *arguments) for pool in self.pools]]


def require(holds, complaint):
    """A ratio between programs that disagree means nothing."""
    if not holds:
        raise SystemExit(complaint)
