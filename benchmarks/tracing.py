"""Ray-surfaces a second: revolved conics against batoid, and other shapes against Optiland.

Each lens has four surfaces, and every tracer works in double precision and keeps only the rays
that leave. Their positions (mm) and direction cosines must agree to 1e-7.

Every tracer first tries each of its settings briefly: the batch size; for Optiland also the numpy
and torch back ends, and biconic or toroidal surfaces for cylinders; and for both peers their own
threads, or one single-threaded process on each core with the rates added. The best setting of each
is then timed in turns, three times, and the median kept. The peers' rays are made off the clock
and meet no apertures. Cascade's time includes launching its rays and checking apertures; it traces
one set of rays through a batch of copies of the lens, and shares the copies among the cores.

With --without-avx512, Cascade is compiled for a Haswell processor, and numpy and torch keep to
AVX2. batoid stays as it was built.
"""

import argparse
import os
import statistics
import subprocess
import sys
from functools import cache, partial
from itertools import product

import numba
import numpy as np
import optiland.backend as be
import torch
from optiland.geometries import BiconicGeometry
from optiland.rays import RealRays

from benchmarks.timing import CORES, Workers, median_seconds, print_machine, require
from cascade.optics.source import Source
from cascade.results import SurfaceEntry
from cascade.tracing.batch import Batch
from tests import peer

ROUND = {"axis": "both"}
VERTICAL, HORIZONTAL = {"axis": "vertical"}, {"axis": "horizontal"}
PLACES = [
    {"z_mm": z, "index_after": index, "half_width_mm": 12, "half_height_mm": 12}
    for z, index in ((8, 1.72), (12, 1.0), (16, 1.56), (24, 1.0))
]
PROFILES = [
    {"radius_mm": radius, "conic": conic}
    for radius, conic in ((40, -1.5), (-9, -0.7), (-12, 0.2), (-30, -0.4))
]
LENSES = {
    name: [a | b | c for a, b, c in zip(PLACES, PROFILES, shapes, strict=True)]
    for name, shapes in {
        "revolved conics": [ROUND] * 4,
        "cylinders": [VERTICAL, VERTICAL, HORIZONTAL, HORIZONTAL],
        "toroids": [VERTICAL | {"sweep_radius_mm": sweep} for sweep in (-20, -14, -25, -40)],
        "aspheres": [ROUND | {"aspheric": [1e-4, -1e-6]}] * 4,
    }.items()
}  # fmt: skip
SURFACES = len(PLACES)
NUMPY_AVX512 = ("AVX512", "X86_V4")
"""How numpy's names for those instructions begin."""


@cache
def rays(count):
    """[(x, y, z, L, M, N), ray], in a cone of ±14°."""
    x, y, sine_x, sine_y = np.random.default_rng(0).uniform(-1, 1, (4, count))
    sines = 0.17 * np.array([sine_x, sine_y])
    return np.array([0.1 * x, 0.1 * y, 0 * x, *sines, np.sqrt(1 - (sines**2).sum(axis=0))])


# Each tracer gives a function that makes its input, one that traces it, and one that reads the
# output as [(x, y, z, L, M, N), ray].


