"""AdamW through PyTorch's functional form.

The class `torch.optim.AdamW` opens the first GPU at every step, even for weights on the CPU, and
takes over a second to import a compiler that we do not use.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw


class AdamW(nn.Module):
    """Only matrices decay. The moments are buffers, so that a checkpoint can hold them."""

    def __init__(self, weights: Iterable[Tensor], decay: float) -> None:
        super().__init__()
        self.weights, self.decay = list(weights), decay
        self.moments = nn.ModuleList(map(_Moments, self.weights))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Apply the gradients, and clear them."""
        for matrices in (True, False):
            rows: list[tuple[Any, ...]] = [
                (weight, weight.grad, own.mean, own.square, own.steps)
                for weight, own in zip(self.weights, self.moments, strict=True)
                if weight.grad is not None and (weight.ndim > 1) == matrices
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
        for weight in self.weights:
            weight.grad = None


class _Moments(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros_like(weight))
        self.square = nn.Buffer(torch.zeros_like(weight))
        self.steps = nn.Buffer(weight.new_zeros(()))
