"""The point and quantile heads for next year's log earnings."""

import torch
from torch import Tensor, nn
from torch.special import ndtri

from saga.forecasters.neural.published.statistics import Statistics

LEVELS = (0.05, 0.10, 0.25, 0.50, 0.75, 0.90, 0.95)

_TAIL_SLOPE = 1.0  # at most, in log points a probit: a gap between zero and work is no tail


class QuantileHeads(nn.Module):
    levels: Tensor

    def __init__(self, statistics: Statistics, width: int) -> None:
        super().__init__()
        self.statistics = statistics
        self.point = nn.Linear(width, 1)
        self.quantiles = nn.Linear(width, len(LEVELS))
        self.register_buffer("levels", torch.tensor(LEVELS), persistent=False)

    def _logs(self, head: nn.Linear, state: Tensor) -> Tensor:
        return self.statistics.target_mean + head(state.float())

    def losses(self, state: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """(tokens,) half the squared error, and the sum of the pinball losses."""
        error = target[:, None] - self._logs(self.quantiles, state)
        pinball = torch.maximum(self.levels * error, (self.levels - 1) * error).sum(-1)
        return (target - self._logs(self.point, state)[:, 0]) ** 2 / 2, pinball

    def draw(self, state: Tensor, normal: Tensor) -> Tensor:
        """(N, M) log earnings from states (N, 1 or M, width) and standard normals (N, M)."""
        quantiles = self._logs(self.quantiles, state).expand(*normal.shape, -1)
        return interpolate(quantiles, normal).clamp(0, self.statistics.target_max)


def interpolate(quantiles: Tensor, normal: Tensor) -> Tensor:
    """Order the (..., 7) quantiles and read them at probits (...), in straight lines."""
    quantiles = quantiles.sort().values
    probits = ndtri(quantiles.new_tensor(LEVELS))
    inside = normal.clamp(probits[0], probits[-1])
    left = torch.bucketize(inside, probits[1:-1])
    low, high = (quantiles.gather(-1, left[..., None] + side)[..., 0] for side in (0, 1))
    slope = (high - low) / probits.diff()[left]
    return low + slope * (inside - probits[left]) + slope.clamp(max=_TAIL_SLOPE) * (normal - inside)
