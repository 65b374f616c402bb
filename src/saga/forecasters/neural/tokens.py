"""Inputs of a network: running summaries of earnings, a smooth age and the covariates."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from saga.forecasters.neural.mixture import ZERO
from saga.forecasters.neural.scales import Scales
from saga.forecasters.neural.splines import hats

_RATES = (1.0, 0.5, 0.2, 0.0)  # of the running means, from the latest value to the plain mean
_UNKNOWN = 2 * ZERO
_HIDDEN_COVARIATES = 0.1


class Summary:
    """Running means of a history's positive scores, its zeros and the size of its changes.

    They are all the memory that a path has, so it can outlast any history seen in training.
    """

    FEATURES = 3 * len(_RATES) + 7
    TIMELESS = FEATURES - 4  # the first ones, which do not say how long the history is

    def __init__(self, means: Tensor, counts: Tensor) -> None:
        self.means, self.counts = means, counts  # (3, rates, ...) and (3, 1, ...)
        self.rates = means.new_tensor(_RATES).view(-1, *[1] * (means.ndim - 2))

    @classmethod
    def empty(cls, like: Tensor) -> Summary:
        return cls(like.new_zeros(3, len(_RATES), len(like)), like.new_zeros(3, 1, len(like)))

    @classmethod
    def resumed(cls, features: Tensor, counts: Tensor) -> Summary:
        """From the (N, FEATURES) that `update` last returned, and the (N, 3) counts then."""
        means = features[:, : 3 * len(_RATES)].T.unflatten(0, (3, -1))
        return cls(
            *(x.clone(memory_format=torch.contiguous_format) for x in (means, counts.T[:, None]))
        )

    def branch(self, paths: int) -> Summary:
        """A copy for each path: (N,) -> (N, M)."""
        return Summary(*(x[..., None].repeat(1, 1, 1, paths) for x in (self.means, self.counts)))

    @property
    def standing(self) -> Tensor:
        """Recent scores, and far less for a history that ends without earnings."""
        return self.means[0, 1] - 4 * self.means[1, 0]

    def update(self, score: Tensor) -> Tensor:
        """Add a year (NaN: unknown) and return its (..., FEATURES). The first is the anchor."""
        # Truth values are held as numbers, which a CPU compares and multiplies far faster.
        score, flags = score.nan_to_num(_UNKNOWN), score.new_empty(3, 1, *score.shape)
        positive, known, comparable = flags[:, 0]
        torch.gt(score, ZERO, out=positive)
        torch.gt(score, _UNKNOWN, out=known)
        torch.minimum(positive, self.counts[0, 0], out=comparable)
        level = score.mul_(positive)
        change = _squashed(level - self.means[0, 0]).mul_(comparable)
        values = torch.stack([level, (known - positive).mul_(2), change.abs()])[:, None]
        self.counts += flags
        novelty = self.counts.clamp_min(1).reciprocal_()
        self.means.lerp_(values, torch.maximum(self.rates, novelty).mul_(flags))
        surprise = _squashed(self.means[0, :1] - self.means[0, 1:3])
        absent = (1 - known)[None], (1 - self.counts[:1, 0]).relu_()
        extras = [change[None], surprise, 2 * novelty[:2, 0], *absent]
        return torch.cat([self.means.flatten(0, 1), *extras]).movedim(0, -1)


def _squashed(change: Tensor) -> Tensor:
    """asinh(10 x) / 2, several times as fast as PyTorch's own."""
    size = change.abs().mul_(10)
    return size.square().add_(1).sqrt_().add_(size).log_().mul_(0.5).copysign_(change)


class Smooth(nn.Module):
    """A learned vector that is piecewise linear in a whole number."""

    basis: Tensor

    def __init__(self, knots: np.ndarray, width: int) -> None:
        super().__init__()
        basis = hats(knots)
        basis = np.column_stack([basis, basis @ np.linspace(-2, 2, len(knots))])
        self.register_buffer("basis", torch.tensor(basis, dtype=torch.float32), persistent=False)
        self.weight = nn.Parameter(torch.zeros(len(knots) + 1, width))
        nn.init.normal_(self.weight[-1], std=0.2)

    def forward(self, index: Tensor) -> Tensor:
        return F.embedding(index.clamp(0, len(self.basis) - 1), self.basis @ self.weight)


class Covariates(nn.Module):
    """The sum of one vector for each covariate of a year."""

    offsets: Tensor

    def __init__(self, statistics: Scales, width: int) -> None:
        super().__init__()
        sizes = torch.tensor([0, *statistics.vocabulary.sizes])
        self.register_buffer("offsets", sizes.cumsum(0)[:-1], persistent=False)
        self.categories = nn.Parameter(0.02 * torch.randn(int(sizes.sum()) + 1, width))
        self.numbers = nn.Parameter(0.05 * torch.randn(2 * len(statistics.continuous), width))

    def forward(self, numbers: Tensor, codes: Tensor) -> Tensor:
        """(N, W, C) scores with NaN for missing, and (N, W, K) codes -> (N, W, width)."""
        if self.training:  # so that a covariate which is missing or new later does little harm
            numbers = numbers.masked_fill(self._hidden(numbers), torch.nan)
            codes = codes.masked_fill(self._hidden(codes), 0)
        total = torch.cat([numbers.nan_to_num(), numbers.isnan()], dim=-1) @ self.numbers
        if not len(self.offsets):
            return total
        bags = (codes + self.offsets).flatten(0, 1)
        return total + F.embedding_bag(bags, self.categories, mode="sum").view(total.shape)

    @staticmethod
    def _hidden(values: Tensor) -> Tensor:
        return torch.rand(values[:, :1].shape, device=values.device) < _HIDDEN_COVARIATES
