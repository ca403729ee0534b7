"""Data sets as CSV files: a line that gives the format, a header, then one lens a row."""

from pathlib import Path

import numpy as np

from cascade.errors import InputError
from cascade.files import atomic, refuse_overwrite
from cascade.proposals.bench import bench_named
from cascade.proposals.datasets import Mapper, split_dataset
from cascade.stages.terms import Columns

__all__ = ["read_table", "write_dataset"]

_FORMAT = "# cascade data set, format 1"


def write_dataset(
    name: str,
    folder: Path,
    rows: int | None,
    seed: int,
    mapper: Mapper = map,
    *,
    force: bool = False,
) -> list[Path]:
    """Write NAME_train.csv and NAME_test.csv."""
    name = bench_named(name).variant.name
    paths = [folder / f"{name}_{part}.csv" for part in ("train", "test")]
    refuse_overwrite(paths, force=force)
    for path, table in zip(paths, split_dataset(name, rows, seed, mapper), strict=True):
        header = f"{_FORMAT}; model {name}; seed {seed}\n{','.join(table)}"
        with atomic(path) as partial:
            np.savetxt(
                partial,
                np.column_stack(list(table.values())),
                "%.6g",
                ",",
                header=header,
                comments="",
            )
    return paths


def read_table(path: Path) -> Columns:
    with path.open(encoding="utf-8") as lines:
        if not lines.readline().startswith(f"{_FORMAT};"):
            raise InputError(f"{path}: is not a format 1 data set from `cascade dataset`")
        names = lines.readline().strip().split(",")
        return dict(zip(names, np.loadtxt(lines, delimiter=",", ndmin=2).T, strict=True))
