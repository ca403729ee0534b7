"""A trained model: sample it, store it and load it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import nn

from lens_models.card import (
    CARD_KEY,
    Card,
    Column,
    ModelFileError,
    Numbers,
    Table,
    encoded,
    read_card,
)
from lens_models.network import build, one_thread, run

__all__ = ["Model"]


@dataclass(frozen=True)
class Model:
    card: Card
    network: nn.Module

    @classmethod
    def load(cls, path: Path) -> Model:
        card = read_card(path)
        network = build(card)
        try:
            network.load_state_dict(safetensors.torch.load_file(path))
        except RuntimeError as error:
            raise ModelFileError(f"{path} holds weights that do not fit its own card") from error
        return cls(card, network.eval())

    def to_bytes(self) -> bytes:
        """The contents of a .safetensors file, with the card in its header."""
        weights = {name: values.cpu() for name, values in self.network.state_dict().items()}
        return safetensors.torch.save(weights, {CARD_KEY: self.card.model_dump_json()})

    def _run(self, values: Numbers, table: Table, out: tuple[Column, ...], reverse: bool) -> Table:
        given = torch.from_numpy(encoded(self.card.conditions, table)).float()
        with torch.inference_mode(), one_thread():
            result = run(self.network, torch.from_numpy(values).float(), given, reverse=reverse)[0]
        found = result.double().numpy().T
        return {column.name: column.decode(v) for column, v in zip(out, found, strict=False)}

    def invert(self, wanted: Table, rng: np.random.Generator) -> Table:
        """Features for each row of labels and conditions, from one fresh Z a row."""
        labels = encoded(self.card.labels, wanted)
        latents = rng.standard_normal((len(labels), self.card.latents))
        return self._run(np.hstack([labels, latents]), wanted, self.card.features, reverse=True)

    def predict(self, designs: Table) -> Table:
        """The network's own estimate of the labels, for rows of features and conditions."""
        features = encoded(self.card.features, designs)
        padded = np.pad(features, ((0, 0), (0, self.card.dimensions - features.shape[1])))
        return self._run(padded, designs, self.card.labels, reverse=False)
