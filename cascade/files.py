"""Where Cascade keeps its cache, and how it reads and writes a file."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer
import platformdirs

from cascade.errors import InputError

__all__ = ["atomic", "cache_folder", "read_text", "refuse_overwrite"]

_ENCODINGS = ["utf_8", "cp1252", "utf_16"]


def cache_folder() -> Path:
    """The user's cache folder, or the one that CASCADE_CACHE names."""
    return Path(os.environ.get("CASCADE_CACHE") or platformdirs.user_cache_dir("cascade"))


def read_text(path: Path, most_bytes: int) -> str:
    """A user's text file, as an editor on any platform saves it."""
    try:
        with path.open("rb") as stream:
            data = stream.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if len(data) > most_bytes:
        raise InputError(f"{path}: is over the limit of {most_bytes:,} bytes for such a file")
    matches = charset_normalizer.from_bytes(data, threshold=1, cp_isolation=_ENCODINGS)
    found = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if found is None:
        raise InputError(f"{path}: is not text. Save it as UTF-8")
    return str(found)


def refuse_overwrite(paths: Iterable[Path], *, force: bool) -> None:
    """Call this before the work whose result would go to `paths`."""
    for path in paths:
        if path.exists() and not force:
            raise InputError(
                f"{path} already exists. Choose another place, or overwrite it with --force"
            )


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary name to write to, which replaces `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(6)}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
