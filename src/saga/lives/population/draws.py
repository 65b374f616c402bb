"""What a metric can ask of D population draws under R sets of weights.

Every answer has shape (R, D, C), for C cells: one for a whole `Population`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

# A measured number by its name, or a function of each person's measured numbers.
type Value = str | Callable[[Mapping[str, np.ndarray]], np.ndarray]

_ROUNDING = 1e-9


@dataclass
class Totals:
    """Cells of which only weighted sums are known."""

    total: Callable[[Value], np.ndarray]
    weight: np.ndarray

    def mean(self, value: Value) -> np.ndarray:
        return self.total(value) / self.weight

    def base(self, value: Value) -> np.ndarray:
        """A total to divide by. A share of nothing is undefined; of a loss, wrong in sign."""
        total = self.total(value)
        return np.where(total > _ROUNDING * abs(total).sum(-1, keepdims=True), total, np.nan)


@dataclass(frozen=True)
class Bins:
    """Equal parts of the weight, ranked within each draw and numbered from 1 in `column`.

    A person on a boundary is split across it, and people with equal values are split alike.
    """

    ranked_by: Value
    count: int = 10
    column: str = "decile"


class Draws:
    """(D, N) numbers by name. What no weight changes is worked out once."""

    def __init__(self, numbers: Mapping[str, np.ndarray]) -> None:
        @cache
        def values(value: Value) -> np.ndarray:
            return np.asarray(numbers[value] if isinstance(value, str) else value(numbers), float)

        @cache
        def order(value: Value) -> np.ndarray:
            return values(value).argsort(axis=1)

        @cache
        def ranked(value: Value, by: Value) -> np.ndarray:
            return np.take_along_axis(values(value), order(by), axis=1)

        @cache
        def ties(value: Value) -> tuple[np.ndarray, np.ndarray]:
            """For each ranked person, where their run of equal values starts and ends."""
            rows = ranked(value, value)
            starts = np.array([row.searchsorted(row, "left") for row in rows])
            return starts, np.array([row.searchsorted(row, "right") for row in rows])

        self.values, self.order, self.ranked, self.ties = values, order, ranked, ties


class _Ranking:
    """The (R, D, N) weights of people in rising order, and the (R, D, N + 1) weight below each."""

    def __init__(self, order: np.ndarray, weights: np.ndarray) -> None:
        self.weights = weights.take(order, axis=1)
        self.below = _running(self.weights)

    def position(self, levels: np.ndarray) -> np.ndarray:
        """(R, D, levels) the first person with whom the share of the weight reaches each level."""
        rows = self.below.reshape(-1, self.below.shape[-1])
        found = [row[1:].searchsorted((levels - _ROUNDING) * row[-1]) for row in rows]
        return np.reshape(found, (*self.below.shape[:2], -1))


class Population(Totals):
    """Draws of people with (R, N) positive weights."""

    def __init__(self, draws: Draws, weights: np.ndarray) -> None:
        total = cache(lambda value: (weights @ draws.values(value).T)[..., None])
        super().__init__(total, weights.sum(axis=1)[:, None, None])
        self._draws, self._weights = draws, weights
        self._ranking = cache(lambda value: _Ranking(draws.order(value), weights))

    @classmethod
    def of(cls, weight: np.ndarray, **numbers: np.ndarray) -> Self:
        """(N,) weights and (N, M) numbers, where no error or suppression is wanted."""
        return cls(Draws({name: x.T for name, x in numbers.items()}), weight[None].astype(float))

    def quantile(self, value: Value, level: float) -> np.ndarray:
        position = self._ranking(value).position(np.array([level]))
        return _at(self._draws.ranked(value, value)[None], position)

    def gini(self, value: Value) -> np.ndarray:
        ranking, values = self._ranking(value), self._draws.ranked(value, value)
        ranks = ranking.below[..., :-1] + ranking.below[..., 1:]
        ranked = np.einsum("rdn,rdn,dn->rd", ranks, ranking.weights, values)[..., None]
        return ranked / (self.weight * self.base(value)) - 1

    def top_share(self, value: Value, top: float) -> np.ndarray:
        return self._between(value, np.array([1 - top, 1])).total(value) / self.base(value)

    def binned(self, bins: Bins) -> Totals:
        return self._between(bins.ranked_by, np.linspace(0, 1, bins.count + 1))

    def people(self, bins: Bins, among: str | None = None) -> np.ndarray:
        """How many people whose `among` is not 0 each bin holds. For one set of weights."""
        each = np.broadcast_to(1 / self._weights, self._draws.order(bins.ranked_by).shape)
        return self.binned(bins).total(lambda own: each * (own[among] != 0) if among else each)

    def _between(self, by: Value, edges: np.ndarray) -> Totals:
        ranking = self._ranking(by)
        position = ranking.position(edges)
        start, end = (_at(side[None], position) for side in self._draws.ties(by))
        low, high = _at(ranking.below, start), _at(ranking.below, end)
        inside = ((edges * self.weight - low) / (high - low)).clip(0, 1)

        def total(value: Value) -> np.ndarray:
            sums = _running(ranking.weights * self._draws.ranked(value, by))
            return np.diff(_at(sums, start) + inside * (_at(sums, end) - _at(sums, start)))

        return Totals(cache(total), self.weight * np.diff(edges))


def _running(values: np.ndarray) -> np.ndarray:
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    values.cumsum(axis=-1, out=sums[..., 1:])
    return sums


def _at(values: np.ndarray, position: np.ndarray) -> np.ndarray:
    return np.take_along_axis(values, position, axis=-1)
