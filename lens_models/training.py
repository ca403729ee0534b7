"""Training by maximum likelihood, with a label tolerance that tightens as it goes."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import smooth_l1_loss

from lens_models.card import Card, Table, encoded
from lens_models.data import scaled
from lens_models.model import Model
from lens_models.network import build, initialise, one_thread, run

__all__ = ["Progress", "Rows", "best_device", "train"]

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""

_BATCH = 512
_RATE = 3e-3
_NOISE = (0.3, 0.01)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass(frozen=True)
class Rows:
    """A table as the network sees it: X (padded with noise to the flow's width), Y and C."""

    features: torch.Tensor
    labels: torch.Tensor
    conditions: torch.Tensor

    @classmethod
    def of(cls, card: Card, table: Table, rng: np.random.Generator, device: torch.device) -> Rows:
        x, y, c = (encoded(group, table) for group in (card.features, card.labels, card.conditions))
        x = np.hstack([x, rng.standard_normal((len(x), card.dimensions - x.shape[1]))])
        return cls(*(torch.tensor(part, dtype=torch.float32, device=device) for part in (x, y, c)))

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: torch.Tensor) -> Rows:
        return Rows(self.features[rows], self.labels[rows], self.conditions[rows])


@one_thread()
def train(
    card: Card,
    table: Table,
    steps: int,
    progress: Progress | None = None,
    device: torch.device | None = None,
) -> Model:
    """Fit the card's network to the training rows in `table`.

    The loss is the negative log-likelihood of X when Z is standard normal and the network's Y
    scatters about the true one. That scatter starts wide, which shapes Z, and ends narrow, which
    pins Y. Its tails are exponential, so a few rows where Y jumps cannot dominate.
    """
    device, rng = device or best_device(), np.random.default_rng(card.seed)
    notes = {"recipe": "cascade", "steps": steps, "rows": len(table[card.labels[0].name])}
    card = scaled(card, table).model_copy(update={"training": notes})
    network = build(card)
    initialise(network, rng)
    network.to(device)
    rows, labels = Rows.of(card, table, rng, device), len(card.labels)
    weights = [values for values in network.parameters() if values.requires_grad]
    optimiser = torch.optim.Adam(weights, betas=(0.9, 0.99), fused=True)
    for step in range(steps):
        done = step / steps
        optimiser.param_groups[0]["lr"] = _RATE * min(30 * done + 1e-3, 1.0, 1.3 * (1 - done))
        noise = _NOISE[0] * math.pow(_NOISE[1] / _NOISE[0], min(1.0, 1.4 * done))
        batch = rows[torch.from_numpy(rng.integers(len(rows), size=_BATCH)).to(device)]
        out, log_determinant = run(network, batch.features, batch.conditions)
        miss = smooth_l1_loss(out[:, :labels], batch.labels, beta=0.3 * noise, reduction="sum")
        loss = miss / noise + 0.5 * out[:, labels:].square().sum() - log_determinant.sum()
        optimiser.zero_grad()
        torch.autograd.backward(loss / _BATCH)
        torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimiser.step()
        if progress:
            progress(step + 1, steps)
    return Model(card, network.cpu().eval())
