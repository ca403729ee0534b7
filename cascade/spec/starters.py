"""The example system files, as starters for a user's own."""

import shutil
from pathlib import Path

from cascade.errors import InputError
from cascade.files import atomic, refuse_overwrite
from cascade.optics.materials import name_key
from cascade.spec.problems import suggestion

__all__ = ["examples", "write_starter"]


def examples() -> dict[str, Path]:
    """By name. The wheel holds them inside the package, and a checkout beside it."""
    package = Path(__file__).parent.parent
    folder = package / "systems" if (package / "systems").is_dir() else package.parent / "systems"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def write_starter(path: Path, example: str, *, force: bool = False) -> None:
    known = examples()
    found = [file for name, file in known.items() if name_key(name) == name_key(Path(example).stem)]
    if not found:
        raise InputError(f"no example is called {example!r}. {suggestion(example, known)}")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'system.yaml'}")
    refuse_overwrite([path], force=force)
    with atomic(path) as partial:
        shutil.copyfile(found[0], partial)
