"""Donor splicing, the pension models' old method: a future is a similar person's real one."""

from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from saga.config import Config
from saga.config.forecasters import unshareable
from saga.errors import SagaError
from saga.forecasters.base import Forecaster
from saga.noise import Noise
from saga.panel.data import Panel

DONORS = 64
LATER_DONORS = 8  # by then the paths differ, so closer matches cost no spread

_MAX_PEOPLE = 50_000
_LEAST_POOL = 4 * DONORS  # an age with fewer donors borrows from the nearest ages
_HALF_LIVES = np.array([1.0, 5.0])  # in years, of the means that people are matched on
_COMMON_STEPS = 0.9  # share of the steps between known years that count as the survey's design


class SpliceForecaster(Forecaster):
    """A path follows one of the nearest donors of its age. Where that record ends or breaks off,
    it takes a new donor, who is matched on the path's own latest years."""

    def __init__(self, donors: Panel, config: Config) -> None:
        self._donors, self._window = donors, config.window
        self._unit = float(np.median(donors.earnings[donors.earnings > 0]))
        futures = np.pad(_bridged(donors.earnings), ((0, 0), (0, 1)), constant_values=np.nan)
        # A place in `_futures` is a donor in a year, and the next place is their next year.
        self._futures, self._width = futures.astype(np.float32).ravel(), futures.shape[1]
        row, column = (donors.observed & ~np.isnan(futures[:, 1:])).nonzero()
        if len(row) < DONORS:
            raise SagaError(f"splice needs {DONORS} known years that another follows")
        self._places, self._ages = row * self._width + column, donors.ages[row, column]
        self._pools: dict[int, tuple[KDTree, np.ndarray]] = {}

    @classmethod
    def fit(cls, train: Panel, validation: Panel, config: Config) -> Self:
        people = train.thinned(_MAX_PEOPLE)
        bare = Panel(people.ids, people.birth_year, people.start, people.present, people.earnings)
        return cls(bare, config)

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        years, ages = windows.earnings.shape[1], windows.ages[:, -1]
        careers = np.empty((len(windows), noise.paths, years + horizon), np.float32)
        careers[..., :years] = windows.earnings[:, None]
        place = self._match(windows.earnings, ages, noise.uniform(), DONORS)
        for year in range(horizon):
            person, path = np.isnan(self._futures[place + 1]).nonzero()
            recent, luck = careers[person, path, year : year + years], noise.uniform()[person, path]
            found = self._match(recent, ages[person] + year, luck[:, None], LATER_DONORS)
            place[person, path] = found[:, 0]
            place += 1
            careers[..., years + year] = self._futures[place]
        return careers[..., years:].mT

    def save(self, directory: Path) -> None:
        raise SagaError(unshareable("splice"))

    @classmethod
    def load(cls, directory: Path, config: Config) -> Self:
        raise SagaError(unshareable("splice"))

    def _match(
        self, windows: np.ndarray, ages: np.ndarray, luck: np.ndarray, count: int
    ) -> np.ndarray:
        """(N, M) places among the `count` nearest to each of the (N, years) `windows`."""
        places, traits = np.empty(luck.shape, np.int64), self._traits(windows)
        for age in np.unique(ages).tolist():
            (tree, pool), rows = self._pool(age), ages == age
            nearest = pool[tree.query(traits[rows], count)[1]]
            places[rows] = np.take_along_axis(nearest, (luck[rows] * count).astype(int), axis=1)
        return places

    def _pool(self, age: int) -> tuple[KDTree, np.ndarray]:
        if age not in self._pools:
            apart = np.abs(self._ages - age)
            reach = np.searchsorted(np.bincount(apart).cumsum(), _LEAST_POOL)
            places = self._places[apart <= reach]
            row, column = np.divmod(places, self._width)
            donors = self._donors.take(row)
            traits = self._traits(donors.window(donors.start + column, self._window.years).earnings)
            # Else all who tie, such as those who never earn, would get the same few donors.
            traits += np.random.default_rng(age).normal(0, 1e-3, traits.shape)
            self._pools[age] = KDTree(traits), places
        return self._pools[age]

    def _traits(self, windows: np.ndarray) -> np.ndarray:
        """(N, 5) the latest earnings, two recent means, the share of zeros, and how thin it is."""
        known = ~np.isnan(windows)
        # Roots lie between logs, which stress tiny amounts, and money, which stresses the top.
        roots = np.sqrt(np.where(known, windows, 0) / self._unit)
        decay = 0.5 ** (np.arange(windows.shape[1])[::-1, None] / _HALF_LIVES)
        latest = roots[np.arange(len(roots)), -1 - known[:, ::-1].argmax(axis=1)]
        count = known.sum(axis=1).clip(1)
        means = (roots @ decay) / (known @ decay).clip(1e-30)
        thin = (count / self._window.min_observed).clip(max=1)
        return np.column_stack([latest, means, (windows == 0).sum(axis=1) / count / 3, thin / 3])


def _bridged(earnings: np.ndarray) -> np.ndarray:
    """(N, T) with the years between a survey's waves filled, so that they break no record.

    They repeat a neighbouring wave, since an average would smooth the changes. Half the donors
    repeat the earlier one and half the later, which keeps the age profile in place.
    """
    frame, known = pd.DataFrame(earnings), ~np.isnan(earnings)
    columns = pd.DataFrame(np.where(known, np.arange(known.shape[1]), np.nan))
    before, after = columns.ffill(axis=1), columns.bfill(axis=1)
    steps = (columns - before.shift(axis=1)).stack().quantile(_COMMON_STEPS, "higher")
    earlier = np.arange(len(frame))[:, None] % 2 == 0
    filled = np.where(earlier, frame.ffill(axis=1), frame.bfill(axis=1))
    return np.where(after - before <= steps, filled, earnings)
