"""One candidate as every export sees it: its verdict, its stages and their pieces of material."""

import math
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Literal, Self

import numpy as np

from cascade.assembly import Assembly, assembly_of
from cascade.errors import InputError
from cascade.formats.writers.text import slug
from cascade.optics.materials import Material
from cascade.optics.sink import Detector, Fibre, Multimode, Sink
from cascade.optics.surface import Shape, Surface
from cascade.optics.types import Floats, Values
from cascade.results import Candidate, LensMaking
from cascade.spec.system import System
from cascade.stages.base import Stage
from cascade.stages.free_lens import FreeLens
from cascade.stages.mirror import Mirror
from cascade.stages.prism import Prism
from cascade.stages.scanner import Scanner
from cascade.stages.sinks import DetectorStage, FibreStage
from cascade.text import one_line
from cascade.tracing.legs import Legs
from cascade.tracing.sag import flanged_sag

__all__ = ["Blank", "Face", "Module", "Part", "Piece", "Place", "sag_stations"]

_SAME = 1e-6
_SAG_SAMPLES = 101


def sag_stations(edge_mm: float, most_steps: int) -> list[float]:
    """Round distances from the vertex, and then the edge.

    >>> sag_stations(1.7, 4)
    [0.0, 0.5, 1.0, 1.5, 1.7]
    """
    least = edge_mm / most_steps
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(decade * factor for factor in (1, 2, 2.5, 5, 10) if decade * factor >= least)
    return [round(step * at, 12) for at in range(math.ceil(edge_mm / step - _SAME))] + [edge_mm]


@dataclass(frozen=True, eq=False)
class Place:
    """A surface's own frame, within the source's."""

    vertex_mm: Floats
    axes: Floats
    """[(x, y, z), axis]. They are right-handed on every leg, so that no solid is mirrored."""

    @classmethod
    def of(cls, vertex_mm: Floats, orientation: Floats) -> Self:
        """Every shape is its own mirror image in x, so x may be reversed."""
        _, y, z = orientation.T
        return cls(vertex_mm, np.column_stack([np.cross(y, z), y, z]))

    @property
    def normal(self) -> Floats:
        """Its own z, along which the light arrives."""
        return self.axes[:, 2]

    def in_source(self, own_mm: Floats) -> Floats:
        """Points [..., (x, y, z)]."""
        return self.vertex_mm + own_mm @ self.axes.T


@dataclass(frozen=True)
class Face:
    number: int
    """Its place among all the module's surfaces, from 1."""
    surface: Surface[float]
    behind: Material | None
    place: Place

    def distance_to(self, other: Face) -> float:
        return round(math.dist(self.surface.pose.vertex_mm, other.surface.pose.vertex_mm), 9)


@dataclass(frozen=True)
class Blank:
    """A solid between two faces on one axis. Its own frame is the front face's."""

    front: Face
    back: Face
    thickness_mm: float
    half_size_mm: tuple[float, float]
    """The outline."""

    @property
    def is_round(self) -> bool:
        return self.front.surface.shape.is_revolved and self.back.surface.shape.is_revolved

    @property
    def optical_faces(self) -> tuple[Face, ...]:
        """The back of a mirror is not one."""
        return (self.front,) if self.front.surface.reflects else (self.front, self.back)

    def z_mm(self, x_mm: Values, y_mm: Values) -> tuple[Floats, Floats]:
        """The front and the back, flanges included."""
        front, back = (flanged_sag(face.surface, x_mm, y_mm) for face in (self.front, self.back))
        return front, back + self.thickness_mm


@dataclass(frozen=True)
class Piece(Blank):
    """One element of a lens."""

    material: Material


