"""The folder of files that `--out` writes."""

from pathlib import Path

from cascade.files import atomic, refuse_overwrite
from cascade.results import Result

__all__ = ["check_free", "write_bundle"]

_REPORT = "report.json"


def check_free(folder: Path, *, force: bool) -> None:
    refuse_overwrite([folder / _REPORT], force=force)


def write_bundle(result: Result, folder: Path, *, force: bool) -> list[Path]:
    check_free(folder, force=force)
    with atomic(folder / _REPORT) as partial:
        partial.write_text(result.to_json(), encoding="utf-8")
    return [folder / _REPORT]
