"""The FrEIA network behind a model."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from FrEIA.framework import SequenceINN
from FrEIA.modules import GLOWCouplingBlock, PermuteRandom
from torch import nn

from lens_models.card import Card

__all__ = ["build", "initialise", "one_thread", "run"]

_GLOBAL_GENERATOR = threading.Lock()


class _Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """Leave the weights unset: torch would draw them from its global generator."""


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to share out, and torch's idle threads spin on a busy core."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def build(card: Card) -> nn.Module:
    """The card's network with unset weights, to be initialised or loaded."""
    shape = card.architecture
    activation = {"silu": nn.SiLU, "relu": nn.ReLU}[shape.activation]

    def subnet(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(
            _Linear(inputs, shape.width),
            activation(),
            _Linear(shape.width, shape.width),
            activation(),
            _Linear(shape.width, outputs),
        )

    network = SequenceINN(card.dimensions)
    condition = {"cond": 0, "cond_shape": (len(card.conditions),)} if card.conditions else {}
    with _GLOBAL_GENERATOR:  # PermuteRandom draws from numpy's, which is put back as it was
        state = np.random.get_state()  # noqa: NPY002
        for _ in range(shape.blocks):
            network.append(
                GLOWCouplingBlock, subnet_constructor=subnet, clamp=shape.clamp, **condition
            )
            network.append(PermuteRandom)
        np.random.set_state(state)  # noqa: NPY002
    module: nn.Module = network
    return module


def _mixing_order(size: int, rng: np.random.Generator) -> torch.Tensor:
    """A permutation that does more than keep or swap a coupling's halves, where one exists."""
    half = round(size / 2)
    while True:
        order = rng.permutation(size)
        if size < 4 or 0 < (order[:half] < half).sum() < half:
            return torch.from_numpy(order)


@torch.no_grad()
def initialise(network: nn.Module, rng: np.random.Generator) -> None:
    """Draw weights as torch does, but zero each last layer, so that every coupling starts idle."""
    for module in network.modules():
        if isinstance(module, PermuteRandom):
            module.perm.copy_(_mixing_order(len(module.perm), rng))
            module.perm_inv.copy_(module.perm.argsort())
        elif isinstance(module, nn.Sequential):
            layers = [layer for layer in module if isinstance(layer, nn.Linear)]
            for layer in layers:
                bound = 0.0 if layer is layers[-1] else layer.in_features**-0.5
                for values in layer.parameters():
                    values.copy_(torch.from_numpy(rng.uniform(-bound, bound, values.shape)))


def run(
    network: nn.Module, values: torch.Tensor, conditions: torch.Tensor, *, reverse: bool = False
) -> tuple[torch.Tensor, torch.Tensor]:
    """X -> [Y, Z] or back, with the log-determinant of the Jacobian."""
    result, log_determinant = network(values, c=[conditions], rev=reverse)
    return result, log_determinant
