"""Which files a result is handed over as."""

import json
import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from cascade.errors import InputError
from cascade.files import digest, refuse_overwrite
from cascade.folder import Folder
from cascade.formats.writers.module import Module
from cascade.results import Result
from cascade.solver.retrace import retraced, retraced_candidate

__all__ = ["FORMATS", "check_free", "export_files", "write_bundle"]

_REPORTS = {"json": "report.json", "html": "report.html"}
# Imported on use: matplotlib and build123d each take longer to load than a file takes to write.
_WRITERS = {"zemax": "zemax", "step": "step", "drawing": "drawing", "csv": "csv_files"}
FORMATS = (*_WRITERS, *_REPORTS)
_NO_CAD = 'STEP files need the cad extra, on Python 3.14: pip install "build123d<0.15"'

log = logging.getLogger(__name__)


def _identity(result: Result) -> str:
    """The same after the report is saved and read, which turns some 1s into 1.0s."""
    report = json.loads(result.to_json(), parse_int=float)
    return digest(json.dumps(report, sort_keys=True).encode())


def _identity_in(folder: Folder, result: Result) -> str:
    """A folder whose own report this is keeps the identity that an earlier release gave it."""
    identity, recorded = _identity(result), folder.result_of(_REPORTS["json"])
    if recorded and recorded != identity:
        with suppress(InputError):  # a later release's report is another result
            if _identity(Result.load(folder.path / _REPORTS["json"])) == identity:
                return recorded
    return identity


def _report(result: Result, name: str) -> dict[str, bytes]:
    if name == "json":
        return {_REPORTS[name]: result.to_json().encode()}
    return {_REPORTS[name]: import_module("cascade.report.html").render_html(result).encode()}


def _design(module: Module, name: str) -> dict[str, bytes]:
    try:
        return import_module(f"cascade.formats.writers.{_WRITERS[name]}").files(module)
    except InputError as error:
        raise InputError(f"design {module.candidate.rank} has no {name} file: {error}") from error


def _chosen(formats: str | Iterable[str] | None) -> list[str]:
    has_cad = find_spec("build123d") is not None
    if formats is None:
        if not has_cad:
            log.warning(_NO_CAD)
        return [name for name in _WRITERS if has_cad or name != "step"]
    names = [name.strip().lower() for name in ([formats] if isinstance(formats, str) else formats)]
    for name in names:
        if name not in FORMATS:
            raise InputError(f"there is no format {name!r}. Choose from: {', '.join(FORMATS)}")
    if "step" in names and not has_cad:
        raise InputError(_NO_CAD)
    return list(dict.fromkeys(names))


def export_files(
    result: Result,
    folder: str | os.PathLike[str],
    formats: str | Iterable[str] | None = None,
    ranks: int | Iterable[int] = 1,
    force: bool = False,
) -> list[Path]:
    """Write candidates of a result for other tools and for vendors, and return the files.

    `formats` are among `FORMATS`: by default all but `json` and `html`, which hold the whole
    result. A folder holds one result. Files of the same result are added to; those of another
    are replaced only with `force`. On an `InputError`, nothing has been written.

    Whatever is written is traced afresh, under the rank that it has in `result`.
    """
    out, names = Folder(Path(folder)), _chosen(formats)
    out.check_writable()
    identity = _identity_in(out, result)
    earlier = out.other_results_files(identity)
    if earlier and not force:
        raise InputError(
            f"{folder} holds another result. Choose another place, or replace it with --force"
        )
    if out.path / _REPORTS["json"] in earlier:  # it may be the very report that was read
        names.append("json")
    writers = [name for name in names if name in _WRITERS]
    reports = [name for name in _REPORTS if name in names]
    if reports:
        result = retraced(result)
    files: dict[str, bytes] = {}
    if writers:
        for rank in [ranks] if isinstance(ranks, int) else dict.fromkeys(ranks):
            candidate = result.candidate(rank) if reports else retraced_candidate(result, rank)
            module = Module.of(result.system, candidate)
            if module.is_miss:
                log.warning("Design %d is a MISS, and its files say so. Do not build it", rank)
            for name in writers:
                files |= _design(module, name)
    for name in reports:
        files |= _report(result, name)
    if not files:
        raise InputError("there is nothing to write in those formats for those ranks")
    return out.store(identity, files, force=force)


def _zemax_files(folder: Path) -> list[Path]:
    return [path for end in ("zmx", "agf") for path in folder.glob(f"design_[0-9]*.{end}")]


def check_free(folder: Path, *, force: bool) -> None:
    """Refuse now whatever would stop `write_bundle` after the solve."""
    out = Folder(folder)
    out.check_writable()
    paths = [folder / name for name in _REPORTS.values()]
    refuse_overwrite([*paths, *_zemax_files(folder), *out.other_results_files(None)], force=force)


def write_bundle(result: Result, folder: Path, *, force: bool) -> list[Path]:
    """The JSON and HTML reports, and the Zemax files of every candidate that can have them.

    It is for a result that has just been traced, so it traces nothing.
    """
    check_free(folder, force=force)
    files = _report(result, "json") | _report(result, "html")
    for candidate in result.candidates:
        try:
            files |= _design(Module.of(result.system, candidate), "zemax")
        except InputError as error:
            log.warning("%s", error)
    written = Folder(folder).store(_identity(result), files, force=force)
    for path in sorted(set(_zemax_files(folder)) - set(written)):
        log.warning("%s is not part of this result, and was left as it is", path)
    return written
