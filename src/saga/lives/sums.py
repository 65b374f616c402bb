"""Discounted sums of observed and simulated years."""

from collections.abc import Callable

import numpy as np

from saga.config import LifetimeConfig
from saga.panel.data import Panel

type Transform = Callable[[np.ndarray], np.ndarray]


class Lifetimes:
    """The years that count for N people: observed up to `origin`, simulated up to `last_age`.

    The sum starts at the first observed age, if that is after `config.first_age`.
    """

    def __init__(
        self, people: Panel, origin: np.ndarray, last_age: np.ndarray, config: LifetimeConfig
    ) -> None:
        self.config = config
        self.origin_age = origin - people.birth_year
        self.first_age = first_ages(people, config)
        self.last_age = last_age
        history = people.window(origin, int((origin - people.start).max()) + 1)
        self.history = interpolate(history.earnings)  # (N, T), ending at the origin
        self._history_factors = self.factors(history.ages)
        filled = ((self._history_factors > 0) & ~history.observed).sum(axis=1)
        self.filled_share = filled / np.maximum(self.last_age - self.first_age + 1, 1)

    @property
    def empty(self) -> np.ndarray:
        """(N,) true where no age is left in the sum."""
        return self.first_age > self.last_age

    def factors(self, ages: np.ndarray) -> np.ndarray:
        """(N, K) what a unit earned at these ages adds to the sum."""
        counted = (ages >= self.first_age[:, None]) & (ages <= self.last_age[:, None])
        return counted * (1 + self.config.discount_rate) ** (self.config.first_age - ages)

    def total(self, paths: np.ndarray, of: Transform = np.asarray) -> np.ndarray:
        """(N, M) present values `of` each year's earnings, given the (N, H, M) after the origin."""
        return self.past(of)[:, None] + self.future(paths, of)

    def past(self, of: Transform = np.asarray) -> np.ndarray:
        return (of(self.history) * self._history_factors).sum(axis=1)

    def future(self, paths: np.ndarray, of: Transform = np.asarray) -> np.ndarray:
        ages = self.origin_age[:, None] + np.arange(1, paths.shape[1] + 1)
        return np.einsum("nh,nhm->nm", self.factors(ages), of(paths))


def first_ages(people: Panel, config: LifetimeConfig) -> np.ndarray:
    """(N,) the first age in each person's sum."""
    return np.maximum(people.first_observed - people.birth_year, config.first_age)


def interpolate(earnings: np.ndarray) -> np.ndarray:
    """Fill NaN in each row by a straight line; before and after the known years, hold level."""
    columns, known = np.arange(earnings.shape[1]), ~np.isnan(earnings)
    before = np.maximum.accumulate(np.where(known, columns, -1), axis=1)
    after = np.minimum.accumulate(np.where(known, columns, len(columns))[:, ::-1], axis=1)[:, ::-1]
    before = np.where(before < 0, after, before)
    after = np.where(after == len(columns), before, after)
    low, high = (np.take_along_axis(earnings, side, axis=1) for side in (before, after))
    return low + (high - low) * (columns - before) / np.maximum(after - before, 1)
