"""One bounded step, against SciPy's bounded least squares."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

from cascade.solver.bounded_step import bounded_steps


@given(st.integers(0, 10_000), st.integers(1, 12), st.integers(1, 30))
def test_the_step_is_the_best_within_its_bounds(seed, variables, residuals):
    rng = np.random.default_rng(seed)
    jacobian = rng.normal(size=(residuals, variables)) * 10 ** rng.uniform(-1, 2, variables)
    at_start, root = rng.normal(size=residuals), 0.03 * rng.normal(size=(2 * variables, variables))
    low, high = -rng.choice([0, 0.01, 0.4], variables), rng.choice([0.01, 0.4], variables)
    problem = jacobian, at_start, root.T @ root, low, high
    step = bounded_steps(*(array[None] for array in problem))[0]

    # A residual that is under 0 costs nothing, as a slack variable takes it up.
    matrix = np.block([[jacobian, np.eye(residuals)], [root, np.zeros((len(root), residuals))]])
    bounds = np.append(low, np.zeros(residuals)), np.append(high, np.full(residuals, np.inf))
    best = lsq_linear(matrix, np.append(-at_start, np.zeros(len(root))), bounds, "bvls", tol=1e-14)
    cost = np.sum((at_start + jacobian @ step).clip(min=0) ** 2) + np.sum((root @ step) ** 2)
    assert ((low - 1e-12 <= step) & (step <= high + 1e-12)).all()
    assert cost == pytest.approx(2 * best.cost, rel=1e-4, abs=1e-10)


def test_a_variable_without_room_stays_and_the_other_makes_up_for_it():
    problem = [[1.0, 1.0]], [0.3], 1e-9 * np.eye(2), [0.0, -1.0], [0.0, 1.0]
    assert bounded_steps(*(np.array([each]) for each in problem))[0] == pytest.approx([0, -0.3])
