"""Weighted statistics with standard errors by person, paired between models."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.lives.population.bootstrap import factors
from saga.noise import person_keys


@dataclass(frozen=True)
class Estimate:
    values: np.ndarray  # (1 + R,) in the sample, and then in each resample of its people
    people: int  # that it rests on

    def columns(self, value: str = "value", se: str = "se") -> dict[str, Any]:
        """Empty if too few people stand behind it."""
        if self.people < LEAST_PEOPLE or not np.isfinite(self.values).all():
            return {value: np.nan, se: np.nan}
        return {value: self.values[0], se: self.values[1:].std(ddof=1)}

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.values - other.values, min(self.people, other.people))


@dataclass(frozen=True)
class Sample:
    """N people. All statistics of one sample share its resamples, so differences are paired."""

    weight: np.ndarray  # (N,)
    seed: int = 0

    @cached_property
    def _weights(self) -> np.ndarray:
        resamples = factors(person_keys(pd.RangeIndex(len(self.weight)), self.seed))
        return np.vstack([np.ones(len(self.weight)), resamples]) * self.weight

    def mean(self, values: np.ndarray, counted: np.ndarray) -> Estimate:
        """Of the `counted` entries of `values`. Both have people first, and broadcast."""
        values, counted = np.broadcast_arrays(values, counted)
        axes = tuple(range(1, values.ndim))
        return self.ratio(values.sum(axes, np.float64, where=counted), counted.sum(axes))

    def ratio(self, above: np.ndarray, below: np.ndarray) -> Estimate:
        """Of the totals of two (N,) amounts."""
        with np.errstate(divide="ignore", invalid="ignore"):
            values = (self._weights @ above) / (self._weights @ below)
        return Estimate(values, int(np.count_nonzero(below * self.weight)))
