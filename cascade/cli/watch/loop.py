"""Design, show the result or the error, wait for a save, and begin again."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from cascade.api import design, load
from cascade.arguments import checked_count
from cascade.cli.app import fault_message, progress_bar, say
from cascade.cli.watch.inputs import Inputs
from cascade.cli.watch.out_folder import OutFolder
from cascade.cli.watch.page import Page, served_page
from cascade.errors import Cancelled, InputError
from cascade.formats.writers.bundle import check_free
from cascade.report.console import MISS_STYLE, console
from cascade.report.html import watched_html
from cascade.report.terminal import print_result
from cascade.report.wording import verdict
from cascade.results import Result
from cascade.solver.solve import MOST_CANDIDATES
from cascade.text import one_line

__all__ = ["watch_system"]


def _now() -> str:
    return time.strftime("%H:%M:%S")


def _announce(words: str, style: str) -> None:
    """On standard output, so that it stands between the reports even in a log."""
    console().print(one_line(words), style=style, soft_wrap=True)


@dataclass(frozen=True)
class _Watch:
    system: Path
    top: int
    seed: int
    out: OutFolder | None
    page: Page

    def run(self) -> NoReturn:
        say(f"The report will be at {self.page.address}")
        while True:
            self.page.mark("designing", f"Designing {self.system}…")
            self._withdraw()
            inputs = Inputs.settled(self.system)
            with suppress(Cancelled):
                self._attempt(inputs)
                say(f"Watching for a save. Ctrl-C stops. The report is at {self.page.address}")
                inputs.wait_for_change(ignored=self.out.written if self.out else ())
            console().clear()
            _announce(f"{_now()} A file has changed. Any result above is out of date.", "bold")

    def _withdraw(self) -> None:
        try:
            if self.out:
                self.out.withdraw()
        except (InputError, OSError) as error:
            say(fault_message(error))

    def _attempt(self, inputs: Inputs) -> None:
        try:
            self._deliver(*self._design(inputs))
        except (InputError, OSError) as error:
            self._fail(fault_message(error))

    def _design(self, inputs: Inputs) -> tuple[Result, str]:
        """The result and its page."""
        with inputs.change_event() as cancel, progress_bar("Designing") as progress:
            system = load(self.system)
            result = design(system, self.top, self.seed, progress=progress, cancel=cancel)
            html = watched_html(result, self.page.next_version)
        if inputs.have_changed():
            raise Cancelled
        return result, html

    def _deliver(self, result: Result, html: str) -> None:
        headline = f"{_now()} {self.system}: {verdict(result)}"
        warning = self._save(result)
        self.page.show(html, "unsaved" if warning else "current", "\n".join([headline, *warning]))
        print_result(result)
        console().line()
        _announce(headline, "bold green" if result.meets_targets else MISS_STYLE)
        if warning:
            say("\n".join(warning))
        elif self.out:
            say(f"Wrote {len(self.out.written)} files to {self.out.path}")

    def _save(self, result: Result) -> list[str]:
        """Why the files could not be written, if so. The result is still shown."""
        if not self.out:
            return []
        try:
            with progress_bar(f"Writing to {self.out.path}"):
                self.out.write(result)
        except (InputError, OSError) as error:
            return [fault_message(error), f"The files in {self.out.path} are NOT this result's."]
        return []

    def _fail(self, message: str) -> None:
        lines = [message]
        if self.out and self.out.has_report:
            lines.append(f"{self.out.path} still holds an earlier result.")
        self.page.mark("error", "\n".join(lines))
        say("\n".join(lines))
        _announce(f"{_now()} {self.system}: no result", MISS_STYLE)


def watch_system(system: Path, *, top: int, seed: int, out: Path | None, force: bool) -> NoReturn:
    """It ends only with Ctrl-C. What no edit of the file could mend is refused at the start."""
    checked_count("top", top, MOST_CANDIDATES)
    if not system.is_file():
        raise InputError("is not a file, so it cannot be watched", origin=system)
    if out:
        check_free(out, force=force)
    with served_page(watched_html(None, 0)) as page:
        _Watch(system, top, seed, OutFolder(out, force) if out else None, page).run()
