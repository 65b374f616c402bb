"""The small network that every path runs in every year."""

import torch
from torch import Tensor, nn
from torch.special import ndtr, ndtri

from saga.forecasters.neural.mixture import OUTPUTS


class Step(nn.Module):
    """Features come first, so that each operation runs along many paths at once."""

    def __init__(self, features: int, width: int, layers: int) -> None:
        super().__init__()
        self.first = nn.Linear(features, width, bias=False)
        self.inner = nn.ModuleList(nn.Linear(width, width) for _ in range(layers - 1))
        self.last = nn.Linear(width, OUTPUTS)

    def forward(self, features: Tensor, context: Tensor) -> Tensor:
        """(N, M, features) of paths and (N, width) of their people -> (N, M, OUTPUTS)."""
        shape = features.shape[:2]
        hidden = self.first.weight @ features.movedim(-1, 0).flatten(1)
        hidden = hidden.unflatten(1, shape).add_(context.T[..., None]).flatten(1).relu_()
        for layer in self.inner:
            assert isinstance(layer, nn.Linear)
            hidden = torch.addmm(layer.bias[:, None], layer.weight, hidden).relu_()
        outputs = torch.addmm(self.last.bias[:, None], self.last.weight, hidden)
        return outputs.unflatten(1, shape).movedim(0, -1)


def distance(years: Tensor) -> Tensor:
    """(..., 2) features of a step's length."""
    years = years[..., None].float()
    return torch.cat([years.log(), 1 / years], dim=-1)


def related(level: Tensor, fresh: Tensor) -> Tensor:
    """Uniforms that are to `level` as half a random walk is to the whole."""
    first, second = (ndtri(x.clamp(1e-6, 1 - 1e-6)) for x in (level, fresh))
    return ndtr((first + second) * 0.5**0.5)
