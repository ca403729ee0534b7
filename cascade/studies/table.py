"""A study's results, as a table and what is drawn from it."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cascade.errors import InputError
from cascade.files import atomic
from cascade.results import Result
from cascade.spec.problems import suggestion
from cascade.studies.pareto import front_of
from cascade.studies.points import AS_BUILT, SOLVED
from cascade.studies.store import Store
from cascade.text import spreadsheet_cell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Study", "csv_bytes", "load_study", "write_csv"]

Names = str | Sequence[str]

_LOSS = "insertion_loss_db"
_ALWAYS = ("yield", "yield_low", "yield_high", "cost", "length_mm")


@dataclass(frozen=True, eq=False)
class Study:
    folder: Path
    keys: tuple[str, ...]
    table: pd.DataFrame = field(repr=False)
    """One row a point: its keys, `status`, `reason`, `solved_by` and its first design's figures."""

    def result(self, point: int) -> Result:
        """The whole result at one point, as `design` gives it."""
        if point not in self.table.index:
            raise InputError(f"there is no point {point}: they run from 0 to {len(self.table) - 1}")
        if (status := self.table.at[point, "status"]) not in SOLVED:
            raise InputError(f"point {point} has no design: its status is {status}")
        return Result.load(Store(self.folder).report_path(point))

    def _known(self, column: str) -> str:
        if column not in self.table:
            raise InputError(
                f"the study has no column {column!r}. {suggestion(column, self.table)}"
            )
        return column

    def objectives(self, maximise: Names = (), minimise: Names = ()) -> dict[str, int]:
        """1 for each column to maximise and -1 for each to minimise.

        With none named: the system's own figure to maximise or minimise or else a fibre's
        insertion loss, and the yield, where there are such; and the cost and the length.
        """
        more, less = ([n] if isinstance(n, str) else list(n) for n in (maximise, minimise))
        met = self.table[self.table["status"] == "met"]
        if not (more or less):
            filled = met.columns[met.notna().any()]
            more = [name for name in (AS_BUILT["maximise"], "yield") if name in filled]
            own = AS_BUILT["minimise"] if filled.isin(AS_BUILT.values()).any() else _LOSS
            less = [*filled.intersection([own]), "cost", "length_mm"]
        for name in more + less:
            if name in more and name in less:
                raise InputError(f"{name} cannot be both maximised and minimised")
            if len(met) and pd.to_numeric(met[self._known(name)], errors="coerce").isna().all():
                raise InputError(f"{name} holds no numbers, so it cannot be an objective")
        return dict.fromkeys(more, 1) | dict.fromkeys(less, -1)

    def _scores(self, objectives: dict[str, int]) -> pd.DataFrame:
        """The points that meet their targets and have a number for every objective."""
        met = self.table[self.table["status"] == "met"].reindex(columns=list(objectives))
        return met.apply(pd.to_numeric, errors="coerce").dropna()

    def pareto(self, maximise: Names = (), minimise: Names = ()) -> pd.DataFrame:
        """The rows that meet their targets, and that no other such row betters at no cost."""
        objectives = self.objectives(maximise, minimise)
        scores = self._scores(objectives)
        costs = scores.to_numpy(float) * -np.array(list(objectives.values()))
        return self.table.loc[scores.index[front_of(costs)]]

    def feasibility_plot(self, x: str | None = None, y: str | None = None) -> Figure:
        """Where the targets are met, over two columns. By default, the first two keys."""
        from cascade.studies.plots import feasibility  # noqa: PLC0415 (matplotlib is slow to load)

        rest = [key for key in (*self.keys, "status") if key not in (x, y)]
        return feasibility(self.table, self._known(x or rest.pop(0)), self._known(y or rest.pop(0)))

    def trade_off_plot(self, maximise: Names = (), minimise: Names = ()) -> Figure:
        """Each pair of objectives, with the Pareto front marked. A lone one faces the first key."""
        from cascade.studies.plots import trade_off  # noqa: PLC0415

        objectives = self.objectives(maximise, minimise)
        shown = self.table.loc[self._scores(objectives).index]
        return trade_off(shown, self.pareto(maximise, minimise).index, objectives, self.keys[0])


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def load_study(folder: str | os.PathLike[str]) -> Study:
    """A saved study as it stands, even while it runs. Points not yet solved are `pending`."""
    store = Store(Path(folder).absolute())
    plan = store.plan()
    columns: dict[str, list[Any]] = {}
    for point, values in enumerate(plan.points):  # by column, as a dict a row is far larger
        row = store.row(point)
        cells = dict(zip(plan.keys, map(_cell, values), strict=True))
        cells |= {"status": row.status if row else "pending", "reason": row.reason if row else ""}
        cells["solved_by"] = row.solved_by if row and row.status in SOLVED else None
        for name, cell in (cells | dict.fromkeys(_ALWAYS) | (row.figures if row else {})).items():
            if name not in columns:
                columns[name] = [np.nan] * len(plan.points)
            columns[name][point] = np.nan if cell is None else cell
    table = pd.DataFrame(columns, pd.RangeIndex(len(plan.points), name="point"))
    return Study(store.folder, tuple(plan.keys), table)


def csv_bytes(table: pd.DataFrame) -> bytes:
    guarded = table.map(spreadsheet_cell).rename(columns=spreadsheet_cell)
    return guarded.to_csv().encode("utf-8-sig")  # without the mark, Excel guesses a code page


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """For a spreadsheet: text that it would run as a formula starts with an apostrophe."""
    with atomic(Path(path)) as partial:
        partial.write_bytes(csv_bytes(table))
