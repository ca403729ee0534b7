"""The vector Gaussian that profiles are summed from, against the exponential."""

import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cascade.tracing.bells import LANES, add_bell


@numba.njit
def add(bins, first, centre, scale, top):
    add_bell(bins, first, np.float32(centre), np.float32(scale), np.float32(top))


@given(st.integers(0, 20), st.floats(-100, 100), st.floats(0.2, 50), st.floats(0.01, 100))
def test_a_bell_is_a_gaussian_in_its_own_bins_and_nothing_in_the_others(first, centre, sigma, top):
    before = np.linspace(0, top, 20 + LANES, dtype=np.float32)
    bins, expected = before.copy(), np.zeros(len(before))
    add(bins, first, centre, sigma**-2, top)
    expected[first : first + LANES] = np.exp(-0.5 * ((np.arange(LANES) - centre) / sigma) ** 2)
    np.testing.assert_allclose((bins - before) / top, expected, atol=3e-5)
