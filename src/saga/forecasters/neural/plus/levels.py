"""Corrections to the level of forecasts, from real against forecast earnings in training.

The likelihood that trains the network cares little for two things that decide a mean: the far
upper tail, and that people with the same history fare differently in different cohorts.
"""

from typing import Self

import numpy as np
from pydantic import BaseModel

from saga.config import Config
from saga.disclosure import LEAST_PEOPLE, shared_quantiles
from saga.forecasters.base import Sampler
from saga.noise import Noise
from saga.panel.data import Panel
from saga.panel.selection import early_windows

_PEOPLE, _PATHS, _AT_ONCE = 40_000, 32, 4_000
_PHASE_IN_YEARS = 4  # next year's earnings are pinned down by this year's
_TAIL_SHARES = np.array([0.1, 0.03, 0.01, 0.003, 0.001, 0.0003])
_TAIL_YEARS = 200  # real ones above a quantile, at least
_STEP, _LEVEL = 0.004, 0.02  # prior spread from one cohort to the next, and of their mean
_OUTLIERS = 0.0005


def _phase_in(horizons: np.ndarray) -> np.ndarray:
    return -np.expm1(-horizons / _PHASE_IN_YEARS)


class Levels(BaseModel):
    """Shifts of log earnings: by their excess over the typical for the age, and by birth year."""

    tail: list[float] = [0.0]
    tail_shifts: list[float] = [0.0]
    first_cohort: int = 0
    cohort_shifts: list[float] = [0.0]

    @classmethod
    def estimate(
        cls, sampler: Sampler, panel: Panel, typical: np.ndarray, reach: int, config: Config
    ) -> Self:
        """`sampler` is uncorrected, and `typical` holds the log level of each age."""
        people, origin = early_windows(panel.thinned(_PEOPLE), config.window)
        if len(people) < LEAST_PEOPLE:
            return cls()
        horizons, windows = np.arange(1, reach + 1), people.window(origin, config.window.years)
        draws = np.concat(
            [
                sampler.marginals(block, horizons, Noise(block.ids, _PATHS, config.seed))
                for _, block in windows.batches(_AT_ONCE)
            ]
        )
        outcomes = people.earnings_after(origin, horizons)
        usual = np.exp(typical[windows.ages[:, -1:] + horizons], dtype=np.float32)
        draws /= usual[..., None]

        late = ~np.isnan(outcomes) & (horizons >= _PHASE_IN_YEARS)
        found = cls(**_tail(draws[late], np.where(late, outcomes / usual, np.nan)))
        cap = np.quantile(people.earnings[people.observed], 1 - _OUTLIERS)
        forecast = np.empty(outcomes.shape)
        for rows, block in people.batches(_AT_ONCE):
            shift = found.shift(np.log(draws[rows].clip(1e-9)), block.birth_year, horizons)
            forecast[rows] = (
                (draws[rows] * np.exp(shift) * usual[rows, :, None]).clip(max=cap).mean(2)
            )
        first, last = shared_quantiles(people.birth_year, [0, 1]).round().astype(int).tolist()
        found.first_cohort, cohort = first, people.birth_year.clip(first, last) - first
        found.cohort_shifts = _by_cohort(forecast, outcomes.clip(max=cap), cohort)
        return found

    def shift(self, excess: np.ndarray, birth_year: np.ndarray, horizons: np.ndarray) -> np.ndarray:
        """(N, H, M) for logs above the typical. Cohorts outside training take the nearest one's."""
        cohort = np.take(self.cohort_shifts, birth_year - self.first_cohort, mode="clip")
        tail = np.interp(excess, self.tail, self.tail_shifts)
        return (tail + cohort[:, None, None]) * _phase_in(horizons)[:, None]


def _tail(draws: np.ndarray, outcomes: np.ndarray) -> dict[str, list[float]]:
    """Shifts that give the draws' top tenth the shape of the (N, H) outcomes'."""
    levels = 1 - _TAIL_SHARES[_TAIL_SHARES * len(draws) >= _TAIL_YEARS]
    if not len(levels):
        return {}
    forecast, real = np.quantile(draws, levels), shared_quantiles(outcomes, levels)
    if min(forecast[0], real[0]) == 0:
        return {}
    shifts = np.log(real / forecast)
    return {"tail": np.log(forecast).tolist(), "tail_shifts": (shifts - shifts[0]).tolist()}


def _by_cohort(forecast: np.ndarray, outcomes: np.ndarray, cohort: np.ndarray) -> list[float]:
    """Shifts that match each cohort's mean, smoothed across cohorts. Arrays are (N, H)."""
    phase = _phase_in(np.arange(1, outcomes.shape[1] + 1))
    error = np.nansum(phase * (outcomes - forecast), axis=1)
    exposure = (phase**2 * forecast * ~np.isnan(outcomes)).sum(axis=1)
    total, size = np.bincount(cohort, error), np.bincount(cohort, exposure)
    # One typical error more, so that a cohort of one or two cannot look certain.
    variance = np.bincount(cohort, error**2) + np.mean(error**2) + 1e-12
    steps = np.diff(np.eye(len(size)), axis=0) / _STEP
    prior = steps.T @ steps + 1 / (_LEVEL * len(size)) ** 2
    return np.linalg.solve(np.diag(size**2 / variance) + prior, size * total / variance).tolist()
