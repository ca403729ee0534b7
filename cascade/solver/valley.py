"""The valley in which a design stays in focus.

A lens can be made half as large again at little cost, if its other variables keep its focus to a
few micrometres. Those designs lie along a narrow, curved valley, which a straight step soon leaves.
A few rays' blur shows its walls, as each term is nearly linear in a defocus or an aberration.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cascade.analysis.metric import Figure
from cascade.analysis.observers import FarField, Observer
from cascade.assembly import Assembly
from cascade.designs import Designs
from cascade.optics.types import Floats, Integers
from cascade.tracing.fields import scan_fields
from cascade.tracing.matching import blur_terms

__all__ = ["Valley"]


def _observers(figures: Sequence[Figure]) -> list[Observer]:
    """One for each place at which the beam's size matters."""
    metrics = [f for f in figures if f.metric.diffracts or f.metric.place == "sink"]
    places = [replace(figure.observer, measures=FarField().measures) for figure in metrics]
    return list(dict.fromkeys(places)) or [FarField()]


class Valley:
    """For designs that start as `designs`, which are the `modules`, and are judged on `figures`."""

    def __init__(self, designs: Designs, modules: Assembly, figures: Sequence[Figure]) -> None:
        self._designs, self._modules = designs, modules
        self._observers = _observers([*figures, *modules.objectives])
        self._fields = scan_fields(modules.batch, "corners")

    def blur_at(self, values: Floats, starts: Integers) -> Floats:
        """[point, beam, term]. A beam is one axis of one field, as one observer sees it."""
        unsized = replace(self._designs.take(starts), values=values).batch()
        modules = replace(self._modules.take(starts), batch=unsized).with_indices_as_made()
        blurs = np.hstack([
            blur_terms(observer.sees(modules, modules.batch), self._fields, observer.range_mm)
            for observer in self._observers
        ])  # fmt: skip
        return blurs.reshape(len(values), -1, blurs.shape[-1])
