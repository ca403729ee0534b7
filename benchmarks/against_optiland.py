"""Ten designs for the lidar module, and Monte Carlo yield, against the same work in Optiland.

Optiland runs as a warm, single-threaded process on each core. Each keeps one Optic, changes its
surfaces in place, and traces all three fields in one call: a fan of 21 rays along the wide axis,
and two more rays for the narrow one. A spline through the fan gives a smooth FWHM.

Designs. Cascade's time is the median of five warm calls of `design(top=10)`, without tolerances,
each with its own seed. Optiland's is the time until ten different designs have come from SciPy's
bounded least squares, started from Sobol points with random materials. It stops a start as
soon as the targets are met by a beam that diverges, and checks the result with 8,192 rays a field.
Acceptance is the same: Cascade's own proof and its rule for what is different judge them, and
Optiland does not wait for that. Optiland in turn must confirm Cascade's figures to 2%.

Yield. `run_trials` draws and judges 2,000 builds of one design at commercial tolerances. Optiland
is handed the first 600 of those builds as finished prescriptions. The two must agree on each
build's widths and scan, and on nearly every verdict: a build right at a limit can fall either way.
The same builds are then screened, which traces only those in doubt and must change no verdict.

The default run. Optiland is charged for its ten designs and 2,000 trials of each, at the rate
above. It is not charged for optimising a yield, or for any sensitivity.
"""

import argparse
import statistics
import time
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import replace
from functools import cache
from itertools import count, product

import numpy as np
from optiland.geometries import Plane, ToroidalGeometry
from optiland.materials import IdealMaterial
from optiland.rays import RealRays
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares
from scipy.stats import norm, qmc

import cascade
from benchmarks.timing import CORES, Workers, lidar, median_seconds, print_machine, require
from cascade.analysis.evaluate import evaluate
from cascade.analysis.fidelity import PROOF
from cascade.assembly import assembly_of
from cascade.designs import Designs
from cascade.manufacturing.perturbations import built
from cascade.manufacturing.screening import screened_trials
from cascade.manufacturing.trials import run_trials
from cascade.results import SurfaceEntry
from cascade.solver.context import Context
from cascade.solver.variety import differs
from cascade.solver.verify import verify
from tests import peer
from tests.conftest import LIDAR

SYSTEM = lidar("none")
SOURCE = SYSTEM.document["source"]
STAGES = [slot.options[0] for slot in SYSTEM.slots]
LOW, HIGH = np.array([(p.low, p.high) for stage in STAGES for p in stage.parameters]).T
MATERIALS = list(product(*(range(len(stage.materials)) for stage in STAGES)))
VERTICAL, HORIZONTAL, SCAN = (
    SYSTEM.target(*t) for t in (("divergence", 1), ("divergence", 0), ("scan", 0))
)
AXES = ("vertical", "vertical", "horizontal", "horizontal")
FIELDS = (0, 0.5, 1)

FAN, DENSE = np.linspace(-2.7, 2.7, 21), np.linspace(-2.7, 2.7, 600)  # in standard deviations
SPLINE = CubicSpline(FAN, np.eye(len(FAN)))(DENSE)
POWER = norm.pdf(DENSE) / norm.pdf(DENSE).sum()
BINS = np.arange(400.0)


def fan_rays(fields, shift_mm=(0, 0, 0), pointing_deg=(0, 0), wider_pct=(0, 0)):
    """[(x, y, z, L, M, N), field, ray]. The last two rays are a deviation off in x and in angle."""
    scales = 1 + np.array(wider_pct) / 100
    narrow, wide = scales * np.radians([e.sigma_deg for e in SYSTEM.source.emitters])
    rays = np.zeros((6, len(fields), len(FAN) + 2))
    rays[0, :, -2], rays[3, :, -1] = SYSTEM.source.emitters[0].sigma_mm / scales[0], np.sin(narrow)
    rays[3] += np.sin(np.radians(SOURCE["scan_deg"] / 2 * np.array(fields)))[:, None]
    rays[4, :, :-2] = np.sin(wide * FAN)
    rays[:5] += np.array([*shift_mm, *np.sin(np.radians(pointing_deg))])[:, None, None]
    rays[5] = np.sqrt(1 - rays[3] ** 2 - rays[4] ** 2)
    return rays


def width_and_core(angles):
    mean = POWER @ angles
    step = 10 * np.sqrt(POWER @ (angles - mean) ** 2) / len(BINS)
    bins, share = np.divmod(((angles - mean) / step + len(BINS) / 2).clip(20, len(BINS) - 22), 1)
    counts = np.bincount(bins.astype(int), POWER * (1 - share), len(BINS))
    counts += np.bincount(bins.astype(int) + 1, POWER * share, len(BINS))
    width = step * peer.width_at(BINS, gaussian_filter1d(counts, 1.8))
    inside = ((width - abs(angles - mean)) / step).clip(0, 1)
    return width, POWER @ inside


