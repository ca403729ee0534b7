"""The state that every part of one run of the solver has in common."""

from dataclasses import dataclass
from threading import Event

import numpy as np

from cascade.errors import Cancelled

__all__ = ["Context"]


@dataclass
class Context:
    rng: np.random.Generator
    use_models: bool = True
    cancel: Event | None = None
    effort: int = 1
    """A factor on the number of starts, for measuring what the default misses."""
    traces: int = 0
    """Nominal modules traced so far, whole or in part. Builds with errors are not counted."""

    def stop_if_cancelled(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled("the design was cancelled")

    def count_traces(self, modules: int) -> None:
        """Call before every trace, which makes each one a point where the run can be cancelled."""
        self.stop_if_cancelled()
        self.traces += modules
