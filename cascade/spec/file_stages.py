"""A Zemax file of several parts, as the stages that it stands for: one for each part."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cascade.errors import InputError
from cascade.formats.readers.zmx import Located, ZemaxFile
from cascade.formats.readers.zmx_notes import MIRROR_KEYS, Noted, read_notes
from cascade.spec.file_axis import Axis, Keys, is_coaxial
from cascade.spec.lenses import materials_of
from cascade.spec.library import Library
from cascade.spec.manufacturing import SOURCE
from cascade.spec.materials import MaterialSection
from cascade.spec.problems import KeyPath, Problems, salvaged
from cascade.spec.stage_keys import FILE_KEYS, MOST_STAGES, StageSection
from cascade.stages.base import GAP, PATH
from cascade.stages.element import Fixed
from cascade.text import one_line

__all__ = ["with_files_opened"]

_PLACING = {GAP, PATH, "bounds"}
_OF_THE_WHOLE = {"name", "type", "mount"} | FILE_KEYS | _PLACING
"""The keys that mean something to several parts. The others turn, move or resize one lens."""
_NOTED = {
    "mirror": MIRROR_KEYS,
    "scanner": MIRROR_KEYS,
    "plane": ("type", "width_um", "height_um", "core_um", "na", "mode_field_diameter_um"),
}
"""The keys that a note can add to each type, besides a mount."""
_LONGEST_LABEL, _LONGEST_PREFIX = 40, 150

_Part = list[Located]
"""A mirror, a stop, or faces with glass between them."""


def _parts(faces: Sequence[Located]) -> list[_Part]:
    parts: list[_Part] = []
    for face in faces:
        if parts and parts[-1][-1].glass:
            parts[-1].append(face)
        else:
            parts.append([face])
    return parts


def _is_plane(part: _Part) -> bool:
    return len(part) == 1 and not part[0].surface.reflects


def _labels(parts: Sequence[_Part]) -> list[str]:
    """Their comments, or their first surfaces' numbers where those do not tell them apart."""
    comments = [one_line(part[0].row.comment)[:_LONGEST_LABEL] for part in parts]
    return [
        comment if comment and comments.count(comment) == 1 else f"S{part[0].row.number}"
        for part, comment in zip(parts, comments, strict=True)
    ]


