"""The files that a design is made from, and whether they have been saved since."""

import os
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from cascade.errors import InputError
from cascade.spec.document import read_document
from cascade.spec.stock.catalogue import readable_files

__all__ = ["Inputs"]

_FILE_KEYS = ("catalogues", "file", "from", "model", "process_file")
_LOOK_EVERY_S = 0.1
_REST_PER_LOOK = 10
"""A look at thousands of stock files is slow, and must leave the solver most of the time."""
_SETTLE_S = 0.15
"""An editor may remove or empty a file as it saves, but not for so long."""

_Stamp = tuple[int, ...] | None


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError, ValueError:  # the second is for a name that no file can have
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _named(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each path in a system file, with its key. The file need not be a valid system."""
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _named(inner, inner_key)
    elif isinstance(value, list):
        for item in value:
            yield from _named(item, key)
    elif isinstance(value, str) and key in _FILE_KEYS and "\0" not in value:
        yield key, value


class Inputs:
    """A system file and the files that it names, as they were when this was made.

    Make it before the system is loaded, so that no save can fall between the two unseen.
    """

    def __init__(self, system: Path) -> None:
        self._system = system
        first = _stamp(system)
        try:
            self._named = set(_named(read_document(system)[0]))
        except InputError:  # loading the system will report it
            self._named = set()
        self._stamps = self._look() | {system: first}

    @classmethod
    def settled(cls, system: Path) -> Self:
        """Wait until the files are no longer being written."""
        while True:
            inputs = cls(system)
            time.sleep(_SETTLE_S)
            if not inputs.have_changed():
                return inputs

    def _look(self) -> dict[Path, _Stamp]:
        folder, paths = self._system.parent, [self._system]
        for key, name in self._named:
            if key != "from":
                paths.append(folder / name)
            elif name:
                with suppress(InputError):  # no file matches yet
                    paths += readable_files(name, folder)
        return {path: _stamp(path) for path in paths}

    def have_changed(self, ignored: Collection[Path] = ()) -> bool:
        changed = {
            os.path.realpath(path) for path, _ in self._look().items() ^ self._stamps.items()
        }
        return not changed.issubset(map(os.path.realpath, ignored))

    def wait_for_change(self, ignored: Collection[Path] = ()) -> None:
        self._poll(ignored, threading.Event())

    @contextmanager
    def change_event(self) -> Iterator[threading.Event]:
        """An event that a save sets, while the block runs."""
        event = threading.Event()
        threading.Thread(target=self._poll, args=((), event), daemon=True).start()
        try:
            yield event
        finally:
            event.set()

    def _poll(self, ignored: Collection[Path], event: threading.Event) -> None:
        """Set the event at a change, unless something else sets it first."""
        while not event.is_set():
            start = time.monotonic()
            if self.have_changed(ignored):
                event.set()
            else:
                time.sleep(max(_LOOK_EVERY_S, _REST_PER_LOOK * (time.monotonic() - start)))
