"""A panel laid out by age, and its smoothed age profiles, for the two parametric baselines."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.gkos_process import ADULT_AGE, AGES
from saga.panel.data import Panel

FEWEST = 30  # observations behind any age or moment that is used
LOG_RANGE = (-7.0, 5.0)  # log earnings are held this close to the typical value at their age

_EXTRAPOLATED_YEARS = 3
# Expected second difference of a profile in age, before and after it settles in the twenties.
_LEVEL_BEND, _ODDS_BEND = (0.15, 0.01), (0.3, 0.04)


@dataclass(frozen=True)
class LogEarnings:
    """N people at the A consecutive ages that the panel covers well."""

    ages: np.ndarray  # (A,)
    centre: np.ndarray  # (A,) median log of positive earnings
    x: np.ndarray  # (N, A) log earnings less the centre; 0 where not positive
    positive: np.ndarray  # (N, A)
    zero: np.ndarray  # (N, A)
    weight: np.ndarray  # (N,) with mean 1

    @classmethod
    def of(cls, panel: Panel, model: str) -> Self:
        earning_ages = panel.ages[panel.earnings > 0]
        covered = AGES[np.bincount(earning_ages.clip(0), minlength=len(AGES))[AGES] >= FEWEST]
        if len(covered) < 4:
            raise SagaError(
                f"The {model} model needs at least 4 ages with {FEWEST} or more positive "
                f"earnings each, and the training people give {len(covered)}. Use more people."
            )
        ages = np.arange(covered[0], covered[-1] + 1)
        earnings = panel.at(panel.earnings, panel.birth_year[:, None] + ages).astype(float)
        # Smoothing can be undone, so a thin age would give its few people away.
        earnings[:, (earnings > 0).sum(axis=0) < LEAST_PEOPLE] = np.nan
        positive = earnings > 0
        logs = np.log(np.where(positive, earnings, np.nan))
        centre = np.interp(ages, covered, np.nanmedian(logs[:, covered - ages[0]], axis=0))
        x = np.nan_to_num(logs - centre).clip(*LOG_RANGE)
        weight = panel.latest_weight().astype(float)
        return cls(ages, centre, x, positive, earnings == 0, weight / weight.mean())

    @property
    def observed(self) -> np.ndarray:
        return self.positive | self.zero

    @property
    def modelled_ages(self) -> np.ndarray:
        """(A+,) the ages seen and a few more, over which the profiles continue their trend."""
        return np.arange(self.ages[0], min(self.ages[-1] + _EXTRAPOLATED_YEARS, AGES[-1]) + 1)

    def smooth_level(self, count: np.ndarray, total: np.ndarray) -> np.ndarray:
        """(A+,) mean log earnings, from each age's number and sum of x."""
        mean = self.centre + total / np.maximum(count, 1e-9)
        return self._smooth(mean, count, _LEVEL_BEND)

    def smooth_log_odds(self, events: np.ndarray, trials: np.ndarray) -> np.ndarray:
        """(A+,) log odds of an event, from each age's counts."""
        # Half an observation at the pooled rate keeps an age without events finite.
        pooled = (events.sum() + 0.5) / (trials.sum() + 1)
        yes, no = events + pooled / 2, trials - events + (1 - pooled) / 2
        return self._smooth(np.log(yes / no), yes * no / (yes + no), _ODDS_BEND)

    def _smooth(
        self, values: np.ndarray, precision: np.ndarray, bend: tuple[float, float]
    ) -> np.ndarray:
        """Whittaker smoothing: well-measured ages keep their value, and thin ones borrow."""
        ages = self.modelled_ages
        values, precision = (np.pad(v, (0, len(ages) - len(v))) for v in (values, precision))
        expected = np.interp(ages[1:-1], [ADULT_AGE - 3, ADULT_AGE + 5], bend)
        roughness = np.diff(np.eye(len(ages)), 2, axis=0) / expected[:, None]
        return np.linalg.solve(np.diag(precision) + roughness.T @ roughness, precision * values)


def at_every_age(values: np.ndarray, ages: np.ndarray) -> np.ndarray:
    """Values at `ages` as a table indexed by age, which holds the nearest one outside them."""
    return np.interp(AGES, ages, values)


def later(values: np.ndarray, lag: int) -> np.ndarray:
    """(N, A) the values `lag` years on; zero beyond the last age."""
    return np.pad(values, ((0, 0), (0, lag)))[:, lag:]
