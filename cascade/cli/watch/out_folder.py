"""`--out` under `--watch`: it holds the result of the files as they are saved, or none."""

from dataclasses import dataclass, field
from pathlib import Path

from cascade.folder import Folder
from cascade.formats.writers.bundle import write_bundle
from cascade.results import Result

__all__ = ["OutFolder"]

_REPORT = "report.json"


@dataclass
class OutFolder:
    path: Path
    force: bool
    written: list[Path] = field(default_factory=list)
    _identity: str | None = None

    @property
    def has_report(self) -> bool:
        return (self.path / _REPORT).exists()

    def write(self, result: Result) -> None:
        self.written = write_bundle(result, self.path, force=self.force)
        self._identity = Folder(self.path).result_of(_REPORT)

    def withdraw(self) -> None:
        """Delete the result that this watch wrote, keeping a copy of any file that was edited.

        If an export has added to it, or another run replaced it, that takes `force`.
        """
        if not (self.written and self.path.is_dir()):
            return
        folder = Folder(self.path)
        is_replaced = bool(folder.other_results_files(self._identity))
        is_added_to = not set(folder.other_results_files(None)).issubset(self.written)
        if self.force or not (is_replaced or is_added_to):
            folder.store("", {}, force=True)
            self.written = []
