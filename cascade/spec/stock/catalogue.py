"""What a `from` stands for: its parts, and what had to be skipped."""

import glob
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from cascade.errors import InputError
from cascade.formats.readers.other_formats import OTHER_FORMATS
from cascade.optics.materials import Material
from cascade.optics.part import Face, Part
from cascade.spec.library import Library
from cascade.spec.materials import MaterialSection
from cascade.spec.stock.drawer import Row, read_drawer
from cascade.spec.stock.duplicates import is_mounted, merged
from cascade.spec.stock.lens_files import Prescription, read_lens_files
from cascade.spec.stock.standard import STANDARD, standard_parts

__all__ = ["Catalogue", "Skipped", "open_catalogue", "readable_files"]

_MOST_FILES = 100_000
_TABLES = (".csv", ".tsv", ".txt")
_WORKBOOKS = (".xlsx", ".xls", ".ods")
_MOST_NAMED, _LONGEST_NAME = 3, 200


class Skipped(NamedTuple):
    name: str
    """A file's path, or a part's name."""
    reason: str


@dataclass(frozen=True)
class Catalogue:
    parts: tuple[Part, ...]
    skipped: tuple[Skipped, ...] = ()

    @property
    def duplicates(self) -> int:
        """How many parts were the same lens as another."""
        return len({alias for part in self.parts for alias in part.aliases})

    def usable_under(self, conditions: Sequence[tuple[float, float]]) -> Catalogue:
        """Without the parts whose glass has no index at some (temperature, wavelength)."""
        reasons: dict[int, str] = {}
        for glass in {id(glass): glass for part in self.parts for glass in part.glasses}.values():
            try:
                for temperature_c, wavelength_nm in conditions:
                    glass.index(wavelength_nm, temperature_c)
            except InputError as error:
                reasons[id(glass)] = error.cause.partition(". Choose")[0]
        parts, skipped = [], list(self.skipped)
        for part in self.parts if reasons else ():
            if causes := [reasons[id(glass)] for glass in part.glasses if id(glass) in reasons]:
                skipped.append(Skipped(part.name, causes[0]))
            else:
                parts.append(part)
        return Catalogue(tuple(parts), tuple(skipped)) if reasons else self

    def require_parts(self) -> None:
        if not self.parts:
            reasons = "".join(f". {name}: {reason}" for name, reason in self.skipped[:_MOST_NAMED])
            raise InputError(f"has no lens that can be used; {len(self.skipped)} skipped{reasons}")


