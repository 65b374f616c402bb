"""Random numbers that are balanced over a person's paths, given where each path stands.

Each number is the fractional part of something known plus a fresh uniform, so each path alone
follows the model exactly, with one path as with many. Together, the paths lose their earnings or
meet a shock in almost exactly the expected numbers, at every level of earnings.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from saga.forecasters.neural.mixture import COMPONENTS, Mixture
from saga.forecasters.neural.step import related

OFFSETS = COMPONENTS + 2

_GOLDEN = 0.6180339887498949
_SLOPE = 0.6  # of log earnings in the score, roughly; it only orders the paths
_APART = 30.0


@dataclass(frozen=True)
class Luck:
    choices: Tensor  # (COMPONENTS, N, M) uniforms, one for each of `Mixture.hazards`
    level: Tensor  # (N, M) uniforms within the chosen component

    @classmethod
    def balanced(cls, mixture: Mixture, standing: Tensor, offsets: Tensor, between: Tensor) -> Self:
        """Paths that are alike in `standing` (N, M) share out the outcomes between them.

        `offsets` are (OFFSETS, N, 1) uniforms. The last serves only people `between` (N, 1) two
        waves, whose other offsets are those of the later wave.
        """
        *shifts, turn, own_turn = offsets
        order = _order(standing).expand(COMPONENTS, -1, -1)
        choices = mixture.hazards.gather(2, order)
        undecided = torch.ones_like(standing)
        for row, shift in zip(choices, shifts, strict=True):  # systematic sampling
            uniform = _running_sum(row * undecided).frac_().add_(shift).frac_()
            undecided *= row.le_(uniform)
            row.copy_(uniform)
        choices = torch.empty_like(choices).scatter_(2, order, choices)

        # Neighbours by what is at stake get opposite levels, and those are spread evenly.
        outcome = mixture.outcome(choices)
        mode, below, above = mixture.component(outcome)
        stake = (below + above).log_().add_(mode, alpha=_SLOPE).add_(outcome, alpha=_APART)
        levels = _spread(turn, stake.shape[1])
        if between.any():
            levels = related(levels, _spread(own_turn, stake.shape[1])).where(between, levels)
        return cls(choices, torch.empty_like(levels).scatter_(1, _order(stake), levels))


def _spread(turn: Tensor, paths: int) -> Tensor:
    """(N, M) uniforms in opposite pairs, of which any run covers the range evenly."""
    rank = np.arange(paths)
    pairs, second = turn.new_tensor(np.array([rank // 2 * _GOLDEN % 1, rank % 2]))
    return (pairs + turn).frac_().sub_(second).abs_()


def _order(keys: Tensor) -> Tensor:
    """NumPy sorts several times as fast on a CPU."""
    return torch.from_numpy(keys.numpy().argsort()) if keys.is_cpu else keys.argsort(stable=True)


def _running_sum(shares: Tensor) -> Tensor:
    """A GPU can repeat a sum exactly only in whole numbers."""
    if shares.is_cpu:
        return shares.cumsum(1)
    return ((shares * 2**20).long().cumsum(1) % 2**20) / 2**20
