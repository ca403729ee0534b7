"""What a model file says about itself. Reading it needs no torch and runs no code."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError
from safetensors import SafetensorError, safe_open
from scipy.special import ndtr, ndtri

__all__ = [
    "Architecture", "Card", "Column", "ModelFileError", "Numbers", "Table",
    "encoded", "read_card", "shipped",
]  # fmt: skip

type Numbers = NDArray[np.floating[Any]]
type Table = Mapping[str, Numbers]
"""Named columns of equal length."""

CARD_KEY = "lens_models"
_PROBIT_EDGE = 1e-3
_Name = Annotated[str, Field(pattern=r"^\P{Cc}+$")]  # a terminal would obey a control character


class ModelFileError(ValueError):
    """A file is not a whole model that this release can read."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Column(_Frozen):
    """A named quantity, its range, and how the network sees it.

    In order: the logarithm if `log`; if `bounded`, the probit of its place in the range, so that
    no sample can leave the range; then the standard scaling.
    """

    name: _Name
    low: float
    high: float
    log: bool = False
    bounded: bool = False
    mean: float = 0.0
    scale: float = 1.0

    def _ends(self) -> tuple[float, float]:
        low, high = np.log([self.low, self.high]) if self.log else (self.low, self.high)
        pad = _PROBIT_EDGE * (high - low) or 1.0
        return low - pad, high - low + 2 * pad

    def encode(self, values: Numbers) -> Numbers:
        if self.bounded:
            values = np.clip(values, self.low, self.high)
        if self.log:
            values = np.log(values)
        if self.bounded:
            start, span = self._ends()
            values = ndtri((values - start) / span)
        return (values - self.mean) / self.scale

    def decode(self, values: Numbers) -> Numbers:
        values = values * self.scale + self.mean
        if self.bounded:
            start, span = self._ends()
            values = start + span * ndtr(values)
        if self.log:
            values = np.exp(values)
        return np.clip(values, self.low, self.high) if self.bounded else values


def encoded(columns: tuple[Column, ...], table: Table) -> Numbers:
    """[row, column], as the network sees them."""
    rows = len(next(iter(table.values())))
    values = [column.encode(np.asarray(table[column.name], float)) for column in columns]
    return np.reshape(values, (len(columns), rows)).T


class Architecture(_Frozen):
    """`blocks` Glow couplings, whose subnets have two hidden layers of `width` units."""

    blocks: int = Field(ge=1, le=64)
    width: int = Field(ge=1, le=1024)
    activation: Literal["silu", "relu"] = "silu"
    clamp: float = Field(default=2.0, gt=0)


class Card(_Frozen):
    """Everything but the weights. `about` belongs to whoever trained the model."""

    format: Literal[1] = 1
    name: _Name
    features: tuple[Column, ...] = Field(min_length=1, max_length=256)
    labels: tuple[Column, ...] = Field(min_length=1, max_length=256)
    conditions: tuple[Column, ...] = Field(default=(), max_length=256)
    architecture: Architecture
    seed: int = 0
    training: dict[str, JsonValue] = {}
    scores: dict[str, float] = {}
    about: dict[str, JsonValue] = {}

    @property
    def dimensions(self) -> int:
        """The flow's width. Too few features for a latent are padded with noise."""
        return max(len(self.features), len(self.labels) + 1)

    @property
    def latents(self) -> int:
        return self.dimensions - len(self.labels)


def read_card(path: Path) -> Card:
    try:
        with safe_open(path, framework="numpy") as stored:
            return Card.model_validate_json((stored.metadata() or {})[CARD_KEY])
    except (SafetensorError, OSError) as error:
        raise ModelFileError(f"{path} is missing, cut short or not safetensors: {error}") from error
    except (KeyError, ValidationError) as error:
        raise ModelFileError(
            f"{path} is not a format 1 lens model: another program or a later release wrote it"
        ) from error


def shipped() -> list[Path]:
    """The model files that come with the package."""
    return sorted(Path(str(files(__package__)), "weights").glob("[!.]*.safetensors"))