@dataclass(frozen=True)
class Part:
    """A stage: a lens, a cemented group, a prism, a mirror, a plane, or a fibre or detector."""

    number: int
    """From 1. Planes are counted apart from the optical parts."""
    stage: Stage
    faces: tuple[Face, ...]
    making: LensMaking

    @property
    def name(self) -> str:
        return self.stage.name

    @property
    def is_plane(self) -> bool:
        return self.stage.made == "plane"

    @property
    def kind(self) -> Literal["lens", "prism", "mirror", "plane", "fibre", "detector"]:
        """A scanner is a mirror."""
        match self.stage:
            case FibreStage():
                return "fibre"
            case DetectorStage():
                return "detector"
            case Prism():
                return "prism"
            case Mirror():
                return "mirror"
        return "plane" if self.is_plane else "lens"

    @property
    def is_scanner(self) -> bool:
        return isinstance(self.stage, Scanner)

    @property
    def is_behind_a_splitter(self) -> bool:
        """A mirror at 0°, through which the layout goes straight on."""
        return self.kind == "mirror" and self.faces[0].surface.bend.is_straight

    @property
    def keep_out_mm(self) -> float:
        return self.stage.keep_out_mm if isinstance(self.stage, Mirror) else 0.0

    @property
    def place(self) -> Place:
        return self.faces[0].place

    @property
    def thickness_mm(self) -> float:
        """From its first vertex to its last."""
        return self.faces[0].distance_to(self.faces[-1])

    @property
    def is_bought(self) -> bool:
        return self.stage.made == "in stock" and self.making.process is None

    @property
    def is_to_be_cemented(self) -> bool:
        return not self.is_bought and any(a.behind and b.behind for a, b in pairwise(self.faces))

    @property
    def stem(self) -> str:
        """The number keeps apart names that differ only in case or in what `slug` drops."""
        return f"{self.kind}_{self.number}_{slug(self.name)}".rstrip("_")

    def pieces(self) -> list[Piece]:
        """Only a lens has any."""
        return [
            self._piece(front, back, front.behind)
            for front, back in pairwise(self.faces)
            if front.behind and self.kind == "lens"
        ]

    def blanks(self) -> list[Blank]:
        """A lens's pieces, or the substrate that a fixed mirror's clearances assume."""
        if not isinstance(self.stage, Mirror) or self.is_scanner:
            return list(self.pieces())
        (front,) = self.faces
        self._check_rim(front)
        halves = front.surface.aperture.halves_mm
        xs, ys = (np.linspace(0, half, _SAG_SAMPLES) for half in halves)
        deepest_mm = float(flanged_sag(front.surface, xs[:, None], ys).max())
        thickness_mm = deepest_mm + self.stage.depth_per_span * 2 * max(halves)
        back = replace(front, surface=replace(front.surface, shape=Shape(front.surface.shape.axis)))
        return [Blank(front, back, thickness_mm, halves)]

    def _check_rim(self, face: Face) -> None:
        if np.isnan(flanged_sag(face.surface, *face.surface.aperture.halves_mm)):
            raise InputError(
                f"{self.name}'s clear aperture reaches past the rim of surface {face.number}"
            )

    def _piece(self, front: Face, back: Face, material: Material) -> Piece:
        a, b = front.surface.pose, back.surface.pose
        *aside, depth = a.orientation.T @ (b.vertex_mm - a.vertex_mm)
        if a.angles_deg != b.angles_deg or math.hypot(*aside) > _SAME:
            raise InputError(f"{self.name}'s faces do not share an axis")
        for face in (front, back):
            self._check_rim(face)
        edged_together = self.faces if isinstance(self.stage, FreeLens) else (front, back)
        return Piece(front, back, round(depth, 9), self.outline_mm(edged_together), material)

    def outline_mm(self, faces: tuple[Face, ...]) -> tuple[float, float]:
        """The largest clear aperture, plus the margin that the process needs."""
        apertures, margin_mm = [face.surface.aperture for face in faces], self.making.edge_margin_mm
        return (
            max(aperture.half_width_mm for aperture in apertures) + margin_mm,
            max(aperture.half_height_mm for aperture in apertures) + margin_mm,
        )


@dataclass(frozen=True)
class Module:
    system: System
    candidate: Candidate
    parts: tuple[Part, ...]
    assembly: Assembly
    legs: Legs

    @classmethod
    def of(cls, system: System, candidate: Candidate) -> Self:
        """The candidate must be fresh from a trace: its verdict is taken as it stands."""
        assembly = assembly_of(system, candidate)
        legs = Legs.of(assembly.batch)
        places = list(map(Place.of, legs.vertices_mm[0], legs.orientations[0], strict=True))
        faces = [
            Face(at + 1, surface, assembly.media[at], places[at])
            for at, surface in enumerate(candidate.prescription)
        ]
        makings = {lens.name: lens for lens in candidate.manufacturability.lenses}
        optics, planes = count(1), count(1)
        parts = tuple(
            Part(
                next(planes if stage.made == "plane" else optics),
                stage,
                tuple(faces[span]),
                makings[stage.name],
            )
            for stage, span in assembly.parts
        )
        return cls(system, candidate, parts, assembly, legs)

    @property
    def lenses(self) -> list[Part]:
        return [part for part in self.parts if part.kind == "lens"]

    @property
    def optics(self) -> list[Part]:
        """The lenses, prisms and mirrors."""
        return [part for part in self.parts if not part.is_plane]

    @property
    def is_folded(self) -> bool:
        return self.assembly.batch.is_folded

    @property
    def planes(self) -> list[Part]:
        """A fibre's or a detector's face is one."""
        return [part for part in self.parts if part.is_plane]

    @property
    def sink(self) -> Sink | None:
        return self.system.sink.accepts if self.system.sink else None

    @property
    def fibre(self) -> Fibre | None:
        return self.sink if isinstance(self.sink, Fibre) else None

    @property
    def detector(self) -> Detector | None:
        return self.sink if isinstance(self.sink, Detector) else None

    def extent_of(self, part: Part) -> tuple[tuple[float, float], bool]:
        """Half sizes, and whether round: a core's, a 1/e² mode's, a detector's or an aperture's."""
        surface, fibre = part.faces[0].surface, self.fibre
        if part.kind == "detector" and self.detector:
            return self.detector.halves_mm, False
        if part.kind != "fibre" or not fibre:
            return surface.aperture.halves_mm, surface.shape.is_revolved
        if isinstance(fibre, Multimode):
            return (fibre.radius_mm, fibre.radius_mm), True
        return (fibre.diameters_um[0] / 2000, fibre.diameters_um[1] / 2000), True

    @property
    def origin(self) -> str:
        return "pupil" if self.system.source.is_receiver else "source"

    @property
    def ends_on_a_plane(self) -> bool:
        return self.parts[-1].is_plane

    @property
    def is_miss(self) -> bool:
        return not self.candidate.meets_targets

    @property
    def stem(self) -> str:
        stem = f"design_{self.candidate.rank}"
        return f"{stem}_MISS" if self.is_miss else stem

    @property
    def title(self) -> str:
        return one_line(f"{self.system.name}, design {self.candidate.rank}")

    @property
    def verdict(self) -> str:
        if self.is_miss:
            return "MISS: this design misses its targets or limits. Do not build it"
        return "Meets its targets" if self.system.targets else "No targets were set"
