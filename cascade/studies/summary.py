"""A finished study for its reader: in the terminal, as JSON, and as files beside its points."""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cascade.folder import Folder
from cascade.report.console import console, number, table
from cascade.studies.table import Study, csv_bytes
from cascade.text import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["print_study", "to_json", "write_summary"]

_MOST_ROWS = 30
_MOST_REASONS = 5


def _png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=150)
    return stream.getvalue()


def write_summary(study: Study, maximise: Sequence[str], minimise: Sequence[str]) -> list[Path]:
    """These are drawn from the saved points, so every run replaces them."""
    files = {
        "table.csv": csv_bytes(study.table),
        "pareto.csv": csv_bytes(study.pareto(maximise, minimise)),
        "feasibility.png": _png(study.feasibility_plot()),
        "trade_off.png": _png(study.trade_off_plot(maximise, minimise)),
    }
    return Folder(study.folder, ".cascade-summary.json").store("summary", files, force=True)


def to_json(study: Study, maximise: Sequence[str], minimise: Sequence[str]) -> str:
    rows = study.table.reset_index().astype(object)
    summary = {
        "format": 1,
        "keys": study.keys,
        "points": rows.where(rows.notna(), None).to_dict("records"),
        "objectives": study.objectives(maximise, minimise),
        "pareto": study.pareto(maximise, minimise).index.tolist(),
    }
    return json.dumps(summary, indent=1, allow_nan=False) + "\n"


def _shown(cell: Any) -> str:
    if isinstance(cell, float):
        return number(None if pd.isna(cell) else cell, 5)
    return one_line(str(cell).replace("\n", " "))


def print_study(study: Study, maximise: Sequence[str], minimise: Sequence[str]) -> None:
    out, rows = console(), study.table
    counts = ", ".join(f"{n:,} {status}" for status, n in rows["status"].value_counts().items())
    out.print(f"{len(rows):,} {'point' if len(rows) == 1 else 'points'}: {counts}.")

    if (marks := rows["solved_by"].nunique()) > 1:
        out.print(f"They mix {marks} releases or sets of models: see solved_by in table.csv.")

    objectives, front = study.objectives(maximise, minimise), study.pareto(maximise, minimise)
    if len(front):
        goals = (f"{'most' if up > 0 else 'least'} {name}" for name, up in objectives.items())
        out.print(_shown(f"Pareto front, for the {', '.join(goals)}:"), new_line_start=True)
        columns = list(dict.fromkeys([*study.keys, *objectives]))
        cells = ([*map(_shown, row)] for row in front[columns].head(_MOST_ROWS).itertuples())
        out.print(table(["point", *map(_shown, columns)], cells, left=0))
        if len(front) > _MOST_ROWS:
            out.print(f"... and {len(front) - _MOST_ROWS:,} more in pareto.csv")

    others = rows[rows["status"] != "met"]
    for point, row in others.head(_MOST_REASONS).iterrows():
        where = ", ".join(f"{key} = {_shown(row[key])}" for key in study.keys)
        out.print()
        out.print(_shown(f"Point {point} ({where}), {row['status']}: {row['reason']}"))
    if len(others) > _MOST_REASONS:
        out.print(f"\nThe reasons for {len(others) - _MOST_REASONS:,} more are in table.csv.")
