"""Statistics of a population, computed within each draw of it.

Ranking people by their own mean or median would leave out the inequality that luck adds.
"""

import numpy as np


class Population:
    """Values (N, M) of N weighted people in M draws. Every statistic has shape (M,)."""

    def __init__(self, values: np.ndarray, weights: np.ndarray) -> None:
        order = np.argsort(values.T, axis=1)
        self.values = np.take_along_axis(values.T, order, axis=1).astype(np.float64)
        self.shares = (weights / weights.sum(dtype=np.float64))[order]
        self.ranks = self.shares.cumsum(axis=1)

    def mean(self) -> np.ndarray:
        return (self.values * self.shares).sum(axis=1)

    def quantile(self, level: float) -> np.ndarray:
        position = (self.ranks < level - 1e-12).sum(axis=1, keepdims=True)
        return np.take_along_axis(self.values, position, axis=1)[:, 0]

    def gini(self) -> np.ndarray:
        weighted = self.values * self.shares * (2 * self.ranks - self.shares - 1)
        return weighted.sum(axis=1) / self.mean()

    def top_share(self, top: float) -> np.ndarray:
        inside = (self.ranks - (1 - top)).clip(0, self.shares)
        return (self.values * inside).sum(axis=1) / self.mean()
