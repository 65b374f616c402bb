"""Scores of one forecast against one outcome. Lower is better."""

import numpy as np

from saga.errors import SagaError
from saga.forecasters.quantile_curve import LEVELS
from saga.scales import paper_scale

SCALES = ("paper", "positive", "money")
LOSSES = ("crps", "mae", "mse", "pinball")
PINBALL_LEVELS = np.array(LEVELS)


def losses(
    draws: np.ndarray, outcome: np.ndarray, skip: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """(N,) losses of sorted draws (N, M), leaving out each row's lowest `skip` (N,) draws.

    The CRPS is that of the draws' own distribution. Unlike the "fair" estimator, it stays valid
    for draws that are stratified rather than independent.
    """
    if np.isnan(draws).any() or np.isnan(outcome).any():
        raise SagaError("cannot score a forecast or an outcome that is NaN")
    skip = np.zeros((len(draws), 1), int) if skip is None else skip[:, None]
    count = draws.shape[1] - skip
    rank = np.arange(draws.shape[1]) - skip
    weight = (rank >= 0) / count
    error = outcome[:, None].astype(np.float64) - draws

    def at(levels: np.ndarray) -> np.ndarray:
        position = skip + (levels * count - 0.5).clip(0, count - 1)
        low, high = (
            np.take_along_axis(error, f(position).astype(int), 1) for f in (np.floor, np.ceil)
        )
        return low + (high - low) * (position % 1)

    return {
        "crps": 2 * (weight * _pinball(error, (rank + 0.5) / count)).sum(axis=1),
        "mae": np.abs(at(np.array([0.5]))[:, 0]),
        "mse": (weight * error).sum(axis=1) ** 2,
        "pinball": _pinball(at(PINBALL_LEVELS), PINBALL_LEVELS).mean(axis=1),
    }


def _pinball(error: np.ndarray, level: np.ndarray) -> np.ndarray:
    return error * (level - (error < 0))


def losses_on_all_scales(
    draws: np.ndarray, outcome: np.ndarray, usual: float
) -> dict[str, dict[str, np.ndarray]]:
    """On the paper's scale, in logs given positive earnings (NaN at zero), and in money.

    A forecast without one positive draw says nothing about positive earnings, so `usual`
    earnings stand in for it there.
    """
    zeros = np.count_nonzero(draws == 0, axis=1)
    positive = losses(
        np.log(np.where(draws > 0, draws, usual)),
        np.log(np.where(outcome > 0, outcome, usual)),
        zeros % draws.shape[1],
    )
    return {
        "paper": losses(paper_scale(draws), paper_scale(outcome)),
        "positive": {name: np.where(outcome > 0, x, np.nan) for name, x in positive.items()},
        "money": losses(draws, outcome),
    }
