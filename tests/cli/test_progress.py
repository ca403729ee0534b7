"""Progress shows on a terminal's standard error, and nowhere else."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.conftest import DATA, LIDAR, ROOT, run_cli

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")

REPORT = DATA / "format1" / "report.json"
ERASE_LINE, HIDE_CURSOR, SHOW_CURSOR = "\x1b[2K", "\x1b[?25l", "\x1b[?25h"

NESTED = """
from cascade.cli.app import progress_bar, say
with progress_bar("outer [bold] \\x1b[2J"):
    for name in ("first", "second"):
        with progress_bar(name) as progress:
            progress(1, 4)
            say("[red]" + "word " * 40)
            print(name)
"""


def on_a_terminal(*arguments, cwd=ROOT):
    """What Python writes to a pipe on standard output, and to a terminal on standard error."""
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1", "COLUMNS": "80"}
    command = [sys.executable, *map(str, arguments)]
    shown = b""
    with subprocess.Popen(
        command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=terminal
    ) as run:
        os.close(terminal)
        with suppress(OSError):  # Linux's word for the end of a terminal's output
            while more := os.read(screen, 4096):
                shown += more
        os.close(screen)
        return run.stdout.read().decode(), shown.decode()


def test_a_bar_changes_nothing_that_is_piped():
    arguments = ("design", LIDAR, "--top", 1)
    printed, shown = on_a_terminal("cli.py", *arguments)
    piped = run_cli(*arguments)
    assert (printed, piped.stderr) == (piped.stdout, "")
    assert "Designing" in shown and "0:00:0" in shown
    assert shown.rindex(SHOW_CURSOR) > shown.rindex(HIDE_CURSOR)
    assert shown.rindex(ERASE_LINE) > shown.rindex("Designing")


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["evaluate", REPORT], "Tracing"),
        (["export", REPORT, "--format", "csv", "--out", "out"], "Exporting"),
        (["stock", "--focal-length", "50"], "Reading"),
        (["dataset", "H_PC", "--rows", "100"], "Tracing"),
    ],
    ids=["evaluate", "export", "stock", "dataset"],
)
def test_a_slow_command_says_what_it_is_doing(arguments, word, tmp_path):
    printed, shown = on_a_terminal(ROOT / "cli.py", *arguments, cwd=tmp_path)
    assert word in shown and "Traceback" not in shown
    assert "\x1b" not in printed


def test_bars_nest_and_text_near_them_stays_text():
    printed, shown = on_a_terminal("-c", NESTED)
    assert printed == "first\nsecond\n"
    assert r"outer [bold] \x1b[2J" in shown and "\x1b[2J" not in shown
    assert shown.count("[red]" + "word " * 39) == 2
