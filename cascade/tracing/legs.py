"""A folded module in the source's frame: where each straight leg of its axis lies."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cascade.optics.surface.pose import rotations
from cascade.optics.types import Floats
from cascade.tracing import columns as col
from cascade.tracing.batch import Batch, Paths

__all__ = ["Legs"]

_VERTEX = [col.DECENTRE_X, col.DECENTRE_Y, col.Z]


@dataclass(frozen=True)
class Legs:
    """Space 0 is the source's, and space k follows surface k - 1. A surface is posed in space k.

    A point p of a space lies at `origins_mm + axes @ p` in the source's frame. Behind an odd number
    of mirrors, the axes are left-handed.
    """

    batch: Batch
    axes: Floats
    """[design, space, (x, y, z), axis]"""
    origins_mm: Floats
    """[design, space, (x, y, z)]"""

    @classmethod
    def of(cls, batch: Batch, *, as_drawn: bool = True) -> Self:
        """A mirror at 0° sends the light back, to a beam splitter of which nothing is known.

        So `as_drawn`, the axis goes straight on through such a mirror.
        """
        table, spaces = batch.table, batch.table.shape[1] + 1
        axes = np.tile(np.eye(3), (len(batch), spaces, 1, 1))
        origins = np.zeros((len(batch), spaces, 3))
        turns = batch.bends if as_drawn else batch.bends | batch.reflects
        for s in np.flatnonzero(turns):
            row, before = table[:, s], axes[:, s]
            after = before @ rotations(row[:, col.BEND_X], row[:, col.BEND_Y], 0.0)
            if batch.reflects[s]:
                after[..., 2] *= -1
            origins[:, s + 1 :] += (row[:, [col.BEND_Z]] * (before - after)[..., 2])[:, None]
            axes[:, s + 1 :] = after[:, None]
        return cls(batch, axes, origins)

    @property
    def vertices_mm(self) -> Floats:
        """[design, surface, (x, y, z)]"""
        return self.vertices_of(slice(None))

    def vertices_of(self, surfaces: slice | list[int]) -> Floats:
        axes, own = self.axes[:, :-1][:, surfaces], self.batch.table[:, surfaces][..., _VERTEX]
        vertices: Floats = self.origins_mm[:, :-1][:, surfaces] + np.matvec(axes, own)
        return vertices

    @property
    def orientations(self) -> Floats:
        """[design, surface, (x, y, z), axis]: each surface's own axes, as handed as its leg's."""
        angles = np.moveaxis(self.batch.table[..., col.TILT_X : col.TWIST + 1], -1, 0)
        return self.axes[:, :-1] @ rotations(*angles)

    def directions(self, paths: Paths) -> Floats:
        """`paths.direction` in the source's frame, for paths that hold every surface."""
        return self.axes[:, None, 1:] @ paths.direction

    def positions_mm(self, paths: Paths) -> Floats:
        """`paths.position_mm` likewise."""
        return self.axes[:, None, 1:] @ paths.position_mm + self.origins_mm[:, None, 1:, :, None]