def cylinder(frame, radius, conic, terms=()):
    """Optiland seeks the hit from a sphere, which a ray far along the cylinder misses altogether.

    A paraboloid, which no ray misses, is the safer start. It does not change the surface.
    """
    geometry = ToroidalGeometry(frame, np.inf, radius, conic, terms, tol=1e-8)
    geometry.k = np.array(-1.0)
    return geometry


class Bench:
    """The module as one Optic that is kept and changed."""

    def __init__(self):
        shapes = [{"z_mm": z, "axis": axis, "radius_mm": -9} for z, axis in enumerate(AXES, 1)]
        self.surfaces = peer.optic_of(shapes).surfaces[1:]
        self.traces = 0

    def place(self, shapes):
        for surface, (z, radius, conic) in zip(self.surfaces, shapes, strict=True):
            frame = surface.geometry.cs
            frame.z = z
            surface.geometry = cylinder(frame, radius, conic) if radius else Plane(frame)

    def fill(self, indices):
        for surface, index in zip(self.surfaces[::2], indices, strict=True):
            surface.material_post = IdealMaterial(index)

    def trace(self, rays):
        """The leaving angles [axis, field, ray] in degrees, and hits [surface, xyz, field, ray]."""
        self.traces += 1
        flat, hits = rays.reshape(6, -1).copy(), []
        bundle = RealRays(*flat, np.ones(flat.shape[1]), 1.55)
        with np.errstate(all="ignore"):
            for surface in self.surfaces:
                surface.trace(bundle, record=False)
                hits.append(np.array([bundle.x, bundle.y, bundle.z]))
            angles = np.degrees(np.arcsin([bundle.L, bundle.M]))
        return angles.reshape(2, *rays.shape[1:]), np.reshape(hits, (4, 3, *rays.shape[1:]))


