"""Where Cascade keeps its cache, and how it writes a file."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

__all__ = ["atomic", "cache_folder"]


def cache_folder() -> Path:
    """The user's cache folder, or the one that CASCADE_CACHE names."""
    return Path(os.environ.get("CASCADE_CACHE") or platformdirs.user_cache_dir("cascade"))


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
