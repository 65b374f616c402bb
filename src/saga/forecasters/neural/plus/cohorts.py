"""Correcting the level of forecasts by birth cohort.

The network pools all cohorts, but people with the same history fare differently in different
ones. The youngest cohorts in training are the best guide to those that come after them.
"""

from typing import Self

import numpy as np
from pydantic import BaseModel

from saga.config import Config
from saga.forecasters.base import Sampler
from saga.noise import Noise
from saga.panel.data import Panel
from saga.panel.selection import early_windows

_PEOPLE, _PATHS, _AT_ONCE = 40_000, 32, 4_000
_PHASE_IN_YEARS = 4  # next year's earnings are pinned down by this year's, whatever the cohort
_STEP, _LEVEL = 0.004, 0.02  # prior spread from one cohort to the next, and of their mean
_OUTLIERS = 0.0005


def _phase_in(horizons: np.ndarray) -> np.ndarray:
    return -np.expm1(-horizons / _PHASE_IN_YEARS)


class CohortLevels(BaseModel):
    first: int = 0
    shifts: list[float] = [0.0]  # in logs, for consecutive birth years

    @classmethod
    def estimate(cls, sampler: Sampler, panel: Panel, reach: int, config: Config) -> Self:
        """From real against forecast earnings of the training people, smoothed across cohorts."""
        people = panel.take(slice(None, None, -(-len(panel) // _PEOPLE)))
        people, origin = early_windows(people, config.window)
        if not len(people):
            return cls()
        horizons = np.arange(1, reach + 1)
        cap = np.quantile(people.earnings[people.observed], 1 - _OUTLIERS)
        means = []
        for rows, block in people.batches(_AT_ONCE):
            windows = block.window(origin[rows], config.window.years)
            draws = sampler.marginals(windows, horizons, Noise(block.ids, _PATHS, config.seed))
            means.append(draws.clip(max=cap).mean(axis=2))
        outcomes, forecast = people.earnings_after(origin, horizons).clip(max=cap), np.concat(means)
        error = np.nansum(_phase_in(horizons) * (outcomes - forecast), axis=1)
        exposure = (_phase_in(horizons) ** 2 * forecast * ~np.isnan(outcomes)).sum(axis=1)

        cohort = people.birth_year - people.birth_year.min()
        total, size = np.bincount(cohort, error), np.bincount(cohort, exposure)
        # One typical error more, so that a cohort of one or two cannot look certain.
        variance = np.bincount(cohort, error**2) + np.mean(error**2) + 1e-12
        steps = np.diff(np.eye(len(size)), axis=0) / _STEP
        prior = steps.T @ steps + 1 / (_LEVEL * len(size)) ** 2
        shifts = np.linalg.solve(np.diag(size**2 / variance) + prior, size * total / variance)
        return cls(first=people.birth_year.min(), shifts=shifts.tolist())

    def at(self, birth_year: np.ndarray, horizons: np.ndarray) -> np.ndarray:
        """(N, H) shifts. Cohorts outside the training panel take the nearest one's."""
        shifts = np.take(self.shifts, birth_year - self.first, mode="clip")
        return shifts[:, None] * _phase_in(horizons)
