"""The Typer application, and what its commands share."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from cascade.arguments import MOST_SEED
from cascade.errors import InputError
from cascade.text import one_line

if TYPE_CHECKING:
    from rich.progress import Progress

__all__ = [
    "BAD_INPUT", "FAULT", "MISS", "AsJson", "Force", "Seed", "app", "fault_message",
    "progress_bar", "say",
]  # fmt: skip

FAULT, BAD_INPUT, MISS = 1, 2, 3
_REDRAWS_PER_S = 4
_open_displays: list[Progress] = []
"""At most one, as a terminal has one cursor."""

app = typer.Typer(
    help="Design multi-lens laser and lidar optics from a specification.",
    epilog="Exit status: 0 done, 1 a fault such as a full disk, 2 bad input, 3 targets missed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Seed = Annotated[
    int,
    typer.Option(min=0, max=MOST_SEED, metavar="N", help="The same seed gives the same result."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an earlier result.")]


def fault_message(error: InputError | OSError) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or 'cascade'}: {error.strerror or error}"
    return str(error)


def say(message: str) -> None:
    """To standard error. Control characters from a user's file are shown, not obeyed."""
    sys.stderr.write("".join(f"{one_line(line)}\n" for line in message.split("\n")))


def _display(*, is_steady: bool) -> Progress:
    from rich import progress
    from rich.console import Console

    columns = [
        progress.SpinnerColumn("line"),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    ]
    if is_steady:
        columns.append(progress.TimeRemainingColumn())
    return progress.Progress(
        *columns,
        console=Console(stderr=True, soft_wrap=True),  # a message over the bar keeps its lines
        refresh_per_second=_REDRAWS_PER_S,
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def progress_bar(
    description: str, *, is_steady: bool = False
) -> Iterator[Callable[[int, int], None]]:
    """A bar on standard error if that is a terminal, and a function of (done, total) to move it.

    It is erased when the block ends, so print results after that. A bar within another's block
    stands under it. Work that `is_steady` has steps of like length, and shows the time left.
    """
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda done, total: None
        return
    with ExitStack() as stack:
        if not _open_displays:
            _open_displays.append(stack.enter_context(_display(is_steady=is_steady)))
            stack.callback(_open_displays.pop)
        (display,) = _open_displays
        task = display.add_task(one_line(description), total=None)
        stack.callback(display.remove_task, task)
        yield lambda done, total: display.update(task, completed=done, total=total)
