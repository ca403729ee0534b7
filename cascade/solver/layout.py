"""Sharing a waist, a size or a coupling among the stages, by laying out the rest of the chain.

Each row starts from thin lenses placed at random, and moves them until the beam that arrives would
meet the targets to first order. The stage at hand then takes its own part of that layout.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cascade.optics.source import FWHM_SIGMAS
from cascade.optics.types import Floats, Integers
from cascade.proposals.request import Proposals, Request
from cascade.solver.allocate import LaterStages
from cascade.solver.layout_goals import flattened_axes, goals, is_scan_lens, objective_goals
from cascade.solver.layout_taste import Taste
from cascade.solver.least_squares import LeastSquares, Schedule
from cascade.solver.thin_chain import Rays, Station, ThinStage, stage_batch
from cascade.spec.system import System
from cascade.stages.base import Range
from cascade.stages.free_lens import FreeLens
from cascade.stages.terms import Allocation, Layout
from cascade.tracing.paraxial import transfer_matrices

__all__ = ["Plan", "needs_layout", "random_variables"]

_SCHEDULE = Schedule(iterations=12, stall_ratio=0.9)
_STEP = 3.0
"""In either variable. The solver's longest step is then a factor of 3 in a length."""
_GOOD_ENOUGH = 0.02
_FOCUS_WEIGHT, _WEAKEST_PER_MM = 10.0, 1e-4
"""In aiming a stage, an error in its power counts so many times one in the beam's size."""
_USUAL_WAY_MM = (1.0, 80.0)
_NEAR_COLLIMATED, _FROM_WAIST = 0.4, (-7.0, 4.0)
"""Half the lenses start with so much scatter about collimating, and the rest within that range."""
_SPREADS = 2.0
"""A lens that multiplies the divergence by more than this is the one to flatten the beam."""
_SCAN_LENS_FOCAL_WIDTHS = 80.0
"""A usual focal length for one of its elements, in the beam's deviations."""
_NO_SCAN_DEG = 1e-3
_ON_PLACES = ("spot_size", "waist_diameter", "waist_position", "channel_spacing")


def needs_layout(system: System) -> bool:
    """Whether the system asks more than a divergence and a scan, which `allocate` divides.

    That is so if a stage has no size of its own, or the beam must pass a small place.
    """
    stages = system.options.values()
    has_a_stop = any(
        stage.has_stated_aperture and stage.parameters[0].is_free and not stage.disturbs
        for stage in stages
        if stage.made != "mirror"
    )
    has_a_place = any(target.metric.key in _ON_PLACES for target in system.targets)
    return has_a_stop or has_a_place or any(stage.is_scale_free for stage in stages)


def _presence(later: LaterStages, rows: int, rng: np.random.Generator) -> Floats:
    """[row, stage]: 1 for the stage at hand, and for each later one that a row is to have."""
    is_optional = np.array([slot.optional for slot in later.slots], bool)
    turn = np.where(is_optional, rng.random((rows, len(is_optional))), -1).argsort().argsort()
    return np.column_stack([np.ones(rows), turn < later.count])


def random_variables(
    chain: Sequence[ThinStage], rows: int, rng: np.random.Generator, usual_way_mm: Range
) -> Floats:
    columns = []
    for thin in chain:
        (low, high), (least, most) = thin.bounds
        if not thin.is_pinned and high - low > np.ptp(np.log(usual_way_mm)):
            low, high = np.log(usual_way_mm).clip(low, high)
        near, far = rng.normal(0, _NEAR_COLLIMATED, rows), rng.uniform(*_FROM_WAIST, rows)
        from_waist = np.where(rng.random(rows) < 0.5, near, far).clip(least, most)
        columns += [rng.uniform(low, high, rows), from_waist]
    return np.column_stack(columns)


def _as_a_scan_lens(
    chain: Sequence[ThinStage], rays: Rays, variables: Floats, presence: Floats,
    rng: np.random.Generator,
) -> None:  # fmt: skip
    """Start with strong lenses of either sign, as only those can flatten a field between them."""
    for at, thin in enumerate(chain):
        if thin.axes:
            arriving = _stations(chain[: at + 1], rays, variables, presence)[-1].arriving
            vergence = rng.normal(0, 1 / _SCAN_LENS_FOCAL_WIDTHS, len(variables))
            natural = (arriving.natural_vergence_per_mm * arriving.sigma_mm)[:, thin.axes[0]]
            variables[:, 2 * at + 1] = np.arcsinh(vergence / natural)


def _stations(
    chain: Sequence[ThinStage], rays: Rays, variables: Floats, presence: Floats
) -> list[Station]:
    stations = []
    for at, thin in enumerate(chain):
        stations.append(thin.met_by(rays, variables[:, 2 * at : 2 * at + 2], presence[:, at]))
        rays = stations[-1].leaving
    return stations


