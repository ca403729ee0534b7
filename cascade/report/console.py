"""A terminal on which users' text stays text, and plain tables for it."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

__all__ = ["console", "number", "table"]


def console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)


def number(value: float | None, digits: int = 4) -> str:
    """To so many significant digits. Only a very small number gets an exponent."""
    if value is None:
        return "-"
    rounded = f"{value:.{digits}g}"
    return f"{float(rounded):.0f}" if "e+" in rounded else rounded


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> Table:
    """The first `left` columns are text, and the rest numbers. Nothing is ever cut short."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for at, heading in enumerate(headings):
        made.add_column(Text(heading), justify="left" if at < left else "right", overflow="fold")
    for row in rows:
        made.add_row(*(Text(cell, style="bold red" if cell == "MISS" else "") for cell in row))
    return made