def _files_in(folder: str) -> Iterator[str]:
    """In its subfolders too, apart from what is hidden."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (f"{parent}{os.sep}{name}" for name in sorted(names) if name[0] != ".")


def _files(source: str, folder: Path) -> Iterator[tuple[str, bool]]:
    """Each file that a source stands for, and whether the user named that very file."""
    source = os.path.expanduser(source)  # noqa: PTH111 (Path.expanduser raises for ~lens.zmx)
    folder = folder.absolute()
    path = folder / source
    if path.is_file():
        yield os.path.normpath(path), True
        return
    matches = [source] if path.is_dir() else glob.glob(source, root_dir=folder, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
    if not matches:
        raise InputError(
            f"{path}: there is no such file or folder. Give .zmx or .csv files, "
            f"folders, patterns such as lenses/LA*.zmx, or {STANDARD}"
        )
    for match in sorted(os.path.normpath(folder / each) for each in matches):
        for file in _files_in(match) if os.path.isdir(match) else [match]:  # noqa: PTH112
            yield file, False


def readable_files(source: str, folder: Path) -> Iterator[Path]:
    """The lenses and tables that a source stands for now."""
    for path, _ in islice(_files(source, folder), _MOST_FILES):
        if path.lower().endswith((".zmx", *_TABLES)):
            yield Path(path)


def _as_name(text: str) -> str:
    printable = text if text.isprintable() else "".join(c if c.isprintable() else "_" for c in text)
    return printable[-_LONGEST_NAME:] or "lens"


def _names(paths: Sequence[str]) -> list[str]:
    """Each file's stem, with as much of its path as tells it from a namesake's."""
    names = [_as_name(path.rpartition(os.sep)[2].rpartition(".")[0]) for path in paths]
    times = Counter(names)
    namesakes = [path for path, name in zip(paths, names, strict=True) if times[name] > 1]
    shared = os.path.commonpath(namesakes) if len({Path(p).anchor for p in namesakes}) == 1 else ""
    return [
        name if times[name] == 1 else _as_name(path[len(shared) :].replace(os.sep, "/").lstrip("/"))
        for path, name in zip(paths, names, strict=True)
    ]


@dataclass
class _Reader:
    library: Library
    swaps: Mapping[str, MaterialSection]
    is_named: dict[str, bool]
    """For each file, whether the user named it. Then it is an error to skip it."""
    parts: list[Part] = field(default_factory=list)
    mounted: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)
    _glasses: dict[Any, Material | str] = field(default_factory=dict)

    def skip(self, path: str, reason: str) -> None:
        if self.is_named[path]:
            raise InputError(reason, origin=path)
        self.skipped.append(Skipped(path, reason))

    def _look_up(self, glass: str | dict[str, Any], catalogues: Sequence[str]) -> Material | str:
        name = glass if isinstance(glass, str) else glass["name"]
        try:
            if swap := self.swaps.get(name.upper()):
                return self.library.resolve(swap)
            if isinstance(glass, str):
                glass = {"name": self.library.in_catalogues(name, catalogues)}
            return self.library.resolve(MaterialSection.model_validate(glass))
        except (InputError, ValueError) as error:
            cause = str(error).partition(". Search")[0].splitlines()[0]
            return f"{cause}. To put another in its place, add glasses: {{{name}: ...}}"

    def _glass(self, glass: str | dict[str, Any], catalogues: Sequence[str]) -> Material | str:
        """The material, or the reason that there is none."""
        key = (str(glass), *catalogues)
        if key not in self._glasses:
            self._glasses[key] = self._look_up(glass, catalogues)
        return self._glasses[key]

    def _add_lens(self, path: str, name: str, lens: Prescription) -> None:
        behind: list[Material | None] = []
        for glass in lens.glasses:
            medium = self._glass(glass, lens.catalogues) if glass else None
            if isinstance(medium, str):
                self.skip(path, medium)
                return
            behind.append(medium)
        faces = tuple(
            Face._make((z, axis, radius, conic, tuple(terms), *rest))
            for z, axis, radius, conic, terms, *rest in lens.faces
        )
        self.parts.append(Part(name, faces, tuple(behind), lens.diameter_mm, lens.coating))
        if is_mounted(name, lens.title):
            self.mounted.add(name)

    def add_lenses(self, paths: Sequence[str]) -> None:
        lenses = read_lens_files(paths)
        for path, name in zip(paths, _names(paths), strict=True):
            if isinstance(lens := lenses[path], str):
                self.skip(path, lens)
            else:
                self._add_lens(path, name, lens)

    def _add_to(self, at: int, row: Row) -> None:
        """A row that names a part which is already known prices or counts that part."""
        known, quantity = self.parts[at], row.quantity
        if known.quantity is not None:
            quantity = known.quantity + (quantity or 0)
        price = known.price if row.price is None else row.price
        self.parts[at] = replace(known, price=price, quantity=quantity)

    def add_tables(self, paths: Sequence[str]) -> None:
        rows: list[Row] = []
        places = {part.name.casefold(): at for at, part in enumerate(self.parts) if paths}
        for path in paths:
            try:
                rows += read_drawer(Path(path), self.library, places.keys())
            except InputError as error:
                if self.is_named[path]:
                    raise
                self.skip(path, str(error.problems[0]._replace(origin=None)))
        for row in sorted(rows, key=lambda row: row.part is None):
            key, place = row.name.casefold(), f"{row.path}, line {row.line}"
            if key not in places and row.part:
                places[key] = len(self.parts)
                self.parts.append(row.part)
            if key not in places:
                reason = f"{row.name} has no radii or focal length, and no .zmx file has its name"
                self.skipped.append(Skipped(place, reason))
            elif row.part and not _is_same(row.part, self.parts[places[key]]):
                raise InputError(f"{place}: another row's lens is also {row.name}. Rename one")
            else:
                self._add_to(places[key], row)


def _is_same(one: Part, other: Part) -> bool:
    return (one.faces, one.behind) == (other.faces, other.behind)


def _other_kind(suffix: str) -> str:
    if suffix in _WORKBOOKS:
        return "is a workbook. Save its sheet of lenses as CSV"
    return OTHER_FORMATS.get(suffix, "is neither a .zmx lens nor a .csv table")


def open_catalogue(
    sources: Sequence[str],
    folder: Path,
    library: Library,
    wavelength_nm: float | None = None,
    swaps: Mapping[str, MaterialSection] | None = None,
) -> Catalogue:
    """`sources` are files, folders and patterns that start from `folder`, or `standard`.

    A file that cannot be used is an error if it is named, and is otherwise skipped. Of parts that
    differ only in coating, the one for `wavelength_nm` is kept. `swaps` replace the files' glasses.
    """
    reader = _Reader(library, {name.upper(): to for name, to in (swaps or {}).items()}, {})
    for source in dict.fromkeys(sources):
        if source.casefold() == STANDARD:
            reader.parts += standard_parts()
            continue
        for path, is_named in _files(source, folder):
            reader.is_named[path] = is_named or reader.is_named.get(path, False)
            if len(reader.is_named) > _MOST_FILES:
                raise InputError(f"{source} holds over {_MOST_FILES:,} files. Name a subfolder")
    lenses, tables = [], []
    for path in reader.is_named:
        suffix = path[path.rfind(".") :].lower()
        if suffix == ".zmx":
            lenses.append(path)
        elif suffix in _TABLES:
            tables.append(path)
        else:
            reader.skip(path, _other_kind(suffix))
    reader.add_lenses(lenses)
    reader.add_tables(tables)
    parts = merged(reader.parts, reader.mounted, wavelength_nm)
    return Catalogue(tuple(parts), tuple(reader.skipped))
