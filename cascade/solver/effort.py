"""What one search draws on and keeps count of."""

from dataclasses import dataclass

import numpy as np

__all__ = ["Effort"]


@dataclass
class Effort:
    rng: np.random.Generator
    use_models: bool = True
    traces: int = 0
    """Nominal modules traced so far, whole or in part. Builds with errors are not counted."""
