"""Lens families. Each module here that defines a `Stage` adds a `type` to the system file."""

import importlib
import pkgutil
from functools import cache

from cascade.stages.base import Stage

__all__ = ["families"]


@cache
def families() -> dict[str, type[Stage]]:
    """Every stage class, under its `type`."""
    found: dict[str, type[Stage]] = {}
    for entry in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{entry.name}")
        for member in vars(module).values():
            if isinstance(member, type) and issubclass(member, Stage) and "type" in vars(member):
                found[member.type] = member
    return found