@dataclass(frozen=True)
class _FileOfParts:
    """A file that is folded, or has a part off its axis, or in which Cascade wrote several."""

    section: StageSection
    file: ZemaxFile
    parts: list[_Part]
    noted: Noted

    @classmethod
    def of(cls, entry: Any, folder: Path, *, is_last: bool) -> _FileOfParts | None:
        """None for any other entry. The plane on which our own file ends can only end a chain."""
        has_file = isinstance(entry, dict) and entry.get("file")
        section = salvaged(StageSection, entry) if has_file else None
        if not (section and section.file and section.type == (Fixed.type,)):
            return None
        try:
            file = ZemaxFile.read(folder / section.file, section.file_surfaces)
            off_axis = file.first_off_axis
        except InputError:  # the entry's reader reports it, with all else that is wrong there
            return None
        noted, whole_lens_keys = read_notes(file.records), section.model_fields_set - _OF_THE_WHOLE
        if noted is None and not off_axis:
            return None
        parts = _parts(file.everything)
        is_image = noted is not None and _is_plane(parts[-1]) and not section.file_surfaces
        if is_image and not is_last:
            parts.pop()
        if not off_axis and (len(parts) == 1 or whole_lens_keys):
            return None
        if off_axis and (asked := [key for key in whole_lens_keys if getattr(section, key)]):
            raise InputError(
                f"{min(asked).rstrip('_')} does not apply to a file that leaves one straight axis, "
                f"as {file.path} does at surface {off_axis.number}. "
                "Remove it, or choose a lens with file_surfaces"
            )
        if not any(entry.get(key) is not None for key in _PLACING):
            raise InputError(f"a fixed element needs {GAP} or {PATH}. Add one")
        return cls(section, file, parts, noted or {})

    def _names(self) -> dict[int, str]:
        """Under the number of each part's first surface."""
        whole = self.section.name
        return {
            part[0].row.number: f"{whole[:_LONGEST_PREFIX]}.{label}" if self.parts[1:] else whole
            for part, label in zip(self.parts, _labels(self.parts), strict=True)
        }

    def _geometry(
        self, materials: Mapping[int, MaterialSection], library: Library, wavelength_nm: float
    ) -> Iterator[Keys]:
        axis = Axis()
        for part in self.parts:
            front, *others = part
            if front.surface.reflects:
                yield axis.mirror(front)
            elif not others:
                yield axis.plane(front, is_open="type" in self.noted.get(front.row.comment, {}))
            elif is_coaxial(part):
                yield axis.lens(part, materials)
            elif len(others) == 1 and all(face.surface.shape.is_flat for face in part):
                material = materials[front.row.number]
                yield axis.prism(part, material, library.resolve(material).index(wavelength_nm))
            else:
                raise front.row.error(
                    "starts a lens whose faces do not share an axis. Only a prism may have such "
                    "faces: two flats, with air on either side"
                )

    def _from_notes(self, part: _Part, kind: str, names: Mapping[int, str]) -> Keys:
        noted = self.noted.get(part[0].row.comment, {})
        keys = {key: noted[key] for key in noted if key in _NOTED.get(kind, ())}
        if isinstance(mount := noted.get("mount"), dict):
            carriers = {each[0].row.comment: names[each[0].row.number] for each in self.parts}
            to = str(mount.get("to"))
            keys["mount"] = mount | {"to": to if to == SOURCE else carriers.get(to, to)}
        return keys

    def entries(self, library: Library, wavelength_nm: float) -> list[Keys]:
        section, names, problems = self.section, self._names(), Problems(str(self.file.path))
        glasses = {face.row.number: face.glass for part in self.parts for face in part}
        materials = materials_of(glasses, self.file.catalogues, section.glasses, library, problems)
        problems.raise_any()
        given: dict[str, Any] = {key: getattr(section, key) for key in section.model_fields_set}
        placing = {key: given[key] for key in _PLACING & given.keys()}
        entries, geometry = [], self._geometry(materials, library, wavelength_nm)
        for part, keys in zip(self.parts, geometry, strict=True):
            number = part[0].row.number
            entry = {"name": names[number]} | keys | self._from_notes(part, keys["type"], names)
            entry |= placing if part is self.parts[0] else {}
            entry |= {"mount": section.mount} if section.mount else {}
            if stage := problems.validate(StageSection, entry, f"surface {number}"):
                entries.append(stage.model_dump(mode="json", exclude_unset=True, exclude_none=True))
        problems.raise_any()
        return entries


@dataclass
class _Renumbered(Problems):
    """It reports a problem with any stage at the entry that the author wrote."""

    written_at: list[int] = field(default_factory=list)
    part_names: dict[int, str] = field(default_factory=dict)
    """Under the positions of the stages that are parts of a file."""

    def add(self, path: KeyPath, cause: str, line: int | None = None) -> None:
        if path[:1] == ("stages",) and path[1:] and isinstance(at := path[1], int):
            key = path[2:]
            if at in self.part_names and not _PLACING.intersection(key):
                key, cause = ("file",), f"{self.part_names[at]}: {cause}"
            path = super().as_written(("stages", self.written_at[at], *key))
        super().add(path, cause, line)

    def as_written(self, path: KeyPath) -> KeyPath:
        return path if path[:1] == ("stages",) else super().as_written(path)


def with_files_opened(
    entries: Sequence[Any], library: Library, folder: Path, wavelength_nm: float, problems: Problems
) -> tuple[list[Any], Problems]:
    """The entries of `stages`, with one for each part in place of a file of several.

    A file that is refused leaves None. The `Problems` are those to use with the new positions.
    """
    if len(entries) > MOST_STAGES:
        return list(entries), problems
    opened: list[Any] = []
    renumbered = _Renumbered(problems.origin, problems.lines, problems.found)
    for at, entry in enumerate(entries):
        parts: list[Any] = [None]
        with problems.at("stages", at, "file"):
            file = _FileOfParts.of(entry, folder, is_last=at + 1 == len(entries))
            if file and (count := len(opened + file.parts) + len(entries[at + 1 :])) > MOST_STAGES:
                raise InputError(
                    f"with its parts there are {count} stages. The limit is {MOST_STAGES}"
                )
            parts = file.entries(library, wavelength_nm) if file else [entry]
            if file:
                renumbered.part_names |= {n: p["name"] for n, p in enumerate(parts, len(opened))}
        opened += parts
        renumbered.written_at += [at] * len(parts)
    return opened, renumbered if renumbered.part_names else problems