def by_cascade(lens, count):
    surfaces = [SurfaceEntry(**entry).surface() for entry in LENSES[lens]]
    start = rays(min(count, 2048))[[0, 1, 3, 4]]
    batch = Batch.of(Source.gaussian(1550, 1, 1), surfaces, count // start.shape[1])

    def read(paths):
        return np.vstack([paths.position_mm[-1, 0, 0], paths.direction[-1, 0, 0]])

    return tuple, partial(batch.trace, start, exit_only=True), read


def by_batoid(lens, count):
    import batoid

    batoid._batoid.set_nthreads(CORES)  # in a worker, that is one
    media = [batoid.ConstMedium(n) for n in (1.0, *(s["index_after"] for s in LENSES[lens]))]
    faces = [
        batoid.RefractiveInterface(
            batoid.Quadric(s["radius_mm"], s["conic"]),
            name=str(at),
            coordSys=batoid.CoordSys(origin=[0, 0, s["z_mm"]]),
            inMedium=media[at],
            outMedium=media[at + 1],
        )
        for at, s in enumerate(LENSES[lens])
    ]

    def trace(vector):
        for face in faces:
            face.trace(vector)
        return vector

    def read(vector):
        return np.hstack([vector.toCoordSys(batoid.globalCoordSys).r, vector.v]).T

    return lambda: (batoid.RayVector(*rays(count).copy(), wavelength=1550e-9),), trace, read


def as_biconics(surfaces, optic):
    """Cylinders need no turning as biconics."""
    for s, surface in zip(surfaces, optic.surfaces[1:], strict=True):
        along, across = "yx" if s["axis"] == "vertical" else "xy"
        shape = {f"radius_{along}": s["radius_mm"], f"conic_{along}": s["conic"]}
        surface.geometry.cs.rz = 0.0
        surface.geometry = BiconicGeometry(
            surface.geometry.cs, **shape, **{f"radius_{across}": np.inf}
        )


def by_optiland(lens, count, back_end="numpy", biconic=False):
    be.set_backend(back_end)
    if back_end == "torch":
        be.set_precision("float64")
        be.grad_mode.disable()
    optic = peer.optic_of(LENSES[lens], tolerance=1e-10)
    if biconic:
        as_biconics(LENSES[lens], optic)

    def prepare():  # one wavelength for all the rays spares Optiland an index for each
        return (RealRays(*map(be.array, rays(count).copy()), be.ones(count), 1.55),)

    def trace(bundle):
        for surface in optic.surfaces[1:]:
            surface.trace(bundle, record=False)
        return bundle

    return prepare, trace, lambda out: np.array([be.to_numpy(getattr(out, n)) for n in "xyzLMN"])


def rate(tracer, lens, count, options, seconds):
    prepare, trace, _ = tracer(lens, count, **options)
    return SURFACES * count / median_seconds(trace, seconds, prepare)


def leaving(tracer, lens, options):
    prepare, trace, read = tracer(lens, 2048, **options)
    return read(trace(*prepare()))


def peer_settings(lens):
    """The peer, and each (options, whether it runs as a process on each core)."""
    if lens == "revolved conics":
        return by_batoid, [({}, False), ({}, True)]
    shapes = [{}, {"biconic": True}] if lens == "cylinders" else [{}]
    ways = (("numpy", True), ("torch", True), ("torch", False))
    return by_optiland, [({"back_end": b} | s, apart) for (b, apart), s in product(ways, shapes)]


def compare(lens, workers, sizes, seconds):
    tracer, settings = peer_settings(lens)
    reference = leaving(by_cascade, lens, {})
    for options, apart in settings:
        gap = np.abs(leaving(tracer, lens, options) - reference).max()
        require(gap < 1e-7, f"{lens}: the peer with {options} differs by {gap:.1e}")
        if apart:  # so that no worker is still compiling while another is timed
            workers.on_each(leaving, tracer, lens, options)

    def ours(count, seconds):
        return rate(by_cascade, lens, count, {}, seconds)

    def theirs(count, options, apart, seconds):
        call = (tracer, lens, count, options, seconds)
        return sum(workers.on_each(rate, *call)) if apart else rate(*call)

    def ours_alone(count, seconds):
        return workers.pools[0].submit(rate, by_cascade, lens, count, {}, seconds).result()

    counts = [4 * size for size in sizes]
    own = max(counts, key=partial(ours, seconds=seconds / 4))
    tried = [(size, *setting) for size, setting in product(sizes, settings)]
    size, options, apart = max(tried, key=lambda setting: theirs(*setting, seconds / 8))
    turns = [(ours(own, seconds), theirs(size, options, apart, seconds)) for _ in range(3)]
    mine, other = map(statistics.median, zip(*turns, strict=True))
    alone = ours_alone(max(counts, key=partial(ours_alone, seconds=seconds / 8)), seconds)
    how = [f"{size:,} rays", *(v if isinstance(v, str) else k for k, v in options.items())]
    how.append(f"{CORES} {'processes' if apart else 'threads'}")
    print(
        f"{lens}: {mine / other:.1f}x. Cascade {mine / 1e6:.0f} M/s ({own:,} rays; "
        f"{alone / 1e6:.0f} M/s on one core), "
        f"{tracer.__name__.removeprefix('by_')} {other / 1e6:.1f} M/s ({', '.join(how)})",
        flush=True,
    )


def avx2_environment():
    """Each library reads its variable as it is imported, so they serve only a new process."""
    found = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    return os.environ | {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "",  # those that the name implies, in place of this machine's
        "NPY_DISABLE_CPU_FEATURES": " ".join(f for f in found if f.startswith(NUMPY_AVX512)),
        "ATEN_CPU_CAPABILITY": "avx2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    }


def print_vectors():
    numpy = np.show_config("dicts")["SIMD Extensions"].get("found", ["its baseline"])[-1]
    print(
        f"Cascade for {numba.config.CPU_NAME or 'this processor'}, numpy with {numpy}, "
        f"torch with {torch.backends.cpu.get_cpu_capability()}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs")
    parser.add_argument("--lens", action="append", choices=LENSES, help="only this; repeatable")
    parser.add_argument("--without-avx512", action="store_true", help="keep to AVX2, on x86-64")
    asked = parser.parse_args()
    tiny, lenses = asked.tiny, asked.lens or list(LENSES)
    if asked.without_avx512:
        again = [sys.executable, "-m", "benchmarks.tracing", *(f"--lens={n}" for n in lenses)]
        sys.exit(subprocess.call([*again, "--tiny"] if tiny else again, env=avx2_environment()))
    sizes, seconds = ([2048], 0.01) if tiny else ([2048, 8192, 32_768, 131_072], 0.4)
    print_machine(*(["batoid"] if "revolved conics" in lenses else []), "optiland", "torch")
    print_vectors()
    with Workers() as workers:
        for lens in lenses:
            compare(lens, workers, sizes, seconds)


if __name__ == "__main__":
    from benchmarks import tracing  # workers find functions by their module's real name

    tracing.main()
