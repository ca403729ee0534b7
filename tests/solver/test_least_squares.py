"""The least-squares method, on problems whose answers are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade.solver.least_squares import LeastSquares, Schedule


def minimiser(residuals_of, starts, low, high, most_variables=None):
    return LeastSquares(
        residuals_at=lambda values, _: residuals_of(values),
        scales_at=np.ones_like,
        is_done=lambda residuals: (residuals < 1e-7).all(axis=1),
        bounds=(np.array(low, float), np.array(high, float)),
        values=starts,
        residuals=residuals_of(starts),
        schedule=Schedule(iterations=100, stall_ratio=0.999, most_variables=most_variables),
    )


def test_it_follows_rosenbrocks_valley_to_its_minimum():
    def rosenbrock(values):
        x, y = values.T
        equalities = np.column_stack([10 * (y - x**2), 1 - x])
        return np.hstack([equalities, -equalities])

    solver = minimiser(rosenbrock, np.array([[-1.2, 1.0], [2.0, -1.0]]), [-3, -3], [3, 3])
    *_, done = solver.iterate()
    assert done.all()
    assert solver.values == pytest.approx(np.ones((2, 2)), abs=1e-5)


@given(st.integers(0, 10_000))
def test_it_never_climbs_and_ends_at_the_nearest_point_within_bounds(seed):
    rng = np.random.default_rng(seed)
    goal, low, high = rng.uniform(-2, 2, 3), [-1, -1, 0.5], [1, 1, 0.5]
    starts = rng.uniform(low, high, (4, 3))
    given_starts = starts.copy()
    solver = minimiser(lambda values: np.hstack([values - goal, goal - values]), starts, low, high)
    merits = [solver.merit for _ in solver.iterate()]
    assert (np.diff(merits, axis=0) <= 0).all()
    assert solver.values == pytest.approx(np.tile(goal.clip(low, high), (4, 1)), abs=1e-4)
    assert (starts == given_starts).all()


@given(st.integers(1, 30), st.integers(1, 8))
def test_variables_that_take_turns_all_get_theirs(count, most):
    goal = np.linspace(0.1, 0.3, count)
    solver = minimiser(
        lambda values: goal - values, np.zeros((1, count)), [-1] * count, [1] * count, most
    )
    steps = np.diff([solver.values[0].copy() for _ in solver.iterate()], axis=0)
    assert np.count_nonzero(steps, axis=1).max() == min(count, most)
    assert (solver.values > goal - 1e-3).all()


def test_it_runs_along_a_narrow_curved_valley_whose_walls_it_is_shown():
    """The gap must equal the focal length, 1 / power, to 0.0002. A weaker lens is better."""

    def blur(values, _):
        power, gap = values.T
        return np.column_stack([5000 * (gap - 1 / power), np.ones(len(values))])[:, None]

    def residuals(values, starts=None):
        return 0.1 * np.linalg.norm(blur(values, starts), axis=-1) * values[:, :1]

    def power_reached(blur_at):
        start = np.ones((1, 2))
        solver = LeastSquares(
            residuals, np.abs, lambda rows: rows[:, 0] < 0, (np.full(2, 0.25), np.full(2, 9.0)),
            start, residuals(start), Schedule(iterations=10), blur_at,
        )  # fmt: skip
        solver.run()
        return solver.values[0, 0]

    assert power_reached(blur) < 0.3
    assert power_reached(None) > 0.9