@dataclass(frozen=True)
class Plan:
    """One stage's part of a layout, for each row of the beam that arrives."""

    system: System
    start: Rays
    station: Station
    miss: Floats

    @classmethod
    def of(
        cls, request: Request, later: LaterStages, rng: np.random.Generator, *, is_bold: bool
    ) -> Plan:
        system, beam, rows = request.system, request.beam, len(request.beam)
        chain = [ThinStage.of(system, request.stage, request.choice, rng)]
        for slot in later.slots:  # which of a slot's stages and materials will come is a guess
            stage = slot.options[rng.integers(len(slot.options))]
            chain.append(
                ThinStage.of(system, stage, int(rng.integers(len(stage.materials) or 1)), rng)
            )
        start, presence = Rays.of(beam), _presence(later, rows, rng)
        taste = Taste.drawn(system, rows, rng, is_bold=is_bold)

        def residuals_at(variables: Floats, own: Integers) -> Floats:
            rays = start.take(own)
            with np.errstate(all="ignore"):  # a lost beam has no layout, and sorts last
                stations = _stations(chain, rays, variables, presence[own])
                found = [*goals(system, rays, stations), *objective_goals(system, rays, stations)]
                found += taste.take(own).residuals(rays, stations)
            return np.nan_to_num(np.column_stack(found), nan=1, posinf=1, neginf=-1)

        low, high = np.transpose([ends for thin in chain for ends in thin.bounds])
        variables = random_variables(chain, rows, rng, _USUAL_WAY_MM)
        if is_scan_lens(system):
            _as_a_scan_lens(chain, start, variables, presence, rng)
        minimiser = LeastSquares(
            residuals_at=residuals_at,
            scales_at=lambda values: np.full_like(values, _STEP),
            is_done=lambda residuals: residuals.max(axis=1) < _GOOD_ENOUGH,
            bounds=(low, high),
            values=variables,
            residuals=residuals_at(variables, np.arange(rows)),
            schedule=_SCHEDULE,
        )
        minimiser.run()
        with np.errstate(all="ignore"):
            (station,) = _stations(chain[:1], start, minimiser.values, presence)
        return cls(system, start, station, np.sqrt(minimiser.merit))

    def asking(self, request: Request) -> Request:
        """The request, with this part as the stage's allocation."""
        station = self.station
        fwhm_deg = FWHM_SIGMAS * np.degrees(station.leaving.sigma_rad)
        allocation = Allocation(fwhm_deg, fwhm_deg, request.allocation.scan_deg)
        axes = list(flattened_axes(self.system) & set(station.thin.axes))
        spreading = station.leaving.sigma_rad / station.arriving.sigma_rad
        flattens = spreading[:, axes].max(axis=1, initial=0) > _SPREADS
        is_scanned = bool(request.beam.scan_deg.max() > _NO_SCAN_DEG)
        layout = Layout(
            station.way_mm, station.power_per_mm, flattens, is_scanned and is_scan_lens(self.system)
        )
        return replace(request, allocation=allocation, layout=layout)

    def aimed(self, material: int, proposals: Proposals) -> Proposals:
        """With each proposal moved until it does its part, as a free lens's already does."""
        thin, stage = self.station.thin, self.station.thin.stage
        if isinstance(stage, FreeLens) or stage.widens:  # an expander is no thin lens
            return proposals
        aimed = replace(proposals, overshoot=np.zeros(len(self.miss)), aimed=True)
        if thin.axes:
            return replace(aimed, values=self._as_thin_lenses(material, proposals.values))
        place, *shape = stage.parameters
        place_mm = self.station.arriving.z_mm if thin.is_pinned else self.station.way_mm
        values = np.column_stack([place_mm.clip(place.low, place.high), proposals.values[:, 1:]])
        model = proposals.model if any(parameter.is_free for parameter in shape) else None
        return replace(aimed, values=values, model=model)

    def _as_thin_lenses(self, material: int, values: Floats) -> Floats:
        """Each then leaves the beam with the size and the vergence that its thin lens does."""
        thin, stage = self.station.thin, self.station.thin.stage
        low, high = np.transpose([(p.low, p.high) for p in stage.parameters])

        def residuals_at(points: Floats, own: Integers) -> Floats:
            rays, wanted = self.start.take(own), self.station.leaving.take(own)
            batch = stage_batch(self.system, stage, material, points)
            rays = rays.advanced(points[:, 0] - rays.z_mm * thin.is_pinned)
            rays = rays.through(transfer_matrices(batch)[0], batch.z_mm[:, -1])
            size = np.log(rays.sigma_mm / wanted.sigma_mm)[:, thin.axes[0]]
            power = (rays.vergence_per_mm - wanted.vergence_per_mm)[:, thin.axes[0]]
            power /= np.abs(self.station.power_per_mm[own]) + _WEAKEST_PER_MM
            return np.nan_to_num(
                np.column_stack([size, -size, _FOCUS_WEIGHT * power, -_FOCUS_WEIGHT * power])
            )

        minimiser = LeastSquares(
            residuals_at=residuals_at,
            scales_at=lambda points: np.abs(points) + (high - low) / 10 + 1e-9,
            is_done=lambda residuals: residuals.max(axis=1) < _GOOD_ENOUGH,
            bounds=(low, high),
            values=values,
            residuals=residuals_at(values, np.arange(len(values))),
            schedule=_SCHEDULE,
        )
        minimiser.run()
        return minimiser.values
