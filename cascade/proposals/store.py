"""Finding model files: the shipped ones, those trained for a stage, and the user's own."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from cascade.errors import InputError
from cascade.files import atomic, cache_folder, digest
from cascade.optics.materials import Material
from cascade.spec.system import System
from cascade.stages.base import Stage
from lens_models.card import Card, ModelFileError, read_card, shipped

if TYPE_CHECKING:
    from lens_models.model import Model

__all__ = [
    "Card",
    "card_of",
    "find_own_model",
    "known_cards",
    "load_model",
    "own_model_name",
    "own_model_path",
    "own_models",
    "save_model",
    "shipped_models",
]

_OWN_PREFIX = "stage-"
_OWN_RECIPE = 1
"""Raise this when a change to the tracer or the training outdates the models in users' caches."""


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ModelFileError as error:
        raise InputError(str(error)) from error


def card_of(path: Path) -> Card:
    with _as_input_error():
        return read_card(path)


@cache
def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in shipped()}


def own_models() -> list[Path]:
    return sorted((cache_folder() / "models").glob("[!.]*.safetensors"))


def known_cards() -> list[Card]:
    """Those of the shipped models, then of the user's own. A damaged one is only warned of."""
    cards = [card_of(path) for path in shipped_models().values()]
    for path in own_models():
        try:
            cards.append(card_of(path))
        except InputError as error:
            logging.getLogger("cascade").warning("%s. Delete it, or train it again.", error)
    return cards


def own_model_name(system: System, stage: Stage, material: Material | None) -> str:
    return f"{system.name}/{stage.name}/{material.name if material else ''}"


def own_model_path(system: System, stage: Stage, material: Material | None) -> Path:
    """Where a stage's own model is kept, under a hash of the keys that shape its data.

    The earlier stages shape the beam that arrives, and the targets do too if those stages are free.
    """
    at, document = [slot.name for slot in system.slots].index(stage.name), system.document
    follows = any(slot.open_choices for slot in system.slots[:at])
    shaping = [
        _OWN_RECIPE,
        document["source"],
        document["stages"][:at],
        document["stages"][at] | {"type": stage.type, "material": None},
        material and f"{material.index(system.source.wavelength_nm):.3f}",
        stage.is_widened,
        document.get("limits", {}),
        document.get("targets") if follows else None,
    ]
    key = digest(json.dumps(shaping, sort_keys=True).encode())[:24]
    return cache_folder() / "models" / f"{_OWN_PREFIX}{key}.safetensors"


def find_own_model(system: System, stage: Stage, material: Material | None) -> Path | None:
    """A file from a format-1 cache has a name that cannot be worked out, so its card must match."""
    path = own_model_path(system, stage, material)
    if path.exists():
        return path
    free = [(p.name, p.low, p.high) for p in stage.parameters if p.is_free]
    for path in own_models():
        if not path.name.startswith(_OWN_PREFIX):
            with suppress(InputError):
                card = card_of(path)
                ranges = [(column.name, column.low, column.high) for column in card.features]
                if (card.name, ranges) == (own_model_name(system, stage, material), free):
                    return path
    return None


@lru_cache(maxsize=64)
def _load(path: Path, _version: int) -> Model:
    from lens_models.model import Model  # noqa: PLC0415 (torch loads only once a model is needed)

    return Model.load(path)


def load_model(path: Path) -> Model:
    with _as_input_error():
        return _load(path, path.stat().st_mtime_ns if path.exists() else 0)


def save_model(model: Model, path: Path) -> None:
    with atomic(path) as partial:
        partial.write_bytes(model.to_bytes())
