"""The best pair of stock lenses for a job, by trying every pair.

Each pair is placed by Gaussian beam optics, in closed form. Aberration does not improve on what
that gives, so only the pairs that might beat a figure in hand are traced and optimised.
"""

import math
from itertools import product

import numpy as np

import cascade
from cascade.designs import Designs
from cascade.solver.context import Context
from cascade.solver.descent import at_their_best
from cascade.solver.least_squares import Schedule
from cascade.solver.optimise import best_as_drawn
from cascade.solver.refine import refine
from cascade.solver.verify import split, verify_and_polish
from tests.stock import hidden_pairs as pairs

KINDS = ("expander", "focus", "relay")
_SLACK = 0.01
"""By which a first-order figure may be outside a limit, and the pair still be traced."""
_CLEARANCE = 1.3
"""In 1/e² radii. A smaller aperture passes under 97%, and the jobs ask for 98%."""
_BATCH, _PROVEN = 2000, 6


def _radius_mm(q, nm):
    return np.abs(q) * np.sqrt(nm * 1e-6 / (math.pi * q.imag))


def _expander(document, between, two, nm):
    gap = pairs.front_focus_mm(two) - between.real
    leaving = pairs.through(between + gap, two)
    size = document["targets"]["beam_size_mm"]
    off = np.abs(2 * _radius_mm(leaving, nm) - size["value"]) - size["tolerance"]
    spread_deg = np.degrees(4e-3 * nm / (math.pi * pairs.waist_um(leaving, nm)))
    return [gap], np.where(off < _SLACK * size["value"], spread_deg, np.inf)


def _focus(document, between, two, nm, room_mm):
    way_mm = document["stages"][-1]["working_distance_mm"]
    a, b = (two[..., 0, at] + way_mm * two[..., 1, at] for at in (0, 1))
    gap = np.clip(-b / a - between.real, 0.1, room_mm)
    spot_um = 2000 * np.abs(a * (between + gap) + b) * np.sqrt(nm * 1e-6 / (math.pi * between.imag))
    return [gap, np.full_like(gap, way_mm)], spot_um


def _relay(document, between, two, nm):
    leaving = pairs.through(between + pairs.RELAY_GAP_MM, two)
    ratio = pairs.waist_um(leaving, nm) / document["stages"][-1]["mode_field_diameter_um"]
    gaps = [np.full(ratio.shape, pairs.RELAY_GAP_MM), -leaving.real]
    return gaps, np.where(leaving.real < 0, ((ratio + 1 / ratio) / 2) ** 2, np.inf)


def _placed(job, first, second):
    """For each pair of two stages' picks: its gaps, and a first-order figure that is best least."""
    document, nm = job.document, job.document["source"]["wavelength_nm"]
    one, two = (np.array([pairs.matrix_of(p, nm) for p in s.picks]) for s in (first, second))
    thick, half = (
        [np.array([read(pick) for pick in stage.picks]) for stage in (first, second)]
        for read in (lambda p: p.part.thickness_mm, lambda p: p.faces[0].half_width_mm)
    )
    start = np.full((len(one), 1), pairs.FIRST_GAP_MM)
    if job.kind == "relay":
        start = pairs.front_focus_mm(one)[:, None]
    arriving = pairs.launched(document["source"]) + start
    between = pairs.through(arriving, one[:, None])
    room_mm = document["limits"]["max_length_mm"] - start - thick[0][:, None] - thick[1]
    if job.kind == "focus":
        gaps, figure = _focus(document, between, two, nm, room_mm)
    else:
        gaps, figure = {"expander": _expander, "relay": _relay}[job.kind](
            document, between, two, nm
        )
    fits = (start > 0) & (gaps[0] > 0) & (gaps[0] <= room_mm * (1 + _SLACK))
    fits &= _CLEARANCE * _radius_mm(arriving, nm) < half[0][:, None]
    fits &= _CLEARANCE * _radius_mm(between + gaps[0], nm) < half[1]
    return np.stack(np.broadcast_arrays(start, *gaps), axis=-1), np.where(fits, figure, np.inf)


def figure_of(system, evaluation):
    """The objective, as a number that is best least."""
    worst = system.objective.worst(evaluation)[0]
    return worst if system.objective.sign > 0 else 1 / worst


def best_of_all(job, to_beat):
    """The least figure of any pair that could be under `to_beat`, and how many were traced."""
    system = cascade.load(job.document | job.objective)
    context, scored, traced = Context(np.random.default_rng(0)), [], 0
    for first, second in product(system.slots[0].options, system.slots[1].options):
        with np.errstate(all="ignore"):
            gaps, figures = _placed(job, first, second)
        chosen = np.argwhere(figures < to_beat)
        traced += len(chosen)
        for rows in np.array_split(chosen, 1 + len(chosen) // _BATCH) if len(chosen) else ():
            designs = Designs.empty(system).take(np.zeros(len(rows), int))
            chain = [first, second, *(slot.options[0] for slot in system.slots[2:])]
            choices = [*rows.T, 0]
            for stage, choice, gap in zip(chain, choices, gaps[*rows.T].T, strict=False):
                place = stage.parameters[0]
                designs = designs.extended(
                    stage, choice, gap.clip(place.low, place.high)[:, None], None
                )
            refined = refine(designs, Schedule(iterations=5, stall_ratio=0.7), context)
            best, badness = at_their_best(refined.designs.take(refined.is_safe), context)
            scored += zip(badness, split(best), strict=True)
    scored.sort(key=lambda each: each[0])
    proven = [v for v in verify_and_polish([d for _, d in scored[:_PROVEN]], context) if v.is_safe]
    proven += best_as_drawn(proven, context) if proven else []
    return min((figure_of(system, each.proof) for each in proven), default=math.inf), traced
