"""Muon and AdamW.

The classes in `torch.optim` open the first GPU at every step, even for weights on the CPU, and
take over a second to import a compiler that we do not use. Its Muon also multiplies in bfloat16,
which most processors only emulate.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from saga.config import Training

_NARROWEST = 16  # a matrix with fewer rows or columns reads inputs or gives outputs
_MOMENTUM = 0.95
_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 5
_USUAL_SIZE = 0.2  # of an entry of AdamW's step, so that one learning rate serves both


def optimisers(network: nn.Module, settings: Training) -> nn.ModuleList:
    """Between them they have every weight. Muon takes only the matrices of hidden layers."""
    hidden = [
        weight
        for layer in network.modules()
        if settings.optimiser == "muon" and isinstance(layer, nn.Linear | nn.LSTM)
        for weight in layer.parameters()
        if weight.ndim == 2 and min(weight.shape) >= _NARROWEST
    ]
    rest = [x for x in network.parameters() if not any(x is weight for weight in hidden)]
    return nn.ModuleList([Muon(hidden, settings.weight_decay), AdamW(rest, settings.weight_decay)])


class _Optimiser(nn.Module):
    """The moments are buffers, so that a checkpoint can hold them."""

    def __init__(self, weights: Sequence[Tensor], decay: float) -> None:
        super().__init__()
        self.weights, self.decay = list(weights), decay
        self.moments = nn.ModuleList(map(_Moments, self.weights))

    def with_gradients(self) -> list[tuple[Any, ...]]:
        pairs = zip(self.weights, self.moments, strict=True)
        return [(weight, weight.grad, own) for weight, own in pairs if weight.grad is not None]


class Muon(_Optimiser):
    """Momentum, with all its singular values moved close to one."""

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, gradient, own in self.with_gradients():
            ahead = gradient.lerp(own.mean.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
            size = rate * _USUAL_SIZE * max(weight.shape) ** 0.5
            weight.mul_(1 - rate * self.decay).sub_(_orthogonal(ahead), alpha=size)


class AdamW(_Optimiser):
    """Only matrices decay."""

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for matrices in (True, False):
            rows = [
                (weight, gradient, own.mean, own.square, own.steps)
                for weight, gradient, own in self.with_gradients()
                if (weight.ndim > 1) == matrices
            ]
            weights, gradients, means, squares, steps = ([row[k] for row in rows] for k in range(5))
            adamw(
                *(weights, gradients, means, squares, [], steps),
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=self.decay * matrices,
                eps=1e-8,
                maximize=False,
            )


class _Moments(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros_like(weight))
        self.square = nn.Buffer(torch.zeros_like(weight))
        self.steps = nn.Buffer(weight.new_zeros(()))


def _orthogonal(matrix: Tensor) -> Tensor:
    """By Newton-Schulz iteration, on the side with the smaller products."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix, (a, b, c) = matrix / matrix.norm().clamp_min(1e-7), _QUINTIC
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
