"""A study's folder: study.json, then points/N.json and reports/N.json as they come.

Every file appears whole or not at all, and a point's own file comes after its report. So a point
is done exactly when that file exists.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import ValidationError

from cascade.errors import InputError
from cascade.files import atomic, clear_partials
from cascade.spec.values import Section
from cascade.studies.points import Figure, Outcome, Status
from cascade.studies.provenance import UNRECORDED

__all__ = ["Plan", "Row", "Store"]


class Plan(Section):
    """Everything that decides a study's results."""

    format: Literal[1] = 1
    keys: list[str]
    seed: int
    top: int
    system: dict[str, Any]
    points: list[list[Any]]


class Row(Section):
    format: Literal[1, 2] = 2
    status: Status
    reason: str
    figures: dict[str, Figure]
    solved_by: str = UNRECORDED
    """The `provenance` of its design, or empty if it has none. Format 1 lacks it."""


def _read[Stored: Section](model: type[Stored], path: Path, advice: str) -> Stored:
    try:
        return model.model_validate_json(path.read_bytes())
    except ValidationError as failure:
        for error in failure.errors():
            if error["loc"] == ("format",):
                known = error["ctx"]["expected"]
                cause = f"this release reads format {known}, not {error['input']}. Upgrade Cascade"
                raise InputError(cause, origin=path) from failure
        raise InputError(f"is damaged. {advice}", origin=path) from failure


def _write(path: Path, text: str) -> None:
    with atomic(path, tidy=False) as partial:
        partial.write_text(text, encoding="utf-8")


@dataclass(frozen=True)
class Store:
    folder: Path

    @property
    def _plan_path(self) -> Path:
        return self.folder / "study.json"

    def _row_path(self, point: int) -> Path:
        return self.folder / "points" / f"{point:05}.json"

    def report_path(self, point: int) -> Path:
        return self.folder / "reports" / f"{point:05}.json"

    def plan(self) -> Plan:
        if not self._plan_path.is_file():
            raise InputError("is not a study, as it has no study.json", origin=self.folder)
        return _read(Plan, self._plan_path, "Run the study in another folder")

    def row(self, point: int) -> Row | None:
        path = self._row_path(point)
        return _read(Row, path, "Delete it and run the study again") if path.exists() else None

    def save(self, outcome: Outcome) -> None:
        if outcome.report:
            _write(self.report_path(outcome.point), outcome.report)
        row = Row(
            status=outcome.status,
            reason=outcome.reason,
            figures=dict(outcome.figures),
            solved_by=outcome.solved_by,
        )
        if row != self.row(outcome.point):
            _write(self._row_path(outcome.point), row.model_dump_json() + "\n")

    def check_fits(self, plan: Plan) -> None:
        """Refuse a folder that holds anything but this very study."""
        is_used = self.folder.is_file() or any(self.folder.glob("[!.]*"))
        if self._plan_path.exists():
            if changed := [name for name, value in self.plan() if value != getattr(plan, name)]:
                advice = "Choose another folder"
                if "system" in changed:
                    advice += ". An upgrade, too, can change a system's materials or process data"
                raise InputError(
                    f"{self.folder} holds a study that differs in its {' and '.join(changed)}. "
                    + advice
                )
        elif is_used:
            raise InputError(
                f"{self.folder} is neither a study nor an empty folder. Choose another"
            )

    @contextmanager
    def claimed(self, plan: Plan) -> Iterator[None]:
        """Be the folder's only writer. The system drops the lock of a process that is killed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / ".lock").acquire(blocking=False)
        except Timeout as error:
            raise InputError("another run is at work on this study", origin=self.folder) from error
        with lock:
            self.check_fits(plan)
            for folder in (self.folder, self._row_path(0).parent, self.report_path(0).parent):
                clear_partials(folder)
            if not self._plan_path.exists():
                _write(self._plan_path, json.dumps(plan.model_dump()) + "\n")
            yield
