"""The training recipe of Luo and Lee (2023), and the inverse MLP that they compare it with."""

from collections.abc import Callable

import numpy as np
import torch
from sklearn.neural_network import MLPRegressor
from torch import nn
from torch.nn.functional import mse_loss

from lens_models.card import Card, Table, encoded
from lens_models.data import scaled
from lens_models.model import Model
from lens_models.network import build, initialise, run
from lens_models.training import Progress, Rows, best_device

__all__ = ["EPOCHS", "discrepancy", "inverse_mlp", "paper_steps", "train_as_paper"]

EPOCHS = 500
_WIDTH = 256
_NOISE_Y, _NOISE_Z = 5e-3, 2e-3
# The paper gives no batch size, no width for its kernel and no starting weights.
_BATCH = 256
_KERNEL_SIGMAS = (1.0, 2.0, 4.0, 8.0)


def paper_steps(rows: int, epochs: int) -> int:
    """The optimiser's steps in that many epochs. An epoch's batches share out its odd rows."""
    return epochs * max(1, rows // _BATCH)


def discrepancy(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """The maximum mean discrepancy of two samples, under a mean of Gaussian kernels."""

    def closeness(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        squares = a.square().sum(1)[:, None] + b.square().sum(1) - 2 * a @ b.T
        # Unclamped, distant pairs give subnormal numbers, which a CPU is slow with.
        kernels = [torch.exp((squares / (-2 * s**2)).clamp(-30, 0)) for s in _KERNEL_SIGMAS]
        return torch.stack(kernels).mean()

    square = closeness(first, first) - 2 * closeness(first, second) + closeness(second, second)
    return square.clamp(min=1e-12).sqrt()


def _losses(network: nn.Module, rows: Rows, generator: torch.Generator) -> torch.Tensor:
    """MSE(Y) and MMD(Z) going forward, and MMD(X) going back."""

    def normal(like: torch.Tensor) -> torch.Tensor:
        return torch.randn(like.shape, generator=generator, device=like.device)

    out = run(network, rows.features, rows.conditions)[0]
    y, z = out[:, : rows.labels.shape[1]], out[:, rows.labels.shape[1] :]
    labels = rows.labels + _NOISE_Y * normal(y)
    drawn = torch.cat([labels, normal(z) + _NOISE_Z * normal(z)], dim=1)
    back = run(network, drawn, rows.conditions, reverse=True)[0]
    # Comparing [Y, Z] jointly makes Z independent of Y, as in Ardizzone et al. (2019).
    latent = discrepancy(torch.cat([y.detach(), z], dim=1), drawn)
    return torch.stack([mse_loss(y, labels), latent, discrepancy(back, rows.features)])


def train_as_paper(
    card: Card,
    train: Table,
    test: Table,
    epochs: int = EPOCHS,
    progress: Progress | None = None,
    device: torch.device | None = None,
) -> Model:
    """Train with the three losses at equal weights. The card keeps each epoch's MSE and MMD(X)."""
    device, rng = device or best_device(), np.random.default_rng(card.seed)
    shape = card.architecture.model_copy(update={"width": _WIDTH, "activation": "relu"})
    card = scaled(card, train).model_copy(update={"architecture": shape})
    network = build(card)
    # From random couplings, the samples of X start beyond the kernel's reach and never return.
    initialise(network, rng)
    network.to(device)
    rows, held_out = (Rows.of(card, table, rng, device) for table in (train, test))
    generator = torch.Generator(device).manual_seed(card.seed)
    weights = [values for values in network.parameters() if values.requires_grad]
    optimiser = torch.optim.Adam(weights, lr=1e-3, weight_decay=1e-5, fused=True)
    curves = np.empty((epochs, 2, 3))
    for epoch in range(epochs):
        order = torch.from_numpy(rng.permutation(len(rows))).to(device)
        seen = []
        for batch in order.tensor_split(paper_steps(len(rows), 1)):
            losses = _losses(network, rows[batch], generator)
            optimiser.zero_grad()
            torch.autograd.backward(losses.sum())
            optimiser.step()
            seen.append(losses.detach())
        with torch.no_grad():
            some = torch.from_numpy(rng.permutation(len(held_out))[:_BATCH]).to(device)
            tested = _losses(network, held_out[some], generator)
        curves[epoch] = torch.stack([torch.stack(seen).mean(0), tested]).cpu()
        if progress:
            progress(epoch + 1, epochs)
    notes = {"recipe": "paper", "epochs": epochs, "rows": len(rows)} | {
        f"{part}_{loss}": curves[:, i, j].round(6).tolist()
        for i, part in enumerate(("train", "test"))
        for j, loss in ((0, "mse"), (2, "mmd"))
    }
    return Model(card.model_copy(update={"training": notes}), network.cpu().eval())


def inverse_mlp(card: Card, train: Table) -> Callable[[Table], Table]:
    """A plain regression from labels to features. It averages the designs that share a label."""
    card = scaled(card, train)
    inputs = card.labels + card.conditions
    mlp = MLPRegressor(
        hidden_layer_sizes=(_WIDTH, _WIDTH), max_iter=EPOCHS, random_state=card.seed % 2**32
    )
    mlp.fit(encoded(inputs, train), encoded(card.features, train))

    def invert(wanted: Table) -> Table:
        found = mlp.predict(encoded(inputs, wanted)).T
        return {
            column.name: column.decode(v) for column, v in zip(card.features, found, strict=True)
        }

    return invert
