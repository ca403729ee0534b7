"""Solvable systems: draw a design at random, trace it, and ask for what it achieves."""

import numpy as np

import cascade
from cascade.optics.materials import built_in, name_key

FAMILIES = ("general", "deep", "curved", "diode", "fibre")
MATERIALS = sorted({material.name for material in built_in().values()})


def _collimator(rng, wavelength, name, axis, behind=0.0, defocus=(0.003, 0.25)):
    material = str(rng.choice(MATERIALS))
    index = built_in()[name_key(material)].index(wavelength)
    gap, thickness = rng.uniform(0.5, 12), rng.uniform(1, 8)
    focus = 1 + rng.choice([-1, 1]) * np.exp(rng.uniform(*np.log(defocus)))
    radius = (1 - index) * (behind + gap + thickness / index) * focus
    stage = {"name": name, "type": "collimator", "axis": axis, "material": material}
    values = {"working_distance_mm": gap, "thickness_mm": thickness, "back_radius_mm": radius}
    return stage, values | {"conic": rng.normal(-0.57, 0.15)}, gap + thickness / index


def _expander(rng, name):
    stage = {"name": name, "type": "scan_expander", "material": str(rng.choice(MATERIALS))}
    names = ("working_distance_mm", "thickness_mm", "front_radius_mm", "back_radius_mm")
    return stage, dict(zip(names, rng.uniform((1, 2, -15, -60), (25, 20, -3, -8)), strict=True))


def _design(family, rng):
    wavelength = float(rng.choice([635, 808, 905, 940, 1064, 1310, 1550]))
    up, across = rng.uniform(10, 30), rng.uniform(0.1, 0.5)
    source = {"wavelength_nm": wavelength}
    near = (0.002, 0.04) if family in ("curved", "diode", "fibre") else (0.01, 0.25)
    stage, values, reach = _collimator(
        rng, wavelength, "V", "both" if family == "fibre" else "vertical", defocus=near
    )
    stages = [(stage, values)]
    if family == "fibre":
        up = across = up / 2
    elif family == "diode":
        across, source["size_um"] = rng.uniform(6, 12), {"horizontal": rng.uniform(20, 100)}
        stages.append(_collimator(rng, wavelength, "S", "horizontal", reach, near)[:2])
    elif family == "curved":
        source["scan_deg"], stage["type"] = rng.uniform(15, 40), "curved_collimator"
        values["front_sweep_radius_mm"] = -values["working_distance_mm"]
        values["back_sweep_radius_mm"] = -values["working_distance_mm"] - values["thickness_mm"]
    else:
        source["scan_deg"] = rng.uniform(6, 22)
        stages += [_expander(rng, f"H{at}") for at in range(1 + (family == "deep"))]
    return source | {"divergence_deg": {"vertical": up, "horizontal": across}}, stages


def solvable_system(family, rng):
    """Its targets are 5% either side of a traced design's, or 5% above, within 10% more length."""
    while True:
        source, stages = _design(family, rng)
        system = {"name": family, "source": source, "manufacturing": {"grade": "none"}}
        fixed = cascade.load(system | {"stages": [stage | values for stage, values in stages]})
        (witness,) = cascade.evaluate(fixed).candidates
        if witness.meets_targets:
            break
    found, targets = witness.metrics, {}
    for axis in ("vertical", "horizontal"):
        targets[f"{axis}_divergence_deg"] = {"max": 1.05 * found[f"{axis}_divergence_worst_deg"]}
    if family in ("general", "deep"):
        centre = found["vertical_divergence_deg"]
        targets["vertical_divergence_deg"] |= {"value": centre, "tolerance": 0.05 * centre}
        targets["scan_deg"] = {"value": found["scan_deg"], "tolerance": 0.5}
    limits = {"max_length_mm": 1.1 * witness.length_mm}
    return system | {"stages": [stage for stage, _ in stages], "targets": targets, "limits": limits}
