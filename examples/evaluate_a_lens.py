"""Trace a given lens at several distances from its source, with the system as a dictionary."""

import cascade


def divergence_deg(working_distance_mm):
    lens = {
        "name": "L",
        "type": "fixed",
        "material": "N-BK7",
        "working_distance_mm": working_distance_mm,
        "thickness_mm": 3,
        "back": {"axis": "both", "radius_mm": -10},
    }
    system = {
        "source": {"wavelength_nm": 1550, "divergence_deg": 4},
        "stages": [lens],
        "manufacturing": {"grade": "none"},
    }
    result = cascade.evaluate(cascade.load(system))
    return result.candidate(1).metrics["vertical_divergence_deg"]


for distance in (3, 8, 13):
    print(f"{distance:2} mm from the source: {divergence_deg(distance):.3f} deg FWHM")
