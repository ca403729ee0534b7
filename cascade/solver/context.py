"""The state that every part of one run of the solver has in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

import numpy as np

from cascade.errors import Cancelled

__all__ = ["DONE", "Context", "Progress"]

DONE = 100
"""Progress is in per cent."""
_HALF_WAY = 60
"""A phase of unknown length counts as half done after so many batches are traced."""


@dataclass
class Progress:
    """Tells a listener (done, total) whenever that rises."""

    listener: Callable[[int, int], None] | None = None
    _span: tuple[int, int] = (0, 0)
    _steps: int = 0
    _told: int = -1

    def begin(self, start: int, end: int) -> None:
        """A phase, whose steps come ever nearer to its `end`."""
        self._span, self._steps = (start, end), 0
        self._tell(start)

    def step(self) -> None:
        start, end = self._span
        self._steps += 1
        self._tell(start + (end - start) * self._steps // (self._steps + _HALF_WAY))

    def _tell(self, done: int) -> None:
        if self.listener and done > self._told:
            self._told = done
            self.listener(done, DONE)


@dataclass
class Context:
    rng: np.random.Generator
    use_models: bool = True
    cancel: Event | None = None
    effort: int = 1
    """A factor on the number of starts, for measuring what the default misses."""
    progress: Progress = field(default_factory=Progress)
    traces: int = 0
    """Nominal modules traced so far, whole or in part. Builds with errors are not counted."""

    def stop_if_cancelled(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled("the design was cancelled")

    def begin(self, start: int, end: int) -> None:
        self.stop_if_cancelled()
        self.progress.begin(start, end)

    def count_traces(self, modules: int) -> None:
        """Call before every trace, which makes each one a point where the run can be cancelled."""
        self.stop_if_cancelled()
        self.traces += modules
        self.progress.step()
