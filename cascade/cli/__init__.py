"""The command line. Each module here adds its commands, and imports what they need when run."""

import gc
import importlib
import io
import logging
import pkgutil
import sys

from cascade.cli.app import BAD_INPUT, FAULT, app, fault_message, say
from cascade.cli.streams import outlive_readers
from cascade.errors import InputError

__all__ = ["main"]

_OBJECTS_A_COLLECTION = 200_000
"""At Python's usual 700, a tenth of the time that imports take goes on looking for garbage."""


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def main() -> None:
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    outlive_readers()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    logger = logging.getLogger("cascade")
    logger.handlers, logger.level, logger.propagate = [_ToStandardError()], logging.INFO, False
    try:
        app(prog_name="cascade")
    except (InputError, OSError) as error:
        say(fault_message(error))
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAULT)