def fan_figures(angles):
    """For each field: vertical width, core fraction, horizontal width and horizontal centre."""
    across, up = angles[..., :-2] @ SPLINE.T
    centre, chief = across @ POWER, angles[0, :, len(FAN) // 2, None]
    variance = ((angles[0, :, -2:] - chief) ** 2).sum(axis=1) + (
        across - centre[:, None]
    ) ** 2 @ POWER
    return *np.transpose([width_and_core(fan) for fan in up]), peer.FWHM * np.sqrt(variance), centre


def dense_rays(power, fields=FIELDS):
    return np.stack([np.vstack(peer.launch(SOURCE, (f, 0), power)) for f in fields], axis=1)


def dense_figures(angles):
    """The vertical and horizontal widths for each field, and the scan."""
    beams = [[beam[np.isfinite(beam)] for beam in axis] for axis in angles]
    horizontal, vertical = (np.array([*map(peer.fwhm_of, axis)]) for axis in beams)
    return vertical, horizontal, 2 * np.median(beams[0][-1])


@cache
def kit():
    """What a worker keeps between starts."""
    starts = qmc.Sobol(len(LOW), rng=np.random.default_rng(0)).random_base2(13)
    return Bench(), fan_rays(FIELDS), dense_rays(13), starts


def outside(value, low, high):
    return np.maximum(low - value, 0) + np.maximum(value - high, 0)


def off_target(vertical, horizontal, scan, inset):
    """Zero where each target holds, with the widths `inset` (a share) inside their limits."""
    low, high = VERTICAL.centre
    return np.hstack(
        [
            outside(np.log(vertical[0]), np.log(low) + inset, np.log(high) - inset),
            outside(np.log(vertical / VERTICAL.everywhere[1]), -np.inf, -inset),
            outside(np.log(horizontal / HORIZONTAL.everywhere[1]), -np.inf, -inset),
            outside(
                scan / SCAN.centre[0], 1 + inset / 5, SCAN.centre[1] / SCAN.centre[0] - inset / 5
            ),
        ]
    )


def one_start(number):
    """The materials and parameters that this start led to, or None; and the traces it spent."""
    bench, fan, dense, starts = kit()
    chosen, before = np.random.default_rng(number).choice(MATERIALS), bench.traces
    wavelength = SYSTEM.source.wavelength_nm
    bench.fill([s.materials[m].index(wavelength) for s, m in zip(STAGES, chosen, strict=True)])

    def place(shares):
        gap, thickness, conic, radius, air, body, front, back = LOW + shares * (HIGH - LOW)
        z = np.cumsum([gap, thickness, air, body])
        bench.place(zip(z, (None, radius, front, back), (0, conic, 0, 0), strict=True))
        return z[-1]

    def residuals(shares):
        length, (angles, hits) = place(shares), bench.trace(fan)
        if np.isnan(angles).any():
            return np.full(14, 10.0)
        vertical, core, horizontal, centre = fan_figures(angles)
        clearances = np.diff(hits[:, 2], axis=0).min(axis=(1, 2))
        heights, slopes = hits[-1, 1, 0, :-2] @ SPLINE.T, angles[1, 0, :-2] @ SPLINE.T
        vergence_deg = POWER @ (heights * slopes) / np.sqrt(POWER @ heights**2)
        return np.hstack(
            [
                off_target(vertical, horizontal, 2 * centre[-1], 0.035),
                outside(vergence_deg / VERTICAL.centre[0] - 0.2, 0, np.inf),  # no outside focus
                3 * outside(core.min(), SYSTEM.limits.min_core_fraction + 0.04, 1),
                0.3 * outside(clearances, np.array([1.2, 0.7, 1.2]), np.inf),
                2 * outside(length / SYSTEM.limits.max_length_mm, 0, 0.99),
            ]
        )

    def stop_early(intermediate_result):
        if abs(intermediate_result.fun).max() < 0.003:
            raise StopIteration

    found = None
    if residuals(starts[number])[0] != 10:
        fit = least_squares(
            residuals, starts[number], bounds=(0, 1), ftol=0.02, max_nfev=30, callback=stop_early
        )
        if abs(fit.fun).max() < 0.02:
            place(fit.x)
            if not off_target(*dense_figures(bench.trace(dense)[0]), 0).any():
                found = chosen, LOW + fit.x * (HIGH - LOW)
    return found, bench.traces - before


def as_design(chosen, values):
    design = Designs.empty(SYSTEM)
    for stage, material, own in zip(STAGES, chosen, values.reshape(2, 1, -1), strict=True):
        design = design.extended(stage, material, own, None)
    return design


def designs_by_optiland(workers, wanted):
    """Seconds, starts and traces until `wanted` different designs are accepted."""
    workers.on_each(one_start, 0)
    numbers, accepted, starts, traces, begun = count(1), [], 0, 0, time.perf_counter()
    running = {pool.submit(one_start, next(numbers)): pool for pool in workers.pools}
    while len(accepted) < wanted:
        call = wait(running, return_when=FIRST_COMPLETED).done.pop()
        seconds, pool, (found, spent) = (
            time.perf_counter() - begun,
            running.pop(call),
            call.result(),
        )
        running[pool.submit(one_start, next(numbers))] = pool
        starts, traces = starts + 1, traces + spent
        require(starts < 4000, f"Optiland found only {len(accepted)} designs")
        if found:
            design = as_design(*found)
            is_new = all(differs(design, other) for other in accepted)
            if is_new and verify([design], Context(np.random.default_rng(0)))[0].is_safe:
                accepted.append(design)
    wait(running)
    return seconds, starts, traces


def confirm(candidate):
    bench, metrics = Bench(), candidate.ray_metrics or candidate.metrics
    bench.place((s.z_mm, s.radius_mm, s.conic) for s in candidate.surfaces)
    bench.fill([s.index_after for s in candidate.surfaces[::2]])
    vertical, horizontal, scan = dense_figures(bench.trace(dense_rays(16, np.linspace(0, 1, 5)))[0])
    for key, value in {
        "vertical_divergence_deg": vertical[0],
        "vertical_divergence_worst_deg": vertical.max(),
        "horizontal_divergence_worst_deg": horizontal.max(),
        "scan_deg": scan,
    }.items():
        complaint = f"{key}: Optiland has {value}, Cascade {metrics[key]}"
        require(abs(value / metrics[key] - 1) < 0.02, complaint)


def compare_designs(workers, wanted):
    cascade.design(SYSTEM, top=wanted)
    times = []
    for seed in range(1, 6):
        begun = time.perf_counter()
        result = cascade.design(SYSTEM, top=wanted, seed=seed)
        times.append(time.perf_counter() - begun)
        require(sum(c.meets_targets for c in result.candidates) == wanted, "Cascade fell short")
    for candidate in result.candidates:
        confirm(candidate)
    ours, (theirs, starts, traces) = statistics.median(times), designs_by_optiland(workers, wanted)
    print(
        f"{wanted} designs: {theirs / ours:.0f}x. Cascade {ours:.3f} s, "
        f"Optiland {theirs:.1f} s ({starts} starts, {traces:,} traces)",
        flush=True,
    )
    return theirs


def trials_by_optiland(builds):
    """Seconds, and [build, (centre width, widest vertical, widest horizontal, scan, passed)]."""
    bench, rows, begun = Bench(), [], time.perf_counter()
    for surfaces, turns, *source in builds:
        for surface, s, turn in zip(bench.surfaces, surfaces, turns, strict=True):
            frame = surface.geometry.cs
            frame.x, frame.y, frame.z = s.decentre_x_mm, s.decentre_y_mm, s.z_mm
            frame.rx, frame.ry, frame.rz = turn
            surface.geometry = cylinder(frame, s.radius_mm, s.conic, [0, *s.aspheric])
        bench.fill([s.index_after for s in surfaces[::2]])
        angles, hits = bench.trace(fan_rays((0, -1, 1), *source))
        vertical, core, horizontal, centre = fan_figures(angles)
        halves = np.array([(s.half_width_mm, s.half_height_mm) for s in surfaces])
        scan, is_clear = centre[2] - centre[1], (abs(hits[:, :2]) < halves[..., None, None]).all()
        passed = is_clear and core.min() >= SYSTEM.limits.min_core_fraction
        passed = passed and not off_target(vertical, horizontal, scan, 0).any()
        rows.append((vertical[0], vertical.max(), horizontal.max(), scan, passed))
    return time.perf_counter() - begun, np.array(rows)


def prescriptions(assembly, trials, wanted):
    batch, builds = built(assembly, trials.errors, trials.shares[:wanted], align=True).batch, []
    for at, shares in enumerate(trials.shares[:wanted]):
        source = {"position_mm": [], "pointing_deg": [], "divergence_pct": []}
        for error, share in zip(trials.errors, shares, strict=True):
            if error.part == "source":
                source[error.tolerance].append(share * error.size[0])
        surfaces = [SurfaceEntry.of(surface) for surface in batch.surfaces(at)]
        turns = [peer.frame(s.model_dump()).as_euler("xyz") for s in surfaces]
        builds.append((surfaces, turns, *source.values()))
    return builds


def compare_yields(workers, wanted):
    # Chosen without regard to yield, so that some builds fail and the verdicts test something.
    candidate = cascade.design(SYSTEM, top=1).candidate(1)
    assembly = replace(assembly_of(SYSTEM, candidate), system=lidar("commercial"))
    fidelity = evaluate(assembly, assembly.system.requirements, PROOF).calibrated()

    def run():
        return run_trials(assembly, fidelity, 2000, np.random.default_rng(0))

    ours, trials = median_seconds(run, 1) / 2000, run()
    builds = prescriptions(assembly, trials, wanted)
    workers.on_each(trials_by_optiland, builds[:2])
    parts = np.array_split(np.arange(wanted), CORES)
    calls = [
        pool.submit(trials_by_optiland, [builds[at] for at in part])
        for pool, part in zip(workers.pools, parts, strict=True)
    ]
    seconds, rows = zip(*(call.result() for call in calls), strict=True)
    theirs, rows = max(seconds) / wanted, np.vstack(rows)

    vertical, horizontal = (assembly.system.figure("divergence", axis) for axis in (1, 0))
    scan = replace(assembly.system.figure("scan"), where="centre")
    compared = replace(vertical, where="centre"), vertical, horizontal, scan
    figures = np.column_stack([trials.figures[each][:wanted].max(axis=1) for each in compared])
    gaps, passed = np.abs(rows[:, :4] / figures - 1).max(axis=1), trials.passed[:wanted]
    same = (passed == rows[:, 4]).mean()
    agreement = (
        f"yields {passed.mean():.1%} and {rows[:, 4].mean():.1%}, {same:.1%} of verdicts the same, "
        f"figures within {np.median(gaps):.2%} in the median and {gaps.max():.2%} at worst"
    )
    require(same >= 0.9 and np.quantile(gaps, 0.95) < 0.02, f"The trials disagree: {agreement}")
    print(
        f"A yield trial: {theirs / ours:.0f}x. Cascade {1e6 * ours:.1f} us, "
        f"Optiland {1e6 * theirs:,.0f} us. On {wanted} builds: {agreement}"
    )

    def screen():
        return screened_trials(assembly, fidelity, 2000, np.random.default_rng(0), trials.errors)

    screened = median_seconds(screen, 1) / 2000
    require((screen().passed == trials.passed).all(), "Screening changed a verdict")
    print(f"  screened, as in a report: {theirs / screened:.0f}x. Cascade {1e6 * screened:.1f} us")
    return theirs


def compare_default_runs(designs_seconds, trial_seconds, wanted):
    system = cascade.load(LIDAR)
    ours = median_seconds(lambda: cascade.design(system, top=wanted), 3)
    theirs = designs_seconds + wanted * system.manufacturing.trials * trial_seconds
    print(f"The default run: {theirs / ours:.0f}x. Cascade {ours:.2f} s, Optiland {theirs:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs")
    designs, builds = (2, 60) if parser.parse_args().tiny else (10, 600)
    print_machine("optiland", "scipy")
    with Workers() as workers:
        theirs = compare_designs(workers, designs), compare_yields(workers, builds)
    compare_default_runs(*theirs, designs)


if __name__ == "__main__":
    from benchmarks import against_optiland  # workers find functions by their module's real name

    against_optiland.main()
