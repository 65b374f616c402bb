"""Turning earnings and covariates into roughly normal scores, and scores back into money."""

from functools import cache
from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtr, ndtri

from saga.config import PanelConfig
from saga.disclosure import LEAST_PEOPLE, people_with, shared_quantiles
from saga.forecasters.neural.mixture import MAX_SCORE, ZERO
from saga.forecasters.neural.splines import age_knots, hats
from saga.forecasters.vocabulary import Vocabulary
from saga.panel.data import Panel
from saga.panel.selection import supported_ages

MAX_PEOPLE = 200_000  # that scales are read off

_KNOT_SPACING = 0.5
_LAST_KNOT = 3.0  # further out the map would steepen, and turn small errors into huge earnings
_BEYOND_LAST_KNOT = 30  # values, so that the outer knots are steady
_LEAST_SLOPE = 0.05  # of log earnings in the score; keeps tied values invertible
_TAIL_SLOPE = 1.25  # at most, above the last knot; keeps the mean finite in practice
_FAR = 16.0


class Scale(BaseModel):
    """A rising, piecewise linear map that makes a variable roughly standard normal."""

    values: list[float]
    scores: list[float]

    @staticmethod
    def _knots(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From (N, T) values with NaN for unknown."""
        beyond = _BEYOND_LAST_KNOT / np.count_nonzero(~np.isnan(sample))
        limit = np.clip(-ndtri(min(beyond, 0.5)), 1, _LAST_KNOT)
        count = int(limit / _KNOT_SPACING)
        scores = np.arange(-count, count + 1) * _KNOT_SPACING
        return shared_quantiles(sample, ndtr(scores)), scores

    @classmethod
    def of_covariate(cls, values: np.ndarray) -> Self:
        """Flat beyond the outer knots, so that outliers do no harm. Ties share one score."""
        known = values[~np.isnan(values)].astype(np.float64)
        if people_with(values) < LEAST_PEOPLE:  # knots would be their values
            return cls(values=[0.0], scores=[0.0])
        knots = np.unique(cls._knots(values)[0])
        ranks = np.array([(known < k).mean() + (known <= k).mean() for k in knots]) / 2
        edge = 0.5 / len(known)  # a rounded knot may lie beyond every value
        return cls(values=knots.tolist(), scores=ndtri(ranks.clip(edge, 1 - edge)).tolist())

    @classmethod
    def of_log_earnings(cls, logs: np.ndarray) -> Self:
        """Invertible, and extended in straight lines beyond the outer knots."""
        knots, scores = cls._knots(logs)
        slopes = np.maximum(np.diff(knots) / _KNOT_SPACING, _LEAST_SLOPE)
        scores = np.r_[-_FAR, scores, _FAR]
        slopes = np.r_[slopes[0], slopes, min(slopes[-1], _TAIL_SLOPE)]
        values = np.r_[0, np.cumsum(slopes * np.diff(scores))]
        values += knots[len(knots) // 2] - values[len(values) // 2]
        return cls(values=values.tolist(), scores=scores.tolist())

    def score(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), np.nan, np.interp(values, self.values, self.scores))

    def value(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.values)


class Scales(BaseModel):
    typical: list[float]  # median log of positive earnings at each knot of the age
    earnings: Scale  # of log earnings above the typical ones
    continuous: dict[str, Scale]
    vocabulary: Vocabulary
    ages: tuple[int, int]

    @staticmethod
    def of(panel: Panel, config: PanelConfig) -> Scales:
        logs = np.log(np.where(panel.earnings > 0, panel.earnings, np.nan))
        ages = supported_ages(panel)
        basis = _age_basis(*ages)
        typical = _fit_medians(basis, panel.ages, logs)
        return Scales(
            typical=typical.tolist(),
            earnings=Scale.of_log_earnings(logs - (basis @ typical).take(panel.ages, mode="clip")),
            continuous={n: Scale.of_covariate(panel.continuous[n]) for n in config.continuous},
            vocabulary=Vocabulary.learn(panel, config.categorical),
            ages=ages,
        )

    def typical_at(self, ages: np.ndarray) -> np.ndarray:
        return (_age_basis(*self.ages) @ self.typical).take(ages, mode="clip")

    def scores(self, earnings: np.ndarray, ages: np.ndarray) -> np.ndarray:
        """`ZERO` for no earnings, and NaN where they are unknown."""
        with np.errstate(divide="ignore"):
            scores = self.earnings.score(np.log(earnings) - self.typical_at(ages))
        return np.where(earnings == 0, ZERO, scores.clip(-MAX_SCORE, MAX_SCORE))

    def money(self, scores: np.ndarray, ages: np.ndarray) -> np.ndarray:
        """(..., M) earnings, from their scores at `ages` (...)."""
        logs = self.earnings.value(scores.clip(max=MAX_SCORE)) + self.typical_at(ages)[..., None]
        return np.exp(logs, dtype=np.float32) * (scores > ZERO)

    def numbers(self, panel: Panel) -> np.ndarray:
        """(N, T, C) scores of the continuous covariates."""
        numbers = np.zeros((*panel.earnings.shape, len(self.continuous)), np.float32)
        for column, (name, scale) in enumerate(self.continuous.items()):
            numbers[..., column] = scale.score(panel.continuous[name])
        return numbers


@cache
def _age_basis(youngest: int, oldest: int) -> np.ndarray:
    return hats(age_knots(youngest, oldest))


def _fit_medians(basis: np.ndarray, age: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Coefficients of a curve through the medians by age, level where an age has few people."""
    age, known = age[~np.isnan(logs)], logs[~np.isnan(logs)]
    people = np.bincount(age)
    common = np.flatnonzero(people >= LEAST_PEOPLE)
    if not len(common):
        return shared_quantiles(logs, [0.5]).repeat(basis.shape[1])
    medians = np.concat([shared_quantiles(known[age == x], [0.5]) for x in common])
    root = np.sqrt(people[common])
    steps = np.diff(np.eye(basis.shape[1]), axis=0)
    weighted = basis[common] * root[:, None]
    design = np.vstack([weighted, steps])
    return np.linalg.lstsq(design, np.r_[medians * root, np.zeros(len(steps))])[0]
