"""Heads for next year's log earnings: the published pair, and those of the ablations."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.special import ndtri

from saga.forecasters.neural.published.statistics import Statistics
from saga.forecasters.quantile_curve import LEVELS, read_curve

type Uniform = Callable[[], Tensor]  # gives fresh (N, M) draws

_COMPONENTS = 5
_LEAST_SPREAD = 0.05


class QuantileHeads(nn.Module):
    """A point forecast and seven quantiles."""

    def __init__(self, statistics: Statistics, width: int) -> None:
        super().__init__()
        self.centre = statistics.target_mean
        self.point = nn.Linear(width, 1)
        self.output = nn.Linear(width, len(LEVELS))

    def _outputs(self, state: Tensor) -> Tensor:
        return self.output(state.float())

    def losses(self, state: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """(tokens,) half the squared error of the point, and the loss of the distribution."""
        target = target[:, None] - self.centre
        squared = (target - self.point(state.float()))[:, 0] ** 2
        return squared / 2, self._distribution_loss(self._outputs(state), target)

    def _distribution_loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        error = target - outputs
        return (error * (error.new_tensor(LEVELS) - 1.0 * (error < 0))).sum(-1)

    def draw(self, state: Tensor, uniform: Uniform) -> Tensor:
        """(N, M) log earnings from states (N, 1 or M, width)."""
        quantiles = self._outputs(state).movedim(-1, 0).contiguous()
        return self.centre + read_curve(quantiles, ndtri(uniform()))


class PointHead(QuantileHeads):
    """The point forecast alone. Everyone shares one distribution of errors around it.

    It is fitted to those in work. With zeros at log 0 the mean is an income that nobody has, and
    a path that is fed such incomes sinks.
    """

    def __init__(self, statistics: Statistics, width: int) -> None:
        super().__init__(statistics, width)
        del self.output
        self.errors = nn.Parameter(0.5 * ndtri(torch.tensor(LEVELS)))

    def _outputs(self, state: Tensor) -> Tensor:
        return self.point(state.float()).detach() + self.errors


class MixtureHead(QuantileHeads):
    """A normal mixture in place of the quantiles. One component starts out at zero earnings."""

    def __init__(self, statistics: Statistics, width: int) -> None:
        super().__init__(statistics, width)
        self.output = nn.Linear(width, 3 * _COMPONENTS)

    def _mixture(self, outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, means, spreads = outputs.split(_COMPONENTS, dim=-1)
        means = torch.cat([means[..., :1] / 100 - self.centre, means[..., 1:]], dim=-1)
        return logits.log_softmax(-1), means, _LEAST_SPREAD + 3 * (spreads - 2).sigmoid()

    def _distribution_loss(self, outputs: Tensor, target: Tensor) -> Tensor:
        weights, means, spreads = self._mixture(outputs)
        return -(weights - spreads.log() - ((target - means) / spreads) ** 2 / 2).logsumexp(-1)

    def draw(self, state: Tensor, uniform: Uniform) -> Tensor:
        weights, means, spreads = self._mixture(self._outputs(state))
        component = (weights[..., :-1].exp().cumsum(-1) < uniform()[..., None]).sum(-1, True)
        mean, spread = (x.take_along_dim(component, -1)[..., 0] for x in (means, spreads))
        return self.centre + mean + spread * ndtri(uniform())


HEADS = {"quantile": QuantileHeads, "point": PointHead, "mixture": MixtureHead}
