"""Scoring what comes back from a model."""

import numpy as np

from lens_models.card import Numbers

__all__ = ["percentage_error"]


def percentage_error(asked: Numbers, found: Numbers) -> Numbers:
    """|asked - found| / |found| in per cent, whose mean is the paper's MAPE."""
    return 100 * np.abs(asked - found) / np.abs(found)
